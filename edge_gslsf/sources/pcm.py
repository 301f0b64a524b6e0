"""From a device's interleaved bytes to calibrated blocks of the channels in use."""

from collections.abc import Sequence

import numpy as np

from edge_gslsf.arrays import Array
from edge_gslsf.errors import InputError
from edge_gslsf.signal.format import SignalFormat
from edge_gslsf.sources.drivers import CaptureFormat
from edge_gslsf.sources.events import Block
from edge_gslsf.sources.settings import (
    MAX_CHANNELS,
    ChannelKey,
    Hardware,
    Mcc172,
    NiDaq,
    PerChannel,
    Pipe,
    Tacho,
    Wanted,
)


class DeviceChannels:
    """The channels that are wanted of a device or pipe, and the calibration of each."""

    def __init__(self, settings: Hardware | Pipe, channels: Sequence[Wanted]) -> None:
        count = getattr(settings, "channels", None)
        self.numbers = [channel_number(channel, count) for channel in channels]
        self.sensors = [
            number
            for number, channel in zip(self.numbers, channels, strict=True)
            if not isinstance(channel, Tacho)
        ]
        if isinstance(settings, Mcc172 | NiDaq):
            self._unit: str | None = "V"
            sensitivities = self._of_sensors("sensitivity", settings.sensitivity)
            self._full_scales_g = {number: 1000 / millivolts for number, millivolts in sensitivities.items()}
        else:
            self._unit = None
            self._full_scales_g = self._of_sensors("full_scale_g", settings.full_scale_g)

    def block(self, data: bytes | memoryview, format: CaptureFormat) -> Block:
        frames, step = _decode(data, format.encoding, len(format.order))
        raw = SignalFormat(format.rate, self._unit, format.limit)
        calibrations = [raw.calibrated(self._full_scales_g.get(number)) for number in self.numbers]
        columns = [frames[:, format.order.index(number)] for number in self.numbers]
        return calibrated_block(columns, [(step * factor, after) for factor, after in calibrations])

    def _of_sensors(self, key: str, values: PerChannel) -> dict[int, float]:
        if values is None:
            return {}
        if not isinstance(values, tuple):
            return dict.fromkeys(self.sensors, values)
        if len(values) < max(self.sensors):
            raise InputError(
                f"`{key}` has no value for channel {max(self.sensors)}; "
                "give one number for all, or a list with one for each channel from the first"
            )
        return {number: values[number - 1] for number in self.sensors}


def calibrated_block(columns: Sequence[Array], calibrations: Sequence[tuple[float, SignalFormat]]) -> Block:
    """Join channels, given what `SignalFormat.calibrated` says of each."""
    factors, formats = zip(*calibrations, strict=True)
    channels = np.empty((len(columns), len(columns[0])), np.float32)
    with np.errstate(all="ignore"):  # the monitor names what is not a number
        for channel, column, factor in zip(channels, columns, factors, strict=True):
            channel[:] = column
            channel *= factor
    return Block(channels.T, formats)


def channel_number(wanted: Wanted, count: int | None) -> int:
    """Check a channel against the `count` that a source has, where that is known."""
    channel: ChannelKey = wanted.channel if isinstance(wanted, Tacho) else wanted
    if channel is None and count == 1:
        return 1
    highest = count or MAX_CHANNELS
    if str(channel) not in map(str, range(1, highest + 1)):
        key = "tacho_channel" if isinstance(wanted, Tacho) else "channel"
        problem = "no channel is chosen" if channel is None else f"there is no channel {channel!r}"
        raise InputError(f"{problem}; give `{key}` as a number from 1 to {highest}")
    return int(str(channel))


def sample_bytes(encoding: str) -> int:
    return int(encoding[1:3]) // 8


def _decode(data: bytes | memoryview, encoding: str, n_channels: int) -> tuple[Array, float]:
    """`s16le`, `f32le` and the like as (frames, channels), and the factor that makes full scale 1."""
    size = sample_bytes(encoding)
    if encoding[0] == "f":
        return np.frombuffer(data, f"<f{size}").reshape(-1, n_channels), 1.0
    if size == 3:
        padded = np.zeros((len(data) // 3, 4), np.uint8)
        padded[:, 1:] = np.frombuffer(data, np.uint8).reshape(-1, 3)
        data, size = padded.data, 4
    return np.frombuffer(data, f"<i{size}").reshape(-1, n_channels), 2.0 ** (1 - 8 * size)
