"""How a text file is laid out, judged from its first lines: separators, header, units and notes."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ftfy import guess_bytes

from edge_gslsf.errors import InputError
from edge_gslsf.recordings.rates import seconds_in
from edge_gslsf.signal.units import quantity

NUMBER, STAMP, TEXT, EMPTY = "number", "stamp", "text", "empty"
START_BYTES = 1 << 16

# Full-width forms, as East Asian keyboards type them.
_NARROW = {0xFEE0 + code: code for code in b"0123456789+-."}
_NUMBER = re.compile(r"[-+−]?((\d+[.,]?\d*|[.,]\d+)(e[-+−]?\d+)?|nan|inf)", re.I)
# With thousands marked, by whether the decimal mark is a comma.
_GROUPED = {
    False: re.compile(r"[-+−]?[1-9]\d{0,2}([,\s'\u2019]\d{3})+(\.\d+)?"),
    True: re.compile(r"[-+−]?[1-9]\d{0,2}(([.\s'\u2019]\d{3})+,\d+|(\s\d{3})+)"),
}
_NO_VALUE = re.compile(r"n/?a|null|none|#[A-Z/0]+[!?]|#N/?[AV]|#{3,12}(?![# ])|err(or)?|overload", re.I)
_STAMP = re.compile(r"(?:(\d\d?):)?(\d\d):(\d\d(?:[.,]\d+)?)(?![\d:])")
_SETTING = re.compile(r"[:=] +\d|=\d|^[-+]?\d[\d.,]{2,}$")  # `Speed: 1797` or `1797` is no column's name
_ROUGHLY = re.compile(r"\W*?(about|approx\w*\.?|ca?\.|circa|[~≈<>])\s*[-+−]?[\d.,]+\W*$", re.I)
_COMMENT_MARK = re.compile(r"\s*(#+|%|//)\s*")
_LEAD_IN = re.compile(rf"^({_COMMENT_MARK.pattern})?(;?(headers|columns|fields)[:,]\s*)?", re.I)


@dataclass(frozen=True)
class TextLayout:
    encoding: str
    delimiter: str | None  # None is any run of spaces
    decimal_comma: bool
    kinds: list[str]  # of each column
    preamble: list[str]  # the lines above the first samples

    def split(self, line: str) -> list[str]:
        return split(line, self.delimiter)

    def titles(self) -> tuple[list[str], list[str]]:
        """The row of names and the row of units. Either may be empty."""
        columns = [index for index, kind in enumerate(self.kinds) if kind in (NUMBER, STAMP)]
        rows = [row for line in self.preamble if any(row := self._split_titles(_LEAD_IN.sub("", line)))]

        def names_columns(row: list[str]) -> bool:
            cells = [row[index] for index in columns[1:] or columns] if len(row) > columns[-1] else [""]
            return all(cell and not _SETTING.search(cell) for cell in cells)

        if len(rows) > 1 and names_columns(rows[-2]) and _are_units(rows[-1][: len(self.kinds)]):
            return rows[-2], rows[-1]
        if rows and names_columns(rows[-1]):
            return rows[-1], []
        # A rule, or a word such as `Data`, may stand between the names and the samples.
        above = rows[-2] if len(rows) > 1 else []
        return (above if names_columns(above) and NUMBER not in map(kind_of, above) else []), []

    def _split_titles(self, line: str) -> list[str]:
        if self.delimiter:
            return self.split(line)
        for name in (r"\S+", r"[^\s,]+(?: [(\[].*?[)\]])?", r"\S+(?: \S+)*"):
            if len(row := re.findall(name, line)) == len(self.kinds):
                return [cell.strip('",;') for cell in row]
        return []


def read_start(path: Path, n_bytes: int = START_BYTES) -> tuple[list[str], str]:
    """A text file's first whole lines, and its encoding."""
    with path.open("rb") as file:
        start = file.read(n_bytes)
    text, encoding = guess_bytes(start)
    lines = text.removeprefix("\N{BYTE ORDER MARK}").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    whole = lines if len(start) < n_bytes or len(lines) == 1 else lines[:-1]
    return whole, "utf-8-sig" if encoding == "utf-8" else encoding


def split(line: str, delimiter: str | None) -> list[str]:
    if delimiter is None:
        return [cell.strip('"') for cell in line.split()]
    quoted = '"' in line
    cells = (
        next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        if quoted
        else line.split(delimiter)
    )
    return [cell.strip() for cell in cells]


def kind_of(cell: str) -> str:
    if not cell:
        return EMPTY
    cell = cell if cell.isascii() else cell.translate(_NARROW)
    if _NUMBER.fullmatch(cell) or any(number.fullmatch(cell) for number in _GROUPED.values()):
        return NUMBER
    return STAMP if _STAMP.search(cell) else TEXT


def to_number(cell: str, decimal_comma: bool = True) -> float:
    if _GROUPED[decimal_comma].fullmatch(cell):
        cell = re.sub(r"[.\s'\u2019]" if decimal_comma else r"[,\s'\u2019]", "", cell)
    return float(cell.replace(",", ".").replace("−", "-").translate(_NARROW))


def to_seconds(cell: str) -> float:
    """The time of day in a stamp, however its date is spelt."""
    if not (stamp := _STAMP.search(cell)):
        raise ValueError(cell)
    return int(stamp[1] or 0) * 3600 + int(stamp[2]) * 60 + to_number(stamp[3])


