"""Fitting the softmax."""

import numpy as np

from edge_gslsf.arrays import Array
from edge_gslsf_kernels.lbfgs import Result, minimize
from edge_gslsf_kernels.softmax import CrossEntropy


def fit_softmax(features: Array, labels: Array, decay: float, max_iter: int) -> Result:
    """Weights (classes, d + 1) for `features` (n, d) and `labels` counted from 0. Each class weighs the same."""
    counts = np.bincount(labels)
    mean, scale = features.mean(axis=0), features.std(axis=0) + 1e-30
    objective = CrossEntropy((features - mean) / scale, labels, 1 / (len(counts) * counts[labels]), decay)
    result = minimize(objective, np.zeros((len(counts), len(mean) + 1)), max_iter=max_iter, gradient_tol=1e-5)
    weights = result.x[:, :-1] / scale
    return result._replace(x=np.column_stack([weights, result.x[:, -1] - weights @ mean]))
