"""Copies of the labelled windows as another day in the plant might record them."""

import numpy as np

from edge_gslsf.arrays import Array


def augment(windows: Array, labels: Array, copies: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """About `copies` altered windows, as many for each class, and their labels."""
    classes = np.unique(labels)
    rows = np.concatenate(
        [np.resize(rng.permutation(np.flatnonzero(labels == c)), -(-copies // len(classes))) for c in classes]
    )
    spectra = np.fft.rfft(windows[rows])
    curve = np.cos(np.pi * np.arange(1, 5)[:, None] * np.linspace(0, 1, spectra.shape[1]))
    out = np.fft.irfft(spectra * 10 ** (rng.normal(0, 2, (len(rows), 4)) @ curve / 20), windows.shape[1])
    out += (
        out.std(axis=1, keepdims=True)
        * 10 ** (-rng.uniform(-6, 60, (len(rows), 1)) / 20)
        * rng.standard_normal(out.shape)
    )
    return out.astype(np.float32), labels[rows]
