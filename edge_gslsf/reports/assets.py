"""Where the charts' scripts are: ours in `static/`, and Plotly's in its own package."""

from importlib.util import find_spec
from pathlib import Path

STATIC = Path(__file__).with_name("static")


def plotly_script() -> Path:
    """Found without importing Plotly, whose Python is not needed."""
    package = find_spec("plotly")
    if package is None or package.origin is None:
        raise ModuleNotFoundError(name="plotly")
    return Path(package.origin).parent / "package_data" / "plotly.min.js"
