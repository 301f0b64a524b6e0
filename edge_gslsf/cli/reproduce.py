"""`edge-gslsf reproduce`: rerun the paper's study."""

from pathlib import Path
from typing import Annotated

import typer

from edge_gslsf.cli.options import AsJson, Channel, Rate
from edge_gslsf.cli.output import complain, print_table, progress
from edge_gslsf.errors import InputError


def reproduce(
    data: Annotated[
        Path,
        typer.Argument(help="A folder of CWRU files, a manifest, or a folder with one subfolder a label."),
    ],
    report: Annotated[
        Path, typer.Option("--report", "-o", metavar="HTML", help="The report; a .json file goes beside it.")
    ] = Path("reproduction.html"),
    quick: Annotated[
        bool, typer.Option("--quick", help="One trial instead of ten, and short sweeps.")
    ] = False,
    download: Annotated[
        bool, typer.Option("--download", help="First fetch the CWRU records that DATA lacks.")
    ] = False,
    mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="Download from here instead of CWRU's site.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Trials run at once; by default, one a core.")
    ] = None,
    rate: Rate = None,
    channel: Channel = None,
    as_json: AsJson = False,
) -> None:
    """Rerun the paper's study, and write a report."""
    import msgspec

    from edge_gslsf.reports.page import check_destination
    from edge_gslsf.study import cwru
    from edge_gslsf.study.paper import METHODS
    from edge_gslsf.study.reproduction import load_study, run_study, write_study

    check_destination(report)
    if not (download or mirror or data.exists()):
        raise InputError(f"{data}: no such file or folder; add --download to fetch the CWRU records into it")
    with progress() as bar:
        task = bar.add_task("reading", total=1)

        def show(stage: str, fraction: float) -> None:
            bar.update(task, description=stage, completed=fraction)

        if download or mirror:
            cwru.download(data, mirror or cwru.SITE, show)
        study = load_study(data, rate, channel)
        results = run_study(study, quick=quick, jobs=jobs or -1, progress=show)
        show("drawing", 0)
        write_study(report, study, results)

    if as_json:
        print(msgspec.json.encode(results).decode())
    else:
        for reading, sets in results.readings.items():
            print(f"Accuracy in percent, {reading}")
            print_table(["set", *METHODS], ([name, *row.values()] for name, row in sets.items()))
            print()
    complain("wrote", f"{report} and {report.with_suffix('.json')}")
