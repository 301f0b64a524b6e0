"""How unlike a signal is to those that a model was trained on."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from edge_gslsf.arrays import Array
from edge_gslsf.model.labels import is_healthy
from edge_gslsf.model.windows import BATCH_SAMPLES, centred, moments

if TYPE_CHECKING:
    from edge_gslsf.model.classifier import Model

MARGIN = 1.5  # over the variation that was measured
MOST_PROFILES = 128  # for each class
SECONDS_TO_CALIBRATE = 8
HELD_OUT = 0.05  # of a class's signal, on each side of the second being scored
# A short recording cannot show how a machine wanders, so it is allowed for: in dB, WANDER / √seconds within
# these limits. A fault grows, so it always gets the most.
WANDER, LEAST_WANDER, MOST_WANDER = 4.5, 0.4, 1.8
# With only brief healthy signal, known faults are a better yardstick: it may stray half way to the nearest.
BRIEF_SECONDS, MOST_TOWARDS_FAULTS = 30, 3.0
USUAL_SCATTER = 0.8  # dB, for a class of one window
MUTING_DECIBELS = 6
PROBES = 4  # windows of each class on which the harmless changes are tried


@dataclass(frozen=True, eq=False)
class NoveltyReference:
    """What each class looked like to the learnt filters, and how much it varied. Distances are in dB."""

    emphasis: Array  # (filters,): the weight of each filter in a profile
    profiles: Array  # (n, filters): seconds of signal that span the training
    owners: Array  # (n,): the class of each profile
    slack: Array  # (classes, ways, filters): the furthest that a profile may move in each harmless way
    tolerances: Array  # (classes,): how far beyond that an endless signal may lie
    scatter: Array  # (classes,): how far one window strays from the mean of an endless signal
    levels: Array  # (classes, 2): the RMS of the quietest and the loudest second
    kurtosis: Array  # (classes,): that of the most impulsive second

    def change(self, responses: Array, label: int, healthy: bool) -> float:
        """Above 1, windows with these `responses`, (n, filters), do not fit the class of that index."""
        offsets = profiles_of(responses, self.emphasis).mean(axis=0) - self.profiles[self.owners == label]
        if healthy:
            square = np.square(offsets).sum(axis=1).min()
        else:
            ways = self.slack[label]
            moved = np.clip(offsets @ ways.T / (np.square(ways).sum(axis=1) + 1e-12), 0, 1)
            # Another load changes a few bands a lot, and another fault many. So take the mean size of the
            # changes, scaled to their RMS if they are Gaussian, which forgives the first.
            sizes = np.abs(offsets[:, None] - moved[:, :, None] * ways).sum(axis=2)
            square = sizes.min() ** 2 * np.pi / 2 / offsets.shape[1]
        # The mean of a few windows strays further than the mean of many.
        allowed = self.tolerances[label] ** 2 + (MARGIN * self.scatter[label]) ** 2 / len(responses)
        return float(square / allowed) ** 0.5


def profiles_of(responses: Array, emphasis: Array) -> Array:
    """Each filter's weighted response in dB about the window's mean, which no gain changes."""
    decibels = 20 * np.log10(np.maximum(responses, 1e-30))
    return (decibels - (decibels @ emphasis)[:, None] / emphasis.sum()) * emphasis


def fit_novelty(model: "Model", windows: Array, labels: Array) -> NoveltyReference:
    """`windows` are in time order within each class, and `labels` index `model.classes`."""
    per_second = max(round(model.sample_rate / model.window), 1) if model.sample_rate else 10
    batches = np.array_split(windows, windows.size // BATCH_SAMPLES + 1)
    powers = np.concatenate([moments(centred(batch)) for batch in batches])
    members = [np.flatnonzero(labels == label) for label in range(len(model.classes))]
    healthy = np.array([is_healthy(name) for name in model.classes])
    probes = windows[[rows[np.linspace(0, len(rows) - 1, PROBES).astype(int)] for rows in members]]
    probes = probes - probes.mean(axis=2, keepdims=True)
    emphasis = _emphasis(model, probes)
    profiles = _profiles(model, windows, emphasis)
    centres = np.array([profiles[rows].mean(axis=0) for rows in members])

    kept, tolerances, scatter, levels, kurtosis = [], [], [], [], []
    for rows, is_sound in zip(members, healthy, strict=True):
        span = min(per_second, len(rows))
        seconds = _running_means(profiles[rows], span)
        chosen = _spread_out(seconds)
        steps = np.linalg.norm(np.diff(profiles[rows], axis=0), axis=1)
        stray = np.median(steps) / np.sqrt(2) if len(steps) else USUAL_SCATTER
        duration = len(rows) / per_second
        variance = stray**2 / span
        if duration >= SECONDS_TO_CALIBRATE:
            # `novelty` adds the scatter of the windows that it is given.
            variance = max(_held_out_distance(seconds, chosen) ** 2 - stray**2 / span, 0)
        wander = np.clip(WANDER / np.sqrt(duration), LEAST_WANDER, MOST_WANDER) if is_sound else MOST_WANDER
        if is_sound and duration < BRIEF_SECONDS and not healthy.all():
            nearest = np.linalg.norm(centres[~healthy] - seconds.mean(axis=0), axis=1).min()
            wander = max(wander, min(nearest / 2, MOST_TOWARDS_FAULTS))
        second, fourth = np.maximum(_running_means(powers[rows], span), powers[rows].min(axis=0)).T
        kept.append(seconds[chosen])
        tolerances.append(np.sqrt(MARGIN**2 * variance + wander**2))
        scatter.append(stray)
        levels.append(np.sqrt([second.min(), second.max()]))
        kurtosis.append((fourth / second**2).max())

    return NoveltyReference(
        emphasis=emphasis,
        profiles=np.concatenate(kept, dtype=np.float32),
        owners=np.repeat(np.arange(len(kept)), [len(rows) for rows in kept]),
        slack=_slack(model, probes, healthy, emphasis),
        tolerances=np.array(tolerances),
        scatter=np.array(scatter),
        levels=np.array(levels),
        kurtosis=np.array(kurtosis),
    )


def _profiles(model: "Model", windows: Array, emphasis: Array) -> Array:
    """(..., window) to (..., filters)."""
    features = model.transform(windows.reshape(-1, model.window).astype(np.float32, copy=False))
    return profiles_of(model.responses(features), emphasis).reshape(*windows.shape[:-1], -1)


def _emphasis(model: "Model", probes: Array) -> Array:
    """Weights under which a distance between profiles is an RMS change of the spectrum, for any filters."""
    spectra = np.fft.rfft(probes)
    places = np.linspace(0, 1, spectra.shape[-1])

    def moved(decibels: Array, weights: Array) -> Array:
        changed = np.fft.irfft(spectra * 10 ** (decibels / 20), model.window)
        return _profiles(model, changed, weights) - _profiles(model, probes, weights)

    # The top of the band shows the recorder's anti-alias filter, so the filters that hear it are muted.
    top = 20 * np.clip((places - 0.85) / 0.1, 0, 1)
    even = np.ones(len(model.filters), np.float32)
    moves = moved(top, even) - moved(-top, even)
    moves = np.abs(moves - np.median(moves, axis=-1, keepdims=True)).mean(axis=(0, 1))
    weights = 1 / (1 + (moves / MUTING_DECIBELS) ** 2)
    # Broad filters blur the spectrum, so the scale is set by a ripple of 1 dB RMS.
    ripple = moved(np.sqrt(2) * np.cos(4 * np.pi * places), weights)
    return weights / np.maximum(np.linalg.norm(ripple, axis=-1).mean(), 0.1 * np.linalg.norm(weights))


def _running_means(values: Array, span: int) -> Array:
    """Means of `span` rows, half a span apart, so that each operating condition has some to itself."""
    sums = np.cumsum(np.insert(values, 0, 0, axis=0), axis=0, dtype=float)
    starts = np.linspace(0, len(values) - span, max(2 * len(values) // span - 1, 1)).round().astype(int)
    return (sums[starts + span] - sums[starts]) / span


def _spread_out(seconds: Array) -> Array:
    """The indices of some profiles, each the furthest from those before it, so that rare conditions stay."""
    if len(seconds) <= MOST_PROFILES:
        return np.arange(len(seconds))
    chosen, nearest = [0], np.full(len(seconds), np.inf)
    while len(chosen) < MOST_PROFILES:
        nearest = np.minimum(nearest, np.square(seconds - seconds[chosen[-1]]).sum(axis=1))
        chosen.append(int(nearest.argmax()))
    return np.array(chosen)


def _held_out_distance(seconds: Array, chosen: Array) -> float:
    """How far nearly every second lies from the nearest chosen profile that is not close to it in time."""
    lengths = np.square(seconds).sum(axis=1)
    squares = lengths[:, None] + lengths[chosen] - 2 * seconds @ seconds[chosen].T
    squares[np.abs(np.arange(len(seconds))[:, None] - chosen) <= max(HELD_OUT * len(seconds), 1)] = np.inf
    nearest = squares.min(axis=1)
    return float(np.sqrt(max(np.quantile(nearest[np.isfinite(nearest)], 0.9), 0)))


def _slack(model: "Model", probes: Array, healthy: Array, emphasis: Array) -> Array:
    """A fault stays the same fault in noise, milder or worse. In a sound bearing, any of these is news."""
    noise = np.random.default_rng(0).standard_normal(probes.shape) * probes.std(axis=2, keepdims=True)
    sound = probes[healthy.argmax()] * healthy.any()
    variants = np.array([probes, probes + noise / 10, probes / 4 + sound])
    plain, noisy, milder = _profiles(model, variants, emphasis).mean(axis=2)
    return np.stack([noisy - plain, milder - plain, plain - milder], axis=1) * ~healthy[:, None, None]
