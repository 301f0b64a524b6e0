"""A column's sample rate, and whether the time stamps beside it show that samples are missing."""

from collections.abc import Sequence

import numpy as np

from edge_gslsf.arrays import Array
from edge_gslsf.errors import InputError
from edge_gslsf.recordings.column import COUNTER, HEAD, TIME, Column, check_size
from edge_gslsf.recordings.failures import gap
from edge_gslsf.recordings.notes import LOWEST_UNSTATED_RATE, MOST_DOUBT, seconds_in, usual_rate
from edge_gslsf.recordings.roles import label_of

_ROLLOVERS = 3600, 43_200, 86_400, 2**16, 2**32  # of times of day, and of timers
_NEARBY = 100  # stamps on each side of a jump, with which it is compared


class UnevenError(InputError):
    """Time stamps that wander or come in bursts, with no single gap to blame."""

    mean_rate: float


def sample_rate(column: Column, columns: Sequence[Column], given: float | None) -> float | None:
    """By rank: a binary header's rate, the one given, the time stamps', and a note's."""
    if not column.size():
        raise InputError(f"channel '{column.name}' is empty; record it again")
    stated, measured = column.header_rate or column.noted_rate, None
    try:
        measured = next(filter(None, map(_read_clock, _clocks(column, columns))), None)
    except UnevenError as error:
        if abs((given or stated or 0) / error.mean_rate - 1) > 0.01:  # else all the samples are there
            if given is None:
                raise
            column.cautions.append(str(error).partition(";")[0])
    if measured and not (stated and abs(stated / measured - 1) < 0.005):
        stated = measured
    rate = stated if given is None or (stated and stated == column.header_rate) else float(given)
    if rate is not None and not 1 <= rate <= 1e10:
        raise InputError(f"{rate:g} Hz is no sample rate; it must be from 1 Hz to 10 GHz")
    if stated and given is not None and abs(given / stated - 1) > 0.001:
        column.cautions.append(f"the file states {stated:g} Hz and {given:g} Hz was given; using {rate:g} Hz")
    return rate


def check_join(name: str, samples: int, seconds: float, elapsed: float, doubt: float) -> None:
    """Refuse a segment that begins `elapsed` seconds after a stretch of `seconds`, if that is too late."""
    if elapsed > (1 + doubt) * seconds + 0.05:  # a computer's clock may miss a start by so much
        raise gap(name, samples)


def _clocks(column: Column, columns: Sequence[Column]) -> list[Column]:
    # Where each signal has a time column of its own, that stands just before it.
    place = columns.index(column)
    others = [*reversed(columns[:place]), *columns[place + 1 :]]
    clocks = [other for other in others if other.role in (TIME, COUNTER)]
    clocks = [clock for clock in clocks if clock.group == column.group] or clocks
    return [clock for clock in clocks if clock.size() == column.size() > 1]


def _read_clock(clock: Column) -> float | None:
    """The rate that a clock or counter shows, if its unit is beyond doubt."""
    check_size(8 * clock.size(), f"'{clock.name}'")
    label = label_of(clock)
    stamps, seconds = _recognise(np.asarray(clock.cut(0, clock.size()), np.float64), seconds_in(label))
    counts = seconds is None and not np.any(stamps[:HEAD] % 1)  # of samples, packets or unknown ticks
    steps = np.diff(stamps)
    if (fall := -steps.min()) > 0.9 * np.ptp(stamps):
        is_field = counts or (seconds and " " not in label)  # as `ms` is, beside `hour` and `minute`
        any_period = fall + np.median(steps) if is_field else 0
        period = next((period for period in _ROLLOVERS if 0.99 < fall / period <= 1), any_period)
        stamps = stamps + period * np.cumsum(np.r_[False, steps < -fall / 2])
    rate = rate_from_stamps(stamps, clock.name, seconds or 1)
    return rate if seconds or (not counts and LOWEST_UNSTATED_RATE <= (rate or 0) <= 1e7) else None


