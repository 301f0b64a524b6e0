"""WAV and FLAC, and the WAV files that we write, which carry their calibration in a comment."""

import errno
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np
import soundfile

from edge_gslsf.arrays import Array
from edge_gslsf.errors import InputError
from edge_gslsf.recordings.channel import BLOCK, Column
from edge_gslsf.recordings.failures import truncated
from edge_gslsf.signal.format import SignalFormat

NOTE_PREFIX = "edge-gslsf "
NOTE_VERSION = 1
MAX_WAV_BYTES = 2**32 - 2**16  # sizes in the header have 32 bits


class _NotedChannel(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str | None = None
    unit: str | None = None
    full_scale: float | None = None
    gain: float = 1.0


class _Note(msgspec.Struct, omit_defaults=True):
    """The comment in a WAV file that we wrote. Keys may be added to a version if they are optional."""

    version: int
    sample_rate: float  # the header holds only whole numbers
    channels: list[_NotedChannel]
    facts: dict[str, Any] = {}


@contextmanager
def wav_writer(
    file: BinaryIO, channels: Mapping[str, SignalFormat], facts: Mapping[str, Any] | None = None
) -> Iterator[Callable[[Array], None]]:
    """Yield a function that appends samples, (frames,) or (frames, channels), to a float WAV file.

    `channels` gives each name's format, all at one rate. `facts` come back as `Signal.facts`.
    `file` is an empty file on disk. It is valid however the block ends. A failed write is an OSError.
    """

    def append(samples: Array) -> None:
        if 4 * len(channels) * (sound.frames + len(samples)) > MAX_WAV_BYTES:
            raise OSError(errno.EFBIG, "a WAV file holds at most 4 GiB", file.name)
        sound.write(samples)

    (sample_rate,) = {each.sample_rate for each in channels.values()}
    noted = [_NotedChannel(name, each.unit, each.full_scale, each.gain) for name, each in channels.items()]
    note = _Note(NOTE_VERSION, float(sample_rate), noted, dict(facts or {}))
    try:
        with soundfile.SoundFile(
            file.fileno(), "w", round(sample_rate), len(channels), "FLOAT", format="WAV", closefd=False
        ) as sound:
            sound.comment = NOTE_PREFIX + msgspec.json.encode(note).decode()
            yield append
    except soundfile.LibsndfileError as error:
        raise OSError(errno.EIO, "the recording could not be written", file.name) from error


def read(path: Path) -> list[Column]:
    with soundfile.SoundFile(bytes(path)) as sound:
        note, n_frames = _note(sound), sound.frames
        # libsndfile converts 16-bit samples more slowly than NumPy does.
        dtype = "int16" if sound.subtype == "PCM_16" else "float32"
        short = sound.read(dtype=dtype, always_2d=True) if n_frames <= BLOCK else None
        _check_whole(sound)

    @lru_cache(maxsize=1)  # channels that are read in step share one pass over the file
    def frames(start: int, stop: int) -> Array:
        if short is not None:
            return short[start:stop]
        return soundfile.read(bytes(path), start=start, stop=stop, dtype=dtype, always_2d=True)[0]

    def cut(column: int, start: int, stop: int) -> Array:
        if short is None and len(note.channels) == 1:
            samples = soundfile.read(bytes(path), start=start, stop=stop, dtype=dtype)[0]
        else:
            samples = np.empty(stop - start, dtype)
            for at in range(start, stop, BLOCK):
                samples[at - start : at - start + BLOCK] = frames(at, min(at + BLOCK, stop))[:, column]
        if len(samples) < stop - start:
            raise truncated(f"it ends after {start + len(samples):,} of {n_frames:,} samples")
        return samples * np.float32(2**-15) if dtype == "int16" else samples

    return [
        Column(
            known.name or str(column + 1),
            lambda: n_frames,
            partial(cut, column),
            sample_rate=note.sample_rate,
            unit=known.unit,
            full_scale=known.full_scale,
            gain=known.gain,
            facts=note.facts,
        )
        for column, known in enumerate(note.channels)
    ]


def _note(sound: soundfile.SoundFile) -> _Note:
    if sound.comment.startswith(NOTE_PREFIX + "{"):
        fields = msgspec.json.decode(sound.comment.removeprefix(NOTE_PREFIX))
        if fields["version"] > NOTE_VERSION:
            raise InputError("a newer release wrote this recording; upgrade edge-gslsf")
        note = msgspec.convert(fields, _Note)
        # An editor may have resampled or mixed the file and kept the comment.
        if (round(note.sample_rate), len(note.channels)) == (sound.samplerate, sound.channels):
            return note
    plain = _NotedChannel(full_scale=None if sound.subtype in ("FLOAT", "DOUBLE") else 1.0)
    return _Note(NOTE_VERSION, float(sound.samplerate), [plain] * sound.channels)


def _check_whole(sound: soundfile.SoundFile) -> None:
    """libsndfile reads what there is of a short file, and tells only its log."""
    log = sound.extra_info
    if "should be" in log and (sizes := re.search(r"(?:data|Riff size) : (\d+) \(should be (\d+)", log)):
        promised, found = map(int, sizes.groups())
        # A program that writes to a pipe cannot know the size, and promises about 2 or 4 GiB.
        open_ended = min(abs(promised - 2**31), abs(promised - 2**32)) <= 2**16
        if promised > found + 8 and not open_ended:
            raise truncated(f"{found:,} of {promised:,} bytes")
    if sound.format == "FLAC" and sound.tell() < sound.frames:
        try:
            sound.seek(-1, soundfile.SEEK_END)
        except soundfile.LibsndfileError:
            raise truncated("its last samples are missing") from None
