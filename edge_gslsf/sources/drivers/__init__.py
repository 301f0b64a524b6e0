"""What runs in a capture process. There is one a device, so it imports as little as it can.

A driver has three generators. `devices()` yields each `Device`. `count_channels(**settings)` yields one
number. `capture(**settings)` yields a `CaptureFormat`, and then a `Chunk` about every `READ_SECONDS`. Among
its settings, `wanted` lists the channels to read, and `sensors` those of them that are no tachometer.
"""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

READ_SECONDS = 0.5  # each wake-up finds the processor's caches cold, so fewer and longer reads cost less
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
    order: Sequence[int]  # the channel number of each column
    limit: float | None  # where the input clips
    jitter: float = 1.0  # seconds by which a read may trail its last frame; DAQs hand over in bursts


class Chunk(NamedTuple):
    data: bytes  # whole frames
    overflowed: bool
    read_at: float


Capture = Iterator[CaptureFormat | Chunk]


def just_read(data: bytes, overflowed: bool = False) -> Chunk:
    if sys.platform == "linux":
        # Linux's other clocks are slewed by time synchronisation, which would look like lost frames.
        return Chunk(data, overflowed, time.clock_gettime(time.CLOCK_MONOTONIC_RAW))
    return Chunk(data, overflowed, time.perf_counter())
