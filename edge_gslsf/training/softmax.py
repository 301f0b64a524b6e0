"""Fitting the softmax."""

import numpy as np
import scipy.linalg

from edge_gslsf.arrays import Array
from edge_gslsf.training.recipes import Recipe
from edge_gslsf_kernels.lbfgs import minimize
from edge_gslsf_kernels.softmax import CrossEntropy
from edge_gslsf_kernels.threads import share

MAX_ITER = 100
MAX_SHARPENING = 4
CURVATURE = 0.03  # a guess at the mean p(1 - p) near the optimum, which only sets the speed of convergence


def fit_softmax(features: Array, labels: Array, recipe: Recipe, regimes: Array | None = None) -> Array:
    """Weights for `probabilities`, from `features` (n, d) and `labels` that count from 0.

    With `regimes`, (n,) and counting from 0 too, each regime gets a softmax, and one more tells them apart.
    The rows are then augmented copies, many and hard enough to calibrate the probabilities on.
    """
    calibrate = regimes is not None
    if regimes is None:
        regimes = np.zeros_like(labels)
    weights = np.zeros((regimes.max() + 1, labels.max() + 2, features.shape[1] + 1))
    jobs = [(weights[:, -1], features, regimes, 0.0)]
    for regime, own in enumerate(weights):
        rows = regimes == regime
        jobs.append((own[:-1], features[rows], labels[rows], recipe.scatter_decay))

    def run(part: slice) -> None:
        for out, inputs, targets, scatter_decay in jobs[part]:
            out[:] = _regress(inputs, targets, recipe.weight_decay, scatter_decay, calibrate)

    share(run, len(jobs), features.size * features.shape[1])
    return weights


def _regress(
    features: Array, labels: Array, weight_decay: float, scatter_decay: float, calibrate: bool
) -> Array:
    """(classes, d + 1). Every class weighs the same, and the decays do not depend on the features' unit."""
    counts, width = np.bincount(labels), features.shape[1]
    if len(counts) == 1:
        return np.zeros((1, width + 1))
    shares = 1 / (len(counts) * counts[labels])
    mean = shares @ features
    weighted = features - mean
    centres = (labels == np.arange(len(counts))[:, None]) @ weighted / counts[:, None]
    weighted *= np.sqrt(shares)[:, None]
    covariance = weighted.T @ weighted
    del weighted
    scatter = covariance - centres.T @ centres / len(counts)
    penalty = weight_decay * (np.trace(covariance) / width or 1) * np.eye(width) + scatter_decay * scatter

    # Features are strongly correlated. On these axes the penalty is diagonal and the loss nearly round.
    decay, axes = scipy.linalg.eigh(penalty, CURVATURE * covariance + penalty)
    objective = CrossEntropy(np.subtract(features, mean, dtype="f") @ axes.astype("f"), labels, shares, decay)
    solution = minimize(objective, np.zeros((len(counts), width + 1)), max_iter=MAX_ITER, loss_tol=1e-6).x
    if calibrate:
        solution *= _sharpening(objective, solution)
    weights = solution[:, :-1] @ axes.T
    return np.column_stack([weights, solution[:, -1] - weights @ mean])


def _sharpening(objective: CrossEntropy, weights: Array) -> float:
    """Decay makes a softmax timid. This factor on its weights gives the rows their greatest likelihood."""
    objective.decay[:] = 0
    factors = np.geomspace(1, MAX_SHARPENING, 12)
    return min(factors, key=lambda factor: objective(factor * weights)[0])
