"""The envelope of a frame, band by band."""

from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from edge_gslsf.arrays import Array
from edge_gslsf.monitor.floor import geometric_means
from edge_gslsf.monitor.sampling import even_angles, fast_length
from edge_gslsf_kernels.orders import interpolate

# Hz. Impacts ring resonances that differ from machine to machine, so each band is searched.
BAND_EDGES = 500, 2000, 4000, 8000, 16000
TONE_BINS, TONE_CEILING = 50, 2.2  # a bin is cut down to this many times the bins around it
TAPS, FRACTIONS = 16, 512  # of the windowed sinc that samples by angle


class Envelopes(NamedTuple):
    samples: Array  # (bands, n), evenly spread over the frame, in the unit of the spectrum's signal
    impulsiveness: float  # the kurtosis of the bands together, which is 3 for noise


@lru_cache
def bands_at(sample_rate: float) -> list[tuple[float, float]]:
    nyquist = sample_rate / 2
    edges = [edge * min(nyquist / 4000, 1) for edge in BAND_EDGES]
    return [(low, min(high, nyquist)) for low, high in pairwise(edges) if nyquist > 1.2 * low]


def envelope_rate(sample_rate: float, fewest: float = 0) -> int:
    """Envelope samples a second: at least `fewest`, as far as the signal allows, and quick to transform."""
    needed = max(min(fewest, sample_rate / 2), 1.25 * bands_at(sample_rate)[0][1])
    return 5 << int(needed / 5 - 1e-9).bit_length()


def demodulate(
    spectrum: Array, sample_rate: float, seconds: float, rate: int, gain: float = 0.0
) -> Envelopes:
    """Each band's envelope, at `rate` samples a second, from the spectrum of `seconds` of signal.

    `gain` is the share of its speed that the shaft gains in that time.
    """
    edges, length = bands_at(sample_rate), max(round(rate * seconds), 5)
    spectrum = _without_tones(spectrum[: round(edges[-1][1] * seconds)])
    if gain:
        spectrum = _without_gliding_tones(spectrum, gain)
    bands = [spectrum[round(low * seconds) : round(high * seconds)] for low, high in edges]
    # A wide band is demodulated in strips, so that all transforms have one length and run side by side.
    width = length * 4 // 5
    starts = [(row, start) for row, band in enumerate(bands) for start in range(0, len(band), width)]
    strips = np.zeros((len(starts), length), np.complex64)
    for strip, (row, start) in zip(strips, starts, strict=True):
        part = bands[row][start : start + width]
        strip[: len(part)] = part
    sizes = np.abs(np.fft.ifft(strips)) * np.float32(2 * length)
    envelopes = np.zeros((len(bands), length), np.float32)
    for size, (row, _) in zip(sizes, starts, strict=True):
        envelopes[row] += size
    return Envelopes(envelopes, _kurtosis(sizes))


def _without_tones(spectrum: Array) -> Array:
    """Gear and motor tones beat with each other. Cutting them down to their surroundings leaves impacts."""
    runs = spectrum[: len(spectrum) // TONE_BINS * TONE_BINS].reshape(-1, TONE_BINS)
    size = np.abs(runs)
    ceiling = TONE_CEILING * geometric_means(size)[:, None]
    return (runs * (ceiling / np.maximum(size, ceiling))).ravel()


def _without_gliding_tones(spectrum: Array, gain: float) -> Array:
    """Tones that follow a changing speed are sharp only against the shaft's angle, so they are cut there."""
    length = fast_length(2.7 * len(spectrum))  # room for the interpolation's filter
    in_time = np.fft.irfft(spectrum, length) * np.float32(length)
    by_angle = np.empty_like(in_time)
    interpolate(in_time, length * even_angles(length, np.array([gain]))[0, :-1], _taps(), by_angle)
    cut = _without_tones(np.fft.rfft(by_angle, norm="forward")[: len(spectrum)])
    times = np.arange(length) / length
    by_angle = np.fft.irfft(cut, length) * np.float32(length)
    interpolate(by_angle, length * times * (1 + gain * (times - 1) / 2), _taps(), in_time)
    return np.fft.rfft(in_time, norm="forward")[: len(spectrum)]


@cache
def _taps() -> Array:
    distance = np.arange(TAPS) - (TAPS // 2 - 1) - np.arange(FRACTIONS)[:, None] / FRACTIONS
    return (np.sinc(distance) * np.cos(np.pi * distance / TAPS) ** 2).astype(np.float32)


def _kurtosis(sizes: Array) -> float:
    """That of the sum of the signals whose envelopes are the rows of `sizes`."""
    power = np.square(sizes)
    means, total = power.mean(axis=1, dtype=float), power.sum(axis=0, dtype=float)
    return 3 * float(total @ total) / len(total) / (float(means.sum() ** 2 + means @ means) or 1)
