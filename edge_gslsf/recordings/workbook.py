"""Excel and OpenDocument workbooks, whose sheets are read as the text that they would be saved as."""

import csv
import io
from pathlib import Path

from python_calamine import CalamineWorkbook

from edge_gslsf.recordings import text
from edge_gslsf.recordings.column import Column, check_size
from edge_gslsf.recordings.layout import Text, holds_numbers


def sheets(path: Path) -> dict[str, Text]:
    check_size(path.stat().st_size, "the workbook", 1 / 16)  # it takes ten times that and more in memory
    with path.open("rb") as file:
        workbook, found = CalamineWorkbook.from_filelike(file), {}
    for name in workbook.sheet_names:
        rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
        cells = ([str(cell).removesuffix(".0") for cell in row] for row in rows)
        csv.writer(saved := io.StringIO(), "excel-tab").writerows(cells)
        found[name] = Text(saved.getvalue().encode())
    return found


def read(path: Path) -> list[Column]:
    """The columns of every sheet of samples. The other sheets may hold notes."""
    found = sheets(path)
    tables = [name for name, sheet in found.items() if holds_numbers(sheet)] or list(found)[:1]
    notes = [line for name, sheet in found.items() if name not in tables for line in sheet.lines]
    columns = {column: name for name in tables for column in text.columns_of(found[name], notes)}
    for column, name in columns.items() if len(tables) > 1 else ():
        column.name, column.group = f"{name}/{column.name}", name
    return list(columns)
