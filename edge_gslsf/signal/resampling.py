"""Bringing a signal to a model's sample rate, in a stream or all at once."""

import numpy as np
import soxr

from edge_gslsf.arrays import Array, Samples
from edge_gslsf.errors import InputError

# Clocks differ a little. Any lower, and the top of the band that the model listens to is missing.
LOWEST_RATIO = 0.98


def check_rate(sample_rate: float, model_rate: float) -> None:
    """Refuse a signal too slow for a model."""
    if sample_rate < LOWEST_RATIO * model_rate:
        raise InputError(
            f"a sample rate of {sample_rate:g} Hz is too low for a model at {model_rate:g} Hz; "
            f"sample faster, or train with --model-rate {sample_rate:g}"
        )


class Resampler:
    """Resamples one channel. The output does not depend on how the input is cut into blocks.

    One thread at a time may use it.
    """

    def __init__(self, source_rate: float, target_rate: float) -> None:
        same = source_rate == target_rate
        self._stream = None if same else soxr.ResampleStream(source_rate, target_rate, 1)
        self._offset: np.float32 | None = None

    def feed(self, samples: Array, *, last: bool = False) -> Samples:
        """The output that is ready. `last` drains the filter, and the next block starts a new signal."""
        samples = np.asarray(samples, np.float32)
        if self._stream is None or (self._offset is None and not len(samples)):
            return samples
        if self._offset is None:
            # The filter starts from zero, so a sensor's bias would ring in it like an impact.
            self._offset = samples[0] if np.isfinite(samples[0]) else np.float32(0)
        output = self._stream.resample_chunk(samples - self._offset, last) + self._offset
        if last:
            self._stream.clear()
            self._offset = None
        return output

    def finish(self) -> Samples:
        """Drain the filter at the end of a signal or before a gap."""
        return self.feed(np.empty(0, np.float32), last=True)


def resample(samples: Array, source_rate: float, target_rate: float) -> Samples:
    return Resampler(source_rate, target_rate).feed(samples, last=True)