def find_layout(path: Path) -> TextLayout:
    lines, encoding = read_start(path)
    rows = list(filter(re.compile(r'[\s,;|"]*[-+−.]?\d').match, lines))
    if len(rows) < len(lines) / 10:  # each row begins with a word
        rows = [line for line in lines if re.search(r'\d[\s,;|"]*$', line)]
    sample = rows[:: len(rows) // 25 + 1]
    delimiter = _find_delimiter(sample, rows, lines) if sample else None
    cells = [split(line, delimiter) for line in sample]
    width = Counter(map(len, cells)).most_common(1)[0][0] if cells else 0
    kinds = [_column_kind([row[index] for row in cells if index < len(row)]) for index in range(width)]
    if NUMBER not in kinds or "\0" in lines[0]:
        raise InputError(
            "the file holds no columns of numbers; give WAV, FLAC, MAT, NumPy, TDMS, LVM, UFF or CSV"
        )
    if all(re.search(r"\d -> ", line) for line in sample):
        raise InputError(
            "each row begins with a serial monitor's time of arrival; save it without time stamps"
        )
    numbers = [cell for row in cells for cell in row if kind_of(cell) == NUMBER]
    # `1,234` alone says nothing of the decimal mark.
    commas = [cell for cell in numbers if "," in cell]
    points = any("." in cell for cell in numbers)
    decimal_comma = any(not (points and _GROUPED[False].fullmatch(cell)) for cell in commas)
    return TextLayout(encoding, delimiter, decimal_comma, kinds, lines[: _first_row(lines, delimiter, kinds)])


def holds_numbers(path: Path) -> bool:
    """Whether a text file is a table of samples, as opposed to notes."""
    lines = [line for line in read_start(path)[0] if line.strip()]
    rows = sum(len(re.findall(r"[^\W\d]", line)) < len(re.findall(r"\d", line)) for line in lines[-200:])
    with suppress(InputError):
        return (rows >= 16 or len(lines[-1]) > 4096) if lines and find_layout(path) else False
    return rows >= 100


def _find_delimiter(sample: Sequence[str], rows: Sequence[str], lines: Sequence[str]) -> str | None:
    def usual(pattern: str) -> bool:
        return sum(bool(re.search(pattern, line)) for line in sample) > len(sample) / 2

    for delimiter in ";\t|":
        if usual(re.escape(delimiter)):
            return delimiter
    if usual(r'^\s*"[^"]*"\s*$') or not usual(","):
        return None
    # Commas part the columns, unless each stands inside a number of its own.
    if not all(kind_of(cell) != TEXT for cell in split(sample[len(sample) // 2], None)) or usual(r":.*,|,\s"):
        return ","
    if usual(r'\d"?\s+"?[-+]?\d'):
        return None
    body = "\n".join(rows)
    if re.search(r"^\s*-0,|,0\d|,\d+[eE]", body, re.M):
        return None
    if re.search(r"\d,-|\d\.\d", body):
        return ","
    above = [line for line in lines[: lines.index(rows[0])] if line.strip()]
    if above:
        return "," if "," in above[-1] else None
    if len({row.partition(",")[0] for row in rows}) == len(rows):  # a counter or a clock
        return ","
    raise InputError(
        f"'{rows[0].strip()}' could be one number or two; add a header row that names the columns"
    )


def _column_kind(cells: Sequence[str]) -> str:
    counts = Counter(map(kind_of, cells))
    filled = max((NUMBER, STAMP, TEXT), key=lambda kind: counts[kind])
    return filled if counts[filled] >= len(cells) / 4 else EMPTY


def _first_row(lines: Sequence[str], delimiter: str | None, kinds: Sequence[str]) -> int:
    # LabVIEW's first column may be empty, under the keys of a header whose values are numbers.
    start = next((index + 1 for index, line in enumerate(lines[:200]) if line.startswith("X_Value")), 0)
    columns = [column for column, kind in enumerate(kinds) if kind in (NUMBER, STAMP)]
    for index, line in enumerate(lines[start:], start):
        row = split(line, delimiter)
        if len(row) <= columns[-1] or is_comment(line) or not any(row[column] for column in columns):
            continue
        odd = [row[at] for at in columns if kind_of(row[at]) not in (kinds[at], EMPTY)]
        # A first row with a spoilt cell is still a row, so that its flaw is named.
        spoilt = len(odd) == 1 < len(columns) and re.search(r"^[^:=]*\d[.,]\d{2}", odd[0])
        if spoilt or _ROUGHLY.match(line) or all(map(_NO_VALUE.fullmatch, odd)):
            # pandas numbers the columns that have no name.
            named = row if row[0] else row[1:]
            numbered = len(row) > 1 and named == [str(number) for number in range(len(named))]
            return index + (numbered and not start)
    raise InputError("no line is a whole row of numbers; save the file with one separator throughout")


def is_comment(line: str) -> bool:
    return bool(_COMMENT_MARK.match(line)) and not _NO_VALUE.match(line)


def _are_units(cells: Sequence[str]) -> bool:
    bare = [cell.strip("()[] ") for cell in cells]
    known = any(quantity(cell) or (seconds_in(cell) and cell.isalpha()) for cell in bare)
    return known or all(cell[:1] in "([" for cell in cells)
