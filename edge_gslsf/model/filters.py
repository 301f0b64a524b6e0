"""Filters and segments that need no learning."""

import numpy as np

from edge_gslsf.arrays import Array


def band_passes(n_out: int, n_in: int) -> Array:
    """(n_out, n_in): tapered tones that tile the spectrum evenly."""
    bands, taps = np.arange(n_out)[:, None], np.arange(n_in) + 0.5
    tones = np.cos(np.pi * ((bands + 0.5) / n_out * (taps - n_in / 2) + bands / 2))
    bank = tones * np.sin(np.pi * taps / n_in)
    return bank / np.linalg.norm(bank, axis=1, keepdims=True)
