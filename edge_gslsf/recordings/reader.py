"""The one way to a recording's samples, whatever its format."""

import re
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
from edge_gslsf.recordings import rates
from edge_gslsf.recordings.channel import BLOCK, HEAD, MAX_CHANNELS, Column, check_size
from edge_gslsf.recordings.failures import gap, reading
from edge_gslsf.recordings.layout import EMPTY, TEXT
from edge_gslsf.recordings.roles import COUNTER, TACHOMETER, TIME, assign_roles, label_of
from edge_gslsf.signal.format import SignalFormat
from edge_gslsf.signal.units import standard_unit

LOWEST_RATE, HIGHEST_RATE = 1, 1e10

# Each format's module, by the file's first bytes. All else is taken for text.
_SIGNATURES = {
    "audio": rb"(RIF[FX]|RF64)....WAVE|riff\x2e\x91|fLaC|FORM....AIF|ID3[\2-\4]",
    "matlab": rb"MATLAB \d\.\d MAT|\x89HDF|.{124}\x00\x01IM|[\x00\x0a\x14]\0\0\0.{8}[\0\1]\0\0\0.\0\0\0\w",
    "model": rb"PK\x03\x04.*edge-gslsf model",
    "npy": rb"\x93NUMPY|PK\x03\x04",
    "tdms": rb"TDSm",
    "uff": rb"\s*    -1 *[\r\n]+ +\d+(b.*| *)[\r\n]",
}


@dataclass(frozen=True)
class Signal:
    """One channel of a recording, in the file's own unit. Its samples are read on demand."""

    path: Path
    name: str
    format: SignalFormat
    n_samples: int
    _channel: Column = field(repr=False)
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

    @property
    def facts(self) -> Mapping[str, Any]:
        """What the point that saved this recording knew, such as `rpm` and `bearing`."""
        return self._channel.facts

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
            samples = np.asarray(self._channel.cut(start, max(start, stop)))
            return np.require(samples, np.float32, ["C", "O", "W"])


@dataclass(frozen=True)
class Recording:
    """A file's channels in their order, those that are not vibration included."""

    path: Path
    channels: Sequence[Column]

    def signal(self, rate: float | None = None, channel: str | int | None = None) -> Signal:
        """The channel with that name or number from 1, or else the only one that can be vibration.

        `rate` serves where the file states none.
        """
        with reading(self.path):
            chosen = self.choose(channel)
            sample_rate = self.sample_rate(chosen, rate)
            if sample_rate is None:
                raise InputError(
                    f"the file states no sample rate (it holds {self._contents()}); "
                    "give --rate HZ, or `rate` in the manifest or configuration"
                )
            format = SignalFormat(sample_rate, chosen.unit, chosen.full_scale, chosen.gain)
            return Signal(self.path, chosen.name, format, chosen.size(), chosen)

    def sample_rate(self, channel: Column, given: float | None) -> float | None:
        """The rate that the file states, or else the one given. A clock or counter must show no gap."""
        if not channel.size():
            raise InputError(f"channel '{channel.name}' is empty; record it again")
        stated = channel.sample_rate
        try:
            measured = next(filter(None, map(_read_clock, self._clocks(channel))), None)
        except rates.UnevenError as error:
            if given is None:
                raise
            stated, measured = given, None
            warnings.warn(f"{self.path}: {error.args[0].partition(';')[0]}", stacklevel=1)
        # Stamps win over a nominal rate, or a rounded step, that they contradict.
        if measured and not (stated and abs(stated / measured - 1) < 0.005):
            stated = measured
        _check_rate(stated)
        _check_rate(given)
        if stated and given and abs(given / stated - 1) > 0.001:
            message = f"{self.path} states {stated:g} Hz, which is used instead of the {given:g} Hz given"
            warnings.warn(message, stacklevel=1)
        return stated or (given and float(given))

    def _clocks(self, channel: Column) -> list[Column]:
        # Where each signal has a time column of its own, that stands just before it.
        place = self.channels.index(channel)
        others = [*reversed(self.channels[:place]), *self.channels[place:]]
        clocks = [other for other in others if other.role in (TIME, COUNTER)]
        clocks = [clock for clock in clocks if clock.group == channel.group] or clocks
        return [clock for clock in clocks if clock.size() == channel.size() > 1]

    def choose(self, wanted: str | int | None) -> Column:
        matches = [channel for channel in self.channels if channel.role is None]
        problem = "several channels could be the vibration" if matches else "no channel is vibration"
        if wanted is not None:
            matches = self._find(str(wanted).strip())
            problem = f"{'several channels are' if matches else 'no channel is'} called '{wanted}'"
        if len(matches) == 1:
            if matches[0].role not in (TIME, COUNTER, TEXT, EMPTY, "spectrum", "frequency"):
                return matches[0]
            problem = f"channel '{wanted}' is not vibration"
        raise InputError(
            f"{problem}: the file holds {self._contents()}; "
            "give --channel NAME or NUMBER, or `channel` in the manifest or configuration"
        )

    def _find(self, wanted: str) -> list[Column]:
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.channels):
            return [self.channels[int(wanted) - 1]]
        # A name may be given as the file heads it, with its unit, or without its struct or group. Failing
        # that, whole words of it will do, as `DE` for both `X097_DE_time` and `X105_DE_time`.
        bare = re.escape(re.sub(r"(?<=.) *[([].*[])]$", "", wanted))
        patterns = [re.escape(wanted), rf"(?i)(.*[./])?{bare}"]
        if re.search(r"[^\W\d_]", wanted):
            patterns.append(rf"(?i)(.*[_ ./])?{bare}([_ ].*)?")
        found = ([c for c in self.channels if re.fullmatch(pattern, c.name)] for pattern in patterns)
        return next(filter(None, found), [])

    def _contents(self) -> str:
        listed = [
            f"{number}"
            + (f" '{channel.name}'" if channel.name != str(number) else "")
            + (f" ({note})" if (note := channel.role or channel.unit) else "")
            for number, channel in enumerate(self.channels[:20], 1)
        ]
        more = f" and {len(self.channels) - 20} more" if len(self.channels) > 20 else ""
        return f"channel{'s' * (len(listed) > 1)} {', '.join(listed)}{more}"


