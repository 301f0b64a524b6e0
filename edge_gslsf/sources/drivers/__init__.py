"""What runs in a capture process. There is one a device, so it imports as little as it can.

A driver has two generators: `devices()`, and `capture(**settings)`, which yields a `CaptureFormat` and then
`(bytes of whole frames, whether the device overflowed)` for ever.
"""

from collections.abc import Iterator
from typing import NamedTuple

LENGTH_BYTES = 4
READ_SECONDS = 0.2
BUFFER_SECONDS = 5
IEPE_SETTLING = 2.0  # seconds for the sensor's bias to leave the input's coupling capacitor


class Device(NamedTuple):
    key: str
    value: str | int
    channels: int
    description: str


class CaptureFormat(NamedTuple):
    rate: float
    encoding: str
    order: list[int]  # the channel number of each column
    limit: float  # where the input clips
    jitter: float = 1.0  # seconds by which a read may trail its last frame; DAQs hand over in bursts


Capture = Iterator[CaptureFormat | tuple[bytes, bool]]
