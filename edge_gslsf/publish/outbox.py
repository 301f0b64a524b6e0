"""Alerts that not every output has delivered yet, and the alarm state that goes with them."""

import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct, json

from edge_gslsf.publish.messages import Alert
from edge_gslsf.publish.problems import Problems
from edge_gslsf.publish.store import Store, is_damage

CAPACITY = 10_000
RETRY_SECONDS = 2.0
_ALARM_STATE = 0  # its record; alerts are numbered from 1


class _Entry(Struct):
    alert: Alert
    delivered_by: set[str] = set()


class Outbox:
    """Memory holds everything and the file mirrors it, so a failing disk stops no alert."""

    def __init__(self, path: Path, outputs: Iterable[str], problems: Problems) -> None:
        self.dropped = 0
        self._outputs = set(outputs)
        self._problems = problems
        self._lock = threading.RLock()
        self._store = Store(path)
        self._retry_at = 0.0

        records, intact = self._store.read()
        self.alarm_state = records.pop(_ALARM_STATE, None)
        entries = {number: json.decode(body, type=_Entry) for number, body in records.items()}
        self._entries = {number: entry for number, entry in entries.items() if not self._is_done(entry)}
        self._unsaved = set(entries) - set(self._entries)
        self._last_number = max(entries, default=0)
        if not intact:
            self._store.set_aside()
            alarms = (
                "the alarm state" if self.alarm_state else "no alarm state, so alarms may be raised again"
            )
            problems.report(
                "outbox damage", f"{path} was damaged; recovered {len(self._entries)} alerts and {alarms}"
            )
        self._closed = False
        self._was_sound = False  # damage is reported once, not at each failed attempt to mend it
        self.save()

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, alerts: Sequence[Alert], alarm_state: bytes) -> None:
        """Commit both together. No output sees the alerts until the commit has been tried."""
        with self._lock:
            for alert in alerts:
                self._last_number += 1
                self._entries[self._last_number] = _Entry(alert)
                self._unsaved.add(self._last_number)
            while len(self._entries) > CAPACITY:
                self._drop_one()
            if alarm_state != self.alarm_state:
                self.alarm_state = alarm_state
                self._unsaved.add(_ALARM_STATE)
            self.save()

    def waiting(self, output: str) -> Iterator[tuple[int, Alert]]:
        """The numbered alerts that `output` has yet to deliver, oldest first."""
        with self._lock:
            entries = self._entries.copy()
        return ((n, entry.alert) for n, entry in entries.items() if output not in entry.delivered_by)

    def delivered(self, number: int, output: str) -> None:
        with self._lock:
            if entry := self._entries.get(number):
                entry.delivered_by.add(output)
                if self._is_done(entry):
                    del self._entries[number]
                self._unsaved.add(number)
                self.save()

    def tend(self) -> None:
        """Call often: retries a failed write, and replaces a file that was damaged or deleted meanwhile."""
        if time.monotonic() >= self._retry_at:
            self.save()

    def close(self) -> None:
        """After this, a thread that still waits for the broker cannot touch the next daemon's file."""
        with self._lock:
            self.save()
            self._closed = True

    def save(self) -> None:
        with self._lock:
            if self._closed:
                return
            self._retry_at = time.monotonic() + RETRY_SECONDS
            path = self._store.path
            try:
                self._write()
            except (OSError, sqlite3.Error) as error:
                cause = getattr(error, "strerror", error)
                self._problems.report(
                    "outbox",
                    f"cannot write {path}: {cause}; alerts are still sent, but would not survive a restart",
                )
            else:
                self._unsaved.clear()
                self._problems.resolve("outbox", f"{path} is being written again")

    def _write(self) -> None:
        if self._store.untouched():
            self._was_sound = True
            try:
                if self._unsaved:
                    self._store.update({number: self._record(number) for number in self._unsaved})
                return
            except sqlite3.Error as error:
                if not is_damage(error):
                    raise
        if self._was_sound:
            self._was_sound = False
            self._store.set_aside()
            self._problems.report(
                "outbox damage", f"{self._store.path} was damaged or removed; restoring it from memory"
            )
        self._store.rewrite({number: self._record(number) for number in (_ALARM_STATE, *self._entries)})
        self._was_sound = True

    def _record(self, number: int) -> bytes | None:
        if number == _ALARM_STATE:
            return self.alarm_state
        return json.encode(self._entries[number]) if number in self._entries else None

    def _is_done(self, entry: _Entry) -> bool:
        return entry.delivered_by >= self._outputs

    def _drop_one(self) -> None:
        """Take from the point with the most alerts, so that one which chatters cannot push out another's."""
        ((busiest, _),) = Counter(entry.alert.point for entry in self._entries.values()).most_common(1)
        oldest = next(number for number, entry in self._entries.items() if entry.alert.point == busiest)
        del self._entries[oldest]
        self._unsaved.add(oldest)
        self.dropped += 1
        self._problems.report(
            "outbox full", f"the outbox reached {CAPACITY} alerts; the busiest point's oldest were dropped"
        )
