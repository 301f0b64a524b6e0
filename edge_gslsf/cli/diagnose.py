"""`edge-gslsf diagnose`: verdicts on recordings."""

import json
import re
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from edge_gslsf.cli.options import AsJson, Channel, Rate
from edge_gslsf.cli.output import complain, print_table, progress
from edge_gslsf.errors import InputError
from edge_gslsf.machine.iso import STRICTEST, Machine
from edge_gslsf.monitor.settings import MonitorSettings

if TYPE_CHECKING:
    from edge_gslsf.diagnosis.batch import Outcome

FEW = 5  # of more recordings than this, only the first with each finding has its reason printed


def diagnose(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Recordings, folders or manifests.")],
    model: Annotated[
        Path | None, typer.Option("--model", "-m", metavar="MODEL", help="A model from `train`.")
    ] = None,
    rpm: Annotated[float | None, typer.Option(metavar="N", help="Shaft speed.")] = None,
    bearing: Annotated[
        str | None,
        typer.Option(
            metavar="B",
            help="A name such as 6205, or elements,element diameter,pitch diameter[,contact angle].",
        ),
    ] = None,
    rate: Rate = None,
    channel: Channel = None,
    full_scale_g: Annotated[
        float | None,
        typer.Option(
            metavar="G", help="The acceleration that a sample of 1 stands for, if files do not say."
        ),
    ] = None,
    machine: Annotated[Machine, typer.Option(help="ISO 10816-3 class, for the zone.")] = STRICTEST,
    stopped_below: Annotated[
        float | None, typer.Option(metavar="RMS", help="The level below which the machine is stopped.")
    ] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Also write a report.")] = None,
    as_json: AsJson = False,
) -> None:
    """Give a verdict on each recording, by a model, by bearing and speed, or by both."""
    settings = MonitorSettings(bearing=bearing, rpm=rpm, machine=machine, stopped_below=stopped_below)
    if full_scale_g is not None and not 1e-6 < full_scale_g < 1e6:
        raise InputError(f"--full-scale-g is {full_scale_g:g}; give an acceleration above 0, in g")
    if report:
        from edge_gslsf.reports.diagnosis import write_report
        from edge_gslsf.reports.page import check_destination

        check_destination(report)

    import edge_gslsf
    from edge_gslsf.diagnosis.batch import Examiner
    from edge_gslsf.recordings.entries import find_entries

    entries = find_entries(paths, rate, channel)
    examiner = Examiner(settings, edge_gslsf.load(model) if model else None, full_scale_g)
    if any(bool(entry.bearing or bearing) != (entry.rpm is not None or rpm is not None) for entry in entries):
        warnings.warn("envelope evidence needs both --bearing and --rpm, and abstains", stacklevel=1)

    outcomes = []
    with progress() as bar:
        for entry in entries if as_json else bar.track(entries, description="Diagnosing"):
            outcomes.append(outcome := examiner.diagnose(entry))
            if outcome.error:
                complain("error", outcome.error)
            if as_json:
                print(_json(outcome), flush=True)
    if any(outcome.verdict for outcome in outcomes):
        if not as_json:
            _print_table(outcomes)
        if report:
            write_report(report, outcomes, examiner, model)
    if any(outcome.error for outcome in outcomes):
        raise typer.Exit(2)


def _json(outcome: "Outcome") -> str:
    names = (
        "state",
        "label",
        "confidence",
        "fault",
        "reason",
        "findings",
        "metrics",
        "probabilities",
        "seconds",
    )
    line = {
        "file": str(outcome.entry.path),
        **{name: getattr(outcome.verdict, name, None) for name in names},
        "error": outcome.error,
    }
    return json.dumps(msgspec.to_builtins(line))


def _print_table(outcomes: "list[Outcome]") -> None:
    from edge_gslsf.reports.tables import tabulate

    print_table(*tabulate(outcomes))
    print()
    told = set()
    for outcome in outcomes:
        if verdict := outcome.verdict:
            # A reason's words tell clipping from hum, and name any other state within the recording.
            finding = verdict.label, re.sub(r"[\d.]+", "", verdict.reason)
            if len(outcomes) <= FEW or finding not in told:
                name = f"{outcome.entry.path.name}: " if len(outcomes) > 1 else ""
                print(f"{name}{verdict.reason}")
            told.add(finding)
