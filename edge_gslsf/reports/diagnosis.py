"""The report of `diagnose`: the trend over many recordings, and a close look at the telling ones."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from edge_gslsf.diagnosis.batch import Examiner, Outcome
from edge_gslsf.monitor.pipeline import FEWEST_SAMPLES
from edge_gslsf.monitor.verdict import Verdict
from edge_gslsf.reports import diagnosis_charts as charts
from edge_gslsf.reports.page import write_page
from edge_gslsf.reports.tables import describe, short_names, tabulate

TONES = {"normal": "good", "unknown": "warn", "fault": "bad", "sensor_fault": "bad"}
MOST_CLOSE_LOOKS, MOST_POINTS = 6, 1000
_DATE = re.compile(r"(?<!\d)(\d{4})" + r"\D?(\d\d)" * 5)


class _Judged(NamedTuple):
    name: str
    outcome: Outcome
    verdict: Verdict


def write_report(path: Path, outcomes: Sequence[Outcome], examiner: Examiner, model: Path | None) -> None:
    judged = [
        _Judged(name, outcome, outcome.verdict)
        for name, outcome in zip(short_names(outcomes), outcomes, strict=True)
        if outcome.verdict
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
    header, rows = tabulate(outcomes)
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
        errors=[outcome.error for outcome in outcomes if outcome.error],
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
    examination, verdict = examiner.examination(judged.outcome.entry), judged.verdict
    seconds, shown = list(examination.verdicts(MOST_POINTS)), examination.spectra(verdict)
    rate, unit, rpm = shown.format.sample_rate, shown.format.unit or "uncalibrated", verdict.metrics.rpm
    pictures: list[str] = [charts.envelope_spectrum(shown.envelope)] if shown.envelope else []
    if len(shown.samples) >= FEWEST_SAMPLES:
        waveform = charts.waveform(shown.samples, rate, shown.start, unit, rpm)
        band = shown.envelope.band if shown.envelope else None
        pictures = [waveform, charts.spectrum(shown.samples, rate, unit, band), *pictures]
    if seconds and (len(seconds) > 1 or len(verdict.probabilities) > 1):
        middles = [second.time - second.duration / 2 for second in seconds]
        pictures.append(charts.history(middles, seconds, "time (s)", unit))
    facts = [f"channel {examination.signal.name}", f"{examination.duration:,.4g} s at {rate:,.6g} Hz"]
    facts += [f"{rpm:g} rpm"] if rpm else []
    return {
        "name": judged.name,
        "facts": " · ".join(fact for fact in [why, *facts] if fact),
        "verdict": verdict,
        "fields": describe(verdict),
        "pictures": pictures,
        "has_envelope": shown.envelope is not None,
    }
