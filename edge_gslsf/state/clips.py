"""The signal around each alert: remembered in memory, then saved under a quota."""

import errno
import os
import shutil
from collections import deque
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from threading import BoundedSemaphore

import soundfile

from edge_gslsf.arrays import Samples
from edge_gslsf.atomic import replacing
from edge_gslsf.recordings.audio import wav_writer
from edge_gslsf.signal.format import SignalFormat
from edge_gslsf.state.messages import Alert
from edge_gslsf.state.problems import Problems
from edge_gslsf.state.settings import WaveformSettings

FOLDER = "waveforms"
HEADER_BYTES = 4096
MOST_WAITING = 512  # writes: two for each point of the largest daemon
LEAVE_FREE = 16 << 20  # for the outbox and the rest of the system


@dataclass(frozen=True)
class Clip:
    name: str  # its path under the state folder
    channel: str
    format: SignalFormat
    span: range  # counted in samples since the last gap


class ClipStore:
    """`put` is for the verdict thread. Files are written on `writer`, so a slow disk holds up no verdict."""

    def __init__(self, state_dir: Path, quota_mb: float, writer: Executor, problems: Problems) -> None:
        self._state_dir, self._quota = state_dir, quota_mb * 1e6
        self._writer, self._problems = writer, problems
        self._waiting = BoundedSemaphore(MOST_WAITING)
        for draft in state_dir.glob(f"{FOLDER}/*/.*.part"):
            with suppress(OSError):
                draft.unlink()

    def put(self, clip: Clip, pieces: list[Samples]) -> None:
        """Begin the clip's file, or add to it."""
        if self._waiting.acquire(blocking=False):
            self._writer.submit(self._save, clip, pieces)
        else:
            self._problems.report(FOLDER, "waveforms are not being saved: the disk is too slow")

    def _save(self, clip: Clip, pieces: list[Samples]) -> None:
        path = self._state_dir / clip.name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.exists():  # the part up to the alert, which memory has let go of
                pieces = [soundfile.read(bytes(path), dtype="float32")[0], *pieces]
            self._make_room(path, HEADER_BYTES + sum(piece.nbytes for piece in pieces))
            with replacing(path) as file, wav_writer(file, {clip.channel: clip.format}) as append:
                for piece in pieces:
                    append(piece)
        except Exception as error:  # the executor would swallow it
            self._problems.report(FOLDER, f"cannot save {path}: {getattr(error, 'strerror', repr(error))}")
        else:
            self._problems.resolve(FOLDER)
        finally:
            self._waiting.release()

    def _make_room(self, new: Path, size: int) -> None:
        """Delete the oldest clips, those of bearings last. Files that a user has renamed are not ours."""
        if size > self._quota:
            raise OSError(errno.EDQUOT, "it is larger than quota_mb")
        if size + LEAVE_FREE > shutil.disk_usage(new.parent).free:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        ours = self._state_dir.glob(f"{FOLDER}/*/????????T??????Z-*-????????.wav")
        found = {path: path.stat() for path in ours if path != new}
        excess = size + sum(stat.st_size for stat in found.values()) - self._quota

        def worth(path: Path) -> tuple[bool, int]:
            return path.name.split("-")[1] in ("fault", "unknown"), found[path].st_mtime_ns

        for path in sorted(found, key=worth):
            if excess <= 0:
                break
            path.unlink(missing_ok=True)
            excess -= found[path].st_size


class ClipBuffer:
    """One point's recent signal. A clip never spans a gap. For the verdict thread only."""

    def __init__(self, settings: WaveformSettings, store: ClipStore) -> None:
        self._settings, self._store = settings, store
        self._pieces: deque[Samples] = deque()
        self._start = self._end = 0
        self._blank = Clip("", "", SignalFormat(0.0), range(0))
        self._unfinished: list[Clip] = []

    def begin(self, channel: str, format: SignalFormat) -> None:
        """Start afresh, at the first block or after a gap."""
        self.finish()
        self._pieces.clear()
        self._start = self._end = 0
        self._blank = Clip("", channel, format, range(0))

    def add(self, samples: Samples) -> None:
        if not self._settings.quota_mb:
            return
        needed = self._end - self._samples(self._settings.before)
        if self._unfinished:
            needed = min(needed, self._unfinished[0].span.start)
        while self._pieces and self._start + len(self._pieces[0]) <= needed:
            self._start += len(self._pieces.popleft())
        self._pieces.append(samples)
        self._end += len(samples)
        while self._unfinished and self._unfinished[0].span.stop <= self._end:
            self._save(self._unfinished.pop(0))

    def capture(self, alert: Alert, ago: float) -> str | None:
        """Save the signal around an alert of `ago` seconds back. Returns its path under the state folder."""
        if not self._pieces:
            return None
        kind = alert.state if alert.event == "raised" else "cleared"
        trigger = max(self._start + 1, self._end - self._samples(ago))
        clip = replace(
            self._blank,
            name=f"{FOLDER}/{alert.point}/{alert.time:%Y%m%dT%H%M%SZ}-{kind}-{alert.id[:8]}.wav",
            span=range(
                trigger - self._samples(self._settings.before), trigger + self._samples(self._settings.after)
            ),
        )
        # What there is goes to disk now, since a wrecked machine may take the power with it.
        self._save(clip)
        if clip.span.stop > self._end:
            self._unfinished.append(replace(clip, span=range(self._end, clip.span.stop)))
        return clip.name

    def finish(self) -> None:
        """No more signal follows on from this."""
        while self._unfinished:
            self._save(self._unfinished.pop(0))

    def _samples(self, seconds: float) -> int:
        return round(seconds * self._blank.format.sample_rate)

    def _save(self, clip: Clip) -> None:
        pieces, position = [], self._start
        for piece in self._pieces:
            pieces.append(piece[max(0, clip.span.start - position) : max(0, clip.span.stop - position)])
            position += len(piece)
        if pieces := [piece for piece in pieces if len(piece)]:
            self._store.put(clip, pieces)
