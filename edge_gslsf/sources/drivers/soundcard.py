"""Sound cards and USB accelerometers, through PortAudio."""

import ctypes
import sys
from collections.abc import Iterator

from edge_gslsf.sources.drivers import READ_SECONDS, Capture, CaptureFormat, Device

try:
    import sounddevice
except OSError as error:
    raise OSError(f"{error}; run: sudo apt install libportaudio2") from error

USUAL_RATE = 48_000
LATENCY = 1.0  # seconds that the driver can hold while the computer is busy


def devices() -> Iterator[Device]:
    for info in sounddevice.query_devices():
        if count := info["max_input_channels"]:
            system = sounddevice.query_hostapis(info["hostapi"])["name"]
            yield Device("device", info["name"], count, system)


def capture(device: str, rate: float | None, channels: int | None, wanted: list[int], **_: object) -> Capture:
    try:
        info = sounddevice.query_devices(device, "input")
    except ValueError as error:
        raise ValueError(f"{error}; 'edge-gslsf devices' lists the inputs that are free") from error
    available = info["max_input_channels"]
    if wanted[-1] > available:
        raise ValueError(f"{info['name']} has no channel {wanted[-1]}; choose from 1 to {available}")
    # Asked for one channel, a sound server would mix left and right.
    count = channels or min(max(2, wanted[-1]), available)

    def open_at(rate: float) -> sounddevice.RawInputStream:
        return sounddevice.RawInputStream(rate, 0, info["index"], count, "float32", LATENCY)

    try:
        stream = open_at(rate or USUAL_RATE)
    except sounddevice.PortAudioError as error:
        if rate:
            raise ValueError(f"{error}; check `rate` and `channels`, or leave them out") from error
        stream = open_at(info["default_samplerate"])
    if sys.platform == "linux":
        # PortAudio has tried every ALSA plugin, and one brings all of FFmpeg. This unloads the unused.
        ctypes.CDLL("libasound.so.2").snd_config_update_free_global()
    with stream:
        yield CaptureFormat(stream.samplerate, "f32le", list(range(1, count + 1)), limit=1.0, jitter=0.1)
        while True:
            data, overflowed = stream.read(round(READ_SECONDS * stream.samplerate))
            # With the buffer emptied, the time of the read is the time of its last frame.
            rest, again = stream.read(stream.read_available)
            yield bytes(data) + bytes(rest), overflowed or again
