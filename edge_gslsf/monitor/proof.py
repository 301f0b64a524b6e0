"""What it takes to clear an alarm: a machine that runs, and that is sound by every check that raised it."""

from msgspec import Struct

from edge_gslsf.model.levels import decibels
from edge_gslsf.monitor.verdict import Check, Verdict

# Of the sound machine's level. What is quieter may be its neighbours, even while a run signal is stuck on.
RUNNING_SHARE = 1 / 3
# A level depends on the speed, so one that was too high counts as gone only at about that speed or above.
LEVEL_CHECKS, SPEED_SHARE = {"baseline", "rotor", "velocity", "limits"}, 0.85
COASTING = 1.0  # dB by which a level may fall from the first half of the wait to the second


class Proof(Struct, frozen=True, kw_only=True):
    checks: tuple[Check, ...] = ()
    rpm: float | None = None  # when the alarm was raised
    sound_rms: float | None = None  # at that speed
    unit: str | None = None

    @classmethod
    def after(cls, seen: Verdict, checks: set[Check], earlier: "Proof | None" = None) -> "Proof":
        """An alarm that escalates keeps its `earlier` level, when the machine was nearer to sound."""
        names = tuple(sorted(checks))
        if earlier and earlier.sound_rms:
            return cls(checks=names, rpm=earlier.rpm, sound_rms=earlier.sound_rms, unit=earlier.unit)
        return cls(checks=names, rpm=seen.metrics.rpm, sound_rms=seen.basis.sound_rms, unit=seen.metrics.unit)

    def is_met_by(self, verdict: Verdict) -> bool:
        basis, metrics = verdict.basis, verdict.metrics
        if verdict.state != "normal" or basis.doubted or not set(self.checks).issubset(basis.sound_by):
            return False
        speed = metrics.rpm / self.rpm if metrics.rpm and self.rpm else None
        if speed and speed < SPEED_SHARE and not LEVEL_CHECKS.isdisjoint(self.checks):
            return False
        if not self.sound_rms or metrics.unit != self.unit:
            return True
        return (metrics.rms or 0) >= RUNNING_SHARE * self.sound_rms * min(speed or 1, 1) ** 2


class SoundRunning:
    """How long a proof has been met without a break."""

    def __init__(self) -> None:
        self._restart()

    def lasted(self, verdict: Verdict, proof: Proof, delay: float) -> bool:
        if not proof.is_met_by(verdict):
            self._restart()
            return False
        half = self._halves[self.seconds >= delay / 2]
        half[0] += decibels(verdict.metrics.rms or 1) * verdict.duration
        half[1] += verdict.duration
        self.seconds += verdict.duration
        if self.seconds < delay:
            return False
        # A faulty machine that coasts down passes through the level of a sound one.
        levels = [total / seconds for total, seconds in self._halves if seconds]
        if levels and levels[0] - levels[-1] > COASTING:
            self._restart()
            return False
        return True

    def _restart(self) -> None:
        self.seconds = 0.0
        self._halves = [[0.0, 0.0], [0.0, 0.0]]  # of the wait: the sum of its levels, and its seconds
