"""Learning filters by sparse filtering on whitened segments."""

import numpy as np

from edge_gslsf.arrays import Array
from edge_gslsf_kernels.lbfgs import Result, minimize
from edge_gslsf_kernels.sparse_filtering import SparseFiltering, extract_segments

# Bands weaker than this share of the mean power are not lifted further: they hold little but rounding.
WHITENING_FLOOR = 1e-4


class Segments:
    """`count` segments of `n_in` samples from each of the zero-mean `windows`, at random offsets."""

    def __init__(self, windows: Array, n_in: int, count: int, rng: np.random.Generator) -> None:
        offsets = rng.integers(0, windows.shape[1] - n_in + 1, (len(windows), count))
        self.rows = extract_segments(windows, offsets, n_in)
        blocks = (self.rows[first : first + 4096].astype(float) for first in range(0, len(self.rows), 4096))
        self.gram: Array = sum((block.T @ block for block in blocks), np.zeros((n_in, n_in)))

    def whitening(self) -> Array:
        """The ZCA matrix, (n_in, n_in)."""
        powers, axes = np.linalg.eigh(self.gram / len(self.rows))
        return axes / np.sqrt(powers + WHITENING_FLOOR * powers.mean()) @ axes.T

    def learn(self, start: Array, whitening: Array, max_iter: int) -> Result:
        """Filters (n_out, n_in) for the whitened segments, from `start`."""
        return minimize(SparseFiltering(self.rows, self.gram, whitening), start, max_iter=max_iter)
