"""The charts of a diagnosis: what an analyst looks at before believing a verdict."""

from collections.abc import Sequence
from itertools import cycle, groupby, pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from scipy.signal import welch

from edge_gslsf.arrays import Array
from edge_gslsf.model.labels import is_healthy
from edge_gslsf.monitor.spectra import EnvelopeSpectrum
from edge_gslsf.monitor.verdict import Metrics, Verdict
from edge_gslsf.reports.page import COLOURS, chart

STATE_COLOURS = {
    "normal": COLOURS[2],
    "unknown": COLOURS[1],
    "fault": COLOURS[3],
    "stopped": "#aab3bd",
    "sensor_fault": COLOURS[4],
}
SITES: dict[str, tuple[str, str]] = {
    "outer_race": ("outer race (BPFO)", COLOURS[3]),
    "inner_race": ("inner race (BPFI)", COLOURS[2]),
    "rolling_element": ("rolling element (2 × BSF)", COLOURS[4]),
    "cage": ("cage (FTF)", COLOURS[1]),
}
INK = "#17212b"
_ABOVE: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 1), "ncols": 5, "borderaxespad": 0}


@chart("The waveform, and a close view of its largest peak", height=2.6, wide=True)
def waveform(figure: Figure, samples: Array, rate: float, start: float, unit: str, rpm: float | None) -> None:
    whole, close = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
    times = start + np.arange(len(samples)) / rate
    span = min(round(rate * (3 * 60 / rpm if rpm else 0.1)), len(samples))
    first = int(np.clip(np.abs(samples).argmax() - span // 2, 0, len(samples) - span))
    near = slice(first, first + span)
    for axes, part in (whole, slice(None)), (close, near):
        # The extremes of each pixel's samples draw the same picture, in a small file.
        values, cuts = samples[part], np.unique(np.linspace(0, len(samples[part]) - 1, 900).astype(int))
        extremes = np.column_stack([np.minimum.reduceat(values, cuts), np.maximum.reduceat(values, cuts)])
        axes.plot(np.repeat(times[part][cuts], 2), extremes.ravel(), linewidth=0.6)
        axes.set(xlabel="time (s)", xmargin=0)
        axes.ticklabel_format(axis="x", useOffset=False)
    whole.axvspan(times[near][0], times[near][-1], color=COLOURS[1], alpha=0.2, linewidth=0)
    whole.set(title="Waveform", ylabel=unit)
    close.set(
        title="Around the largest peak" + (", three shaft turns" if rpm and span < len(samples) else "")
    )


@chart("The spectrum", height=2.6, wide=True)
def spectrum(
    figure: Figure, samples: Array, rate: float, unit: str, band: tuple[float, float] | None
) -> None:
    whole, low = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
    frequencies, power = welch(samples, rate, nperseg=min(round(rate / 2), len(samples)), scaling="spectrum")
    size = np.sqrt(np.maximum(power, 1e-12 * power.max() + 1e-38))
    for axes, top in (whole, rate / 2), (low, min(rate / 8, 500)):
        shown = frequencies <= top
        axes.semilogy(frequencies[shown], size[shown], linewidth=0.6, rasterized=axes is whole)
        axes.set(xlabel="frequency (Hz)", xlim=(0, top))
    if band:
        whole.axvspan(*band, color=COLOURS[1], alpha=0.15, linewidth=0, label="band of the envelope")
        whole.legend(**_ABOVE)
    whole.set(title="Spectrum", ylabel=f"RMS ({unit})")
    low.set(title="Low frequencies")


@chart("The envelope spectrum, with the bearing's fault frequencies marked", height=3.4, wide=True)
def envelope_spectrum(figure: Figure, envelope: EnvelopeSpectrum) -> None:
    axes = figure.subplots()
    for marker in envelope.markers:
        name, colour = SITES[marker.site]
        for harmonic in range(1, 5):
            label = f"{name}, {marker.frequency:.4g} Hz" * (harmonic == 1)
            axes.axvline(harmonic * marker.frequency, color=colour, linewidth=1, linestyle="--", label=label)
    axes.plot(envelope.frequencies, envelope.amplitudes, color=INK, linewidth=0.7)
    axes.plot(envelope.frequencies, envelope.threshold, linestyle=":", label="two lines must pass")
    axes.set(title="Envelope spectrum", xlabel="frequency (Hz)", ylim=(0, None), xmargin=0)
    figure.legend(loc="outside lower center", ncols=5, fontsize=8, columnspacing=1, handletextpad=0.4)


def history(places: Sequence[Any], verdicts: Sequence[Verdict], axis: str, unit: str) -> str:
    """State, class probabilities and metrics against `places`, which are numbers or dates."""
    classes = next((list(verdict.probabilities) for verdict in verdicts if verdict.probabilities), [])
    titles = {"novelty": "Novelty", "rms": f"RMS ({unit})", "velocity_rms": "Velocity (mm/s)"}
    titles["kurtosis"] = "Kurtosis"
    metrics = [Metrics() if verdict.state == "sensor_fault" else verdict.metrics for verdict in verdicts]
    series = {
        title: values
        for name, title in titles.items()
        if np.isfinite(values := np.array([getattr(each, name) for each in metrics], float)).any()
    }
    heights = [0.3] + [1.2] * (len(classes) > 1) + [1.0] * len(series)

    @chart("The verdict and its measurements over time", height=1.25 * sum(heights) + 0.9, wide=True)
    def draw(figure: Figure) -> None:
        strip, *panels = figure.subplots(len(heights), sharex=True, height_ratios=heights, squeeze=False)[
            :, 0
        ]
        edges = _edges(places)
        _states(strip, edges, verdicts)
        if len(classes) > 1:
            _probabilities(panels[0], edges, verdicts, classes)
        for axes, (title, values) in zip(panels[len(classes) > 1 :], series.items(), strict=True):
            axes.plot(places, values, linewidth=1, marker="o" if len(places) < 80 else None, markersize=3)
            axes.set_title(title)
            if np.nanmax(values) > 20 * np.nanmedian(values) > 0:
                axes.set_yscale("log")
            else:
                axes.set_ylim(0, 1.15 * max(np.nanmax(values), title == "Novelty") or 1)
            if title == "Novelty":
                axes.axhline(1, color=COLOURS[1], linewidth=1, linestyle="--", label="limit")
                axes.legend(**_ABOVE)
        last = [strip, *panels][-1]
        last.set(xlabel=axis, xlim=(edges[0], edges[-1]))
        if isinstance(places[0], int):
            last.locator_params(axis="x", integer=True)
        elif not isinstance(places[0], float):
            last.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator()))

    return draw()


