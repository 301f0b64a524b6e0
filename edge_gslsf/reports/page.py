"""The page that every report extends, and the charts embedded in it."""

import os
import warnings
from base64 import b64encode
from collections.abc import Callable
from functools import wraps
from io import BytesIO
from pathlib import Path
from typing import Any, Concatenate, ParamSpec

import jinja2
import matplotlib.style
from cycler import cycler
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, NullFormatter

from edge_gslsf import __version__
from edge_gslsf.atomic import replacing
from edge_gslsf.errors import InputError

Data = ParamSpec("Data")

COLOURS = (
    *("#1f63b5", "#e07b1a", "#1a936f", "#c8374f", "#7d5bbe"),
    *("#8a5a3c", "#d968b3", "#5d6b7a", "#a5a021", "#2bb0cf"),
)
_STYLE: dict[str, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.edgecolor": "#aab3bd",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "font.size": 9.5,
    "grid.color": "#e9edf1",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "svg.fonttype": "none",  # the browser has fonts for scripts that matplotlib lacks
    "svg.hashsalt": "edge-gslsf",
    "text.parse_math": False,  # a dollar in a label is a dollar
    "xtick.color": "#4a5663",
    "ytick.color": "#4a5663",
}


def chart(
    description: str, *, height: float = 3.2, wide: bool = False
) -> Callable[[Callable[Concatenate[Figure, Data], None]], Callable[Data, Markup]]:
    """Turn `draw(figure, *data)` into a function of the data alone that returns an image for a template.

    A chart takes half the page's width, or all of it on a phone. A wide one takes all of it, and scrolls on
    a phone. Draw thousands of points with `rasterized=True`.
    """

    def decorate(draw: Callable[Concatenate[Figure, Data], None]) -> Callable[Data, Markup]:
        @wraps(draw)
        def image(*args: Data.args, **kwargs: Data.kwargs) -> Markup:
            svg = BytesIO()
            with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Glyph .* missing")
                figure = Figure(figsize=(9.6 if wide else 4.6, height), dpi=160, layout="constrained")
                draw(figure, *args, **kwargs)
                _spell_out_powers(figure)
                figure.savefig(svg, format="svg", metadata={"Date": None})
            tag = Markup('<div class="chart{}"><img alt="{}" src="data:image/svg+xml;base64,{}"></div>')
            return tag.format(" wide" if wide else "", description, b64encode(svg.getvalue()).decode())

        return image

    return decorate


def _spell_out_powers(figure: Figure) -> None:
    """Logarithmic axes are labelled in math text, which is switched off."""
    for axes in figure.axes:
        for axis in axes.xaxis, axes.yaxis:
            if isinstance(axis.get_major_formatter(), LogFormatter):
                axis.set_major_formatter("{x:g}")
            if isinstance(axis.get_minor_formatter(), LogFormatter):
                axis.set_minor_formatter(NullFormatter())


def check_destination(path: Path) -> None:
    """Refuse, before the long work, a report that could not be written or would replace other data."""
    if path.suffix.casefold() not in (".html", ".htm") or path.is_dir():
        raise InputError(f"{path}: a report is an HTML file; give a name that ends in .html")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path.parent}: no such folder, or it is read-only; write the report elsewhere")


def write_page(path: Path, template: str, **values: object) -> None:
    """Fill a template of this folder and write it. Everything but a chart is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = lambda share, digits=1: f"{100 * share:.{digits}f}"
    page = environment.get_template(template).render(version=__version__, **values)
    with replacing(path) as file:
        file.write(page.encode(errors="replace"))