def _recognise(stamps: Array, seconds: float | None) -> tuple[Array, float | None]:
    """Stamps and the seconds in one of them, which show if they count from 1970 or spell a time of day."""
    for tick in 1e-3, 1e-6, 1e-9:
        if seconds is None and 1e9 < stamps[0] * tick < 4e9:
            return stamps, tick
    steps = np.diff(stamps)
    for digits in range(7):  # of a second's fraction in HHMMSSfff, where the step to a new minute is 40 s
        if abs(steps).max() >= 40 * 10**digits >= 40 * np.median(steps):
            minutes, second = np.divmod(stamps % 10 ** (digits + 6) / 10**digits, 100)
            if 59 <= second.max() <= 60:
                return minutes // 100 * 3600 + minutes % 100 * 60 + second, 1.0
    return stamps, seconds


def rate_from_stamps(stamps: Array, name: str, seconds: float = 1.0) -> float | None:
    """The rate of time stamps, or None if they are too coarse to tell. Missing samples are refused."""
    if not np.isfinite(stamps).all():
        raise gap(name, int(np.argmin(np.isfinite(stamps))))
    places = np.flatnonzero(np.diff(stamps))  # stamps coarser than the step are exact where they change
    coarse = len(places) < len(stamps) - 1
    places = places if coarse else np.arange(len(stamps))
    if len(places) < 2:
        return None
    times = (stamps[places] - stamps[0]).astype(np.float64)
    span = times[-1] - times[0]
    step = span / (places[-1] - places[0])
    stray = float(np.ptp(times - step * places))
    if not stray < step / 4:
        stray = _check_pace(times * seconds, places, name) / seconds
    doubt = max(1.5 * stray, coarse * step) / span
    return usual_rate(1 / (step * seconds), max(doubt, 1e-9)) if doubt < MOST_DOUBT else None


def _check_pace(times: Array, places: Array, name: str) -> float:
    """Refuse stamps that fall behind for good. Returns how far they stray from an even pace."""
    moves, span = np.diff(times), times[-1] - times[0]
    mean_step, usual = span / (places[-1] - places[0]), np.median(moves)
    lateness = times - mean_step * places
    odd = np.flatnonzero((moves > 1.6 * usual) | (moves < 0))
    if len(odd) > 2 and np.ptp(lateness) < 1.1 * mean_step:
        return float(np.ptp(lateness))  # rounding to a tick about as long as the step
    lag = len(times) // 16 + 1
    step = np.median((times[lag:] - times[:-lag]) / (places[lag:] - places[:-lag]))  # unmoved by a gap
    stalls = moves[moves > 3 * usual]
    hurried = np.median(moves / np.diff(places)) < 0.99 * step  # between stalls, to make up for them
    bursts = hurried and len(stalls) > 8 and stalls.sum() > span / 100
    odd = odd[odd < len(moves) - 8]  # the last stamps have had no time to make up a delay
    for at in [] if bursts else odd[np.argsort(-abs(moves[odd]), kind="stable")[:50]]:
        before = slice(max(at - _NEARBY, 0), at + 1)
        after = slice(at + 1, at + _NEARBY + int(min(10 * abs(moves[at] / (step or usual)), len(times))))
        late_before, late_after = (times[side] - step * places[side] for side in (before, after))
        if moves[at] < 0 and late_after.max() < late_before.min() - step / 2:
            raise InputError(f"'{name}' runs backwards after sample {places[at] + 1:,}; split it there")
        stands_out = moves[at] > 1.6 * np.median(moves[after])
        if stands_out and late_after.min() > np.quantile(late_before, 0.9) + step / 2:
            raise gap(name, places[at] + 1)
    earliest, early, late, latest = np.quantile(lateness, [0.001, 0.1, 0.9, 0.999])
    if bursts or span <= 0 or latest - earliest > max(2 * moves.max(), 0 if len(odd) else span / 100):
        error = UnevenError(f"'{name}' has gaps or an uneven pace; if only the stamps are wrong, give --rate")
        error.mean_rate = 1 / mean_step
        raise error
    return 1.25 * float(late - early)