def _edges(places: Sequence[Any]) -> list[Any]:
    """The boundaries of the stretch that each place stands for."""
    if len(places) == 1:
        return [0, 2 * places[0]]
    middles = [before + (after - before) / 2 for before, after in pairwise(places)]
    return [places[0] - (middles[0] - places[0]), *middles, places[-1] + (places[-1] - middles[-1])]


def _states(axes: Axes, edges: list[Any], verdicts: Sequence[Verdict]) -> None:
    first, named = 0, set()
    for state, run in groupby(verdict.state for verdict in verdicts):
        last, label = first + len(list(run)), "" if state in named else state
        axes.axvspan(edges[first], edges[last], color=STATE_COLOURS[state], linewidth=0.5, label=label)
        first = last
        named.add(state)
    axes.set(title="Verdict", yticks=[])
    axes.grid(False)
    axes.legend(**_ABOVE)


def _probabilities(axes: Axes, edges: list[Any], verdicts: Sequence[Verdict], classes: list[str]) -> None:
    shares = np.array([[verdict.probabilities.get(name, 0) for verdict in verdicts] for name in classes])
    others = cycle(colour for colour in COLOURS if colour != STATE_COLOURS["normal"])
    colours = [STATE_COLOURS["normal"] if is_healthy(name) else next(others) for name in classes]
    layers = axes.stackplot(edges, np.column_stack([shares, shares[:, -1]]), colors=colours, step="post")
    likeliest = sorted(index for index in np.argsort(-shares.max(axis=1))[:10] if shares[index].max() > 0.02)
    if likeliest:
        names = [classes[index][:24] for index in likeliest]
        style = {"ncols": max(60 // (max(map(len, names)) + 4), 1), "handlelength": 1, "columnspacing": 1}
        axes.legend([layers[index] for index in likeliest], names, **_ABOVE | style)
    axes.set(title="Class probabilities", ylim=(0, 1))
