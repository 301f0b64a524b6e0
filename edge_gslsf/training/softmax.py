"""Fitting the softmax."""

from dataclasses import replace
from functools import partial

import numpy as np

from edge_gslsf.arrays import Array
from edge_gslsf.training.recipes import Recipe
from edge_gslsf_kernels.lbfgs import Result, minimize
from edge_gslsf_kernels.softmax import CrossEntropy
from edge_gslsf_kernels.threads import side_by_side

LEAST_ITER = 100  # allowed to a softmax, however few the recipe gives sparse filtering
FLAT = 1e-3  # below this gradient, float32 can hide from the line search what little is left to gain
MAX_SHARPENING = 4
CURVATURE = 0.03  # a guess at the mean p(1 - p) near the optimum, which only sets the speed of convergence


def fit_softmax(
    features: Array, labels: Array, recipe: Recipe, regimes: Array | None = None
) -> tuple[Array, Result]:
    """Weights for `probabilities`, from `features` (n, d) and `labels` that count from 0.

    With `regimes`, (n,) and counting from 0 too, each regime gets a softmax, and one more tells them apart.
    The rows are then augmented copies, many and hard enough to calibrate the probabilities on.
    The result is that of the softmax which converged worst.
    """
    calibrate = regimes is not None
    if regimes is None:
        regimes = np.zeros_like(labels)

    def fit_regime(regime: int) -> Result:
        rows = regimes == regime
        return _regress(features[rows], labels[rows], recipe, calibrate)

    *own, gate = results = side_by_side(
        *(partial(fit_regime, regime) for regime in np.unique(regimes)),
        partial(_regress, features, regimes, replace(recipe, scatter_decay=0), calibrate),
    )
    weights = np.array([np.vstack([result.x, row]) for result, row in zip(own, gate.x, strict=True)])
    return weights, max(results, key=lambda result: (not converged(result), result.iterations))


def converged(result: Result) -> bool:
    return result.reason in ("gradient", "loss")


def _regress(features: Array, labels: Array, recipe: Recipe, calibrate: bool) -> Result:
    """`x` is (classes, d + 1). Every class weighs the same, and the decays ignore the features' unit."""
    counts, width = np.bincount(labels), features.shape[1]
    if len(counts) == 1:
        return Result(np.zeros((1, width + 1)), 0.0, 0, 0, "gradient")
    shares = 1 / (len(counts) * counts[labels])
    mean = shares @ features
    weighted = features - mean
    centres = (labels == np.arange(len(counts))[:, None]) @ weighted / counts[:, None]
    weighted *= np.sqrt(shares)[:, None]
    covariance = weighted.T @ weighted
    del weighted
    scatter = covariance - centres.T @ centres / len(counts)
    variance = np.trace(covariance) / width or 1
    penalty = recipe.weight_decay * variance * np.eye(width) + recipe.scatter_decay * scatter

    # Features are strongly correlated. On these axes the penalty is diagonal and the loss nearly round.
    decay, axes = _diagonalised(penalty, CURVATURE * covariance + penalty)
    objective = CrossEntropy(np.subtract(features, mean, dtype="f") @ axes.astype("f"), labels, shares, decay)
    start = np.zeros((len(counts), width + 1))
    result = minimize(objective, start, max_iter=max(recipe.max_iter, LEAST_ITER), loss_tol=1e-6)
    if result.reason == "line search" and np.abs(objective(result.x)[1]).max() < FLAT:
        result = result._replace(reason="gradient")
    solution = result.x * _sharpening(objective, result.x) if calibrate else result.x
    weights = solution[:, :-1] @ axes.T
    return result._replace(x=np.column_stack([weights, solution[:, -1] - weights @ mean]))


def _diagonalised(matrix: Array, metric: Array) -> tuple[Array, Array]:
    """As `scipy.linalg.eigh(matrix, metric)`, which would hold the GIL and so stop the other softmaxes."""
    whitening = np.linalg.inv(np.linalg.cholesky(metric))
    values, axes = np.linalg.eigh(whitening @ matrix @ whitening.T)
    return values, whitening.T @ axes


def _sharpening(objective: CrossEntropy, weights: Array) -> float:
    """Decay makes a softmax timid. This factor on its weights gives the rows their greatest likelihood."""
    objective.decay[:] = 0
    factors = np.geomspace(1, MAX_SHARPENING, 12)
    return min(factors, key=lambda factor: objective(factor * weights)[0])
