"""Choosing the windows that a step of training sees."""

import numpy as np

from edge_gslsf.arrays import Array


def balanced_rows(labels: Array, count: int, rng: np.random.Generator) -> Array:
    """About `count` indices of `labels`, each class in turn. None repeats until its class is used up."""
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    each = -(-count // len(members))
    return np.column_stack([np.resize(rng.permutation(rows)[:each], each) for rows in members]).ravel()
