"""The envelope of the vibration, band by band, against the shaft's angle, and its spectrum in orders."""

import math
from itertools import pairwise

import numpy as np

from edge_gslsf.arrays import Array
from edge_gslsf.monitor.frame import FADE, Frame

# Hz. Impacts ring resonances that differ from machine to machine, so each band is searched.
BAND_EDGES = 500, 2000, 4000, 8000, 16000
BINS_PER_ORDER = 128
MOST_TURNS = BINS_PER_ORDER // 2  # so that a line is at least two bins wide
FEWEST_KEPT, SECONDS_KEPT = 32, 8  # a slow shaft is remembered for fewer turns, to follow changes sooner
LEVEL_TURNS = 8
TONE_BINS, FLOOR_BINS = 50, 2 * BINS_PER_ORDER  # the reach of the noise floor, in each of the two spectra
TINY = np.float32(1e-30)
_RAMP = np.arange(FLOOR_BINS, dtype=np.float32) / FLOOR_BINS


class Envelope:
    """Remembers the latest turns of the shaft. Sampling by angle keeps lines sharp as the speed changes."""

    def __init__(self, sample_rate: float, highest_order: float) -> None:
        nyquist = sample_rate / 2
        edges = [edge * min(nyquist / 4000, 1) for edge in BAND_EDGES]
        self.bands = [(low, min(high, nyquist)) for low, high in pairwise(edges) if nyquist > 1.2 * low]
        self._orders = 2 * int(highest_order / 2 + 1)
        self._per_turn = 1 << int(2.5 * self._orders).bit_length()
        self.reset()

    @property
    def turns(self) -> float:
        return self._history.shape[1] / self._per_turn

    def reset(self) -> None:
        self._history = np.empty((len(self.bands), 0), np.float32)
        self._level = np.zeros((len(self.bands), 1), np.float32)
        self._spare = 0.0  # the part of a sample by which the history is short of the shaft's angle

    def add(self, frame: Frame, rpm: float) -> None:
        turns = rpm / 60 * frame.seconds
        wanted = turns * self._per_turn
        count, self._spare = divmod(wanted + self._spare, 1)
        kept = round(min(max(rpm / 60 * SECONDS_KEPT, FEWEST_KEPT), MOST_TURNS) * self._per_turn)
        envelopes = self._demodulate(frame, min(2.5 * self._orders * turns, len(frame.spectrum)))
        length = envelopes.shape[1]
        # The level follows over several turns, or it would swallow the impacts of a slow shaft.
        weight = turns / max(min(self.turns + turns, LEVEL_TURNS), turns)
        self._level += weight * (envelopes.mean(axis=1, keepdims=True) * frame.peak - self._level)
        envelopes *= frame.peak / (self._level + TINY)
        envelopes -= 1
        faded = int(FADE * length) + 1
        envelopes[:, :faded] = envelopes[:, -faded:] = 0
        places = (1 - (np.arange(min(count, kept), -1, -1) + self._spare) / wanted).clip(0) * length
        whole = np.minimum(places.astype(np.intp), length - 1)
        # Differences of a running sum average the envelope over each step of the angle.
        short = (whole + 1 - places).astype(np.float32)
        sums = envelopes.cumsum(axis=1).take(whole, axis=1) - envelopes.take(whole, axis=1) * short
        steps = (sums[:, 1:] - sums[:, :-1]) * (wanted / length)
        self._history = np.concatenate([self._history, steps], axis=1)[:, -kept:]

    def spectrum(self) -> Array:
        """Power over the noise floor near it, (bands, orders × BINS_PER_ORDER); noise is exponential."""
        # NumPy transforms the rows side by side, four times as fast, only if it need not pad them itself.
        padded = np.zeros((len(self.bands), BINS_PER_ORDER * self._per_turn), np.float32)
        padded[:, : self._history.shape[1]] = self._history
        lines = np.fft.rfft(padded, norm="forward")
        power = np.square(np.abs(lines[:, : self._orders * BINS_PER_ORDER]))
        floor = _geometric_means(power.reshape(len(power), -1, FLOOR_BINS)) * math.exp(np.euler_gamma)
        rises = np.diff(floor, append=floor[:, -1:])
        smooth = (floor[:, :, None] + rises[:, :, None] * _RAMP).reshape(power.shape)
        # Each mean belongs to the middle of its run.
        power[:, : FLOOR_BINS // 2] /= floor[:, :1]
        power[:, FLOOR_BINS // 2 :] /= smooth[:, : -FLOOR_BINS // 2]
        return power

    def _demodulate(self, frame: Frame, fewest: float) -> Array:
        """Each band's envelope, (bands, at least `fewest` samples)."""
        spectrum = _without_tones(frame.spectrum[: round(self.bands[-1][1] * frame.seconds)])
        length = _fast_length(max(fewest, 1.25 * (self.bands[0][1] * frame.seconds)))
        # A wide band is demodulated in strips, so that all transforms have one length and run side by side.
        width = length * 4 // 5
        bands = [
            spectrum[round(low * frame.seconds) : round(high * frame.seconds)] for low, high in self.bands
        ]
        starts = [(row, start) for row, band in enumerate(bands) for start in range(0, len(band), width)]
        strips = np.zeros((len(starts), length), np.complex64)
        for strip, (row, start) in zip(strips, starts, strict=True):
            part = bands[row][start : start + width]
            strip[: len(part)] = part
        envelopes = np.zeros((len(bands), length), np.float32)
        for envelope, (row, _) in zip(np.abs(np.fft.ifft(strips)), starts, strict=True):
            envelopes[row] += envelope
        return envelopes * length


def _without_tones(spectrum: Array) -> Array:
    """Gear and motor tones beat with each other. Cutting them down to their surroundings leaves impacts."""
    runs = spectrum[: len(spectrum) // TONE_BINS * TONE_BINS].reshape(-1, TONE_BINS)
    size = np.abs(runs)
    ceiling = 2.2 * _geometric_means(size)[:, None]
    return (runs * (ceiling / np.maximum(size, ceiling))).ravel()


def _geometric_means(values: Array) -> Array:
    """Along the last axis. A few lines hardly move it, and it is quicker than a median."""
    return np.exp(np.einsum("...i->...", np.log(values + TINY)) / values.shape[-1])


def _fast_length(fewest: float) -> int:
    """Five times a power of two."""
    return 5 << int(fewest / 5 - 1e-9).bit_length()
