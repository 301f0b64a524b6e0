"""Options that several commands share."""

from typing import Annotated

import typer

Rate = Annotated[
    float | None, typer.Option(metavar="HZ", help="Sample rate of recordings that do not state one.")
]
Channel = Annotated[
    str | None,
    typer.Option(metavar="NAME|N", help="Channel to read: its name, or its number counted from 1."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
