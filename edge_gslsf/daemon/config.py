"""The configuration file. Loads no NumPy, so a mistake is answered at once."""

import re
import tomllib
from difflib import get_close_matches
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, TypeVar, get_args

import msgspec
from ftfy import guess_bytes
from msgspec import Meta, Struct
from msgspec.structs import replace

from edge_gslsf.errors import InputError
from edge_gslsf.monitor.settings import AlarmSettings, MonitorSettings
from edge_gslsf.publish.settings import Mqtt, check_name, check_topic
from edge_gslsf.sources.settings import ChannelKey, File, Pipe, SourceSettings
from edge_gslsf.state.settings import WaveformSettings

MAX_BYTES = 1 << 20
MAX_POINTS = 256
SOURCE_TYPES = {kind.__struct_config__.tag: kind for kind in get_args(SourceSettings)}

Table = TypeVar("Table", bound=Struct)
Interval = Annotated[float, Meta(ge=0.1, le=86_400)]


class Point(MonitorSettings, frozen=True, kw_only=True):
    source: str
    channel: Annotated[int, Meta(ge=1)] | str | None = None
    model: Path | None = None
    rpm_topic: str | None = None
    rpm_stale_after: Interval = 30.0
    alarms: AlarmSettings = AlarmSettings()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rpm_topic is not None:
            check_topic("rpm_topic", self.rpm_topic)
            if self.rpm is not None:
                raise InputError("rpm and rpm_topic are both set; keep one")
        elif self.bearing is not None and self.rpm is None:
            raise InputError("a bearing's fault frequencies need the shaft's speed; add rpm or rpm_topic")


class Config(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    node: str
    state_dir: Path = Path("state")
    metrics_interval: Interval = 10.0
    mqtt: Mqtt = Mqtt()
    alarms: AlarmSettings = AlarmSettings()
    waveforms: WaveformSettings = WaveformSettings()
    sources: dict[str, SourceSettings] = {}
    points: dict[str, Point] = {}

    def points_of(self, source: str) -> list[str]:
        return [name for name, point in self.points.items() if point.source == source]

    def wanted(self) -> dict[str, tuple[SourceSettings, list[ChannelKey]]]:
        """Each source that is in use, with the channel of each of its points."""
        return {
            name: (source, [self.points[point].channel for point in points])
            for name, source in self.sources.items()
            if (points := self.points_of(name))
        }


def load_config(path: Path, *, needs_points: bool = True) -> Config:
    """Read and check a configuration. Its paths come back absolute; the files need not exist."""
    try:
        config = _build(_parse(path), path.absolute().parent)
        if needs_points and not config.points:
            raise InputError("there is nothing to watch; add a [points.NAME] table with its source and model")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return config


def _parse(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError("this is over 1 MB, too large for a configuration; check the path")
    try:
        text = guess_bytes(content)[0].removeprefix("\N{BYTE ORDER MARK}")
        return tomllib.loads(re.sub(r"\r\n?", "\n", text).replace("\N{NO-BREAK SPACE}", " "))
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"not valid TOML: {error}; write each key once as key = value, text in straight quotes, "
            "numbers with a decimal point and paths with /"
        ) from None


def _build(top: dict[str, Any], folder: Path) -> Config:
    # Table by table, because msgspec's errors leave out the names that the user chose.
    convert = partial(_convert, folder)
    sources, points = _named_tables(top, "sources"), _named_tables(top, "points")
    config = convert(top, Config, "")
    check_name("node", config.node)
    config = replace(config, state_dir=folder / config.state_dir, sources={}, points={})

    for name, table in sources.items():
        table["type"] = str(table.get("type")).casefold()
        if (kind := SOURCE_TYPES.get(table["type"])) is None:
            raise InputError(f"[sources.{name}] needs a type, one of {', '.join(map(str, SOURCE_TYPES))}")
        source = convert(table, kind, f"sources.{name}")
        if isinstance(source, File) or (isinstance(source, Pipe) and source.path != "-"):
            source = replace(source, path=str(_locate(folder, Path, source.path)))
        config.sources[name] = source

    if len(points) > MAX_POINTS:
        raise InputError(f"there are {len(points)} points; one daemon takes {MAX_POINTS}")
    for name, table in points.items():
        check_name("point", name)
        if name.startswith("."):
            raise InputError(f"the point {name!r} also names a folder; begin it with a letter or digit")
        if isinstance(own := table.get("alarms", {}), dict):
            table["alarms"] = top.get("alarms", {}) | own
        if type(table.get("bearing")) is int:
            table["bearing"] = str(table["bearing"])
        config.points[name] = point = convert(table, Point, f"points.{name}")
        if point.source not in sources:
            raise InputError(
                f"[points.{name}] has no source {point.source!r}; {_cure(point.source, sources)}"
            )
    return config


def _named_tables(top: dict[str, Any], key: str) -> dict[str, dict[str, Any]]:
    tables = top.pop(key, {})
    if not isinstance(tables, dict) or not all(isinstance(table, dict) for table in tables.values()):
        raise InputError(f"each of the {key} needs a name; head its table [{key}.NAME]")
    return tables


def _convert(folder: Path, table: dict[str, Any], kind: type[Table], title: str) -> Table:
    try:
        return msgspec.convert(table, kind, strict=False, dec_hook=partial(_locate, folder))
    except msgspec.ValidationError as error:
        problem, _, inner = str(error).partition(" - at `$.")
    keys = inner.removesuffix("`").split(".") if inner else []
    if found := re.fullmatch(r"Object (contains unknown|missing required) field `(.*)`", problem, re.S):
        for key in keys:
            field = next(field.type for field in msgspec.structs.fields(kind) if field.name == key)
            kind = (*get_args(field), field)[0]
        problem = (
            f"the key {found[2]!r} is missing; add it"
            if found[1] == "missing required"
            else f"unknown key {found[2]!r}; {_cure(found[2], kind.__struct_fields__)}"
        )
    elif problem.startswith(("Expected", "Invalid")):
        problem = f"{problem[0].lower()}{problem[1:]}; see docs/configuration.md for what it takes"
    where = ".".join(filter(None, [title, *keys]))
    raise InputError(f"{where}: {problem}" if where else problem)


def _locate(folder: Path, _: type, written: Any) -> Path:
    """A path relative to the configuration, with either kind of slash."""
    if not isinstance(written, str) or not written or not written.isprintable():
        raise InputError(f"{written!r} is not a path; give one in quotes, with / between its folders")
    return folder / PureWindowsPath(written).as_posix()


def _cure(wrong: str, known: Any) -> str:
    if alike := get_close_matches(wrong.casefold(), known, n=1):
        return f"did you mean {alike[0]!r}?"
    return f"choose from {', '.join(known)}" if known else "add its table"
