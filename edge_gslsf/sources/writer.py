"""Saving one channel of a source as WAV files, none of which spans a gap."""

import itertools
import re
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from edge_gslsf.monitor.frame import Frame
from edge_gslsf.monitor.quality import is_silent, mains_hum, sensor_problem
from edge_gslsf.recordings.audio import wav_writer
from edge_gslsf.sources.events import Block

QUIETEST = 1e-4  # RMS over full scale: 80 dB down
FEWEST_TO_JUDGE = 64  # samples


class RecordingWriter(ExitStack):
    """Writes `seconds` of signal to `folder`. The files are valid however the `with` block ends.

    Use it from one thread.
    """

    def __init__(self, folder: Path, name: str, seconds: float) -> None:
        super().__init__()
        self._folder, self._name, self._wanted = folder, name, seconds
        self._warned: set[str] = set()
        self.files: dict[Path, float] = {}  # with the seconds in each
        self.done = False

    @property
    def seconds(self) -> float:
        return sum(self.files.values())

    def add(self, block: Block) -> Frame:
        """Write what is still wanted of a block, and return that for a level meter."""
        (signal_format,) = block.formats
        wanted = max(1, round((self._wanted - self.seconds) * block.sample_rate))
        frame = Frame(block.samples[:wanted, 0], block.sample_rate)
        if self.files and block.lost:
            warnings.warn(f"samples were lost after {self.seconds:.1f} s; a new file begins", stacklevel=1)
        if not self.files or block.lost:
            self.close()
            file = self.enter_context(self._create())
            self._append = self.enter_context(wav_writer(file, {self._name: signal_format}))
            self._path = Path(file.name)
        self._append(frame.samples)
        self.files[self._path] = self.files.get(self._path, 0.0) + frame.seconds
        self.done = len(frame.samples) == wanted
        for problem in _problems(frame, signal_format.full_scale):
            if (kind := re.sub(r"[-+.\de]", "", problem)) not in self._warned:
                self._warned.add(kind)
                warnings.warn(problem, stacklevel=1)
        return frame

    def _create(self) -> BinaryIO:
        self._folder.mkdir(parents=True, exist_ok=True)
        # The time comes first, because `train` takes the order of names for the order in time.
        moment = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        name = re.sub(r"[^\w-]+", "-", self._name)[:60]
        numbers = itertools.count(1)
        while True:
            try:
                return (self._folder / f"{moment}-{name}-{next(numbers)}.wav").open("xb")
            except FileExistsError:
                continue


def _problems(frame: Frame, full_scale: float | None) -> Iterator[str]:
    if len(frame.samples) < FEWEST_TO_JUDGE:
        return
    if not frame.is_finite:
        yield "the signal holds NaN or infinite values; check the source's format"
    elif full_scale and max(frame.highest, -frame.lowest) >= 0.99 * full_scale:
        yield "the signal is clipping; lower the gain and record again"
    elif frame.rms <= QUIETEST * (full_scale or 0) or is_silent(frame, full_scale):
        yield "the input is silent; check the channel, the cable, the gain and the sensor's power"
    elif mains := mains_hum(frame):
        yield f"the signal is only {mains} Hz mains hum; check the cable and its shield"
    elif problem := sensor_problem(frame, full_scale):
        yield f"{problem} Check the sensor and the gain."
