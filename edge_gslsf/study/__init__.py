"""Measuring accuracy: of a model on its user's recordings, and of the method on the paper's protocol."""
