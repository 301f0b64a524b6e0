"""The charts of the evaluation and of the paper's study."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from scipy.signal import welch
from sklearn.manifold import TSNE

from edge_gslsf.arrays import Array
from edge_gslsf.reports.page import COLOURS, chart

MAP_POINTS = 600


@chart("A t-SNE map of the windows' features, coloured by class", height=3.9)
def feature_map(figure: Figure, features: Array, labels: Array) -> None:
    names = np.unique(labels).tolist()
    rng, each = np.random.default_rng(0), max(2, MAP_POINTS // len(names))
    rows = np.concatenate([rng.permutation(np.flatnonzero(labels == name))[:each] for name in names])
    tsne = TSNE(perplexity=min(30, (len(rows) - 1) / 3), max_iter=500, random_state=0)
    points = tsne.fit_transform(features[rows])
    axes = figure.subplots()
    dots = [
        axes.plot(*points[labels[rows] == name].T, marker, alpha=0.8, markeredgewidth=0)[0]
        for name, marker in zip(names, cycle("os^"))
    ]
    axes.set_axis_off()
    _legend(figure, dots, names)


def _legend(figure: Figure, artists: Sequence[Artist], names: Sequence[object]) -> None:
    """Below the axes, and small enough to leave them room."""
    shown = [text if len(text := str(name)) <= 24 else f"{text[:23]}…" for name in names[:20]]
    columns = min(5, 56 // (max(map(len, shown)) + 4))
    figure.legend(
        artists[:20], shown, loc="outside lower center", ncols=columns, handletextpad=0, markerscale=1.5
    )


@chart("The spectrum of each learnt filter's output", height=3.9)
def filter_spectra(figure: Figure, filters: Array, windows: Array, sample_rate: float) -> None:
    # A bare response shows little but the whitening, which lifts whatever band the signal lacks.
    size, some = max(512, filters.shape[1]), windows[:: 1 + len(windows) // MAP_POINTS]
    _, power = welch(some, nperseg=min(size, some.shape[1]), nfft=size)
    gains = np.abs(np.fft.rfft(filters, size)) * np.sqrt(power.mean(axis=0))
    gains = gains[np.argsort(gains.argmax(axis=1))]
    decibels = 20 * np.log10(gains / gains.max(axis=1, keepdims=True) + 1e-6)
    axes = figure.subplots()
    extent = 0, sample_rate / 2000, 0.5, len(filters) + 0.5
    image = axes.imshow(decibels, "magma", aspect="auto", vmin=-30, origin="lower", extent=extent)
    axes.set(xlabel="frequency, kHz", ylabel="filter, in the order of its peak")
    axes.grid(False)
    figure.colorbar(image, label="dB below its peak").outline.set_visible(False)


@chart("Accuracy against the ratio of signal to added noise", height=2.7)
def noise_curve(figure: Figure, clean: float, accuracies: Mapping[int, float], chance: float) -> None:
    axes = figure.subplots()
    axes.plot(["none", *map(str, accuracies)], 100 * np.array([clean, *accuracies.values()]), "o-")
    axes.axhline(100 * chance, color=COLOURS[7], linestyle=":")
    axes.annotate("chance", (0, 100 * chance + 2), color=COLOURS[7])
    axes.set(xlabel="added noise: signal-to-noise ratio, dB", ylabel="balanced accuracy, %", ylim=(0, 105))


@chart("One window of vibration", height=1.5)
def waveform(figure: Figure, samples: Array, sample_rate: float, limit: float) -> None:
    axes = figure.subplots()
    axes.plot(1000 * np.arange(len(samples)) / sample_rate, samples, linewidth=0.5)
    axes.set(xlabel="time, ms", ylim=(-limit, limit), xmargin=0)


@chart("One value for each method in each set", height=3)
def by_method(figure: Figure, sets: Mapping[str, Mapping[str, object]], field: str, title: str) -> None:
    axes = figure.subplots()
    methods = list(next(iter(sets.values())))
    dots = []
    for index, (method, marker) in enumerate(zip(methods, "s^Do", strict=True)):
        values = [getattr(row[method], field) for row in sets.values()]
        dots += axes.plot(np.arange(len(sets)) + 0.14 * (index - 1.5), values, marker, markersize=5)
    axes.set_xticks(range(len(sets)), list(sets))
    axes.set_ylabel(title)
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.grid(False, axis="x")
    _legend(figure, dots, methods)


@chart("Accuracy and time against one setting", height=3.2)
def sweep(figure: Figure, setting: str, results: Mapping[int, object]) -> None:
    means, deviations, seconds = (
        [getattr(result, field) or 0 for result in results.values()]
        for field in ("mean", "deviation", "seconds")
    )
    upper, lower = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    upper.errorbar(list(results), means, deviations, fmt="o-", capsize=2, elinewidth=0.8)
    upper.set_ylabel("accuracy, %")
    upper.ticklabel_format(axis="y", useOffset=False)
    lower.plot(list(results), seconds, "o-", color=COLOURS[1])
    lower.set(xlabel=setting, ylabel="time, s", ylim=(0, 1.15 * max(seconds)))
    figure.align_ylabels()
