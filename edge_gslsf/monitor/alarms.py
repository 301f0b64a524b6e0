"""Verdicts in, alerts out: when a condition has lasted, at each worse grade, and when it has gone.

Loads no NumPy.
"""

from collections import Counter
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from edge_gslsf.machine.bearings import Site
from edge_gslsf.monitor.grade import CHECK_RANGE, GRADES
from edge_gslsf.monitor.proof import Proof, SoundRunning
from edge_gslsf.monitor.settings import AlarmSettings
from edge_gslsf.monitor.verdict import Check, Finding, Grade, SpeedSource, State, Verdict

# A second without the condition takes back this much of a second with it. So a fault that shows for more than
# a tenth of the time still raises, and anything else if it shows for a third.
FAULT_LEAK, LEAK = 0.1, 0.5
# A fault that came back after a pause of up to this many seconds must stay away for twice its longest pause.
LONGEST_PAUSE, PAUSES_TO_CLEAR = 300.0, 2


class AlarmEvent(Struct, frozen=True, kw_only=True):
    """All but `event`, `reason`, `advice` and `time` describe the alarm, also when it is cleared."""

    event: Literal["raised", "cleared"]
    state: State  # "fault", "unknown" or "sensor_fault"
    label: str | None = None
    confidence: float | None = None
    fault: Site | None = None
    grade: Grade | None = None
    health: int | None = None
    findings: tuple[Finding, ...] = ()
    rpm: float | None = None
    rpm_source: SpeedSource | None = None
    escalated: bool = False  # the alarm stood already, at a lower grade
    reason: str
    advice: str | None = None
    time: float  # seconds of signal
    proof: Proof | None = None  # what it takes to clear it; alarm state of format 1 has none

    @property
    def severity(self) -> Literal["warning", "alarm"]:
        return "warning" if self.state == "unknown" else "alarm"


class AlarmState(Struct, frozen=True):
    """The events that raised the standing alarms. It changes only when an event is given out."""

    bearing: AlarmEvent | None = None  # a `fault` alarm or an `unknown` warning
    sensor: AlarmEvent | None = None


class Alarms:
    """The alarms of one point. One thread at a time may use it."""

    def __init__(self, settings: AlarmSettings, state: AlarmState | None = None) -> None:
        self.settings = settings
        self.state = state or AlarmState()
        self._time = 0.0
        self._start_afresh()

    @property
    def faulty(self) -> bool:
        """Whether a `fault` alarm stands."""
        return bool(self.state.bearing and self.state.bearing.state == "fault")

    def update(self, verdict: Verdict) -> list[AlarmEvent]:
        self._time = verdict.time
        return self._watch_sensor(verdict) + self._watch_machine(verdict)

    def end(self, reason: str) -> list[AlarmEvent]:
        """Clear whatever stands, on a user's word."""
        events = [self._cleared(alarm, reason) for alarm in (self.state.bearing, self.state.sensor) if alarm]
        self.state = AlarmState()
        self._start_afresh()
        return events

    def _start_afresh(self) -> None:
        self._at_least = {grade: _OnDelay(FAULT_LEAK if grade == "early" else LEAK) for grade in GRADES[1:]}
        self._unusual, self._sensor = _OnDelay(LEAK), _OnDelay(LEAK)
        self._sound = SoundRunning()
        self._sensor_works_for = self._longest_pause = 0.0
        self._pause = LONGEST_PAUSE  # seconds of `normal` since the last fault

    def _watch_sensor(self, verdict: Verdict) -> list[AlarmEvent]:
        if verdict.basis.clipping:
            verdict = Verdict(
                state="sensor_fault",
                reason=verdict.basis.clipping,
                advice=CHECK_RANGE,
                duration=verdict.duration,
            )
        standing, failing = self.state.sensor, verdict.state == "sensor_fault"
        if standing is None:
            if not self._sensor.lasted(verdict, failing, 2 * self.settings.raise_after):
                return []
            raised = self._raised(self._sensor.typical("sensor_fault"))
            self.state, self._sensor = replace(self.state, sensor=raised), _OnDelay(LEAK)
            return [raised]
        # A cut cable can look like a stopped machine, so only vibration shows that the sensor is back.
        if failing or verdict.state == "stopped":
            self._sensor_works_for = 0.0
            return []
        self._sensor_works_for += verdict.duration
        if self._sensor_works_for < self.settings.clear_after:
            return []
        cleared = self._cleared(standing, f"The sensor has worked for {self._sensor_works_for:.0f} s.")
        self.state, self._sensor_works_for = replace(self.state, sensor=None), 0.0
        return [cleared]

    def _watch_machine(self, verdict: Verdict) -> list[AlarmEvent]:
        standing = self.state.bearing
        self._time_pauses(verdict)
        if standing and self._has_gone(standing, verdict):
            reason = f"The machine has run without it for {self._sound.seconds:.0f} s."
            self.state, self._sound = replace(self.state, bearing=None), SoundRunning()
            self._at_least = {grade: _OnDelay(delay.leak) for grade, delay in self._at_least.items()}
            return [self._cleared(standing, reason)]
        if not (raised := self._raise_fault(verdict) or self._raise_warning(verdict)):
            return []
        self.state, self._unusual = replace(self.state, bearing=raised), _OnDelay(LEAK)
        if standing and not raised.escalated:
            return [self._cleared(standing, "An alarm takes the place of this warning."), raised]
        return [raised]

    def _time_pauses(self, verdict: Verdict) -> None:
        if verdict.state == "normal":
            self._pause += verdict.duration
        elif verdict.state == "fault":
            self._longest_pause = (
                max(self._longest_pause, self._pause) if self._pause < LONGEST_PAUSE else 0.0
            )
            self._pause = 0.0

    def _has_gone(self, alarm: AlarmEvent, verdict: Verdict) -> bool:
        pauses = PAUSES_TO_CLEAR * self._longest_pause if alarm.state == "fault" else 0.0
        return self._sound.lasted(verdict, _proof_of(alarm), max(self.settings.clear_after, pauses))

    def _raise_fault(self, verdict: Verdict) -> AlarmEvent | None:
        """The first alarm, or the same one at a worse grade."""
        if verdict.state not in ("fault", "normal"):  # the others speak neither for a fault nor against it
            return None
        delay, now = self.settings.raise_after, _rank(verdict.grade) if verdict.state == "fault" else 0
        lasted = [
            grade
            for grade, timer in self._at_least.items()
            if timer.lasted(verdict, now >= _rank(grade), delay)
        ]
        standing = self.state.bearing if self.faulty else None
        if not lasted or (standing and _rank(lasted[-1]) <= _rank(standing.grade)):
            return None
        # A fault that is grave from the start gets one alert, and not one more a second later.
        grade = max(
            (each for each, timer in self._at_least.items() if timer.seconds > delay / 2),
            key=_rank,
            default=lasted[-1],
        )
        timer = self._at_least[grade]
        seen = timer.typical("fault", grade)
        checks = timer.checks | set(_proof_of(standing).checks if standing else ())
        proof = Proof.after(seen, checks, _proof_of(standing) if standing else None)
        return replace(
            self._raised(seen), reason=_fault_reason(seen, standing), escalated=bool(standing), proof=proof
        )

    def _raise_warning(self, verdict: Verdict) -> AlarmEvent | None:
        if verdict.state == "stopped":
            self._unusual = _OnDelay(LEAK)
        if self.state.bearing or verdict.state in ("stopped", "sensor_fault") or verdict.pending:
            return None
        if verdict.state == "unknown" and verdict.basis.changing:
            return None
        lasted = self._unusual.lasted(verdict, verdict.state != "normal", 2 * self.settings.raise_after)
        if not lasted or verdict.state != "unknown":
            return None
        seen = self._unusual.typical("unknown")
        return replace(self._raised(seen), proof=Proof.after(seen, set(seen.basis.found_by)))

    def _raised(self, seen: Verdict) -> AlarmEvent:
        return AlarmEvent(
            event="raised",
            state=seen.state,
            label=seen.label,
            confidence=seen.confidence,
            fault=seen.fault,
            grade=seen.grade,
            health=seen.health,
            findings=seen.findings,
            rpm=seen.metrics.rpm,
            rpm_source=seen.metrics.rpm_source,
            reason=seen.reason,
            advice=seen.advice,
            time=self._time,
        )

    def _cleared(self, alarm: AlarmEvent, reason: str) -> AlarmEvent:
        return replace(alarm, event="cleared", reason=reason, advice=None, escalated=False, time=self._time)


