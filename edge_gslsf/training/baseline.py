"""Learning what each class looks like, and calibrating on signal held out in time how far it may stray."""

import numpy as np

from edge_gslsf.arrays import Array
from edge_gslsf.labels import is_healthy
from edge_gslsf.model import Model
from edge_gslsf.novelty import MARGIN, Baseline, profiles_of

MOST_PROFILES = 128  # for each class
SECONDS_TO_CALIBRATE = 8
HELD_OUT = 0.05  # of a class's signal, on each side of the second being scored
# A short recording cannot show how a machine wanders, so it is allowed for: in dB, WANDER / √seconds within
# these limits. A fault grows, so it always gets the most.
WANDER, LEAST_WANDER, MOST_WANDER = 3.0, 0.25, 1.25
USUAL_SCATTER = 0.8  # dB, for a class of one window
PROBES = 4  # windows of each class on which the harmless changes are tried


def fit_baseline(model: Model, windows: Array, labels: Array) -> Baseline:
    """`windows` are in time order within each class, and `labels` index `model.classes`."""
    per_second = max(round(model.sample_rate / model.window), 1) if model.sample_rate else 10
    profiles, powers = _profiles(model, windows), np.maximum(windows.var(axis=1, dtype=float), 1e-30)
    members = [np.flatnonzero(labels == label) for label in range(len(model.classes))]
    healthy = np.array([is_healthy(name) for name in model.classes])

    kept, tolerances, scatter, levels = [], [], [], []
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
        level = np.sqrt(_running_means(powers[rows], span))
        kept.append(seconds[chosen])
        tolerances.append(np.sqrt(MARGIN**2 * variance + wander**2))
        scatter.append(stray)
        levels.append((level.min(), level.max()))

    probes = np.array([rows[np.linspace(0, len(rows) - 1, PROBES).astype(int)] for rows in members])
    return Baseline(
        profiles=np.concatenate(kept, dtype=np.float32),
        owners=np.repeat(np.arange(len(kept)), [len(rows) for rows in kept]),
        slack=_slack(model, windows[probes], healthy).astype(np.float32),
        tolerances=np.array(tolerances),
        scatter=np.array(scatter),
        levels=np.array(levels),
    )


def _profiles(model: Model, windows: Array) -> Array:
    return profiles_of(model.responses(model.transform(windows)))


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


def _slack(model: Model, probes: Array, healthy: Array) -> Array:
    """How changes that leave a class what it is move its profile. `probes` is (classes, n, window)."""
    probes = probes - probes.mean(axis=2, keepdims=True)
    spectra = np.fft.rfft(probes)
    top = np.clip(np.linspace(-4, 1, spectra.shape[2]), 0, 1) ** 2
    noise = np.random.default_rng(0).standard_normal(probes.shape) * probes.std(axis=2, keepdims=True)
    sound = probes[healthy.argmax()] * healthy.any()
    # Another anti-alias filter passes less or more of the top of the band.
    changed = [np.fft.irfft(spectra * gain**top, model.window) for gain in (0.1, 10)]
    # A fault stays the same fault in noise, and when it is milder. In a sound bearing, these are news.
    changed += [probes + noise / 10, probes / 4 + sound]
    windows = np.array([probes, *changed], np.float32)
    means = _profiles(model, windows.reshape(-1, model.window)).reshape(*windows.shape[:3], -1).mean(axis=2)
    moves = means[1:] - means[0]
    moves[2:, healthy] = 0
    # A worse fault lies the other way from a milder one.
    return np.concatenate([moves, -moves[-1:]]).swapaxes(0, 1)
