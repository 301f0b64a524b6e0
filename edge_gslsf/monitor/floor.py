"""The noise floor of a spectrum."""

import math

import numpy as np

from edge_gslsf.arrays import Array

TINY = np.float32(1e-30)


def geometric_means(values: Array) -> Array:
    """Along the last axis. A few lines hardly move it, and it is quicker than a median."""
    return np.exp(np.einsum("...i->...", np.log(values + TINY)) / values.shape[-1])


def noise_floor(power: Array, run: int) -> Array:
    """The mean power of the noise near each bin of `power` (..., a multiple of the even number `run`)."""
    means = geometric_means(power.reshape(*power.shape[:-1], -1, run)) * math.exp(np.euler_gamma)
    # Each mean belongs to the middle of its run, and the floor runs straight from one to the next.
    means = np.concatenate([means[..., :1], means, means[..., -1:]], axis=-1)
    ramp = np.arange(run, dtype=np.float32) / run
    floor = means[..., :-1, None] + (means[..., 1:] - means[..., :-1])[..., None] * ramp
    return floor.reshape(*power.shape[:-1], -1)[..., run // 2 : -run // 2]
