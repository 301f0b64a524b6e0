"""From a device's interleaved bytes to calibrated blocks of the channels in use."""

import os
import select
from collections.abc import Sequence

import numpy as np

from edge_gslsf.arrays import Array
from edge_gslsf.errors import InputError
from edge_gslsf.signal.format import SignalFormat
from edge_gslsf.sources.events import TICK, Block
from edge_gslsf.sources.settings import MAX_CHANNELS, ChannelKey, Hardware, Mcc172, NiDaq, PerChannel, Pipe


class Inputs:
    """The channels that are wanted of a device or pipe, and the calibration of each."""

    def __init__(self, settings: Hardware | Pipe, channels: Sequence[ChannelKey]) -> None:
        count = 2 if isinstance(settings, Mcc172) else getattr(settings, "channels", None)
        self.numbers = [channel_number(channel, count) for channel in channels]
        if isinstance(settings, Mcc172 | NiDaq):
            self._unit: str | None = "V"
            sensitivities = self._each("sensitivity", settings.sensitivity)
            self._full_scales_g = [millivolts and 1000 / millivolts for millivolts in sensitivities]
        else:
            self._unit = None
            self._full_scales_g = self._each("full_scale_g", settings.full_scale_g)

    def _each(self, key: str, values: PerChannel) -> list[float | None]:
        if not isinstance(values, tuple):
            return [values] * len(self.numbers)
        if len(values) < max(self.numbers):
            raise InputError(
                f"`{key}` has no value for channel {max(self.numbers)}; "
                "give one number for all, or a list with one for each channel from the first"
            )
        return [values[number - 1] for number in self.numbers]

    def block(self, frames: Array, order: Sequence[int], rate: float, limit: float | None) -> Block:
        """`frames` has a column for each channel number in `order`, and clips at `limit`."""
        raw = SignalFormat(rate, self._unit, limit)
        columns = [frames[:, order.index(number)] for number in self.numbers]
        return calibrated_block(columns, [raw.calibrated(g) for g in self._full_scales_g])


def calibrated_block(columns: Sequence[Array], calibrations: Sequence[tuple[float, SignalFormat]]) -> Block:
    """Join channels, given what `SignalFormat.calibrated` says of each."""
    factors, formats = zip(*calibrations, strict=True)
    channels = np.empty((len(columns), len(columns[0])), np.float32)
    with np.errstate(all="ignore"):  # the monitor names what is not a number
        for channel, column, factor in zip(channels, columns, factors, strict=True):
            np.multiply(column, factor, out=channel)
    return Block(channels.T, formats)


def channel_number(channel: ChannelKey, count: int | None) -> int:
    """Check a channel against the `count` that a source has, where that is known."""
    if channel is None and count == 1:
        return 1
    highest = count or MAX_CHANNELS
    if str(channel) not in map(str, range(1, highest + 1)):
        problem = "no channel is chosen" if channel is None else f"there is no channel {channel!r}"
        raise InputError(f"{problem}; give `channel` as a number from 1 to {highest}")
    return int(str(channel))


def sample_bytes(encoding: str) -> int:
    return int(encoding[1:3]) // 8


def decode(data: bytes | bytearray, encoding: str, n_channels: int) -> Array:
    """`s16le`, `f32le` and the like as (frames, channels). Integers get a full scale of 1."""
    size = sample_bytes(encoding)
    if encoding[0] == "f":
        return np.frombuffer(data, f"<f{size}").reshape(-1, n_channels)
    if size == 3:
        padded = np.zeros((len(data) // 3, 4), np.uint8)
        padded[:, 1:] = np.frombuffer(data, np.uint8).reshape(-1, 3)
        data, size = padded.tobytes(), 4
    integers = np.frombuffer(data, f"<i{size}").reshape(-1, n_channels)
    return np.multiply(integers, 2.0 ** (1 - 8 * size), dtype=np.float32)


def read_some(descriptor: int) -> bytes | None:
    """What has arrived within a tick: None for nothing, and no bytes at the end."""
    ready, _, _ = select.select([descriptor], [], [], TICK)
    return os.read(descriptor, 1 << 20) if ready else None
