"""Segments, and the sparse-filtering objective (Ngiam et al. 2011) in one pass over them."""

import numpy as np

from edge_gslsf_kernels.compiler import kernel
from edge_gslsf_kernels.panels import BLOCK, Array, aligned_zeros, multiply, pack, unpack
from edge_gslsf_kernels.threads import shared_sums
from edge_gslsf_kernels.vectors import LANES, load, splat, sqrt, store, total

EPSILON = 1e-8


@kernel
def _copy_segments(windows: Array, offsets: Array, out: Array) -> None:
    for window in range(len(offsets)):
        for segment in range(offsets.shape[1]):
            source = windows[window, offsets[window, segment] :]
            for k in range(out.shape[2]):
                out[window, segment, k] = source[k]


def extract_segments(windows: Array, offsets: Array, n_in: int) -> Array:
    """Rows of `n_in` samples, cut from float32 `windows` (n, samples) at `offsets` (n, segments)."""
    if len(offsets) != len(windows) or offsets.min() < 0 or offsets.max() + n_in > windows.shape[1]:
        raise ValueError("a segment lies outside its window")
    out = np.empty((*offsets.shape, n_in), np.float32)
    _copy_segments(windows, offsets, out)
    return out.reshape(-1, n_in)


def gram_matrix(segments: Array) -> Array:
    """`segments.T @ segments` in float64, without a float64 copy of them."""

    def part(rows: slice) -> tuple[Array]:
        gram = np.zeros((segments.shape[1], segments.shape[1]))
        for first in range(rows.start, rows.stop, 2048):
            block = segments[first : min(first + 2048, rows.stop)].astype(float)
            gram += block.T @ block
        return (gram,)

    return shared_sums(part, len(segments), segments.shape[1] ** 2)[0]


@kernel
def _accumulate(
    segments: Array, filters: Array, floors: Array, indices: Array, work: Array, gradient: Array, pull: Array
) -> float:
    """The loss for `filters` already divided by their column norms, with those norms held fixed.

    Adds its gradient to `gradient`, and to `pull` the column sums of g * dL/dg, where g = sqrt(z² + floor).
    """
    n_in, panels = segments.shape[1], len(filters)
    z, g, loss = work[0], work[1], 0.0
    l1, l2 = np.empty(BLOCK, np.float32), np.empty(BLOCK, np.float32)
    for first in range(0, len(segments), BLOCK):
        block = segments[first : first + BLOCK]
        multiply(block, indices[0, : len(block)], 1, filters, n_in, z, False)
        for row in range(len(block)):
            sums = squares = splat(0)
            for panel in range(panels):
                at = panel * BLOCK + row
                square = load(z, at) * load(z, at) + load(floors, panel)
                store(g, at, sqrt(square))
                sums, squares = sums + load(g, at), squares + square
            l1[row], l2[row] = total(sums), np.sqrt(total(squares))
        for row in range(len(block)):
            inverse_l2 = np.float32(1) / l2[row]
            loss += l1[row] * inverse_l2
            shrink = splat(l1[row] * inverse_l2 * inverse_l2 * inverse_l2)
            for panel in range(panels):
                at = panel * BLOCK + row
                slope = splat(inverse_l2) - load(g, at) * shrink
                store(pull, panel, load(pull, panel) + slope * load(g, at))
                store(z, at, slope * load(z, at) / load(g, at))
        multiply(block, indices[1, :n_in], n_in, z, len(block), gradient, True)
    return loss


class SparseFiltering:
    """The objective on float32 `segments` (n, n_in): maps filters (n_out, n_in) to loss and gradient.

    Column norms come from the segments' Gram matrix, so no (n, n_out) array is ever made. With `whitening`
    (n_in, n_in), the filters act on `segments @ whitening`, which is never made either.
    """

    def __init__(self, segments: Array, gram: Array, whitening: Array) -> None:
        n_in = segments.shape[1]
        self.segments, self.whitening = segments, whitening
        self.gram = whitening.T @ gram @ whitening
        steps = np.arange(max(BLOCK, n_in))
        self.indices = np.array([steps * n_in, steps])

    def __call__(self, filters: Array) -> tuple[float, Array]:
        n_out = len(filters)
        correlation = filters @ self.gram
        squared_norms = np.einsum("ij,ij->i", correlation, filters) + len(self.segments) * EPSILON
        norms = np.sqrt(squared_norms)
        packed = pack(self.whitening @ filters.T / norms)
        floors = np.full(len(packed) * LANES, 1e-36, np.float32)  # padding must not divide by zero
        floors[:n_out] = EPSILON / squared_norms

        def run(rows: slice) -> tuple[float, Array, Array]:
            work, gradient = aligned_zeros(2, len(packed), BLOCK, LANES), aligned_zeros(*packed.shape)
            pull = np.zeros_like(floors)
            loss = _accumulate(self.segments[rows], packed, floors, self.indices, work, gradient, pull)
            return loss, gradient, pull

        loss, gradient, pull = shared_sums(run, len(self.segments), 2 * packed.size)
        direct = (unpack(gradient, n_out) / norms).T @ self.whitening
        return loss, direct - (pull[:n_out] / squared_norms)[:, None] * correlation