def open_recording(path: Path | str) -> Recording:
    path = Path(path)
    with reading(path):
        kind = format_of(path)
        if kind == "model":
            raise InputError("this is a model, not a recording; check the order of the arguments")
        channels = import_module(f"{__package__}.{kind}").read(path)
        if not channels:
            raise InputError("the file holds no signal; export the waveform as numbers")
        if len(channels) > MAX_CHANNELS:
            raise InputError(f"the file holds over {MAX_CHANNELS:,} channels; save the one you need alone")
        for channel in channels:
            channel.unit = standard_unit(channel.unit)
        assign_roles(channels)
    return Recording(path, channels)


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
        In Hz. Needed if the file states none.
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
    if tacho is None:
        return recording.signal(sample_rate, channel)
    pulses = recording.signal(sample_rate, tacho)
    pulses._channel.role = TACHOMETER  # so it is no candidate for the vibration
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


def _with_tacho(signal: Signal, tacho: Signal) -> Signal:
    if (tacho.sample_rate, tacho.n_samples) != (signal.sample_rate, signal.n_samples):
        raise InputError(f"{signal.path}: the tachometer differs in rate or length; record both together")
    return replace(signal, tacho=tacho)


def _check_rate(rate: float | None) -> None:
    if rate is not None and not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise InputError(f"{rate:g} Hz is no sample rate; it must be from 1 Hz to 10 GHz")


def format_of(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"{'this is not a file' if path.exists() else 'no such file'}; check the path")
    with path.open("rb") as file:
        start = file.read(512)
    if not start:
        raise InputError("the file is empty; copy or record it again")
    return next((name for name, mark in _SIGNATURES.items() if re.match(mark, start, re.S)), "text")


def _read_clock(clock: Column) -> float | None:
    """The rate that a time column shows, if its unit is beyond doubt."""
    check_size(8 * clock.size(), f"'{clock.name}'")
    stamps = clock.cut(0, clock.size())
    seconds = rates.seconds_in(label_of(clock))
    if clock.role == COUNTER:
        # A counter may wrap round to where it begins.
        skips = np.flatnonzero((np.diff(stamps) != 1) & (stamps[1:] != stamps.min()))
        if len(skips):
            raise gap(clock.name, skips[0] + 1)
        return None
    if seconds is None and stamps[0] > 1e12:  # milliseconds since 1970, or finer
        seconds = 1e-3 ** (int(np.log10(stamps[0])) // 3 - 3)
    span = np.ptp(stamps)
    if seconds is None and span > 900 and np.diff(stamps.astype(float)).min() < -0.9 * span:
        return None  # the milliseconds or microseconds of a clock, which start again every second
    rate = rates.rate_from_stamps(stamps, clock.name, seconds or 1)
    # With no unit, only fractions at a likely pace are seconds. Whole numbers may count packets.
    likely = rates.LOWEST_UNSTATED_RATE <= (rate or 0) <= 1e7 and np.any(stamps[:HEAD] % 1)
    return rate if seconds or likely else None
