"""Verdicts in, alerts out: one when a condition has lasted, and one when it has gone."""

from collections import Counter
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from edge_gslsf.machine.bearings import Site
from edge_gslsf.monitor.settings import AlarmSettings
from edge_gslsf.monitor.verdict import State, Verdict

# A second without the condition takes back half a second with it, so one that comes and goes still raises.
LEAK = 0.5
# Novelty raises a warning above 1, and must fall below this to clear it.
CLEAR_NOVELTY = 0.9


class AlarmEvent(Struct, frozen=True, kw_only=True):
    """`state`, `label`, `confidence` and `fault` describe the alarm, also when it is cleared."""

    event: Literal["raised", "cleared"]
    state: State  # "fault", "unknown" or "sensor_fault"
    label: str | None = None
    confidence: float | None = None
    fault: Site | None = None
    reason: str
    time: float  # seconds of signal

    @property
    def severity(self) -> Literal["warning", "alarm"]:
        return "warning" if self.state == "unknown" else "alarm"


class AlarmState(Struct, frozen=True):
    """The events that raised the standing alarms. It changes only when an event is given out."""

    bearing: AlarmEvent | None = None  # a `fault` alarm or an `unknown` warning
    sensor: AlarmEvent | None = None


class Alarms:
    def __init__(self, settings: AlarmSettings, state: AlarmState | None = None) -> None:
        self.settings = settings
        self.state = state or AlarmState()
        self._faulty, self._unusual, self._blind = _OnDelay(), _OnDelay(), _OnDelay()
        self._healthy_for = self._sighted_for = 0.0

    def update(self, verdict: Verdict) -> list[AlarmEvent]:
        return self._watch_sensor(verdict) + self._watch_bearing(verdict)

    def _watch_sensor(self, verdict: Verdict) -> list[AlarmEvent]:
        standing, blind = self.state.sensor, verdict.state == "sensor_fault"
        if standing is None:
            if not self._blind.lasted(verdict, blind, 2 * self.settings.raise_after):
                return []
            raised = self._blind.raised(verdict)
            self.state, self._sighted_for = replace(self.state, sensor=raised), 0.0
            return [raised]
        # A cut cable can look like a stopped machine, so only vibration shows that the sensor is back.
        if blind or verdict.state == "stopped":
            self._sighted_for = 0.0
            return []
        self._sighted_for += verdict.duration
        if self._sighted_for < self.settings.clear_after:
            return []
        self.state = replace(self.state, sensor=None)
        return [_cleared(standing, verdict, f"The sensor has worked for {self._sighted_for:.0f} s.")]

    def _watch_bearing(self, verdict: Verdict) -> list[AlarmEvent]:
        if verdict.pending or verdict.state in ("stopped", "sensor_fault"):
            self._healthy_for = 0.0
            return []
        standing = self.state.bearing
        if verdict.state != "normal":
            self._healthy_for = 0.0
        elif standing and _speaks_against(standing, verdict):
            self._healthy_for += verdict.duration
            if self._healthy_for >= self.settings.clear_after:
                self.state = replace(self.state, bearing=None)
                reason = f"The vibration has been normal for {self._healthy_for:.0f} s."
                return [_cleared(standing, verdict, reason)]
        if (standing and standing.state == "fault") or not (raised := self._raise(verdict)):
            return []
        self.state = replace(self.state, bearing=raised)
        if standing is None:
            return [raised]
        return [_cleared(standing, verdict, "An alarm takes the place of this warning."), raised]

    def _raise(self, verdict: Verdict) -> AlarmEvent | None:
        delay, state = self.settings.raise_after, verdict.state
        # `unknown` speaks neither for a named fault nor against it.
        if state != "unknown" and self._faulty.lasted(verdict, state == "fault", delay):
            self._unusual = _OnDelay()
            return self._faulty.raised(verdict)
        if self.state.bearing is None:
            lasted = self._unusual.lasted(verdict, state != "normal", 2 * delay)
            if lasted and state == "unknown":
                return self._unusual.raised(verdict)
        return None


class _OnDelay:
    """How long a condition has lasted, and what the verdicts called it meanwhile."""

    def __init__(self) -> None:
        self._seconds = 0.0
        self._votes: Counter[tuple[State, str | None]] = Counter()
        self._latest: dict[tuple[State, str | None], Verdict] = {}

    def lasted(self, verdict: Verdict, present: bool, delay: float) -> bool:
        if present:
            self._seconds += verdict.duration
            self._votes[verdict.state, verdict.label] += 1
            self._latest[verdict.state, verdict.label] = verdict
        else:
            self._seconds = max(0.0, min(self._seconds, delay) - LEAK * verdict.duration)
            if not self._seconds:
                self._votes.clear()
        return present and self._seconds >= delay

    def raised(self, now: Verdict) -> AlarmEvent:
        """Name the alarm after the commonest label, not after a transition or a waver, and start afresh."""
        seen = next(self._latest[key] for key, _ in self._votes.most_common() if key[0] == now.state)
        self._seconds = 0.0
        self._votes.clear()
        return AlarmEvent(
            event="raised",
            state=seen.state,
            label=seen.label,
            confidence=seen.confidence,
            fault=seen.fault,
            reason=seen.reason,
            time=now.time,
        )


def _speaks_against(alarm: AlarmEvent, normal: Verdict) -> bool:
    """What only the envelope could name is not gone while the envelope abstains."""
    unexamined = normal.envelope_abstains and alarm.fault is not None and alarm.label is None
    return not unexamined and (normal.metrics.novelty or 0) < CLEAR_NOVELTY


def _cleared(alarm: AlarmEvent, now: Verdict, reason: str) -> AlarmEvent:
    return replace(alarm, event="cleared", reason=reason, time=now.time)