class _OnDelay:
    """How long a condition has lasted, and what the verdicts called it meanwhile."""

    def __init__(self, leak: float) -> None:
        self.leak, self.seconds = leak, 0.0
        self._votes: Counter[tuple[State, Grade | None, str | None, Site | None]] = Counter()
        self._latest: dict[tuple[State, Grade | None, str | None, Site | None], Verdict] = {}
        self._found_by: Counter[Check] = Counter()

    @property
    def checks(self) -> set[Check]:
        """Those that found the condition at least half as often as any did."""
        most = max(self._found_by.values(), default=0)
        return {check for check, count in self._found_by.items() if 2 * count >= most}

    def lasted(self, verdict: Verdict, present: bool, delay: float) -> bool:
        if present:
            self.seconds += verdict.duration
            name = verdict.state, verdict.grade, verdict.label, verdict.fault
            self._votes[name] += 1
            self._latest[name] = verdict
            self._found_by.update(verdict.basis.found_by)
        elif self.seconds:
            self.seconds = max(0.0, min(self.seconds, delay) - self.leak * verdict.duration)
            if not self.seconds:
                self._votes.clear()
                self._found_by.clear()
        return present and self.seconds >= delay

    def typical(self, state: State, grade: Grade | None = None) -> Verdict:
        """The latest verdict of the commonest kind, so that no transition or waver names an alarm."""
        names = [name for name, _ in self._votes.most_common() if name[0] == state]
        return self._latest[next((name for name in names if name[1] == grade), names[0])]


def _rank(grade: Grade | None) -> int:
    """An alarm of format 1 has no grade, and counts as `early`."""
    return GRADES.index(grade or "early")


def _proof_of(alarm: AlarmEvent) -> Proof:
    """Format 1 kept none. Its faults came from the classifier if they have a label, else from the sites."""
    if alarm.proof or alarm.state != "fault":
        return alarm.proof or Proof()
    return Proof(checks=("classifier",) if alarm.label else ("sites",))


def _fault_reason(seen: Verdict, standing: AlarmEvent | None) -> str:
    speed = f" at {seen.metrics.rpm:.0f} rpm" if seen.metrics.rpm else ""
    grade = seen.grade or "early"
    opening = f"The fault is now {grade}" if standing else f"{grade.capitalize()} fault"
    return f"{opening}{speed}: {seen.reason[:1].lower()}{seen.reason[1:]}"
