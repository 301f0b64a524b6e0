"""The envelope of the vibration, band by band, against the shaft's angle, and its spectrum in orders."""

from functools import lru_cache
from itertools import pairwise

import numpy as np

from edge_gslsf.arrays import Array
from edge_gslsf.monitor.frame import FADE, Frame

# Hz. Impacts ring resonances that differ from machine to machine, so each band is searched.
BAND_EDGES = 500, 2000, 4000, 8000, 16000
BINS_PER_ORDER = 128
MOST_TURNS = BINS_PER_ORDER // 2  # so that a line is at least two bins wide
FEWEST_KEPT, SECONDS_KEPT = 32, 8  # a slow shaft is remembered for fewer turns, to follow changes sooner
TONE_BINS = 50


class Envelope:
    """Remembers the latest turns of the shaft. Sampling by angle keeps lines sharp as the speed changes."""

    def __init__(self, sample_rate: float, highest_order: float) -> None:
        nyquist = sample_rate / 2
        edges = np.array(BAND_EDGES) * min(nyquist / 4000, 1)
        self.bands = [
            (float(low), float(min(high, nyquist))) for low, high in pairwise(edges) if nyquist > 1.2 * low
        ]
        self._orders = 2 * int(highest_order / 2 + 1)
        self._per_turn = 1 << int(2.5 * self._orders).bit_length()
        self.forget()

    @property
    def turns(self) -> float:
        return self._history.shape[1] / self._per_turn

    def forget(self) -> None:
        self._history = np.empty((len(self.bands), 0), np.float32)
        self._spare = 0.0  # the part of a sample by which the history is short of the shaft's angle

    def add(self, frame: Frame, rpm: float) -> None:
        wanted = rpm / 60 * frame.seconds * self._per_turn
        count, self._spare = divmod(wanted + self._spare, 1)
        kept = round(np.clip(rpm / 60 * SECONDS_KEPT, FEWEST_KEPT, MOST_TURNS) * self._per_turn)
        moments = 1 - (np.arange(min(count, kept), -1, -1) + self._spare) / wanted
        rows = []
        for low, high in self.bands:
            envelope = _demodulate(frame.spectrum[round(low * frame.seconds) : round(high * frame.seconds)])
            # Differences of a running sum average the envelope over each step of the angle.
            rows.append(np.diff(_at(np.cumsum(envelope), moments)))
        self._history = np.concatenate([self._history, rows], axis=1, dtype=np.float32)[:, -kept:]

    def spectrum(self) -> Array:
        """Power over the noise floor near it, (bands, orders × BINS_PER_ORDER); noise is exponential."""
        lines = np.fft.rfft(self._history, BINS_PER_ORDER * self._per_turn, norm="forward")
        power = np.abs(lines[:, : self._orders * BINS_PER_ORDER]) ** 2
        floor = _geometric_means(power, 2 * BINS_PER_ORDER) * np.float32(np.exp(np.euler_gamma))
        centres = (np.arange(floor.shape[1]) + 0.5) * 2 * BINS_PER_ORDER
        bins = np.arange(power.shape[1], dtype=float)
        return power / np.array([np.interp(bins, centres, row) for row in floor], np.float32)


def _demodulate(band: Array) -> Array:
    """The envelope of a band of a spectrum, relative to its mean."""
    run = min(TONE_BINS, len(band))
    if run < 2:
        return np.zeros(2, np.float32)
    band = band[: len(band) // run * run]
    # Gear and motor tones beat with each other. Cutting them down to their surroundings leaves the impacts.
    size = np.abs(band).reshape(-1, run)
    ceiling = 2.2 * _geometric_means(size, run)
    band = band * (ceiling / np.maximum(size, ceiling)).ravel()
    envelope = np.abs(np.fft.ifft(band, _fast_length(len(band))))
    envelope *= 1 / (envelope.mean() + np.float32(1e-30))
    envelope -= 1
    faded = int(FADE * len(envelope)) + 1
    envelope[:faded] = envelope[-faded:] = 0
    return envelope


def _at(values: Array, moments: Array) -> Array:
    """Interpolate evenly spaced values at moments from 0 to 1."""
    return np.interp(moments, _grid(len(values)), values)


@lru_cache(maxsize=16)
def _grid(length: int) -> Array:
    return np.arange(1, length + 1) / length


def _fast_length(bins: int) -> int:
    """At least a quarter more than `bins`, and quick to transform."""
    step = 1 << max(bins.bit_length() - 3, 0)
    return -(-bins * 5 // 4 // step) * step


def _geometric_means(values: Array, run: int) -> Array:
    """Of each run of values along the rows. A few lines hardly move it, and it is quicker than a median."""
    return np.exp(np.log(values + np.float32(1e-30)).reshape(len(values), -1, run).mean(axis=2))
