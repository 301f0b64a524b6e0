"""The feature map: filter each window's segments and pool the responses z, without copying a segment.

The plain map gives each filter's mean |z|. The shape map ignores gain, and gives four logarithms for each:
that mean, and three measures of how its response is spread in time.
"""

from typing import Any

import numpy as np

from edge_gslsf_kernels.compiler import helper, kernel
from edge_gslsf_kernels.panels import Array, pack
from edge_gslsf_kernels.softmax import score_row
from edge_gslsf_kernels.threads import share
from edge_gslsf_kernels.vectors import LANES, TILE_ROWS, absolute, splat, sqrt, store, tile

SHAPE_STATISTICS = 4
GROUP = 10  # consecutive segments whose RMS is one sample of a filter's envelope
FLOOR = np.float32(1e-6)  # of the window's deviation, so that a silent band has a logarithm
NO_SOFTMAX = np.empty((0, 0, 0))


@helper
def _centre(window: Array, out: Array) -> bool:
    """Write `window` to `out` at zero mean; false if it is not finite."""
    # Summing about the first sample keeps float32 exact enough under a large offset.
    first, rest = window[0], np.float32(0)
    for i in range(len(window)):
        rest += window[i] - first
    mean = first + rest / np.float32(len(window))
    for i in range(len(window)):
        out[i] = window[i] - mean
    return abs(mean) < np.inf  # `isfinite` tests x - x, which reassociation folds to zero


@helper
def _scale_to_unit_power(signal: Array) -> None:
    energy = 0.0
    for i in range(len(signal)):
        energy += np.float64(signal[i]) * np.float64(signal[i])
    scale = np.float32(np.sqrt(len(signal) / energy) if energy > 1e-60 else 0)
    for i in range(len(signal)):
        signal[i] *= scale


@helper
def _pool_plain(signal: Array, offsets: Array, filters: Array, out: Array) -> None:
    panels, n_in = filters.shape[:2]
    for panel in range(panels):
        magnitude = splat(0)
        for row in range(0, len(offsets), TILE_ROWS):
            z = tile(signal, offsets, row, 1, filters, panel * n_in, n_in)
            for r in range(TILE_ROWS):
                if row + r < len(offsets):
                    magnitude = magnitude + absolute(z[r])
        store(out, panel, magnitude * splat(1 / len(offsets)))


@helper
def _pool_shape(signal: Array, offsets: Array, filters: Array, out: Array) -> None:
    panels, n_in = filters.shape[:2]
    per_segment, per_group, floor = splat(1 / len(offsets)), splat(GROUP / len(offsets)), splat(FLOOR)
    for panel in range(panels):
        magnitude = power = fourth = envelope = roots = jumps = previous = splat(0)
        for first in range(0, len(offsets), GROUP):
            energy = splat(0)
            for row in range(first, first + GROUP, TILE_ROWS):
                z = tile(signal, offsets, row, 1, filters, panel * n_in, n_in)
                for r in range(TILE_ROWS):
                    square = z[r] * z[r]
                    magnitude, energy, fourth = (
                        magnitude + absolute(z[r]),
                        energy + square,
                        fourth + square * square,
                    )
            level = sqrt(energy * splat(1 / GROUP))
            power, envelope, roots = power + energy, envelope + level, roots + sqrt(sqrt(level))
            if first:
                jumps = jumps + absolute(level - previous)
            previous = level
        rms, root = sqrt(power * per_segment) + floor, roots * per_group
        store(out, panel, magnitude * per_segment + floor)
        # Impacts raise the next, quiet spells between them the one after, and a fast rhythm the last.
        store(out, panels + panel, (sqrt(sqrt(fourth * per_segment)) + floor) / rms)
        store(out, 2 * panels + panel, rms / (root * root * root * root + floor))
        store(out, 3 * panels + panel, (jumps + floor) / (envelope + floor))


@kernel
def forward(
    windows: Array, offsets: Array, filters: Array, statistics: int, n_out: int, weights: Array, out: Array
) -> bool:
    """Fill each row of `out` from a row of `windows`; false if a window holds NaN or infinity."""
    signal = np.empty(windows.shape[1], np.float32)
    pooled = np.empty((statistics, len(filters) * LANES), np.float32)
    scratch = np.empty(statistics * n_out + weights.shape[0] + weights.shape[1])
    for index in range(len(windows)):
        if not _centre(windows[index], signal):
            return False
        features = scratch[: statistics * n_out] if len(weights) else out[index]
        if statistics == 1:
            _pool_plain(signal, offsets, filters, pooled)
            for j in range(n_out):
                features[j] = pooled[0, j]
        else:
            _scale_to_unit_power(signal)
            _pool_shape(signal, offsets, filters, pooled)
            for statistic in range(statistics):
                for j in range(n_out):
                    features[statistic * n_out + j] = np.log(pooled[statistic, j])
        if len(weights):
            score_row(features, weights, scratch[len(features) :], out[index])
    return True


class FilterBank:
    """`filters` (n_out, n_in), ready to run on the segments at `offsets` of windows of `length` samples."""

    def __init__(self, filters: Array, offsets: Array, length: int, shape: bool) -> None:
        if offsets.min() < 0 or offsets.max() + filters.shape[1] > length:
            raise ValueError("a segment lies outside its window")
        if shape and len(offsets) % GROUP:
            raise ValueError(f"the shape map needs a multiple of {GROUP} segments")
        statistics, packed = SHAPE_STATISTICS if shape else 1, pack(filters.T)
        self._bank = offsets.astype(np.intp), packed, statistics, len(filters)
        self.length, self.n_features, self.cost = (
            length,
            statistics * len(filters),
            packed.size * len(offsets),
        )

    def __call__(self, windows: Any, weights: Array = NO_SOFTMAX) -> Array:
        """Features of `windows` (n, length); or, given softmax `weights`, their class probabilities."""
        windows = np.ascontiguousarray(windows, np.float32)
        if windows.shape[1:] != (self.length,):
            raise ValueError(f"expected windows of shape (n, {self.length}), not {windows.shape}")
        out = np.empty((len(windows), weights.shape[1] - 1 if len(weights) else self.n_features))
        if not (
            self._shared(windows, weights, out)
            if len(out) > 1
            else forward(windows, *self._bank, weights, out)
        ):
            raise ValueError("a window holds NaN or infinity; leave such windows out")
        return out

    def _shared(self, windows: Array, weights: Array, out: Array) -> bool:
        return all(
            share(lambda rows: forward(windows[rows], *self._bank, weights, out[rows]), len(out), self.cost)
        )
