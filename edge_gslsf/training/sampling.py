"""Choosing and preparing the windows that a step of training sees."""

import numpy as np

from edge_gslsf.arrays import Array

BATCH_SAMPLES = 1 << 17  # handled at a time, so that they stay in the processor's cache


def balanced_rows(labels: Array, count: int, rng: np.random.Generator) -> Array:
    """About `count` indices of `labels`, each class in turn. None repeats until its class is used up."""
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    each = -(-count // len(members))
    return np.column_stack([np.resize(rng.permutation(rows)[:each], each) for rows in members]).ravel()


def centred(windows: Array) -> Array:
    return windows - windows.mean(axis=1, keepdims=True)


def standardised(windows: Array) -> Array:
    windows = centred(windows)
    powers = np.einsum("ij,ij->i", windows, windows)[:, None] / windows.shape[1]
    return windows / np.sqrt(powers + 1e-36)
