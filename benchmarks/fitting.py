"""`fit` beside NumPy with SciPy and beside WDCNN, and how it grows with data and with cores.

python -m benchmarks.fitting [--numpy-only]
"""

import sys
from functools import partial
from unittest.mock import patch

import numpy as np
import scipy.optimize
import torch
from numba import config
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.field import print_header, print_row
from benchmarks.peers import WDCNN
from benchmarks.timing import bearings, best_times
from edge_gslsf import GSLSF
from edge_gslsf.training import filters as filters_module
from edge_gslsf.training.pretext import pseudo_labelled
from edge_gslsf.training.recipes import RECIPES

PAPER = RECIPES["paper"]
SEEDS = 20


def descend(objective, start):
    def flat(x):
        loss, gradient = objective(x.reshape(start.shape).astype(np.float32))
        return float(loss), gradient.ravel().astype(float)

    options = {"maxiter": PAPER.max_iter}
    result = scipy.optimize.minimize(flat, start.ravel(), jac=True, method="L-BFGS-B", options=options)
    return result.x.reshape(start.shape).astype(np.float32), result.fun


def sparse_filtering(segments, filters):
    """Float32, with the passes over (n, n_out) arrays fused or done in place wherever NumPy can."""
    z = segments @ filters.T
    g = np.square(z)
    g += 1e-8
    columns = 1 / np.sqrt(np.ones(len(g), np.float32) @ g)
    rows = 1 / np.sqrt(g @ np.square(columns))
    np.sqrt(g, out=g)
    z /= g
    g *= columns
    losses = (g @ np.ones_like(columns)) * rows
    slope = g * (-losses * rows * rows)[:, None]
    slope += rows[:, None]
    g *= np.einsum("ij,ij->j", slope, g)
    slope -= g
    slope *= z
    return losses.sum(dtype=float), (slope.T @ segments) * columns[:, None]


def cross_entropy(features, labels, weights):
    scores = features @ weights.T
    scores -= scores.max(axis=1, keepdims=True)
    scores -= np.log(np.exp(scores).sum(axis=1, keepdims=True))
    errors = np.exp(scores) - (labels[:, None] == np.arange(len(weights)))
    loss = PAPER.weight_decay * np.vdot(weights, weights) / 2 - scores[np.arange(len(labels)), labels].mean()
    return loss, errors.T @ features / len(labels) + PAPER.weight_decay * weights


def numpy_fit(X, y):
    """Both stages of the paper's recipe."""
    rng = np.random.default_rng(0)
    X = X - X.mean(axis=1, keepdims=True)
    filters = rng.standard_normal((PAPER.n_out, PAPER.n_in))
    pretext = pseudo_labelled(rng.permutation(X)[:8], rng)
    for (windows, labels), count in (pretext, 50), ((X, y), PAPER.n_segments):
        views = sliding_window_view(windows, PAPER.n_in, axis=1)
        offsets = rng.integers(views.shape[1], size=(len(windows), count))
        segments = views[np.arange(len(windows))[:, None], offsets].reshape(-1, PAPER.n_in)
        powers, axes = np.linalg.eigh((segments.T @ segments).astype(float) / len(segments))
        segments @= (axes / np.sqrt(powers + PAPER.whitening_floor * powers.mean()) @ axes.T).astype("f")
        filters, _ = descend(partial(sparse_filtering, segments), filters)
        features = np.abs(segments @ filters.T).reshape(len(windows), count, -1).mean(axis=1)
        features = np.insert((features - features.mean(axis=0)) / features.std(), 0, 1, axis=1)
        descend(partial(cross_entropy, features, labels), np.zeros((labels.max() + 1, features.shape[1])))


def excess_loss(X, seed):
    """Our loss over SciPy's, less one, on the same segments and from the same start."""
    start = np.random.default_rng([seed, 1]).standard_normal((PAPER.n_out, PAPER.n_in))
    with patch.object(filters_module, "SparseFiltering", wraps=filters_module.SparseFiltering) as objective:
        ours, _ = filters_module.learn_filters(X, PAPER.n_segments, start, PAPER, np.random.default_rng(seed))
    segments, _, whitening = objective.call_args.args
    return ours.loss / descend(partial(sparse_filtering, segments @ whitening.astype("f")), start)[1] - 1


def fit(recipe, X, y, threads=1):
    config.NUMBA_NUM_THREADS = threads
    GSLSF(recipe=recipe, random_state=0).fit(X, y)


def main():
    torch.set_num_threads(1)
    X, y = bearings(100, 1200)
    print_header("`fit`, 100 windows", "Ours, s", "Peer", "Peer, s", "Ratio")
    ours, theirs = best_times(partial(fit, "paper", X, y), partial(numpy_fit, X, y), seconds=5)
    excess = np.mean([excess_loss(X, seed) for seed in range(SEEDS)])
    peer = f"NumPy with SciPy; our final loss is {100 * excess:+.2f}% from its"
    print_row("paper", f"{ours:.3f}", peer, f"{theirs:.3f}", f"{theirs / ours:.1f}×")
    if "--numpy-only" in sys.argv:
        return
    ours, theirs = best_times(partial(fit, "field", X, y), partial(WDCNN().fit, X, y))
    print_row("field", f"{ours:.3f}", "WDCNN", f"{theirs:.3f}", f"{theirs / ours:.1f}×")

    print_header("`fit`", "Windows", "One core, s", "Two cores, s", "Ratio")
    for recipe in RECIPES:
        for count in 100, 1000, 4000:
            X, y = bearings(count, 1200)
            one, two = best_times(*(partial(fit, recipe, X, y, threads=threads) for threads in (1, 2)))
            print_row(recipe, count, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}×")


if __name__ == "__main__":
    main()
