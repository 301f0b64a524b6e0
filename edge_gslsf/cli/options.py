"""Options that several commands share."""

from typing import Annotated

import typer

Rate = Annotated[
    float | None,
    typer.Option(metavar="HZ", help="Sample rate. Only the header of a binary file overrides it."),
]
Channel = Annotated[
    str | None,
    typer.Option(metavar="NAME|N", help="Channel to read: its name, or its number counted from 1."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
