"""Hardware, read through a child process, so that a driver that hangs can be killed and begun anew."""

import json
import marshal
import os
import subprocess
import sys
import time
from collections.abc import Generator
from contextlib import closing, suppress
from typing import Any

import msgspec

from edge_gslsf.sources.clock import FrameClock
from edge_gslsf.sources.drivers import LENGTH_BYTES, CaptureFormat, Device
from edge_gslsf.sources.events import SourceError, Stream
from edge_gslsf.sources.pcm import Inputs, decode, read_some
from edge_gslsf.sources.settings import Hardware

OPENING_LIMIT = 20.0  # seconds; a Pi that is still booting is slow
SILENCE_LIMIT = 5.0
EXIT_LIMIT = 1.0


def capture(settings: Hardware, inputs: Inputs) -> Stream:
    request = msgspec.to_builtins(settings) | {"wanted": sorted(set(inputs.numbers))}
    layout = None
    with closing(_converse(request["type"], "capture", request)) as messages:
        for message in messages:
            if message is None:
                yield None
            elif layout is None:
                layout = CaptureFormat(*message)
                clock = FrameClock(layout.jitter)
            else:
                data, overflowed, read_at = message
                frames = decode(data, layout.encoding, len(layout.order))
                block = inputs.block(frames, layout.order, layout.rate, layout.limit)
                yield from clock.admit(block, read_at, overflowed)
    raise SourceError("the device has stopped")


def list_devices(driver: str) -> list[Device]:
    return [Device(*message) for message in _converse(driver, "devices", {}) if message]


def _converse(driver: str, job: str, request: dict[str, Any]) -> Generator[Any, None, None]:
    """Start a driver, and yield its messages, or None while there is none."""
    command = [sys.executable, "-Pm", "edge_gslsf.sources.drivers", str(os.getpid()), driver, job]
    child = subprocess.Popen(
        [*command, json.dumps(request)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # ALSA prints dozens of harmless lines
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        pipesize=1 << 20,
        start_new_session=True,  # Ctrl-C is for the parent to handle
    )
    assert child.stdout
    pending, heard, deadline = bytearray(), 0, time.monotonic() + OPENING_LIMIT
    try:
        while (data := read_some(child.stdout.fileno())) != b"":
            if data is None and time.monotonic() > deadline:
                raise SourceError("the device does not answer")
            pending += data or b""
            while len(pending) >= (end := LENGTH_BYTES + int.from_bytes(pending[:LENGTH_BYTES])):
                message = marshal.loads(pending[LENGTH_BYTES:end])
                del pending[:end]
                if isinstance(message, str):
                    raise SourceError(message)
                yield message
                if (heard := heard + 1) > 1:
                    deadline = time.monotonic() + SILENCE_LIMIT
            yield None
        with suppress(subprocess.TimeoutExpired):
            if status := child.wait(EXIT_LIMIT):
                raise SourceError(f"the capture process died (status {status})")
    finally:
        # First let the driver put its device to rest.
        for end_child in (child.terminate, child.kill):
            end_child()
            with suppress(subprocess.TimeoutExpired):
                child.wait(EXIT_LIMIT)
        child.stdout.close()
