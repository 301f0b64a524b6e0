"""Whether the computer's clock can be believed. A Pi has no battery, and may start years behind."""

import logging
import time
from datetime import UTC, datetime
from pathlib import Path

from edge_gslsf.state.problems import Problems

log = logging.getLogger(__name__)

STEP_SECONDS = 5.0
WRITTEN = datetime(2026, 1, 1, tzinfo=UTC).timestamp()  # this program is no older
LEEWAY = 30 * 86_400  # for the clock of the computer that installed it


class ClockWatch:
    def __init__(self, problems: Problems) -> None:
        self._problems = problems
        self._earliest = max(WRITTEN, Path(__file__).stat().st_mtime - LEEWAY)
        self._offset = time.time() - time.monotonic()
        self.look()

    def look(self) -> None:
        before, self._offset = self._offset, time.time() - time.monotonic()
        if abs(step := self._offset - before) > STEP_SECONDS:
            log.warning("the clock was stepped by %+.0f s; only time stamps are affected", step)
        if time.time() < self._earliest:
            self._problems.report(
                "clock",
                f"the clock reads {datetime.now(UTC):%Y-%m-%d}, before this program was installed, "
                "so time stamps are wrong; synchronise it",
            )
        else:
            self._problems.resolve("clock", "the clock has been set")
