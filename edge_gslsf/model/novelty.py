"""How unlike a signal is to the class that a model names: the reference, its fitting and its scoring.

A profile is a window's features in dB: each filter's level about the window's mean level, which no gain
changes, and then, in the field recipe, three measures of how each filter's response is spread in time.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from edge_gslsf.arrays import Array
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
SHAPE_WEIGHT = 1 / 3  # the spread in time is noisier than the levels
DRIFT_DIRECTIONS = 32
WANDER_BEYOND_DRIFT = 0.85  # dB: a fault's allowance where the drift is known, and so discounted


@dataclass(frozen=True, eq=False)
class NoveltyReference:
    """What each class looked like to the learnt filters, and how much it varied. Distances are in dB."""

    emphasis: Array  # (filters,): the weight of each filter in a profile
    profiles: Array  # (n, width): seconds of signal that span the training
    owners: Array  # (n,): the class of each profile
    drift: Array  # (directions, width): how another load or speed moves a profile; see `_discounted`
    slack: Array  # (classes, ways, width): the furthest that a profile may move in each harmless way
    tolerances: Array  # (classes,): how far beyond that an endless signal may lie
    scatter: Array  # (classes,): how far one window strays from the mean of an endless signal
    levels: Array  # (classes, 2): the RMS of the quietest and the loudest second
    kurtosis: Array  # (classes,): that of the most impulsive second

    def change(self, decibels: Array, label: int, healthy: bool, probability: float = 1) -> float:
        """Above 1, windows with these features, (n, features) in dB, do not fit the class of that index.

        `probability` is what the classifier gave that class.
        """
        width = self.profiles.shape[1]
        profile = _profiles_of(decibels.mean(axis=0)[:width], self.emphasis).astype(np.float32)
        if healthy:
            levels = slice(len(self.emphasis))
            offsets = profile[levels] - self.profiles[self.owners == label, levels]
            distance = np.linalg.norm(offsets, axis=1).min()
        else:
            known, ways = self._faults[label]
            distance = _fault_distance(_discounted(profile, self.drift) - known, ways)
        # The mean of a few windows strays further than the mean of many.
        allowed = self.tolerances[label] ** 2 + (MARGIN * self.scatter[label]) ** 2 / len(decibels)
        if len(self.drift) and not healthy:
            # Room for other loads would also take in new faults, which tend to fall between two classes.
            allowed *= max(probability, 1e-6)
        return float(distance / allowed**0.5)

    @cached_property
    def _faults(self) -> list[tuple[Array, Array]]:
        """Each class's profiles and slack, with the drift discounted."""
        profiles, slack = (_discounted(x.astype(np.float32), self.drift) for x in (self.profiles, self.slack))
        return [(profiles[self.owners == label], ways) for label, ways in enumerate(slack)]


def _profiles_of(decibels: Array, emphasis: Array) -> Array:
    """From features in dB, (..., width), to profiles of the same shape."""
    levels, shape = decibels[..., : len(emphasis)], decibels[..., len(emphasis) :]
    levels = levels - (levels @ emphasis)[..., None] / emphasis.sum()
    shape_emphasis = SHAPE_WEIGHT * np.resize(emphasis, shape.shape[-1])
    return np.concatenate([levels * emphasis, shape * shape_emphasis], axis=-1)


def _discounted(profiles: Array, drift: Array) -> Array:
    """Profiles without most of what lies along `drift`: a row's squared length is the share removed."""
    return profiles - profiles @ drift.T @ drift


def _fault_distance(offsets: Array, ways: Array) -> float:
    """The least of the `offsets`, (n, width), once each has moved along the harmless way that suits it."""
    moved = np.clip(offsets @ ways.T / (np.square(ways).sum(axis=1) + 1e-12), 0, 1)
    # Another load changes a few bands a lot, and another fault many. So take the mean size of the
    # changes, scaled to their RMS if they are Gaussian, which forgives the first.
    sizes = np.abs(offsets[:, None] - moved[:, :, None] * ways).sum(axis=2)
    return sizes.min() * np.sqrt(np.pi / 2 / offsets.shape[1])


