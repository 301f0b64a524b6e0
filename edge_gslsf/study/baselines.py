"""SAE and SRC, two of the paper's baselines. The third, SF, is GSLSF without its first stage.

The paper does not say what they are fed. Both get spectra, because on raw windows they are far weaker.
"""

from collections.abc import Callable
from typing import Self

import numpy as np
from scipy.special import softmax

from edge_gslsf.arrays import Array

HIDDEN, EPOCHS, BATCH, LEARNING_RATE = 100, 100, 50, 3.5  # the paper's settings for SAE
DEPTH = 2
ATOMS = 10


def _spectra(windows: Array) -> Array:
    return np.abs(np.fft.rfft(windows))[:, 1:].astype(np.float32) + np.float32(1e-12)


def _logistic(x: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * x)


class _Layer:
    def __init__(self, n_in: int, n_out: int, rng: np.random.Generator) -> None:
        bound = np.sqrt(6 / (n_in + n_out))
        self.weights = rng.uniform(-bound, bound, (n_in, n_out)).astype(np.float32)
        self.bias = np.zeros(n_out, np.float32)

    def __call__(self, inputs: Array) -> Array:
        return inputs @ self.weights + self.bias


def _forward(layers: list[_Layer], inputs: Array) -> list[Array]:
    """The input of every layer, then the last one's output before its activation."""
    values = [inputs]
    for layer in layers[:-1]:
        values.append(_logistic(layer(values[-1])))
    return [*values, layers[-1](values[-1])]


def _squared_error_slope(scores: Array, targets: Array) -> Array:
    output = _logistic(scores)
    return (output - targets) * output * (1 - output)


def _cross_entropy_slope(scores: Array, targets: Array) -> Array:
    return softmax(scores, axis=1) - targets


def _descend(
    layers: list[_Layer],
    inputs: Array,
    targets: Array,
    loss_slope: Callable[[Array, Array], Array],
    rng: np.random.Generator,
) -> None:
    """Train the layers in place by back-propagation on shuffled batches."""
    for _ in range(EPOCHS):
        for batch in np.array_split(rng.permutation(len(inputs)), -(-len(inputs) // BATCH)):
            *values, scores = _forward(layers, inputs[batch])
            step = loss_slope(scores, targets[batch]) * (LEARNING_RATE / len(batch))
            for layer, value in zip(layers[::-1], values[::-1], strict=True):
                change = value.T @ step
                layer.bias -= step.sum(axis=0)
                if layer is not layers[0]:
                    step = step @ layer.weights.T * value * (1 - value)
                layer.weights -= change


class StackedAutoencoder:
    """Autoencoders trained one on another over log spectra, then tuned together under a softmax."""

    def __init__(self, random_state: int) -> None:
        self.random_state = random_state

    def fit(self, X: Array, y: Array) -> Self:
        rng = np.random.default_rng(self.random_state)
        self.classes_, indices = np.unique(y, return_inverse=True)
        spectra = np.log(_spectra(X))
        self.mean_, self.span_ = spectra.mean(axis=0), np.ptp(spectra, axis=0) + 1e-6
        # Without centred inputs, the paper's learning rate saturates the units.
        inputs = codes = (spectra - self.mean_) / self.span_
        targets = inputs - inputs.min(axis=0)
        self.layers_ = []
        for _ in range(DEPTH):
            encoder, decoder = _Layer(codes.shape[1], HIDDEN, rng), _Layer(HIDDEN, codes.shape[1], rng)
            _descend([encoder, decoder], codes, targets, _squared_error_slope, rng)
            codes = targets = _logistic(encoder(codes))
            self.layers_.append(encoder)
        self.layers_.append(_Layer(HIDDEN, len(self.classes_), rng))
        one_hot = np.eye(len(self.classes_), dtype=np.float32)[indices]
        _descend(self.layers_, inputs, one_hot, _cross_entropy_slope, rng)
        return self

    def predict(self, X: Array) -> Array:
        inputs = (np.log(_spectra(X)) - self.mean_) / self.span_
        return self.classes_[_forward(self.layers_, inputs)[-1].argmax(axis=1)]


def _unit_spectra(windows: Array) -> Array:
    spectra = _spectra(windows)
    return spectra / np.linalg.norm(spectra, axis=1, keepdims=True)


def pursue(atoms: Array, signals: Array, count: int) -> tuple[Array, Array]:
    """Orthogonal matching pursuit of all signals at once: (signals, count) indices of atoms, and weights."""
    chosen, weights = np.empty((len(signals), 0), int), np.empty((len(signals), 0))
    residuals = signals
    for size in range(1, count + 1):
        match = np.abs(residuals @ atoms.T)
        np.put_along_axis(match, chosen, -1, axis=1)
        chosen = np.column_stack([chosen, match.argmax(axis=1)])
        basis = atoms[chosen]
        gram = basis @ basis.mT + 1e-6 * np.eye(size, dtype=atoms.dtype)  # two atoms may be equal
        weights = np.linalg.solve(gram, basis @ signals[..., None])[..., 0]
        residuals = signals - (weights[:, None] @ basis)[:, 0]
    return chosen, weights


class SparseRepresentation:
    """Write a spectrum as a sum of a few training spectra, and name the class whose share comes closest."""

    def fit(self, X: Array, y: Array) -> Self:
        self.classes_, self.owners_ = np.unique(y, return_inverse=True)
        self.atoms_ = _unit_spectra(X)
        return self

    def predict(self, X: Array) -> Array:
        batches = np.array_split(X, -(-len(X) // 256))
        return self.classes_[np.concatenate([self._closest(_unit_spectra(batch)) for batch in batches])]

    def _closest(self, spectra: Array) -> Array:
        chosen, weights = pursue(self.atoms_, spectra, min(ATOMS, len(self.atoms_)))
        owned = self.owners_[chosen][:, None] == np.arange(len(self.classes_))[:, None]
        shares = (owned * weights[:, None]) @ self.atoms_[chosen]
        return np.linalg.norm(shares - spectra[:, None], axis=2).argmin(axis=1)
