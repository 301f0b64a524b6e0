"""Slow and obvious float64 versions of the kernels."""

import numpy as np
from scipy.special import log_softmax, softmax


def sparse_filtering(segments, filters):
    f = np.sqrt((segments @ filters.T) ** 2 + 1e-8)
    f /= np.linalg.norm(f, axis=0)
    return (f / np.linalg.norm(f, axis=1, keepdims=True)).sum()


def features(window, filters, offsets, shape):
    window = window.astype(float) - window.mean(dtype=float)
    if shape:
        window /= window.std()
    z = np.array([filters @ window[offset : offset + filters.shape[1]] for offset in offsets])
    magnitude = np.abs(z).mean(axis=0)
    if not shape:
        return magnitude
    rms = np.sqrt(np.mean(z**2, axis=0))
    envelope = np.sqrt(np.mean(z.reshape(-1, 10, len(filters)) ** 2, axis=1))
    peaks = np.mean(z**4, axis=0) ** 0.25 / rms
    lulls = rms / np.mean(envelope**0.25, axis=0) ** 4
    jumps = (np.abs(np.diff(envelope, axis=0)).sum(axis=0) + 1e-6) / envelope.sum(axis=0)
    return np.log(np.concatenate([magnitude, peaks, lulls, jumps]))


def probabilities(row, weights):
    scores = weights @ np.append(row, 1)
    return softmax(scores[:, -1]) @ softmax(scores[:, :-1], axis=1)


def cross_entropy(rows, labels, shares, decay, weights):
    scores = log_softmax(rows @ weights[:, :-1].T + weights[:, -1], axis=1)
    return -shares @ scores[np.arange(len(rows)), labels] + (decay * weights[:, :-1] ** 2).sum() / 2


def gradient(function, x, step=1e-6):
    """By central differences."""
    steps = step * np.eye(x.size).reshape(-1, *x.shape)
    return np.reshape([function(x + delta) - function(x - delta) for delta in steps], x.shape) / (2 * step)
