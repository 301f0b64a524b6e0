"""`edge-gslsf relearn`."""

from typing import Annotated

import typer

from edge_gslsf.cli.run import ConfigPath, PointName
from edge_gslsf.errors import InputError


def relearn(
    path: ConfigPath,
    point: PointName,
    undo: Annotated[bool, typer.Option("--undo", help="Bring the previous baseline back instead.")] = False,
    accept: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Only add a condition that 'status' offers to the baseline."),
    ] = None,
) -> None:
    """After a repair: end a point's alarms, and learn it again.

    It works with the daemon running or stopped. The old baseline is kept for --undo.
    """
    from edge_gslsf.daemon.config import load_config
    from edge_gslsf.state.control import Control

    if undo and accept:
        raise InputError("--undo and --accept are both given; keep one")
    config = load_config(path)
    config.check_point(point)
    control = Control(config.state_dir)
    if accept is not None:
        done = control.accept(point, accept)
    else:
        done = control.undo(point) if undo else control.relearn(point)
    print(f"{point}: {done}")
