"""The report of `diagnose`: the trend over many recordings, and a close look at the telling ones."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from edge_gslsf.arrays import Array
from edge_gslsf.diagnosis import Diagnosis, Examiner, describe, short_names, tabulate
from edge_gslsf.monitor.envelope import BINS_PER_ORDER, MOST_TURNS
from edge_gslsf.monitor.evidence import LineSearch
from edge_gslsf.monitor.frame import LARGEST, Frame
from edge_gslsf.monitor.pipeline import FEWEST_SAMPLES
from edge_gslsf.monitor.verdict import Verdict
from edge_gslsf.reports import diagnosis_charts as charts
from edge_gslsf.reports.page import write_page

TONES = {"normal": "good", "unknown": "warn", "fault": "bad", "sensor_fault": "bad"}
MOST_CLOSE_LOOKS, MOST_POINTS = 6, 1000
EXCERPT_SECONDS, MOST_SAMPLES = 5, 1 << 22
_DATE = re.compile(r"(?<!\d)(\d{4})" + r"\D?(\d\d)" * 5)


class _Judged(NamedTuple):
    name: str
    diagnosis: Diagnosis
    verdict: Verdict


def write_report(path: Path, diagnoses: Sequence[Diagnosis], examiner: Examiner, model: Path | None) -> None:
    judged = [
        _Judged(name, diagnosis, diagnosis.verdict)
        for name, diagnosis in zip(short_names(diagnoses), diagnoses, strict=True)
        if diagnosis.verdict
    ]
    dates = _dates(judged)
    if dates:
        judged, dates = [judged[index] for index in np.argsort(np.array(dates))], sorted(dates)
    verdicts, trend = [each.verdict for each in judged], None
    if len(judged) > 2:
        places = dates or range(1, len(judged) + 1)
        units = {verdict.metrics.unit or "uncalibrated" for verdict in verdicts}
        axis = "time in the file's name" if dates else "recording, in the order given"
        trend = charts.history(places, verdicts, axis, units.pop() if len(units) == 1 else "mixed units")
    header, rows = tabulate(diagnoses)
    write_page(
        path,
        "diagnosis.html",
        model=model and model.name,
        counts=Counter(verdict.state for verdict in verdicts),
        tones=TONES,
        trend=trend,
        close_looks=[_close_look(each, why, examiner) for why, each in _telling(judged)],
        header=header,
        rows=rows,
        errors=[diagnosis.error for diagnosis in diagnoses if diagnosis.error],
    )


def _dates(judged: Sequence[_Judged]) -> list[datetime]:
    """The times in the files' names, if each has its own."""
    try:
        dates = [datetime(*map(int, _DATE.findall(each.name)[-1])) for each in judged]  # type: ignore[arg-type]
    except (IndexError, ValueError):
        return []
    return dates if len(set(dates)) == len(dates) else []


def _telling(judged: Sequence[_Judged]) -> list[tuple[str, _Judged]]:
    """The recordings to show in full, each with the reason for choosing it."""
    if len(judged) <= MOST_CLOSE_LOOKS:
        return [("", each) for each in judged]
    running = [each for each in judged if each.verdict.state not in ("stopped", "sensor_fault")]
    chosen = {"The latest of the running machine": running[-1]} if running else {}
    for state in "fault", "unknown", "sensor_fault", "normal":
        first = next((each for each in judged if each.verdict.state == state), None)
        if first and first not in chosen.values():
            chosen[f"The first judged {state}"] = first
    return list(chosen.items()) or [("The latest", judged[-1])]


def _close_look(judged: _Judged, why: str, examiner: Examiner) -> dict[str, Any]:
    entry, verdict = judged.diagnosis.entry, judged.verdict
    signal = entry.open()
    monitor, rate = examiner.monitor(entry, signal), signal.sample_rate
    unit, rpm, duration = monitor.unit or "uncalibrated", monitor.rpm, signal.n_samples / rate
    seconds = list(islice(examiner.verdicts(signal, monitor), 0, None, math.ceil(duration / MOST_POINTS)))

    # The excerpt ends with the last second that agrees with the verdict.
    length = min(round(rate * max(EXCERPT_SECONDS, MOST_TURNS * 60 / (rpm or math.inf))), MOST_SAMPLES)
    start = max(round(verdict.time * rate) - length, 0)
    samples = np.concatenate(list(examiner.blocks(signal, start, start + length)))
    readable = np.abs(samples) < LARGEST
    samples = np.where(readable, samples - (samples[readable].mean() if readable.any() else 0), 0)

    pictures, band = [], None
    if monitor.lines and rpm and verdict.state not in ("stopped", "sensor_fault") and samples.any():
        envelope, band = _envelope(monitor.lines, samples, rate, rpm)
        pictures += [envelope] if envelope else []
    if len(samples) >= FEWEST_SAMPLES:
        waveform = charts.waveform(samples, rate, start / rate, unit, rpm)
        pictures = [waveform, charts.spectrum(samples, rate, unit, band), *pictures]
    if seconds and (len(seconds) > 1 or len(verdict.probabilities) > 1):
        middles = [second.time - second.seconds / 2 for second in seconds]
        pictures.append(charts.history(middles, seconds, "time (s)", unit))
    facts = [f"channel {signal.name}", f"{duration:,.4g} s at {rate:,.6g} Hz", rpm and f"{rpm:g} rpm"]
    facts.append(monitor.settings.bearing and f"bearing {monitor.settings.bearing}")
    return {
        "name": judged.name,
        "facts": " · ".join(str(fact) for fact in [why, *facts] if fact),
        "verdict": verdict,
        "fields": describe(verdict),
        "pictures": pictures,
        "has_envelope": band is not None,
    }


def _envelope(lines: LineSearch, samples: Array, rate: float, rpm: float) -> tuple[str, Any]:
    """The chart of the band that decided, or else of the one with the strongest line, and that band."""
    lines.envelope.forget()
    cuts = np.linspace(0, len(samples), max(round(len(samples) / rate), 1) + 1).astype(int)
    evidence = [lines.hear(Frame(samples[first:last], rate), rpm) for first, last in pairwise(cuts)][-1]
    if lines.envelope.turns < 2:
        return "", None
    power = lines.envelope.spectrum()
    strongest = int(power[:, 2 * BINS_PER_ORDER :].max(axis=1).argmax())
    band = evidence.findings[0].band if evidence.findings else strongest
    return charts.envelope_spectrum(power[band], lines.needed, lines.orders, rpm), lines.envelope.bands[band]
