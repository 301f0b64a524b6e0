"""The pretext task: six transforms of unlabelled windows, each its own pseudo-label."""

import numpy as np

from edge_gslsf.arrays import Array

TRANSFORMS = (
    "normal",
    "value increase",
    "value decrease",
    "white noise",
    "disordered splicing",
    "random zeroing",
)

MAX_FACTOR = 2.0
NOISE = 0.3  # of each window's deviation
PIECES = 10
ZEROED = 0.25


def pseudo_labelled(windows: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Every transform of `windows` (n, samples), as (6n, samples), and each row's index in `TRANSFORMS`."""
    count, length = windows.shape
    factors = rng.uniform(1, MAX_FACTOR, windows.shape)
    noise = NOISE * windows.std(axis=1, keepdims=True) * rng.standard_normal(windows.shape)
    pieces = np.array_split(np.arange(length), PIECES)
    spliced = [window[np.concatenate([pieces[i] for i in rng.permutation(PIECES)])] for window in windows]
    kept = rng.permuted(np.tile(np.arange(length) >= round(ZEROED * length), (count, 1)), axis=1)
    versions = [windows, windows * factors, windows / factors, windows + noise, spliced, windows * kept]
    return np.concatenate(versions, dtype=np.float32), np.repeat(np.arange(len(TRANSFORMS)), count)
