"""Copies of labelled windows, as the same bearing might sound at another load or speed, or in noise.

Resonances belong to the machine and stay where they are. What moves is the rhythm of the impacts, the tones,
and the fine structure of the lower spectrum, where successive impacts add in phase.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.ndimage import uniform_filter1d

from edge_gslsf.arrays import Array
from edge_gslsf.model.windows import standardised
from edge_gslsf.training.sampling import balanced_rows

NOISY_SHARE = 0.35
NOISY_SNR, CLEAN_SNR = (-6, 12), (12, 100)  # dB
NOISY_STRENGTH = 0.15  # of every other change: noise leaves too little signal to bear them in full
SEAM = 32  # samples faded at each end of a window
MIXED_SHARE = 0.4
RETIMED_SHARE, MAX_LOG_TEMPO, GRAIN = 0.5, 0.5, 64
RIPPLE_DB, RIPPLE_KNOTS, RIPPLE_CORNER = 5, 60, 0.3  # the corner is a share of the band
PEAK_CHANGE, PEAK_KNOTS = 0.7, 10  # a share of each spectral peak's height in dB
PEAK_WINDOWS = 32
NEPERS = np.log(10) / 20  # in a decibel


class Augmenter:
    """Plans about `copies` copies of `windows` (n, samples), as many a class; `make` makes any part.

    Threads: several may call `make` at once, since each part draws its own random numbers.
    """

    def __init__(self, windows: Array, labels: Array, copies: int, rng: np.random.Generator) -> None:
        self._windows = windows
        self._rows, self._partners = balanced_rows(labels, copies, rng), balanced_rows(labels, copies, rng)
        self._seed = int(rng.integers(2**63))
        self.labels = labels[self._rows]
        classes = len(np.unique(self.labels))
        turns = len(self._rows) // classes
        self._classes = np.tile(np.arange(classes), turns)
        self.noisy = np.repeat(np.arange(turns) < NOISY_SHARE * turns, classes)
        self._peaks = np.array(
            [_peaks(windows[self._rows[c::classes][:PEAK_WINDOWS]]) for c in range(classes)]
        )

    def make(self, part: slice = slice(0, None)) -> Array:
        rng = np.random.default_rng([self._seed, part.start])
        noisy = self.noisy[part]
        count, length = len(noisy), self._windows.shape[1]
        strength = (rng.uniform(0, 2, count) * np.where(noisy, NOISY_STRENGTH, 1)).astype(np.float32)

        copies = _rolled(self._windows[self._rows[part]], rng)
        mixed = np.flatnonzero(rng.random(count) < MIXED_SHARE)
        partners = _rolled(self._windows[self._partners[part][mixed]], rng)
        copies[mixed] += partners * rng.random((len(mixed), 1), np.float32)
        retimed = rng.random(count) < RETIMED_SHARE * strength
        copies[retimed] = _retimed(copies[retimed], rng)

        band = np.linspace(0, 1, length // 2 + 1, dtype=np.float32)
        decibels = _curves(count, band, RIPPLE_KNOTS, rng) * (RIPPLE_DB / (1 + (band / RIPPLE_CORNER) ** 2))
        decibels += _curves(count, band, PEAK_KNOTS, rng) * (PEAK_CHANGE * self._peaks)[self._classes[part]]
        gains = np.exp(decibels * (strength[:, None] * np.float32(NEPERS)))
        copies = standardised(fft.irfft(fft.rfft(copies) * gains, length))

        snr = np.where(noisy, rng.uniform(*NOISY_SNR, count), rng.uniform(*CLEAN_SNR, count))
        # Overlapping stretches of one stream are as good as fresh noise, and far cheaper.
        stream = sliding_window_view(rng.standard_normal(32 * length, np.float32), length)
        return (
            copies + stream[rng.integers(len(stream), size=count)] * np.exp(-NEPERS * snr, dtype="f")[:, None]
        )


def _peaks(windows: Array) -> Array:
    """How far each bin of the mean spectrum stands above its neighbourhood, in dB."""
    power = np.square(np.abs(fft.rfft(standardised(windows)))).mean(axis=0)
    decibels = 10 * np.log10(np.maximum(uniform_filter1d(power, 9), 1e-9))
    return np.maximum(decibels - uniform_filter1d(decibels, len(power) // 8 + 1), 0)


def _stretches(windows: Array, starts: Array, length: int) -> Array:
    """(n, k, length): from each window, taken as a loop, the stretches at its row of `starts` (n, k)."""
    looped = np.pad(windows, ((0, 0), (0, length)), "wrap")
    rows = np.arange(len(windows))[:, None]
    return sliding_window_view(looped, length, axis=1)[rows, starts % windows.shape[1]]


def _rolled(windows: Array, rng: np.random.Generator) -> Array:
    count, length = windows.shape
    # Where the ends meet, a jump would click in bands that the real signal leaves empty.
    inwards = np.minimum(np.arange(length), np.arange(length)[::-1]) + 0.5
    fade = np.sin(np.pi / 2 * np.minimum(inwards / SEAM, 1), dtype=np.float32) ** 2
    return _stretches(standardised(windows) * fade, rng.integers(length, size=(count, 1)), length)[:, 0]


def _retimed(windows: Array, rng: np.random.Generator) -> Array:
    """Another rhythm at the same pitch: overlapping grains, read at one pace and laid at another."""
    count, length = windows.shape
    hops = length // GRAIN + 1
    tempo = np.exp(rng.uniform(-MAX_LOG_TEMPO, MAX_LOG_TEMPO, (count, 1)))
    grains = _stretches(windows, (np.arange(hops + 1) * GRAIN * tempo).astype(int), 2 * GRAIN)
    grains *= np.sin(np.pi * (np.arange(2 * GRAIN) + 0.5) / (2 * GRAIN), dtype=np.float32)
    return (grains[:, 1:, :GRAIN] + grains[:, :-1, GRAIN:]).reshape(count, hops * GRAIN)[:, :length]


def _curves(count: int, band: Array, knots: int, rng: np.random.Generator) -> Array:
    """Random broken lines over `band`, through standard normal values at evenly spaced knots."""
    tents = np.maximum(1 - np.abs(band * knots - np.arange(knots + 1, dtype=np.float32)[:, None]), 0)
    return rng.standard_normal((count, knots + 1), np.float32) @ tents
