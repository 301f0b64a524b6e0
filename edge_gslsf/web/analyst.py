"""Has saved waveforms analysed in a child process, which ends when nobody has looked for a while.

The analysis loads the monitor's compiled kernels. They take more memory than all the rest of the server.
"""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from msgspec import json

from edge_gslsf.errors import InputError

IDLE_SECONDS = 60.0
MOST_ROWS_KEPT = 200
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "1"}

Band = tuple[float, float]  # in which to take the envelope; without one, each waveform has its most telling


class Analyst:
    """Any thread may call any method. Jobs take turns."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._child: subprocess.Popen[bytes] | None = None
        self._idle_timer: threading.Timer | None = None
        self._rows: dict[tuple[Path, Band | None, int], Any] = {}

    def analyse(
        self, job: Literal["whole", "baseline", "waterfall_row"], path: Path, band: Band | None = None
    ) -> Any:
        """The result of the function of that name in `analysis.py`."""
        with self._lock:
            line = self._exchange(json.encode([job, str(path), band]) + b"\n")
            if not line.endswith(b"\n"):
                self.close()
                raise InputError("the analysis of this waveform failed; see the log of serve")
            self._close_when_idle()
        answer = json.decode(line)
        if "error" in answer:
            raise InputError(answer["error"])
        return answer["result"]

    def waterfall_row(self, path: Path, band: Band | None) -> Any:
        """Remembered, since one waterfall shares most of its rows with the next."""
        key = path, band, path.stat().st_size  # an alert's clip grows once
        with self._lock:
            row = self._rows[key] = self._rows.pop(key, None) or self.analyse("waterfall_row", path, band)
            if len(self._rows) > MOST_ROWS_KEPT:
                del self._rows[next(iter(self._rows))]
        return row

    def close(self) -> None:
        with self._lock:
            if child := self._child:
                self._child = None
                with suppress(BrokenPipeError), child:
                    child.kill()

    def _exchange(self, job: bytes) -> bytes:
        if self._child is None or self._child.poll() is not None:
            self.close()
            command = sys.executable, "-P", "-m", "edge_gslsf.web.analysis"
            pipe = subprocess.PIPE
            self._child = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=os.environ | _ONE_THREAD)
        assert self._child.stdin and self._child.stdout
        with suppress(OSError):  # the child has died, and the empty answer says so
            self._child.stdin.write(job)
            self._child.stdin.flush()
        return self._child.stdout.readline()

    def _close_when_idle(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        self._idle_timer = threading.Timer(IDLE_SECONDS, self.close)
        self._idle_timer.daemon = True
        self._idle_timer.start()
