"""Parquet tables. Their metadata may hold notes."""

from pathlib import Path
from typing import Any

import numpy as np
from pyarrow.parquet import ParquetFile

from edge_gslsf.recordings.column import Column, check_size
from edge_gslsf.recordings.tree import find_columns


def read(path: Path) -> list[Column]:
    with ParquetFile(path) as file:
        check_size(8 * file.metadata.num_rows * file.metadata.num_columns, "the table")
        table = file.read()
    variables: dict[str, Any] = {key.decode(): value for key, value in (table.schema.metadata or {}).items()}
    for name, values in zip(table.column_names, map(np.asarray, table.columns), strict=True):
        if values.dtype.kind in "Mm":
            variables[f"{name.strip('_')} (s)"] = (values - values[:1]) / np.timedelta64(1, "s")
        elif values.dtype.kind != "O":
            variables[name] = values
    return find_columns([lambda: variables])
