"""What a recording holds, as `inspect` shows it."""

from typing import Any

import numpy as np

from edge_gslsf.errors import InputError
from edge_gslsf.recordings.column import BLOCK, Column
from edge_gslsf.recordings.failures import reading
from edge_gslsf.recordings.reader import Recording
from edge_gslsf.recordings.roles import choose


def summarise(recording: Recording, rate: float | None, wanted: str | None) -> dict[str, Any]:
    """Each signal's rate, length and RMS about its mean, or its flaw. If all are flawed, that is an error."""
    if wanted is not None or all(column.role for column in recording.columns):
        with reading(recording.path):
            chosen = choose(recording.columns, wanted)
    rows: list[dict[str, Any]] = []
    others: list[dict[str, Any]] = []
    for number, column in enumerate(recording.columns, 1):
        if column.role:
            others.append({"number": number, "name": column.name, "role": column.role})
        elif wanted is None or column is chosen:
            rows.append({"number": number, "name": column.name} | _measure(recording, column, rate))
    rates = {row["sample_rate"] for row in rows if row["samples"]}
    if not rates:
        raise InputError(rows[0]["problem"])
    return {
        "sample_rate": rates.pop() if len(rates) == 1 else None,
        "channels": rows,
        "other_columns": others,
    }


def _measure(recording: Recording, column: Column, rate: float | None) -> dict[str, Any]:
    row = {"samples": None, "unit": column.unit, "rms": None, "sample_rate": None, "problem": None}
    try:
        with reading(recording.path):
            found = {"sample_rate": recording.sample_rate(column, rate), "rms": _rms(column)}
    except InputError as error:
        return row | {"problem": str(error)}
    flaw = f"{recording.path}: channel '{column.name}' has gaps (NaN or infinite samples)"
    return row | found | {"samples": column.size()} | ({} if found["rms"] is not None else {"problem": flaw})


def _rms(column: Column) -> float | None:
    size, origin = column.size(), float(column.cut(0, 1)[0])  # keeps a large offset out of the squares
    total = squares = np.float64(0)
    for start in range(0, size, BLOCK):
        block = column.cut(start, min(start + BLOCK, size)).astype(np.float64) - origin
        total, squares = total + block.sum(), squares + np.square(block).sum()
    variance = squares / size - (total / size) ** 2
    return float(np.sqrt(max(variance, 0))) if np.isfinite(variance) else None
