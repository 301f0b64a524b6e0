"""Hardware, read through a child process, so that a driver that hangs can be killed and begun anew."""

import json
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Generator
from contextlib import closing, suppress
from typing import IO, Any

import msgspec

from edge_gslsf.sources.clock import FrameClock
from edge_gslsf.sources.drivers import READ_SECONDS, CaptureFormat, Chunk, Device
from edge_gslsf.sources.events import SourceError, Stream
from edge_gslsf.sources.pcm import DeviceChannels
from edge_gslsf.sources.settings import Hardware

OPENING_LIMIT = 20.0  # seconds; a Pi that is still booting is slow
SILENCE_LIMIT = 5.0
EXIT_LIMIT = 1.0
WAIT_SECONDS = 1.6 * READ_SECONDS  # so a device that works causes no idle wake-ups
_END = object()  # follows a capture process's last message


def capture(settings: Hardware, inputs: DeviceChannels) -> Stream:
    request = msgspec.to_builtins(settings) | {
        "wanted": sorted(set(inputs.numbers)),
        "sensors": inputs.sensors,
    }
    with closing(_run_driver(request["type"], "capture", request)) as messages:
        for message in messages:
            match message:
                case CaptureFormat():
                    format, clock = message, FrameClock(message.jitter)
                case Chunk(data, overflowed, read_at):
                    yield from clock.admit(inputs.block(data, format), read_at, overflowed)
                case None:
                    yield None
    raise SourceError("the device has stopped")


def list_devices(driver: str) -> list[Device]:
    return [device for device in _run_driver(driver, "devices", {}) if device]


def count_channels(settings: Hardware) -> int:
    request = msgspec.to_builtins(settings)
    (count,) = filter(None, _run_driver(request["type"], "count_channels", request))
    return count


def _run_driver(driver: str, job: str, request: dict[str, Any]) -> Generator[Any, None, None]:
    """Start a capture process, and yield its messages, or None after each wait for one."""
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
    # A thread does the reading, because Windows cannot wait on a pipe with a time limit.
    messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(child.stdout, messages), name=driver, daemon=True).start()
    deadline = time.monotonic() + OPENING_LIMIT
    try:
        while (message := _take(messages)) is not _END:
            if isinstance(message, str):
                raise SourceError(message)
            if isinstance(message, Chunk):
                deadline = time.monotonic() + SILENCE_LIMIT
            elif message is None and time.monotonic() > deadline:
                raise SourceError("the device does not answer")
            yield message
        with suppress(subprocess.TimeoutExpired):
            if status := child.wait(EXIT_LIMIT):
                raise SourceError(f"the capture process died (status {status})")
    finally:
        # First let the driver put its device to rest.
        for end_child in (child.terminate, child.kill):
            end_child()
            with suppress(subprocess.TimeoutExpired):
                child.wait(EXIT_LIMIT)


def _receive(pipe: IO[bytes], messages: "queue.SimpleQueue[Any]") -> None:
    with pipe, suppress(EOFError, pickle.UnpicklingError):  # a process may be killed in mid-message
        while True:
            messages.put(pickle.load(pipe))
    messages.put(_END)


def _take(messages: "queue.SimpleQueue[Any]") -> Any:
    try:
        return messages.get(timeout=WAIT_SECONDS)
    except queue.Empty:
        return None
