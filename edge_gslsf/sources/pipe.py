"""Raw PCM from standard input or a FIFO."""

import os
import select
import stat
from pathlib import Path

from edge_gslsf.sources.drivers import READ_SECONDS, CaptureFormat
from edge_gslsf.sources.events import TICK, SourceError, Stream
from edge_gslsf.sources.pcm import DeviceChannels, sample_bytes
from edge_gslsf.sources.settings import Pipe


def pipe(settings: Pipe, inputs: DeviceChannels) -> Stream:
    """Standard input ends for good. A FIFO outlives its writer, so the writer's end is a failure."""
    if settings.path == "-":
        yield from _frames(0, settings, inputs)
        return
    path = Path(settings.path)
    # Opened without blocking, since there may be no writer yet.
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        opened = os.fstat(descriptor)
        if not stat.S_ISFIFO(opened.st_mode):
            raise SourceError(f'{path} is not a FIFO; make one with mkfifo, or use type = "file"')
        for block in _frames(descriptor, settings, inputs):
            yield block
            if block is None and not os.path.samestat(opened, path.stat()):
                raise SourceError(f"{path} was replaced")
        raise SourceError(f"the program that writes to {path} has closed it")
    finally:
        os.close(descriptor)


def _frames(descriptor: int, settings: Pipe, inputs: DeviceChannels) -> Stream:
    """Yield a block when the buffer is full, or when the writer pauses or ends."""
    limit = None if settings.format.startswith("f") else 1.0
    format = CaptureFormat(settings.rate, settings.format, range(1, settings.channels + 1), limit)
    frame_bytes = settings.channels * sample_bytes(settings.format)
    buffer = memoryview(bytearray(round(READ_SECONDS * settings.rate) * frame_bytes))
    filled, at_start = 0, True
    while True:
        ready, _, _ = select.select([descriptor], [], [], TICK)
        count = os.readv(descriptor, [buffer[filled:]]) if ready else 0
        filled += count
        if at_start and bytes(buffer[:4]) == b"RIFF":
            raise SourceError("the stream has a WAV header; send raw samples, as `arecord -t raw` does")
        whole = filled - filled % frame_bytes
        if whole and (filled == len(buffer) or not count):
            yield inputs.block(buffer[:whole], format)
            buffer[: filled - whole] = buffer[whole:filled]
            filled, at_start = filled - whole, False
        else:
            yield None
        if ready and not count:
            return
