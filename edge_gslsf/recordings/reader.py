"""The one way to a recording's samples, whatever its format."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from edge_gslsf.arrays import Samples
from edge_gslsf.errors import InputError
from edge_gslsf.recordings import clock
from edge_gslsf.recordings.column import BLOCK, MAX_COLUMNS, Column
from edge_gslsf.recordings.failures import reading
from edge_gslsf.recordings.formats import format_of
from edge_gslsf.recordings.notes import settle_unit
from edge_gslsf.recordings.roles import TACHOMETER, assign_roles, choose, contents
from edge_gslsf.signal.format import SignalFormat
from edge_gslsf.signal.units import standard_unit


@dataclass(frozen=True)
class Signal:
    """One channel of a recording, in the file's own unit. It is read on demand, by one thread at a time."""

    path: Path
    name: str
    format: SignalFormat
    n_samples: int
    facts: Mapping[str, Any]  # what the point that saved it knew, such as `rpm` and `bearing`
    _column: Column = field(repr=False)
    tacho: "Signal | None" = None  # the tachometer beside it, if one was asked for

    @property
    def sample_rate(self) -> float:
        return self.format.sample_rate

    @property
    def unit(self) -> str | None:
        return self.format.unit

    @property
    def full_scale(self) -> float | None:
        return self.format.full_scale

    @cached_property
    def samples(self) -> Samples:
        return self.read()

    def blocks(self, start: int = 0, stop: int | None = None) -> Iterator[Samples]:
        """The samples, a bounded number at a time."""
        stop = self.n_samples if stop is None else min(stop, self.n_samples)
        for first in range(start, stop, BLOCK):
            yield self.read(first, min(first + BLOCK, stop))

    def read(self, start: int = 0, stop: int | None = None) -> Samples:
        start, stop, _ = slice(start, stop).indices(self.n_samples)
        with reading(self.path):
            # The caller gets an array of its own, at the cost of a copy only where a reader keeps one.
            samples = np.asarray(self._column.cut(start, max(start, stop)))
            return np.require(samples, np.float32, ["C", "O", "W"])


@dataclass(frozen=True)
class Recording:
    """A file's columns in their order, those that are not vibration included."""

    path: Path
    columns: Sequence[Column]

    def signal(
        self, rate: float | None = None, channel: str | int | None = None, role: str | None = None
    ) -> Signal:
        """The channel with that name or number from 1, or else the only one that can be vibration."""
        with reading(self.path):
            column = choose(self.columns, channel, role)
            if (sample_rate := self.sample_rate(column, rate)) is None:
                raise InputError(
                    f"the file states no sample rate (it holds {contents(self.columns)}); "
                    "give --rate HZ, or `rate` in the manifest or configuration"
                )
            format = SignalFormat(sample_rate, column.unit, column.full_scale, column.gain)
            return Signal(self.path, column.name, format, column.size(), column.facts, column)

    def sample_rate(self, column: Column, given: float | None) -> float | None:
        """The column's rate, after any warnings about it."""
        rate = clock.sample_rate(column, self.columns, given)
        for caution in dict.fromkeys(column.cautions):
            warnings.warn(f"{self.path}: {caution}", stacklevel=1)
        return rate


def open_recording(path: Path | str) -> Recording:
    with reading(path := Path(path)):
        if not (columns := import_module(f"{__package__}.{format_of(path)}").read(path)):
            raise InputError("the file holds no signal; export the waveform as numbers")
        if len(columns) > MAX_COLUMNS:
            raise InputError(f"the file holds over {MAX_COLUMNS:,} channels; save the one you need alone")
        for column in columns:
            settle_unit(column)
        assign_roles(columns)
    return Recording(path, columns)


def read(
    path: Path | str,
    channel: str | int | None = None,
    sample_rate: float | None = None,
    tacho: str | int | None = None,
) -> Signal:
    """Read one channel of a recording, in any format that `edge-gslsf inspect` reads.

    Parameters
    ----------
    path : str or Path
        The recording. Its format is known by its content.
    channel : str or int, optional
        The channel's name, or its number counted from 1. Not needed if only one can be vibration.
    sample_rate : float, optional
        In Hz. It overrides any rate but that of a binary header.
    tacho : str or int, optional
        The name or number of a tachometer's channel, to be read too.

    Returns
    -------
    Signal
        `samples` is a float32 array of shape (n_samples,), in `unit`, at `sample_rate` Hz. `unit` is None
        if the file states none; integer audio then has a full scale of 1. `blocks()` gives the samples of
        a long file piece by piece. `tacho` is the tachometer's `Signal`, or None.

    Raises
    ------
    ValueError
        If the file cannot be read. The message names the cause and the cure.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import edge_gslsf as eg
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "pump.csv")
    ...     _ = path.write_text("DE (g),NDE (g)\\n" + "0.5,0.25\\n-0.5,-0.25\\n" * 100)
    ...     signal = eg.read(path, channel="NDE", sample_rate=25_600)
    ...     signal.samples.shape, signal.sample_rate, signal.unit
    ((200,), 25600.0, 'g')
    """
    recording = open_recording(path)
    pulses = None if tacho is None else recording.signal(sample_rate, tacho, TACHOMETER)
    return _with_tacho(recording.signal(sample_rate, channel), pulses)


def as_signal(
    recording: Any,
    *,
    sample_rate: float | None = None,
    channel: str | int | None = None,
    unit: str | None = None,
    tacho: Any = None,
) -> Signal:
    """A path, a Signal or an array as a Signal. `unit` serves if it has none. `tacho` may be an array."""
    if isinstance(recording, str | PathLike):
        signal = read(Path(recording), channel, sample_rate, tacho if isinstance(tacho, str | int) else None)
    else:
        signal = recording if isinstance(recording, Signal) else _in_memory(recording, sample_rate)
    if tacho is not None and signal.tacho is None:
        signal = _with_tacho(signal, as_signal(tacho, sample_rate=signal.sample_rate))
    return replace(signal, format=structs.replace(signal.format, unit=signal.unit or standard_unit(unit)))


def _in_memory(samples: Any, sample_rate: float | None) -> Signal:
    array = np.asarray(samples)
    if array.dtype.kind not in "biuf" or array.size not in array.shape:
        raise InputError(f"the array is {array.dtype} of shape {array.shape}; give one channel of numbers")
    if sample_rate is None:
        raise InputError("an array has no sample rate; give sample_rate= in Hz")
    array = array.ravel()
    column = Column("1", array.__len__, lambda start, stop: array[start:stop])
    return Recording(Path("array"), [column]).signal(sample_rate)


def _with_tacho(signal: Signal, tacho: Signal | None) -> Signal:
    if tacho and (tacho.sample_rate, tacho.n_samples) != (signal.sample_rate, signal.n_samples):
        raise InputError(f"{signal.path}: the tachometer differs in rate or length; record both together")
    return replace(signal, tacho=tacho)
