"""What the monitor says about a stretch of signal."""

from typing import Literal

from msgspec import Struct

from edge_gslsf.machine.bearings import Site
from edge_gslsf.machine.iso import Zone

State = Literal["normal", "fault", "unknown", "stopped", "sensor_fault"]
SpeedSource = Literal["tachometer", "vibration", "topic", "given"]
Kind = Literal["outer_race", "inner_race", "rolling_element", "cage", "impacts", "unbalance", "level"]


class Finding(Struct, frozen=True, kw_only=True):
    """One thing that is wrong."""

    kind: Kind
    order: float | None = None  # how often it repeats in one turn of the shaft
    amplitude: float | None = None  # RMS, in the signal's unit
    strength: float = 1.0  # 1 is just enough to report it
    bearing: str | None = None  # which of the point's bearings


class Metrics(Struct, frozen=True, kw_only=True):
    """The numbers that analysts trend. Each is finite, or None where it cannot be measured."""

    rms: float | None = None  # about the mean, in `unit`
    peak: float | None = None
    crest_factor: float | None = None
    kurtosis: float | None = None  # 3 for Gaussian noise
    novelty: float | None = None  # above 1, the signal is unlike all that the model has learnt
    velocity_rms: float | None = None  # mm/s
    iso_zone: Zone | None = None
    rpm: float | None = None
    rpm_source: SpeedSource | None = None
    unit: str | None = None


class Verdict(Struct, frozen=True, kw_only=True):
    state: State
    reason: str  # one sentence
    label: str | None = None  # the classifier's class, where the verdict rests on it
    confidence: float | None = None  # the probability of `label`
    fault: Site | None = None  # from the envelope evidence
    findings: tuple[Finding, ...] = ()  # the strongest first
    metrics: Metrics = Metrics()
    probabilities: dict[str, float] = {}
    time: float = 0.0  # seconds of signal, gaps included, at the end of the stretch
    duration: float = 0.0  # the stretch's length
    pending: bool = False  # an `unknown` that only awaits more signal, and counts towards no alarm
    envelope_abstains: bool = False  # a bearing is given, but its speed or enough of its turns are missing
