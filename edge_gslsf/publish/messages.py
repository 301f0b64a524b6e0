"""What the daemon says. JSON topics carry these as they are, and their fields become Sparkplug tags."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self
from uuid import uuid4

from msgspec import Meta, Struct, field
from msgspec.structs import asdict

from edge_gslsf import __version__
from edge_gslsf.machine.bearings import Site
from edge_gslsf.monitor import verdict as monitor
from edge_gslsf.monitor.alarms import AlarmEvent, AlarmState

Time = Annotated[datetime, Meta(tz=True)]


def now() -> datetime:
    return datetime.now(UTC)


class _Finding(Struct, frozen=True, kw_only=True):
    time: Time = field(default_factory=now)
    point: str
    state: monitor.State
    label: str | None = None
    confidence: float | None = None
    fault: Site | None = None
    reason: str


class Alert(_Finding, frozen=True, kw_only=True):
    """An alarm was raised or cleared. A repeat has the same id."""

    id: str = field(default_factory=lambda: str(uuid4()))
    event: Literal["raised", "cleared"]
    severity: Literal["warning", "alarm"]
    waveform: str | None = None
    test: bool = False

    @classmethod
    def of(cls, point: str, event: AlarmEvent, waveform: str | None = None) -> Self:
        described: dict[str, Any] = asdict(event) | {"time": now()}
        return cls(point=point, severity=event.severity, waveform=waveform, **described)


class State(_Finding, frozen=True, kw_only=True):
    """A point's present verdict, and the alarms that stand."""

    alarm: bool = False
    warning: bool = False
    sensor_alarm: bool = False

    @classmethod
    def of(cls, point: str, verdict: monitor.Verdict, alarms: AlarmState) -> Self:
        severity = alarms.bearing.severity if alarms.bearing else None
        return cls(
            point=point,
            state=verdict.state,
            label=verdict.label,
            confidence=verdict.confidence,
            fault=verdict.fault,
            reason=verdict.reason,
            alarm=severity == "alarm",
            warning=severity == "warning",
            sensor_alarm=alarms.sensor is not None,
        )


class Metrics(monitor.Metrics, frozen=True, kw_only=True):
    """A point's trend values. Null stands for a value that could not be measured."""

    time: Time = field(default_factory=now)
    point: str
    state: monitor.State

    @classmethod
    def of(cls, point: str, verdict: monitor.Verdict) -> Self:
        return cls(point=point, state=verdict.state, **asdict(verdict.metrics))


class SourceHealth(Struct, frozen=True, kw_only=True):
    """`lag` is the seconds of signal that wait to be analysed."""

    state: str
    dropped_samples: int = 0
    lag: float = 0.0


class Health(Struct, frozen=True, kw_only=True):
    """How the daemon is keeping up. `models` holds each point's model hash."""

    sources: dict[str, SourceHealth] = {}
    models: dict[str, str | None] = {}
    problems: list[str] = []


class Status(Health, frozen=True, kw_only=True, tag_field="status", tag="online"):
    """The daemon is connected, and this is its health."""

    time: Time = field(default_factory=now)
    version: str = __version__
    outbox_depth: int = 0
    dropped_alerts: int = 0
    dropped_metrics: int = 0


class Offline(Struct, frozen=True, tag_field="status", tag="offline"):
    """The daemon has stopped or lost the broker, so every retained state is stale."""
