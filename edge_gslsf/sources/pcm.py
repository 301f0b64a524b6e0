"""From a device's interleaved bytes to calibrated blocks of the channels in use."""

import os
import select
from collections.abc import Sequence

import numpy as np

from edge_gslsf.arrays import Array
from edge_gslsf.errors import InputError
from edge_gslsf.sources.events import TICK, Block
from edge_gslsf.sources.settings import MAX_CHANNELS, Channel, Hardware, Mcc172, NiDaq, Pipe


class Inputs:
    """The channels that are wanted of a device or pipe, and the calibration of each."""

    def __init__(self, settings: Hardware | Pipe, channels: Sequence[Channel]) -> None:
        count = 2 if isinstance(settings, Mcc172) else getattr(settings, "channels", None)
        self.numbers = [channel_number(channel, count) for channel in channels]
        in_volts = isinstance(settings, Mcc172 | NiDaq)
        key = "sensitivity" if in_volts else "full_scale_g"
        values = getattr(settings, key)
        if values is None:
            self.unit, self.gains = "V" if in_volts else None, np.ones(len(channels))
            return
        if isinstance(values, tuple) and len(values) < max(self.numbers):
            raise InputError(
                f"`{key}` has no value for channel {max(self.numbers)}; "
                "give one number for all, or a list with one for each channel from the first"
            )
        factors = np.array([values[n - 1] if isinstance(values, tuple) else values for n in self.numbers])
        self.unit, self.gains = "g", 1000 / factors if in_volts else factors

    def block(self, frames: Array, order: Sequence[int], rate: float, limit: float | None) -> Block:
        """`frames` has a column for each channel number in `order`, and clips at `limit`."""
        columns = np.empty((len(self.numbers), len(frames)), np.float32)
        with np.errstate(all="ignore"):  # the monitor names what is not a number
            for column, number, gain in zip(columns, self.numbers, self.gains.tolist(), strict=True):
                np.multiply(frames[:, order.index(number)], gain, out=column)
        full_scale = tuple(limit and limit * gain for gain in self.gains.tolist())
        return Block(columns.T, rate, (self.unit,) * len(columns), full_scale)


def channel_number(channel: Channel, count: int | None) -> int:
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
