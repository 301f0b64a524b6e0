"""Judging recordings, by streaming each through the monitor that the daemon uses."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec.structs import replace

from edge_gslsf.arrays import Samples
from edge_gslsf.errors import InputError
from edge_gslsf.monitor.pipeline import Monitor
from edge_gslsf.monitor.settings import MonitorSettings
from edge_gslsf.monitor.summary import Summary
from edge_gslsf.monitor.verdict import Verdict
from edge_gslsf.recordings.entries import Entry
from edge_gslsf.recordings.failures import naming
from edge_gslsf.recordings.reader import Signal
from edge_gslsf.signal.units import quantity

if TYPE_CHECKING:
    from edge_gslsf.model.classifier import Model


@dataclass(frozen=True)
class Diagnosis:
    """The verdict on a recording and how long each state held, or why it could not be read."""

    entry: Entry
    verdict: Verdict | None = None
    seconds: dict[str, float] | None = None
    error: str | None = None


@dataclass(frozen=True)
class Examiner:
    """A manifest's speed and bearing come before those in `settings`."""

    settings: MonitorSettings
    model: "Model | None" = None
    full_scale_g: float | None = None  # for recordings that state no calibration

    def diagnose(self, entry: Entry) -> Diagnosis:
        try:
            signal = entry.open()
            summary = Summary(self.verdicts(signal, self.monitor(entry, signal)), self.settings.machine)
        except InputError as error:
            return Diagnosis(entry, error=str(error))
        return Diagnosis(entry, summary.verdict(), summary.seconds)

    def monitor(self, entry: Entry, signal: Signal) -> Monitor:
        rpm = self.settings.rpm if entry.rpm is None else entry.rpm
        gain = self._gain(signal)
        with naming(entry.path):
            return Monitor(
                signal.sample_rate,
                replace(self.settings, rpm=rpm, bearing=entry.bearing or self.settings.bearing),
                self.model,
                unit="g" if gain else signal.unit,
                full_scale=signal.full_scale and signal.full_scale * (gain or 1),
            )

    def verdicts(self, signal: Signal, monitor: Monitor) -> Iterator[Verdict]:
        for block in self.blocks(signal):
            yield from monitor.feed(block)
        yield from monitor.finish()

    def blocks(self, signal: Signal, start: int = 0, stop: int | None = None) -> Iterator[Samples]:
        gain = self._gain(signal)
        return (block * gain if gain else block for block in signal.blocks(start, stop))

    def _gain(self, signal: Signal) -> float | None:
        return self.full_scale_g if quantity(signal.unit) in (None, "voltage") else None


def tabulate(diagnoses: Sequence[Diagnosis]) -> tuple[list[str], list[list[str]]]:
    """A header and a row for each recording, without the columns that would be empty."""
    rows = [
        {"file": name, **(describe(diagnosis.verdict) if diagnosis.verdict else {"state": "unreadable"})}
        for name, diagnosis in zip(short_names(diagnoses), diagnoses, strict=True)
    ]
    header = [name for name in max(rows, key=len) if any(row.get(name) for row in rows)]
    return header, [[row.get(name, "") for name in header] for row in rows]


def short_names(diagnoses: Sequence[Diagnosis]) -> list[str]:
    """The paths without the folder that they share."""
    paths = [diagnosis.entry.path.absolute() for diagnosis in diagnoses]
    shared = os.path.commonpath([path.parent for path in paths])
    return [str(path.relative_to(shared)) for path in paths]


def describe(verdict: Verdict) -> dict[str, str]:
    """A verdict's fields as people read them; empty where there is no value."""
    metrics = verdict.metrics

    def shown(value: float | None, form: str, unit: str | None = None) -> str:
        return "" if value is None else f"{value:{form}} {unit or ''}".strip()

    return {
        "state": verdict.state,
        "label": verdict.label or "",
        "confidence": shown(verdict.confidence, ".0%"),
        "fault": verdict.fault or "",
        "novelty": shown(metrics.novelty, ".2f"),
        "RMS": shown(metrics.rms, ".3g", metrics.unit),
        "crest": shown(metrics.crest_factor, ".1f"),
        "kurtosis": shown(metrics.kurtosis, ".1f"),
        "velocity": shown(metrics.velocity_rms, ".2f", f"mm/s ({metrics.iso_zone})"),
    }
