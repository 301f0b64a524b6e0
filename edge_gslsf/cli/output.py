"""Tables, progress and messages. Results go to standard output, all else to standard error."""

import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from edge_gslsf.model.labels import printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress


def console(*, stderr: bool = False) -> "Console":
    """A console on which users' text stays text, and piped output is not folded."""
    from rich.console import Console

    piped = not (sys.stderr if stderr else sys.stdout).isatty()
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=400 if piped else None)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print rows under a header; an empty header prints the rows alone."""
    from rich import box
    from rich.padding import Padding
    from rich.table import Column, Table

    columns = (Column(name, overflow="fold") for name in header)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_header=bool(header), show_edge=False, pad_edge=False)
    cells = [["" if cell is None else printable(cell) for cell in row] for row in rows]
    for row in cells:
        table.add_row(*row)
    screen = console()

    def too_wide() -> bool:
        return screen.measure(table, options=screen.options.update_width(1000)).maximum > screen.width

    table.collapse_padding = screen.is_terminal and too_wide()
    if header and table.collapse_padding and too_wide():
        # Squeezed columns would break up their words, so each row becomes a paragraph.
        for first, *rest in cells:
            print(f"{header[0]}: {first}")
            named = (f"{name}: {cell}" for name, cell in zip(header[1:], rest, strict=False) if cell)
            screen.print(Padding.indent(", ".join(named), 2))
    else:
        screen.print(table)


def progress() -> "Progress":
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    title = TextColumn("{task.description}", markup=False)
    columns = title, BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    hidden = not sys.stderr.isatty()
    return Progress(
        *columns, console=console(stderr=True), transient=True, disable=hidden, redirect_stdout=False
    )


def complain(kind: str, message: object) -> None:
    """Print `kind: message` on one line."""
    print(f"{kind}: {printable(' '.join(str(message).splitlines()))}", file=sys.stderr)
