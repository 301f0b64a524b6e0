"""Shaft speed from an MQTT topic."""

import time
from contextlib import suppress

import msgspec

from edge_gslsf.monitor.settings import MAX_RPM
from edge_gslsf.state.problems import Problems


class _Reading(msgspec.Struct):
    rpm: float | None = None
    value: float | None = None


class SpeedTopic:
    """The latest speed on a topic. `receive` runs on the network's thread."""

    def __init__(self, topic: str, problems: Problems) -> None:
        self.topic = topic
        self._problems = problems
        self._latest: tuple[float | None, float] = None, time.monotonic()

    def receive(self, payload: bytes, retained: bool) -> None:
        if retained:  # it may be months old
            return
        rpm = parse_speed(payload)
        self._latest = rpm, time.monotonic()
        if rpm is None:
            self._problems.report(
                self.topic, f'{self.topic} carries no speed; send rpm as a number, or as {{"rpm": 1797}}'
            )
        else:
            self._problems.resolve(self.topic, f"{self.topic} carries a speed again")

    def rpm(self, stale_after: float) -> float | None:
        rpm, received = self._latest
        return rpm if time.monotonic() - received <= stale_after else None

    def report_silence(self, stale_after: float) -> None:
        if time.monotonic() - self._latest[1] > stale_after:
            self._problems.report(
                self.topic, f"no speed on {self.topic} for {stale_after:g} s; the envelope evidence abstains"
            )


def parse_speed(payload: bytes) -> float | None:
    """A number, bare or as JSON's `rpm` or `value`. A drive in reverse sends it negative."""
    rpm: float | None = None
    try:
        rpm = float(payload)
    except ValueError:
        with suppress(ValueError, RecursionError):
            found = msgspec.json.decode(payload, type=float | _Reading, strict=False)
            rpm = found if isinstance(found, float) else found.value if found.rpm is None else found.rpm
    return abs(rpm) if rpm is not None and abs(rpm) <= MAX_RPM else None
