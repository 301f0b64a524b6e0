"""Recordings as instruments and people save them. `reader.open_signal` is the way in."""
