"""The report of `diagnose`: the trend over many recordings, and a close look at the telling ones."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import asdict

from edge_gslsf.diagnosis.batch import Examiner, Outcome
from edge_gslsf.diagnosis.series import outlook_of
from edge_gslsf.monitor.grade import GRADES
from edge_gslsf.monitor.verdict import Verdict
from edge_gslsf.recordings.entries import Entry
from edge_gslsf.recordings.failures import sum_up
from edge_gslsf.reports import phrases
from edge_gslsf.reports.curves import pack_spectra
from edge_gslsf.reports.page import chart, write_page
from edge_gslsf.reports.phrases import Fact
from edge_gslsf.reports.tables import short_names, tabulate
from edge_gslsf.reports.trends import Row, pack_trend

MOST_CLOSE_LOOKS, MOST_SECONDS_DRAWN, MOST_ERRORS_OPEN = 6, 1000, 3
WORST_FIRST = (*reversed(GRADES[1:]), "fault", "unknown", "sensor_fault", "good", "stopped")


class _Judged(NamedTuple):
    name: str
    entry: Entry
    verdict: Verdict

    @property
    def condition(self) -> str:
        return phrases.condition(self.verdict.state, self.verdict.grade)


def write_report(path: Path, outcomes: Sequence[Outcome], examiner: Examiner, model: Path | None) -> None:
    judged = [
        # A name that is not UTF-8 could not go into a chart's JSON.
        _Judged(name.encode(errors="replace").decode(), outcome.entry, outcome.verdict)
        for name, outcome in zip(short_names(outcomes), outcomes, strict=True)
        if outcome.verdict
    ]
    times = _times(judged)
    if times:
        judged = [each for _, each in sorted(zip(times, judged, strict=True))]
        times.sort()
    counts = Counter(each.condition for each in judged)
    header, rows = tabulate([outcome for outcome in outcomes if outcome.verdict])
    write_page(
        path,
        "diagnosis.html",
        model=model and model.name,
        counts={name: counts[name] for name in WORST_FIRST if counts[name]},
        titles=phrases.CONDITIONS,
        trend=_trend(judged, times) if len(judged) > 2 else None,
        is_dated=bool(times),
        outlook=outlook_of(outcomes),
        close_looks=[_close_look(each, why, examiner) for why, each in _telling(judged)],
        header=header,
        rows=rows,
        unread=len(outcomes) - len(judged),
        errors=sum_up(outcome.error for outcome in outcomes if outcome.error),
        most_errors_open=MOST_ERRORS_OPEN,
    )


def _times(judged: Sequence[_Judged]) -> list[float]:
    """The times in the files' names, in seconds since 1970, if each has its own."""
    times = [time.timestamp() for each in judged if (time := each.entry.time)]
    return times if len(set(times)) == len(judged) else []


def _trend(judged: Sequence[_Judged], times: Sequence[float]) -> str:
    places = [1000 * time for time in times] or list(range(1, len(judged) + 1))
    axis = None if times else "recording, in the order given"
    rows = [_row(each.verdict) for each in judged]
    return chart("trend", trend=pack_trend(places, rows, axis, [each.name for each in judged]))


def _row(verdict: Verdict) -> Row:
    return asdict(verdict) | asdict(verdict.metrics)


def _telling(judged: Sequence[_Judged]) -> list[tuple[str, _Judged]]:
    """The recordings to show in full, each with the reason for choosing it."""
    if len(judged) <= MOST_CLOSE_LOOKS:
        return [("", each) for each in judged]
    running = [each for each in judged if each.condition not in ("stopped", "sensor_fault")]
    chosen = {"The latest of the running machine": running[-1]} if running else {}
    for condition in WORST_FIRST[:-1]:
        first = next((each for each in judged if each.condition == condition), None)
        if first and first not in chosen.values():
            chosen[f"The first that reads “{phrases.CONDITIONS[condition].lower()}”"] = first
    return list(chosen.items())[:MOST_CLOSE_LOOKS] or [("The latest", judged[-1])]


def _close_look(judged: _Judged, why: str, examiner: Examiner) -> dict[str, Any]:
    examination, verdict = examiner.examination(judged.entry), judged.verdict
    spectra, seconds = examination.spectra(verdict), list(examination.verdicts(MOST_SECONDS_DRAWN))
    charts = []
    if spectra.spectrum:
        charts.append(chart("analysis", spectra=pack_spectra(spectra, [f.kind for f in verdict.findings])))
    if len(seconds) > 1:
        middles = [second.time - second.duration / 2 for second in seconds]
        charts.append(chart("trend", trend=pack_trend(middles, list(map(_row, seconds)), "time, s")))
    length = f"{examination.duration:,.4g} s at {spectra.format.sample_rate:,.6g} Hz"
    return {
        "name": judged.name,
        "about": " · ".join(filter(None, [why, f"channel {examination.signal.name}", length])),
        "condition": judged.condition,
        "headline": phrases.headline(verdict.state, verdict.findings, verdict.fault or verdict.label),
        "verdict": verdict,
        "facts": _facts(verdict),
        "findings": [(phrases.KINDS[finding.kind], finding) for finding in verdict.findings],
        "charts": charts,
    }


def _facts(verdict: Verdict) -> list[Fact]:
    metrics, facts = verdict.metrics, []
    if verdict.health is not None:
        facts.append(Fact("Health", f"{verdict.health} of 100"))
    if metrics.rpm is None:
        facts.append(Fact("Speed", "not known", "give --rpm, as a number or a range"))
    else:
        source = phrases.SPEED_SOURCES.get(metrics.rpm_source or "", "")
        facts.append(Fact("Speed", f"{metrics.rpm:,.0f} rpm", source))
    if verdict.label and verdict.confidence is not None:
        facts.append(Fact("The model's class", verdict.label, f"{verdict.confidence:.0%} sure"))
    return facts + phrases.measurements(metrics)
