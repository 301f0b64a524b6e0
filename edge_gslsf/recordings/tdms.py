"""National Instruments' TDMS files."""

import logging
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from nptdms import TdmsFile
from nptdms.log import log_manager

from edge_gslsf.arrays import Array
from edge_gslsf.recordings.channel import HEAD, Column
from edge_gslsf.recordings.failures import spectrum, truncated
from edge_gslsf.recordings.rates import stated_rate
from edge_gslsf.recordings.roles import TIME

log_manager.set_level(logging.CRITICAL)  # it would print what we report ourselves


def read(path: Path) -> list[Column]:
    file = TdmsFile.open(path)
    if file.file_status.incomplete_final_segment:
        file.close()
        raise truncated("its last segment is incomplete")
    found = [(group, channel) for group in file.groups() for channel in group.channels()]
    found = [(group, channel) for group, channel in found if len(channel) and channel.dtype.kind in "fiuM"]
    waveforms = [(group, channel) for group, channel in found if not _is_spectrum(channel.properties)]
    if found and not waveforms:
        raise spectrum("its x axis is frequency")
    names = [channel.name for _, channel in waveforms]
    return [_describe(file, *pair, unique=names.count(pair[1].name) == 1) for pair in waveforms]


def _describe(file: Any, group: Any, channel: Any, *, unique: bool) -> Column:
    rates = (_rate(holder.properties) for holder in (channel, group, file))
    stamps = channel.dtype.kind == "M"
    return Column(
        channel.name if unique else f"{group.name}/{channel.name}",
        channel.__len__,
        partial(_cut, channel),
        _cut(channel, 0, HEAD),
        sample_rate=next(filter(None, rates), None),
        unit="s"
        if stamps
        else channel.properties.get("unit_string", channel.properties.get("NI_UnitDescription")),
        group=group.name,
        role=TIME if stamps else None,
    )


def _rate(properties: Any) -> float | None:
    # LabVIEW's increment is 1 where none was set, which as seconds `stated_rate` passes over.
    names = {"wf_increment": f"wf_increment {properties.get('wf_xunit_string', 's')}"}
    return stated_rate((names.get(name, name), value) for name, value in properties.items())


def _cut(channel: Any, start: int, stop: int) -> Array:
    values = channel.read_data(start, stop - start)
    return (values - channel[0]) / np.timedelta64(1, "s") if values.dtype.kind == "M" else values


def _is_spectrum(properties: Any) -> bool:
    axis = f"{properties.get('wf_xname')} {properties.get('wf_xunit_string')}".casefold()
    return "freq" in axis or "hz" in axis
