"""Verdicts as rows of text, for the terminal and for reports."""

import os
from collections.abc import Sequence

from edge_gslsf.diagnosis.batch import Outcome
from edge_gslsf.monitor.verdict import Verdict


def tabulate(outcomes: Sequence[Outcome]) -> tuple[list[str], list[list[str]]]:
    """A header and a row for each recording, without the columns that would be empty."""
    rows = [
        {"file": name, **(describe(outcome.verdict) if outcome.verdict else {"state": "unreadable"})}
        for name, outcome in zip(short_names(outcomes), outcomes, strict=True)
    ]
    header = [name for name in max(rows, key=len) if any(row.get(name) for row in rows)]
    return header, [[row.get(name, "") for name in header] for row in rows]


def short_names(outcomes: Sequence[Outcome]) -> list[str]:
    """The paths without the folder that they share."""
    paths = [outcome.entry.path.absolute() for outcome in outcomes]
    shared = os.path.commonpath([path.parent for path in paths])
    return [str(path.relative_to(shared)) for path in paths]


def describe(verdict: Verdict) -> dict[str, str]:
    """A verdict's fields as people read them; empty where there is no value."""
    metrics = verdict.metrics

    def shown(value: float | None, form: str, unit: str | None = None) -> str:
        return "" if value is None else f"{value:{form}} {unit or ''}".strip()

    return {
        "state": verdict.state,
        "grade": verdict.grade or "",
        "health": shown(verdict.health, "d"),
        "label": verdict.label or "",
        "confidence": shown(verdict.confidence, ".0%"),
        "fault": verdict.fault or ", ".join(dict.fromkeys(each.kind for each in verdict.findings)),
        "rpm": shown(metrics.rpm, ".0f", "(assumed)" if metrics.rpm_source in ("given", "topic") else None),
        "novelty": shown(metrics.novelty, ".2f"),
        "RMS": shown(metrics.rms, ".3g", metrics.unit),
        "crest": shown(metrics.crest_factor, ".1f"),
        "kurtosis": shown(metrics.kurtosis, ".1f"),
        "velocity": shown(metrics.velocity_rms, ".2f", f"mm/s ({metrics.iso_zone})"),
    }
