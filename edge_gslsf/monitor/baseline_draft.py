"""Healthy running, gathered from verdicts into a baseline, both by `train` and in place."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from msgspec import Struct, field

from edge_gslsf.arrays import Array
from edge_gslsf.model.baseline import Baseline
from edge_gslsf.model.baseline_sums import ConditionSums, Sums, without_standstills
from edge_gslsf.model.levels import Levels, decibels
from edge_gslsf.monitor.envelope.evidence import Evidence
from edge_gslsf.monitor.frame import Frame
from edge_gslsf.monitor.metrics import levels_of, measure
from edge_gslsf.monitor.running import STANDSTILL
from edge_gslsf.monitor.verdict import Verdict

MOST_CONDITIONS, MOST_HELD = 64, 50
# A weak fault is named in some seconds and missed in others, so this many around it are left out with it.
BEFORE_A_FAULT, AFTER_A_FAULT = 20.0, 30.0
# The user vouches for healthy recordings, so without their speeds only a far quieter one is a standstill.
RECORDED_STANDSTILL = 1 / 12
MOST_SECONDS_OF_WINDOWS = 600

AT_STANDSTILL = "the machine stands still"
ALARMED = "an alarm stands"
DENIED = "the plant says that it is stopped"
_WHY_FAULTY = {
    "envelope": "the envelope shows a bearing fault",
    "classifier": "the classifier finds a fault",
    "velocity": "the velocity is in zone D",
    "limits": "a value is above its limit",
    "baseline": "it is far worse than before",
    "rotor": "the rotor is unbalanced",
}


def objection(verdict: Verdict) -> str | None:
    """Why this second must not be learnt as healthy running, if it must not."""
    if verdict.state == "fault":
        return next(why for check, why in _WHY_FAULTY.items() if check in verdict.basis.found_by)
    if verdict.state == "sensor_fault":
        return "the sensor fails"
    if verdict.state == "stopped":
        return AT_STANDSTILL
    return DENIED if verdict.basis.doubted else None


class _Held(Struct, array_like=True):
    levels: Levels
    seconds: float
    confirmed: bool


class BaselineDraft(Struct):
    """The healthy running that has been heard so far."""

    sums: Sums = field(default_factory=lambda: Sums(MOST_CONDITIONS))
    seconds: float = 0.0  # of running that counts, whether summed, held or changing
    left_out: dict[str, float] = {}
    held: list[_Held] = []  # until it is clear that no fault follows
    wary_for: float = 0.0
    last_fault: str = ""

    def add(self, verdict: Verdict, factor: float, why: str | None) -> None:
        seconds = verdict.duration
        if why and verdict.state == "fault":
            dropped = sum(each.seconds for each in self.held)
            self.held, self.wary_for, self.last_fault = [], AFTER_A_FAULT, why
            self.seconds, seconds = self.seconds - dropped, seconds + dropped
        elif not why and self.wary_for > 0:
            self.wary_for, why = self.wary_for - seconds, self.last_fault
        if why:
            self.left_out[why] = self.left_out.get(why, 0.0) + seconds
        elif verdict.basis.levels:
            self.seconds += seconds
            if not verdict.basis.changing:
                self.held.append(_Held(verdict.basis.levels.scaled(factor), seconds, verdict.basis.confirmed))
                self.release(BEFORE_A_FAULT)

    def release(self, keep: float = 0.0) -> None:
        """Sum up the frames held, but for the last `keep` seconds."""
        while self.held and (
            len(self.held) > MOST_HELD or sum(each.seconds for each in self.held[1:]) >= keep
        ):
            oldest = self.held.pop(0)
            self.sums.add(oldest.levels, oldest.seconds, confirmed=oldest.confirmed)

    def running(self, unsure: float) -> list[ConditionSums]:
        """All but the standstills. Without speeds, those lie below the share `unsure` of another level."""
        return without_standstills(self.sums.lasting(), decibels(STANDSTILL), decibels(unsure))

    def standstill_seconds(self, unsure: float) -> float:
        heard = sum(each.seconds for each in self.sums.lasting())
        return heard - sum(each.seconds for each in self.running(unsure))

    def baseline(self, unsure: float, *, provisional: bool = False) -> Baseline | None:
        conditions = tuple(each.condition() for each in self.running(unsure))
        return Baseline(conditions, provisional) if conditions else None


class Learnt(NamedTuple):
    baseline: Baseline | None  # None if nothing was fit to learn
    seconds: float
    left_out: dict[str, float]  # seconds, by the reason


def learn_baseline(recordings: Iterable[Iterable[Verdict]]) -> Learnt:
    """From the verdicts of a pipeline with no model on each healthy recording, in one rate and unit."""
    draft = BaselineDraft()
    for verdicts in recordings:
        for verdict in verdicts:
            draft.add(verdict, 1.0, objection(verdict))
        draft.release()
        draft.wary_for = 0.0
    if still := draft.standstill_seconds(RECORDED_STANDSTILL):
        draft.left_out[AT_STANDSTILL] = draft.left_out.get(AT_STANDSTILL, 0.0) + still
    return Learnt(draft.baseline(RECORDED_STANDSTILL), draft.seconds - still, draft.left_out)


def baseline_of_windows(windows: Array, sample_rate: float) -> Baseline | None:
    """From healthy windows, (n, window), in time order. Nothing is known of their speeds."""
    draft, per_second = (
        BaselineDraft(),
        min(max(round(sample_rate / windows.shape[1]), 1), max(len(windows), 1)),
    )
    seconds = len(windows) // per_second
    for second in np.linspace(0, seconds - 1, min(seconds, MOST_SECONDS_OF_WINDOWS)).round().astype(int):
        group = windows[second * per_second : (second + 1) * per_second]
        frame = Frame((group - group.mean(axis=1, keepdims=True)).astype(np.float32).ravel(), sample_rate)
        if frame.is_finite and frame.peak:
            metrics = measure(frame, None, None, Evidence())
            draft.sums.add(levels_of(frame, metrics, Evidence(), sample_rate), frame.seconds)
    return draft.baseline(RECORDED_STANDSTILL)
