"""Delimited text, LabVIEW's .lvm included: its columns' names, units and rates."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import zip_longest
from pathlib import Path

import numpy as np

from edge_gslsf.arrays import Array
from edge_gslsf.recordings.channel import MAX_CHANNELS, Column, check_size
from edge_gslsf.recordings.failures import spectrum
from edge_gslsf.recordings.layout import EMPTY, NUMBER, STAMP, TextLayout, find_layout
from edge_gslsf.recordings.lvm import is_lvm
from edge_gslsf.recordings.rates import stated_rate, words
from edge_gslsf.recordings.roles import COUNTER, TIME, assign_roles
from edge_gslsf.recordings.table import Table
from edge_gslsf.recordings.tree import find_channels
from edge_gslsf.signal.units import quantity

_VALUE = r"\d+(?:[{marks}]\d+| \d{{3}}\b|,\d+(?= ?k?Hz))*(?:e[-+]?\d+)?"
_FACT = r"""([^\W\d][^:=,;\t]{{0,60}}?)[:=,;\s"]+\+?({value} ?[^\W\d]*)"""
_UNIT_KEY = re.compile(r"(y |vertical |engineering )?units?( label)?")


def read(path: Path) -> list[Column]:
    check_size(path.stat().st_size, "the text")
    layout = find_layout(path)
    if len(layout.kinds) > MAX_CHANNELS:
        return _read_rows(path, layout)
    table = Table(path, layout)
    titles, units = layout.titles()
    notes = [layout.split(line.lstrip("#% ")) for line in layout.preamble]
    # Rigol's oscilloscopes put settings in spare columns, with the values in the row of units.
    rate = stated_rate([*_facts(layout), *zip(titles, units, strict=False)])

    channels: dict[int, Column] = {}
    for index, (kind, title, unit) in enumerate(zip_longest(layout.kinds, titles, units, fillvalue="")):
        if not kind or (kind == EMPTY and (is_lvm(layout) or (index > table.numeric[-1] and not title))):
            continue
        name, unit = _name_and_unit(title, unit)
        own = [(row[0], row[index]) for row in notes if 0 < index < len(row)]
        if ("X_Dimension", "Frequency") in own:
            raise spectrum("its X dimension is frequency")
        noted = (value for key, value in own if _UNIT_KEY.fullmatch(words(key)))
        channels[index] = Column(
            name or str(len(channels) + 1),
            partial(_size, table, index),
            partial(_cut, table, index),
            table.heads.get(index),
            sample_rate=stated_rate(own) or rate,
            unit="s" if kind == STAMP else unit or next(noted, None) or _common_unit(layout),
            role={NUMBER: None, STAMP: TIME}.get(kind, kind),
        )
    assign_roles(list(channels.values()))
    table.clocks = [index for index, channel in channels.items() if channel.role in (TIME, COUNTER)]
    return list(channels.values())


def _size(table: Table, index: int) -> int:
    return len(table.column(index))


def _cut(table: Table, index: int, start: int, stop: int) -> Array:
    values = table.column(index)[start:stop]
    # Stamps keep only the time of day, which passes midnight, or noon on a 12-hour clock.
    return np.unwrap(values, period=43_200) if table.layout.kinds[index] == STAMP else values


def _name_and_unit(title: str, unit: str) -> tuple[str, str]:
    """`Accel (g)` is `Accel` in g. `accel_g` keeps its name, and is in g too."""
    if bracketed := re.fullmatch(r"(.*?)\s*[(\[]([^()\[\]]+)[)\]]", title):
        name, inside = bracketed.groups()
        if quantity(inside) or re.fullmatch(r"(?i)[mµμun]?s(ec\w*)?|min|k?hz|rpm|n|nm|.?c|counts?", inside):
            return name, inside
    ending = re.search(r"(?i)(?:[_ ]|(?<=\w{3})/)(m?g|mm[_/]?s|m(?:[_/p]?)s\^?[2²])$", title)
    spelt = re.sub(r"(?i)(?<=m)[_p]?s", "/s", ending[1]) if ending else ""
    return title, unit.strip("()[] ") or spelt


def _facts(layout: TextLayout) -> Iterator[tuple[str, str]]:
    """The named numbers in the lines above the table, such as `Sample rate: 25.6 kHz`."""
    fact = _FACT.format(value=_VALUE.format(marks="." if layout.delimiter == "," else ".,"))
    for line in layout.preamble:
        yield from re.findall(fact, line[:1000], re.I)


def _common_unit(layout: TextLayout) -> str | None:
    """The unit in a note such as `Unit: g`, which holds for every signal."""
    for line in layout.preamble:
        note = re.fullmatch(r"\W*([\w ]+?)\s*[:=,;\t]\s*([^,;\t]+)[,;\s]*", line[:200])
        if note and _UNIT_KEY.fullmatch(words(note[1])) and quantity(note[2]):
            return note[2]
    return None


def _read_rows(path: Path, layout: TextLayout) -> list[Column]:
    """A file with a signal in each line."""
    with path.open(encoding=layout.encoding, errors="replace") as file:
        lines = [line.rstrip(f"{layout.delimiter or ''} \n") for line in file][len(layout.preamble) :]
    if layout.decimal_comma:
        lines = [line.replace(",", ".") for line in lines]
    rows = {"": np.loadtxt(lines, delimiter=layout.delimiter)}
    return find_channels([lambda: rows | dict(_facts(layout))])
