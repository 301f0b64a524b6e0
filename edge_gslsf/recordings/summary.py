"""What a recording holds, as `inspect` shows it."""

from typing import Any

import numpy as np

from edge_gslsf.errors import InputError
from edge_gslsf.recordings.channel import BLOCK, Column
from edge_gslsf.recordings.failures import reading
from edge_gslsf.recordings.reader import Recording


def summarise(recording: Recording, rate: float | None, wanted: str | None) -> dict[str, Any]:
    """Each signal's rate, length and RMS about its mean, or its flaw. If all are flawed, that is an error."""
    with reading(recording.path):
        signals = [channel for channel in recording.channels if channel.role is None]
        if wanted is not None or not signals:
            signals = [recording.choose(wanted)]
    rows = {channel: _measure(recording, channel, rate) for channel in signals}
    if all(row["samples"] is None for row in rows.values()):
        raise InputError(rows[signals[0]]["problem"])
    rates = {row["sample_rate"] for row in rows.values() if row["samples"]}
    return {
        "sample_rate": rates.pop() if len(rates) == 1 else None,
        "channels": list(rows.values()),
        "other_columns": [
            {"number": number, "name": channel.name, "role": channel.role}
            for number, channel in enumerate(recording.channels, 1)
            if channel.role
        ],
    }


def _measure(recording: Recording, channel: Column, rate: float | None) -> dict[str, Any]:
    row: dict[str, Any] = {"number": recording.channels.index(channel) + 1, "name": channel.name}
    row |= {"samples": None, "unit": channel.unit, "rms": None, "sample_rate": None, "problem": None}
    try:
        with reading(recording.path):
            sample_rate, rms = recording.sample_rate(channel, rate), _rms(channel)
    except InputError as error:
        return row | {"problem": str(error)}
    row |= {"samples": channel.size(), "sample_rate": sample_rate}
    if not np.isfinite(rms):
        return row | {
            "problem": f"{recording.path}: channel '{channel.name}' has gaps (NaN or infinite samples)"
        }
    return row | {"rms": rms}


def _rms(channel: Column) -> float:
    size, origin = channel.size(), None
    total = squares = np.float64(0)
    for start in range(0, size, BLOCK):
        block = channel.cut(start, min(start + BLOCK, size)).astype(np.float64)
        origin = block[0] if origin is None else origin  # keeps a large offset out of the squares
        block -= origin
        total, squares = total + block.sum(), squares + np.square(block).sum()
    return float(np.sqrt(np.maximum(squares / size - (total / size) ** 2, 0)))
