"""National Instruments' TDMS files."""

import logging
import mmap
import struct
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from nptdms import TdmsFile
from nptdms.log import log_manager

from edge_gslsf.arrays import Array
from edge_gslsf.recordings.clock import check_join
from edge_gslsf.recordings.column import HEAD, TIME, Column
from edge_gslsf.recordings.failures import spectrum, truncated
from edge_gslsf.recordings.notes import apply_notes, stated_rate

log_manager.set_level(logging.CRITICAL)  # it would print what we report ourselves


def read(path: Path) -> list[Column]:
    file = TdmsFile.open(path)
    if file.file_status.incomplete_final_segment:
        file.close()
        raise truncated("its last segment is incomplete")
    found = [channel for group in file.groups() for channel in group.channels()]
    found = [channel for channel in found if len(channel) and channel.dtype.kind in "fiuM"]
    waveforms = [channel for channel in found if not _is_spectrum(channel.properties)]
    if found and not waveforms:
        raise spectrum("its x axis is frequency")
    names = [channel.name for channel in waveforms]
    return [_column(path, file, channel, unique=names.count(channel.name) == 1) for channel in waveforms]


def _column(path: Path, file: Any, channel: Any, *, unique: bool) -> Column:
    group, own = file[channel.group_name], channel.properties
    name = channel.name if unique else f"{group.name}/{channel.name}"
    # LabVIEW's increment is 1 where none was set, which as seconds `stated_rate` passes over.
    rate = stated_rate([(f"increment {own.get('wf_xunit_string', 's')}", own.get("wf_increment"))])
    size, cut = cache(partial(_unbroken_size, path, channel, rate)), partial(_cut, channel)
    column = Column(name, size, cut, cut(0, HEAD), rate, group=group.name)
    if channel.dtype.kind == "M":
        column.role, column.unit = TIME, "s"
    apply_notes(column, *(list(holder.properties.items()) for holder in (channel, group, file)))
    return column


def _cut(channel: Any, start: int, stop: int) -> Array:
    values = channel.read_data(start, stop - start)
    return (values - channel[0]) / np.timedelta64(1, "s") if values.dtype.kind == "M" else values


def _unbroken_size(path: Path, channel: Any, rate: float | None) -> int:
    """npTDMS keeps only the last start time, so it is shown the file as it was at an earlier segment."""

    def up_to(end: int) -> Any:
        with path.open("rb") as file, mmap.mmap(file.fileno(), end, access=mmap.ACCESS_READ) as part:
            return TdmsFile.read_metadata(part)[channel.group_name][channel.name]

    stamped = list(_stamped(path, channel)) if "wf_start_time" in channel.properties else []
    if rate and len(stamped) > 1 and (began := up_to(stamped[0][1]).properties.get("wf_start_time")):
        elapsed = (channel.properties["wf_start_time"] - began) / np.timedelta64(1, "s")
        before = len(up_to(stamped[-1][0]))
        check_join(channel.name, before, before / rate, elapsed, 0.001)
    return len(channel)


def _stamped(path: Path, channel: Any) -> Iterator[tuple[int, int]]:
    """Where each segment that gives the channel a start time begins and ends."""
    with path.open("rb") as file:
        while len(lead_in := file.read(28)) == 28:
            start, big_endian = file.tell() - 28, lead_in[4] & 64
            length, described = struct.unpack_from(">QQ" if big_endian else "<QQ", lead_in, 12)
            if b"wf_start_time" in file.read(described).partition(channel.path.encode())[2]:
                yield start, start + 28 + length
            file.seek(start + 28 + length)


def _is_spectrum(properties: Any) -> bool:
    axis = f"{properties.get('wf_xname')} {properties.get('wf_xunit_string')}".casefold()
    return "freq" in axis or "hz" in axis
