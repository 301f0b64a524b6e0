"""Softmax regression: scoring, and the training objective. The last column of the weights is the bias."""

import numpy as np

from edge_gslsf_kernels.compiler import helper, kernel
from edge_gslsf_kernels.panels import BLOCK, Array, aligned_zeros, multiply, pack, unpack
from edge_gslsf_kernels.threads import shared_sums
from edge_gslsf_kernels.vectors import LANES


@helper
def _normalise(scores: Array) -> float:
    """Turn `scores` into probabilities in place, and return their log-sum-exp."""
    top, mass = scores[0], 0.0
    for k in range(len(scores)):
        top = max(top, scores[k])
    for k in range(len(scores)):
        scores[k] = np.exp(scores[k] - top)
        mass += scores[k]
    for k in range(len(scores)):
        scores[k] /= mass
    return top + np.log(mass)


@helper
def _score(features: Array, weights: Array) -> float:
    score = weights[len(features)]
    for j in range(len(features)):
        score += weights[j] * features[j]
    return score


@helper
def score_row(features: Array, weights: Array, scratch: Array, out: Array) -> None:
    """Mix each regime's class probabilities by the probability of that regime."""
    regimes, classes = len(weights), len(out)
    gate, scores = scratch[:regimes], scratch[regimes : regimes + classes]
    for regime in range(regimes):
        gate[regime] = _score(features, weights[regime, classes])
    _normalise(gate)
    for regime in range(regimes):
        for k in range(classes):
            scores[k] = _score(features, weights[regime, k])
        _normalise(scores)
        for k in range(classes):
            out[k] = (out[k] if regime else 0) + gate[regime] * scores[k]


@kernel
def _score_rows(features: Array, weights: Array, scratch: Array, out: Array) -> None:
    for row in range(len(features)):
        score_row(features[row], weights, scratch, out[row])


def probabilities(features: Array, weights: Array) -> Array:
    """(n, classes) from `features` (n, d) and `weights` (regimes, classes + 1, d + 1).

    Each regime has a softmax of its own, and a last row that scores the regime itself.
    """
    regimes, rows, width = weights.shape
    if features.shape[1:] != (width - 1,):
        raise ValueError(f"expected features of shape (n, {width - 1}), not {features.shape}")
    out = np.empty((len(features), rows - 1))
    _score_rows(np.ascontiguousarray(features, np.float64), weights, np.empty(regimes + rows), out)
    return out


@kernel
def _accumulate(
    inputs: Array, labels: Array, shares: Array, weights: Array, classes: int, indices: Array, gradient: Array
) -> float:
    width, loss = inputs.shape[1], 0.0
    scores, row_scores = np.empty((len(weights), BLOCK, LANES), np.float32), np.empty(classes, np.float32)
    for first in range(0, len(inputs), BLOCK):
        block = inputs[first : first + BLOCK]
        multiply(block, indices[0, : len(block)], 1, weights, width, scores, False)
        for row in range(len(block)):
            label, weight = labels[first + row], shares[first + row]
            for k in range(classes):
                row_scores[k] = scores[k // LANES, row, k % LANES]
            right = row_scores[label]
            loss += weight * (_normalise(row_scores) - right)
            row_scores[label] -= 1
            for k in range(classes):
                # Denormal errors would slow the next product a hundredfold.
                error = row_scores[k] if abs(row_scores[k]) > 1e-20 else 0
                scores[k // LANES, row, k % LANES] = weight * error
        multiply(block, indices[1, :width], width, scores, len(block), gradient, True)
    return loss


class CrossEntropy:
    """Weighted cross-entropy plus weight decay: call it with weights (classes, d + 1) for loss and gradient.

    `labels` (n,) count from 0, and `shares` (n,) weigh the rows of `features` (n, d).
    `decay` (d,) is for each feature's weights; the bias does not decay.
    """

    def __init__(self, features: Array, labels: Array, shares: Array, decay: Array) -> None:
        self.inputs = np.ones((len(features), features.shape[1] + 1), np.float32)
        self.inputs[:, :-1] = features
        self.labels, self.shares = labels.astype(np.intp), shares.astype(np.float32)
        self.decay = np.append(decay, 0)
        steps = np.arange(max(BLOCK, self.inputs.shape[1]))
        self.indices = np.array([steps * self.inputs.shape[1], steps])

    def __call__(self, weights: Array) -> tuple[float, Array]:
        packed, classes = pack(weights.T), len(weights)

        def run(rows: slice) -> tuple[float, Array]:
            gradient = aligned_zeros(*packed.shape)
            data = self.inputs[rows], self.labels[rows], self.shares[rows]
            return _accumulate(*data, packed, classes, self.indices, gradient), gradient

        loss, gradient = shared_sums(run, len(self.inputs), 2 * packed.size)
        decayed = self.decay * weights
        return loss + np.vdot(decayed, weights) / 2, unpack(gradient, classes).T + decayed
