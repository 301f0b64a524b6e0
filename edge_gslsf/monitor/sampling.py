"""Sampling a signal anew."""

import numpy as np

from edge_gslsf.arrays import Array
from edge_gslsf_kernels.orders import average_between


def even_angles(length: int, gains: Array) -> Array:
    """(gains, length + 1): the times, from 0 to 1, at which a shaft that gains so much passes even angles."""
    gains = gains[:, None]
    angles = np.arange(length + 1) / length - 0.5 + gains / 8
    return 0.5 + 2 * angles / (1 + np.sqrt(1 + 2 * gains * angles))


def fast_length(fewest: float) -> int:
    """Four, five or six times a power of two."""
    return min(factor << int(fewest / factor).bit_length() for factor in (4, 5, 6))


def evenly(rows: Array, length: int) -> Array:
    """`rows` in `length` samples, each the mean of those that it covers."""
    if length == rows.shape[1]:
        return rows
    out = np.empty((1, len(rows), length), np.float32)
    average_between(rows, np.arange(length + 1)[None] * (rows.shape[1] / length), out)
    return out[0]
