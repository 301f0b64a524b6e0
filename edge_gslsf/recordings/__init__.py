"""Recordings as instruments and people save them. `reader.read` is the way in."""
