"""The feature map: filter each window's segments and pool the responses, without copying a segment."""

from typing import Any

import numpy as np

from edge_gslsf_kernels.compiler import helper, kernel
from edge_gslsf_kernels.panels import Array, pack
from edge_gslsf_kernels.softmax import score_row
from edge_gslsf_kernels.threads import share
from edge_gslsf_kernels.vectors import LANES, TILE_ROWS, absolute, splat, store, tile


@helper
def _standardise(window: Array, out: Array) -> float:
    """Write `window` to `out` at zero mean and unit deviation, and return the deviation that it had."""
    mean = variance = 0.0
    for i in range(len(window)):
        mean += window[i]
    mean /= len(window)
    for i in range(len(window)):
        variance += (window[i] - mean) ** 2
    deviation = np.sqrt(variance / len(window))
    scale = 1 / deviation if deviation > 0 else 0.0
    for i in range(len(window)):
        out[i] = (window[i] - mean) * scale
    return deviation


@helper
def _pool(signal: Array, offsets: Array, filters: Array, sums: Array) -> None:
    """Sum |z| and z² over the segments at `offsets`, for each filter's response z."""
    panels, n_in = filters.shape[:2]
    for panel in range(panels):
        magnitude = power = splat(0)
        for row in range(0, len(offsets), TILE_ROWS):
            z = tile(signal, offsets, row, 1, filters, panel * n_in, n_in)
            for r in range(TILE_ROWS):
                if row + r < len(offsets):
                    magnitude, power = magnitude + absolute(z[r]), power + z[r] * z[r]
        store(sums, panel, magnitude)
        store(sums, panels + panel, power)


@kernel
def forward(windows: Array, offsets: Array, filters: Array, n_out: int, weights: Array, out: Array) -> bool:
    """Fill each row of `out` from a row of `windows`; false if a window holds NaN or infinity."""
    signal = np.empty(windows.shape[1], np.float32)
    sums = np.empty((2, len(filters) * LANES), np.float32)
    features = np.empty(weights.shape[1] - 1 if len(weights) else out.shape[1])
    for index in range(len(windows)):
        deviation = _standardise(windows[index], signal)
        if not np.isfinite(deviation):
            return False
        _pool(signal, offsets, filters, sums)
        for j in range(n_out):
            magnitude = sums[0, j] / len(offsets)
            if len(features) == n_out:
                features[j] = magnitude * deviation
            else:
                features[j] = np.log(magnitude + 1e-12)
                features[n_out + j] = 0.5 * np.log(sums[1, j] / len(offsets) + 1e-24) - features[j]
        if len(weights):
            score_row(features, weights, out[index])
        else:
            for j in range(len(features)):
                out[index, j] = features[j]
    return True


NO_SOFTMAX = np.empty((0, 0))


class FilterBank:
    """`filters` (n_out, n_in), ready to run on the segments at `offsets` of windows of `length` samples."""

    def __init__(self, filters: Array, offsets: Array, length: int, statistics: int) -> None:
        if offsets.min() < 0 or offsets.max() + filters.shape[1] > length:
            raise ValueError("a segment lies outside its window")
        self._filters, self._offsets = pack(filters.T), offsets.astype(np.intp)
        self._n_out, self._cost = len(filters), self._filters.size * len(offsets)
        self.length, self.n_features = length, statistics * len(filters)

    def __call__(self, windows: Any, weights: Array = NO_SOFTMAX) -> Array:
        """Features of `windows` (n, length); or, given softmax `weights`, their class probabilities."""
        windows = np.ascontiguousarray(windows, np.float32)
        if windows.ndim != 2 or windows.shape[1] != self.length:
            raise ValueError(f"expected windows of shape (n, {self.length}), not {windows.shape}")
        out = np.empty((len(windows), len(weights) or self.n_features))
        bank = self._offsets, self._filters, self._n_out, weights
        if len(windows) == 1:
            finite = forward(windows, *bank, out)
        else:
            finite = all(
                share(lambda rows: forward(windows[rows], *bank, out[rows]), len(windows), self._cost)
            )
        if not finite:
            raise ValueError("a window holds NaN or infinity; leave such windows out")
        return out
