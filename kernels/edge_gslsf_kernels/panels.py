"""Matrices packed for the register tile, and their product.

A (rows, columns) matrix is packed as (panels, rows, LANES): its columns in groups, padded with zeros.
"""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge_gslsf_kernels.compiler import helper
from edge_gslsf_kernels.vectors import LANES, TILE_ROWS, load, store, tile

Array = NDArray[Any]

# Rows that an objective handles at a time: whole tiles on every host, and small enough for the L1 cache.
BLOCK = 60


def aligned_zeros(*shape: int) -> Array:
    """A float32 array in which no vector straddles a cache line."""
    buffer = np.zeros(prod(shape) + LANES, np.float32)
    return np.ndarray(shape, np.float32, buffer, -buffer.ctypes.data % (LANES * buffer.itemsize))


def pack(matrix: Array) -> Array:
    rows, columns = matrix.shape
    padded = np.zeros((rows, -(-columns // LANES) * LANES), np.float32)
    padded[:, :columns] = matrix
    packed = aligned_zeros(padded.shape[1] // LANES, rows, LANES)
    packed[:] = padded.reshape(rows, -1, LANES).swapaxes(0, 1)
    return packed


def unpack(packed: Array, columns: int) -> Array:
    return packed.swapaxes(0, 1).reshape(packed.shape[1], -1)[:, :columns]


@helper
def multiply(a: Array, starts: Array, step: int, b: Array, depth: int, out: Array, add: bool) -> None:
    """Set, or add to, packed `out` the product of `A[r, k] = a.flat[starts[r] + k * step]` and packed `b`."""
    for panel in range(b.shape[0]):
        for row in range(0, len(starts), TILE_ROWS):
            sums = tile(a, starts, row, step, b, panel * b.shape[1], depth)
            for r in range(TILE_ROWS):
                if row + r < len(starts):
                    at = panel * out.shape[1] + row + r
                    store(out, at, sums[r] + load(out, at) if add else sums[r])
