"""A stretch of signal, usually one second, with the measurements that every examination shares."""

from functools import cached_property, lru_cache

import numpy as np

from edge_gslsf.arrays import Array, Samples
from edge_gslsf.monitor.envelope import Envelopes, demodulate, envelope_rate
from edge_gslsf.monitor.shaft import Shaft

LARGEST = 1e15  # no sensor reads more in any unit, and float32 sums stay finite below it
FADE = 0.005  # the share of a frame that is faded in and out
LOW_BAND = 1005  # Hz; covers mains harmonics and the band of the velocity


class Frame:
    def __init__(self, samples: Samples, sample_rate: float) -> None:
        self.samples, self.sample_rate = samples, sample_rate
        self.seconds = len(samples) / sample_rate
        self.lowest, self.highest = float(samples.min()), float(samples.max())
        self.is_finite = self.lowest > -LARGEST and self.highest < LARGEST
        self.shaft: Shaft | None = None  # set once the speed has been established
        self._envelopes: tuple[int, float, Envelopes] | None = None

    @cached_property
    def mean(self) -> float:
        return float(self.samples.mean())

    @cached_property
    def peak(self) -> float:
        """About the mean; exactly 0 for a flat line."""
        flat = self.highest - self.lowest < 2 / LARGEST
        return 0.0 if flat else max(self.highest - self.mean, self.mean - self.lowest)

    @cached_property
    def shape(self) -> Samples:
        """The samples about their mean, with a peak of 1, so that no power of them leaves float32."""
        shape = self.samples - self.mean
        shape *= 1 / self.peak if self.peak else 0
        return shape

    @cached_property
    def power(self) -> float:
        """The mean square of `shape`."""
        return float(np.einsum("i,i", self.shape, self.shape)) / len(self.samples)

    @property
    def rms(self) -> float:
        return self.peak * self.power**0.5

    @cached_property
    def spectrum(self) -> Array:
        """Of `shape`, with its ends faded, or their jump would drown the quiet bands."""
        # With any other `norm`, NumPy computes in float64 and takes four times as long.
        return np.fft.rfft(self.shape * _fade(len(self.samples)), norm="forward")

    @cached_property
    def low_band(self) -> tuple[Array, Array]:
        """Frequencies up to `LOW_BAND`, and the mean square of `shape` at each, through a Hann window."""
        bins = self.spectrum[: round(LOW_BAND * self.seconds) + 2]
        windowed = bins[1:-1] - (bins[:-2] + bins[2:]) / 2
        return np.arange(1, len(bins) - 1) / self.seconds, np.abs(windowed) ** 2 * (2 / 1.5)

    def envelopes(self, fewest: float = 0) -> Envelopes:
        """Of `shape`, with at least so many samples a second."""
        rate, gain = (
            envelope_rate(self.sample_rate, fewest),
            self.shaft.change * self.seconds if self.shaft else 0,
        )
        if not self._envelopes or self._envelopes[0] < rate or self._envelopes[1] != gain:
            self._envelopes = (
                rate,
                gain,
                demodulate(self.spectrum, self.sample_rate, self.seconds, rate, gain),
            )
        return self._envelopes[2]


@lru_cache(maxsize=8)
def _fade(length: int) -> Samples:
    ramp = np.linspace(0, 1 / FADE, length, dtype=np.float32)
    return np.sin(np.pi / 2 * np.minimum(np.minimum(ramp, ramp[::-1]), 1)) ** 2
