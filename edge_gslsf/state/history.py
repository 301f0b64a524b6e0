"""Writing the history: updates gather in memory, and go to disk in one commit a minute."""

import sqlite3
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

from msgspec import json

from edge_gslsf.state import database
from edge_gslsf.state.messages import Alert
from edge_gslsf.state.plant import Action, Plant
from edge_gslsf.state.problems import Problems
from edge_gslsf.state.records import is_damage
from edge_gslsf.state.settings import HistorySettings
from edge_gslsf.state.trends import Row, row_of, to_microseconds
from edge_gslsf.state.update import Update

FLUSH_SECONDS = 45.0  # with the trend that is still being summed up, a kill loses under a minute
FLUSH_ROWS = 2_000  # a fast replay does not wait for the clock
MOST_ROWS, MOST_EVENTS = 10_000, 2_000  # what memory holds while the disk fails
ROW_BYTES = 300
NEW_SHARE = 0.03  # of the database's quota, for the rows that come between two prunings


class History:
    """`add`, `record`, `unsaved` and `take_due` never wait for the disk, and any thread may call them.

    `flush` and `close` do wait, and only one thread at a time may call them. A failure is a problem.
    """

    def __init__(self, state_dir: Path, settings: HistorySettings, problems: Problems) -> None:
        self._path, self._settings, self._problems = state_dir / database.FILE, settings, problems
        self._lock = threading.Lock()
        self._rows: deque[tuple[str, Row]] = deque(maxlen=MOST_ROWS)
        self._events: deque[Alert | Action] = deque(maxlen=MOST_EVENTS)
        self._new_rows, self._due_at = 0, 0.0
        self._room = 0.0  # bytes that may be added before the next pruning
        self._share_kept = 1.0
        self._database: sqlite3.Connection | None = None
        self._inode = 0

    def add(self, update: Update) -> None:
        """A sink."""
        if update.trend:
            with self._lock:
                self._rows.append((update.point, row_of(update.trend)))
                self._new_rows += 1
        for alert in update.alerts:
            self.record(alert)

    def record(self, event: Alert | Action) -> None:
        """Events are due at once. One that is recorded again is kept once."""
        with self._lock:
            self._events.append(event)
            self._due_at = 0.0

    def unsaved(self, point: str) -> list[Row]:
        with self._lock:
            return [row for owner, row in self._rows if owner == point]

    def take_due(self) -> bool:
        """Whether it is time for a flush. After saying so, it waits for the next reason."""
        with self._lock:
            if due := time.monotonic() >= self._due_at or self._new_rows >= FLUSH_ROWS:
                self._new_rows, self._due_at = 0, time.monotonic() + FLUSH_SECONDS
        return due

    def flush(self, plant: Plant | None = None) -> None:
        """Commit what has gathered, with the plant as it is now. On a failure, it stays for the next try."""
        with self._lock:
            rows, events = list(self._rows), list(self._events)
        try:
            try:
                self._write(rows, events, plant)
            except (sqlite3.Error, *database.SIGNS_OF_DAMAGE) as error:
                if isinstance(error, sqlite3.Error) and not is_damage(error):
                    raise
                self._set_aside()
                self._write(rows, events, plant)
        except Exception as error:  # the disk thread would swallow it
            cause = getattr(error, "strerror", error)
            self._problems.report("history", f"cannot write {self._path}: {cause}; monitoring goes on")
            return
        self._problems.resolve("history", f"{self._path} is being written again")
        written = set(map(id, (*rows, *events)))
        with self._lock:
            for waiting in self._rows, self._events:
                while waiting and id(waiting[0]) in written:
                    waiting.popleft()

    def close(self) -> None:
        if self._database:
            with suppress(sqlite3.Error):
                self._database.close()
        self._database = None

    def _write(self, rows: list[tuple[str, Row]], events: list[Alert | Action], plant: Plant | None) -> None:
        with self._connection() as connection:
            filed = database.add_rows(connection, rows)
            for event in events:
                kind, moment = type(event).__name__.lower(), to_microseconds(event.time)
                values = event.point, kind, moment, json.encode(event).decode()
                connection.execute(database.PUT_EVENT, values)
            if plant:
                database.put_plant(connection, plant)
        self._room -= ROW_BYTES * filed
        if self._room < 0:
            quota = self._settings.database_bytes
            most = (1 - NEW_SHARE) * quota - 2 * database.WORKING_BYTES
            self._share_kept = database.prune(connection, most, min(1, 1.02 * self._share_kept))
            self._room = NEW_SHARE * quota

    def _connection(self) -> sqlite3.Connection:
        if self._database and not (self._path.exists() and self._path.stat().st_ino == self._inode):
            self.close()  # someone has deleted or replaced the file
        if not self._database:
            self._database = database.open_to_write(self._path)
            self._inode = self._path.stat().st_ino
        return self._database

    def _set_aside(self) -> None:
        self.close()
        kept = self._path.replace(self._path.with_suffix(".damaged"))
        for suffix in "-wal", "-shm":
            Path(f"{self._path}{suffix}").unlink(missing_ok=True)
        database.salvage(kept, self._connection())
        message = f"{self._path} was damaged; what could be read was kept, and the old file is {kept.name}"
        self._problems.report("history damage", message, mended=True)
