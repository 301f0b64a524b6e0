"""`edge-gslsf check`."""

from typing import Annotated

import typer

from edge_gslsf.cli.output import console
from edge_gslsf.cli.run import ConfigPath
from edge_gslsf.errors import InputError

_MARKS = {True: ("ok", "green"), False: ("FAILED", "bold red"), None: ("skipped", "yellow")}


def check(
    path: ConfigPath,
    test_alert: Annotated[
        bool, typer.Option("--test-alert", help="Send each point's subscribers an alert marked as a test.")
    ] = False,
) -> None:
    """Test a configuration, its models, sources and broker."""
    from edge_gslsf.daemon.config import load_config

    config = load_config(path)

    from rich.text import Text

    from edge_gslsf.daemon.checkup import check_up

    screen, failed = console(), []
    for result in check_up(config, test_alert):
        mark, style = _MARKS[result.ok]
        line = Text.assemble((f"{mark:8}", style), (result.subject, "bold"), f": {result.text}")
        screen.print(line, soft_wrap=True)
        if result.ok is False:
            failed.append(result)
    if failed:
        more = f" (and {len(failed) - 1} more above)" if failed[1:] else ""
        raise InputError(f"{failed[0].subject}: {failed[0].text}{more}")