def fit_novelty(
    model: "Model", windows: Array, labels: Array, copies: tuple[Array, Array] | None = None
) -> NoveltyReference:
    """`windows` are in time order within each class, and `labels` index `model.classes`.

    `copies` are the features and the labels of those windows as they might be at other loads and speeds.
    """
    per_second = max(round(model.sample_rate / model.window), 1) if model.sample_rate else 10
    batches = np.array_split(windows, windows.size // BATCH_SAMPLES + 1)
    powers = np.concatenate([moments(batch) for batch in batches])
    members = [np.flatnonzero(labels == label) for label in range(len(model.classes))]
    probes = centred(windows[[rows[np.linspace(0, len(rows) - 1, PROBES).astype(int)] for rows in members]])
    emphasis = _emphasis(model, probes)
    profiles = np.concatenate([_measure(model, batch, emphasis).astype(np.float32) for batch in batches])
    drift = np.empty((0, profiles.shape[1]), np.float32)
    if copies:
        drift = _drift(_profiles_of(model.decibels(copies[0]), emphasis), copies[1])
    spectra = profiles[:, : len(emphasis)]
    fault_centres = np.array([spectra[rows].mean(axis=0) for rows in members])[~model.healthy]
    fault_wander = WANDER_BEYOND_DRIFT if copies else MOST_WANDER

    kept, tolerances, scatter, levels, kurtosis = [], [], [], [], []
    for rows, healthy in zip(members, model.healthy, strict=True):
        span, duration = min(per_second, len(rows)), len(rows) / per_second
        # A sound bearing is held to its spectrum, with no discount: `normal` must be earned.
        compared = spectra[rows] if healthy else _discounted(profiles[rows], drift)
        chosen, variation, stray = _variation(compared, span, duration)
        wander = _healthy_wander(compared, duration, fault_centres) if healthy else fault_wander
        second, fourth = np.maximum(_running_means(powers[rows], span), powers[rows].min(axis=0)).T
        kept.append(profiles[rows[_starts(len(rows), span)[chosen, None] + np.arange(span)]].mean(axis=1))
        tolerances.append(np.hypot(MARGIN * variation, wander))
        scatter.append(stray)
        levels.append(np.sqrt([second.min(), second.max()]))
        kurtosis.append((fourth / second**2).max())

    return NoveltyReference(
        emphasis=emphasis,
        profiles=np.concatenate(kept, dtype=np.float32),
        owners=np.repeat(np.arange(len(kept)), [len(rows) for rows in kept]),
        drift=drift,
        slack=_slack(model, probes, emphasis).astype(np.float32),
        tolerances=np.array(tolerances),
        scatter=np.array(scatter),
        levels=np.array(levels),
        kurtosis=np.array(kurtosis),
    )


def _measure(model: "Model", windows: Array, emphasis: Array) -> Array:
    """From windows, (..., window), to profiles, (..., width)."""
    features = model.transform(windows.reshape(-1, model.window).astype(np.float32, copy=False))
    return _profiles_of(model.decibels(features), emphasis).reshape(*windows.shape[:-1], -1)


def _emphasis(model: "Model", probes: Array) -> Array:
    """Weights under which a distance between levels is an RMS change of the spectrum, for any filters."""
    spectra = np.fft.rfft(probes)
    places = np.linspace(0, 1, spectra.shape[-1])

    def levels(decibels: Array, weights: Array) -> Array:
        changed = np.fft.irfft(spectra * 10 ** (decibels / 20), model.window)
        return _measure(model, changed, weights)[..., : len(weights)]

    # The top of the band shows the recorder's anti-alias filter, so the filters that hear it are muted.
    top = 20 * np.clip((places - 0.85) / 0.1, 0, 1)
    even = np.ones(len(model.filters), np.float32)
    moves = levels(top, even) - levels(-top, even)
    moves = np.abs(moves - np.median(moves, axis=-1, keepdims=True)).mean(axis=(0, 1))
    weights = 1 / (1 + (moves / MUTING_DECIBELS) ** 2)
    # Broad filters blur the spectrum, so the scale is set by a ripple of 1 dB RMS.
    ripple = levels(np.sqrt(2) * np.cos(4 * np.pi * places), weights) - levels(0 * places, weights)
    return weights / np.maximum(np.linalg.norm(ripple, axis=-1).mean(), 0.1 * np.linalg.norm(weights))


def _drift(profiles: Array, labels: Array) -> Array:
    """The directions in which the copies of one class differ most, scaled for `_discounted` to whiten."""
    for label in np.unique(labels):
        profiles[labels == label] -= profiles[labels == label].mean(axis=0)
    variances, directions = np.linalg.eigh(profiles.T @ profiles)
    removed = 1 - 1 / np.sqrt(1 + np.maximum(variances, 0) / variances.mean())
    return (directions * np.sqrt(removed)).T[-DRIFT_DIRECTIONS:].astype(np.float32)


def _variation(profiles: Array, span: int, duration: float) -> tuple[Array, float, float]:
    """Of one class: which seconds to keep, how far others lie from those, and how far one window strays."""
    seconds = _running_means(profiles, span)
    chosen = _spread_out(seconds)
    steps = np.linalg.norm(np.diff(profiles, axis=0), axis=1)
    stray = float(np.median(steps) / np.sqrt(2)) if len(steps) else USUAL_SCATTER
    variance = stray**2 / span
    if duration >= SECONDS_TO_CALIBRATE:
        # `change` adds the scatter of the windows that it is given.
        variance = max(_held_out_distance(seconds, chosen) ** 2 - variance, 0)
    return chosen, variance**0.5, stray


def _healthy_wander(spectra: Array, duration: float, fault_centres: Array) -> float:
    wander = np.clip(WANDER / np.sqrt(duration), LEAST_WANDER, MOST_WANDER)
    if duration < BRIEF_SECONDS and len(fault_centres):
        nearest = np.linalg.norm(fault_centres - spectra.mean(axis=0), axis=1).min()
        wander = max(wander, min(nearest / 2, MOST_TOWARDS_FAULTS))
    return float(wander)


def _starts(count: int, span: int) -> Array:
    """Of stretches of `span` rows, half a span apart, so that each operating condition has some to itself."""
    return np.linspace(0, count - span, max(2 * count // span - 1, 1)).round().astype(int)


def _running_means(values: Array, span: int) -> Array:
    starts = _starts(len(values), span)
    return sum((values[starts + step] for step in range(span)), np.zeros(values.shape[1])) / span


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


def _slack(model: "Model", probes: Array, emphasis: Array) -> Array:
    """A fault stays the same fault in noise, milder or worse. In a sound bearing, any of these is news."""
    noise = np.random.default_rng(0).standard_normal(probes.shape) * probes.std(axis=2, keepdims=True)
    sound = probes[model.healthy.argmax()] * model.healthy.any()
    variants = np.array([probes, probes + noise / 10, probes / 4 + sound])
    plain, noisy, milder = _measure(model, variants, emphasis).mean(axis=2)
    return np.stack([noisy - plain, milder - plain, plain - milder], axis=1) * ~model.healthy[:, None, None]
