"""Raw PCM from standard input or a FIFO."""

import os
import stat
from pathlib import Path

from edge_gslsf.sources.events import TICK, SourceError, Stream
from edge_gslsf.sources.pcm import Inputs, decode, read_some, sample_bytes
from edge_gslsf.sources.settings import Pipe


def pipe(settings: Pipe, inputs: Inputs) -> Stream:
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


def _frames(descriptor: int, settings: Pipe, inputs: Inputs) -> Stream:
    frame = settings.channels * sample_bytes(settings.format)
    order = range(1, settings.channels + 1)
    limit = None if settings.format.startswith("f") else 1.0
    pending, at_start = bytearray(), True
    while True:
        data = read_some(descriptor)
        pending += data or b""
        if at_start and pending.startswith(b"RIFF"):
            raise SourceError("the stream has a WAV header; send raw samples, as `arecord -t raw` does")
        whole = len(pending) - len(pending) % frame
        if whole and (not data or whole >= TICK * settings.rate * frame):
            frames = decode(pending[:whole], settings.format, settings.channels)
            del pending[:whole]
            at_start = False
            yield inputs.block(frames, order, settings.rate, limit)
        else:
            yield None
        if data == b"":
            return
