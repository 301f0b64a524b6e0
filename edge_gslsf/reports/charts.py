"""What the charts of the evaluation and of the paper's study show. static/study.js draws them."""

from collections.abc import Mapping

import numpy as np
from markupsafe import Markup
from scipy.signal import welch
from sklearn.manifold import TSNE

from edge_gslsf.arrays import Array
from edge_gslsf.reports.curves import pack_waveform
from edge_gslsf.reports.page import chart

MAP_POINTS = 600


def feature_map(features: Array, labels: Array) -> Markup:
    """A t-SNE map of the windows' features, by class."""
    names = np.unique(labels).tolist()
    rng, each = np.random.default_rng(0), max(2, MAP_POINTS // len(names))
    rows = np.concatenate([rng.permutation(np.flatnonzero(labels == name))[:each] for name in names])
    tsne = TSNE(perplexity=min(30, (len(rows) - 1) / 3), max_iter=500, random_state=0)
    x, y = tsne.fit_transform(features[rows]).T
    members = {name: labels[rows] == name for name in names}
    classes = [{"name": name, "x": x[own], "y": y[own]} for name, own in members.items()]
    return chart("featureMap", classes=classes)


def filter_spectra(filters: Array, windows: Array, sample_rate: float) -> Markup:
    """The spectrum of each learnt filter's output."""
    # A bare response shows little but the whitening, which lifts whatever band the signal lacks.
    size, some = max(512, filters.shape[1]), windows[:: 1 + len(windows) // MAP_POINTS]
    _, power = welch(some, nperseg=min(size, some.shape[1]), nfft=size)
    gains = np.abs(np.fft.rfft(filters, size)) * np.sqrt(power.mean(axis=0))
    gains = gains[np.argsort(gains.argmax(axis=1))]
    decibels = 20 * np.log10(gains / gains.max(axis=1, keepdims=True) + 1e-6)
    return chart("filterSpectra", decibels=decibels.round(), step=sample_rate / size)


def noise_curve(clean: float, accuracies: Mapping[int, float], chance: float) -> Markup:
    """Accuracy against the ratio of signal to added noise."""
    percent = 100 * np.array([clean, *accuracies.values()])
    return chart("noiseCurve", noise=["none", *map(str, accuracies)], accuracy=percent, chance=100 * chance)


def waveform(title: str, samples: Array, sample_rate: float, limit: float) -> Markup:
    return chart("waveform", title=title, curve=pack_waveform(samples, sample_rate), limit=limit)


def by_method(sets: Mapping[str, Mapping[str, object]], field: str, title: str) -> Markup:
    """One value for each method in each set."""
    methods = [
        {"name": method, "values": [getattr(row[method], field) for row in sets.values()]}
        for method in next(iter(sets.values()))
    ]
    return chart("byMethod", sets=list(sets), methods=methods, title=title)


def sweep(setting: str, results: Mapping[int, object]) -> Markup:
    """Accuracy and time against one setting."""
    means, deviations, seconds = (
        [getattr(result, field) or 0 for result in results.values()]
        for field in ("mean", "deviation", "seconds")
    )
    return chart(
        "sweep", setting=setting, x=list(results), means=means, deviations=deviations, seconds=seconds
    )
