"""The sample rate that a file states: in a named value, as a rounded step, or by its time stamps."""

import re
from collections.abc import Iterable
from decimal import Decimal

import numpy as np

from edge_gslsf.arrays import Array
from edge_gslsf.errors import InputError
from edge_gslsf.recordings.failures import gap

SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0}
# Below this, a value with no unit is more likely a shaft speed, or stamps in milliseconds.
LOWEST_UNSTATED_RATE = 100.0

_MOST_DOUBT = 0.025  # the share by which rounding may leave a rate in doubt
_HERTZ = {"k": 1e3, "khz": 1e3, "mhz": 1e6, "ks": 1e3, "ksa": 1e3, "ksps": 1e3, "msa": 1e6, "msps": 1e6}
_RATE = re.compile(
    r"\b(samp(le|ling)? ?(rate|freq(uency)?)|(data|scan|acquisition) ?rate|samples per second|sampled at"
    r"|f ?s|sr|srate|sfreq|f ?samp(le)?|odr|abtast(rate|frequenz)"
    r"|(fr[ée]quence|taux) d [ée]chantillonnage|frecuencia de muestreo)\b|采样频?率"
)
_STEP = re.compile(
    r"\b(sampl(e|ing) ?(interval|period)|time ?(step|interval|increment)|delta ?[tx]"
    r"|dt|ts|t ?interval|x ?inc|(x ?)?increment)\b|^interval\b"
)
# The rates that converters' clocks give.
_USUAL = np.unique(
    [odd * 2**twos * 5**fives for odd in (1, 3, 441) for twos in range(21) for fives in range(8)]
)


class UnevenError(InputError):
    """Time stamps that wander, with no single gap to blame."""


def words(name: str) -> str:
    """`SampleRate_Hz` as `sample rate hz`."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", re.sub("[µμ\ufffd]", "u", name))
    return " ".join(re.findall(r"[^\W\d_]+", spaced.casefold()))


def seconds_in(text: str) -> float | None:
    """The length of the unit of time that `text` names, as in `Time (ms)`."""
    for word in reversed(words(text).split()):
        word = re.sub("^milli", "m", re.sub("^micro", "u", re.sub("^nano", "n", word)))
        if length := SECONDS.get(re.sub("s(ec(ond)?s?)$", "s", word)):
            return length
    return None


def readings(text: str, lowest: float, highest: float) -> list[float]:
    """What a number such as `25,6 kHz` or `12.000` can mean. The range decides between two meanings."""
    text = re.sub(r"(?<=\d)[\s'\u2019_](?=\d{3})", "", text.strip())
    if not (found := re.fullmatch(r"\+?([\d.,]+)([eE][-+]?\d\d?)?([^\d.,]*)", text)):
        return []
    digits, exponent, unit = found[1], found[2] or "", words(found[3]).split()
    spellings = [digits.replace(",", ".")] if re.fullmatch(r"\d+[.,]?\d*|[.,]\d+", digits) else []
    grouped = re.fullmatch(r"([1-9]\d{0,2}([.,])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?", digits)
    if grouped and not exponent:
        spellings.append(f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}")
    values = [float(spelt + exponent) * _HERTZ.get(unit[0] if unit else "", 1) for spelt in spellings]
    return values if len(values) < 2 else [value for value in values if lowest <= value <= highest]


def stated_rate(facts: Iterable[tuple[str, object]]) -> float | None:
    """The rate among named values such as `("Fs", 12000)` or `("Sample interval", "0.5 ms")`.

    Values that disagree give none.
    """
    rates, from_steps, bare = set[float](), set[float](), set[float]()
    for name, value in facts:
        key = words(name)
        if _RATE.search(key) or key in ("rate", "rate hz"):
            prefix = max(_HERTZ.get(word, 1) for word in key.split())
            found = readings(str(value), LOWEST_UNSTATED_RATE / prefix, 1e6 / prefix)
            (rates if _RATE.search(key) else bare).update(rate * prefix for rate in found)
        elif _STEP.search(key) and (found := readings(str(value), 0, 1e3)) and found[0]:
            from_steps.add(rate_from_step(found[0] * (seconds_in(f"{name} {value}") or 1)))
    for candidates, lowest in ((rates, 1), (from_steps, 10), (bare, 10 * LOWEST_UNSTATED_RATE)):
        if plausible := {rate for rate in candidates if rate >= lowest}:
            return plausible.pop() if len(plausible) == 1 else None
    return None


def rate_from_step(step: float) -> float:
    """The rate behind a step that was rounded for print: 0.000977 s is 1,024 Hz."""
    last_digit = 10.0 ** min(int(Decimal(f"{step:.6g}").as_tuple().exponent), -6)
    return _usual_rate(1 / step, min(last_digit / 2 / step, _MOST_DOUBT))


def rate_from_stamps(stamps: Array, name: str, seconds: float = 1.0) -> float | None:
    """The rate of evenly spaced stamps, or None if they are too coarse to tell. A gap is refused."""
    if not np.isfinite(stamps).all():
        raise gap(name, int(np.argmin(np.isfinite(stamps))))
    stamps = np.subtract(stamps, stamps[0], dtype=np.float64)
    steps = np.diff(stamps)
    if steps.min() < 0:
        at = np.argmin(steps) + 1
        raise InputError(f"'{name}' runs backwards after sample {at:,}; split the recording there")
    places = np.arange(len(stamps))
    if not steps.all():  # stamps coarser than the step are exact only where they change
        places = np.flatnonzero(steps) + 1
        stamps = stamps[places]
    if len(places) < 2:
        return None
    span = stamps[-1] - stamps[0]
    step = span / (places[-1] - places[0])
    stray = float(np.ptp(stamps - step * places))
    if stray > step / 4:
        _check_even(steps, stray, name)
    doubt = max(1.5 * stray, step if len(places) <= len(steps) else 0) / span
    return _usual_rate(1 / (step * seconds), max(doubt, 1e-9)) if doubt < _MOST_DOUBT else None


def _check_even(steps: Array, stray: float, name: str) -> None:
    """Rounding and jitter make long steps all the time and never add up. A gap stands out, or adds up."""
    moved = np.flatnonzero(steps)
    moves = steps[moved]
    long = np.flatnonzero(moves > 1.6 * np.median(moves))
    bursts = False
    for index in long[np.argsort(-moves[long], kind="stable")[:50]]:
        sides = moves[max(index - 100, 0) : index + 1], moves[index : index + 100]
        if sum(np.count_nonzero(side > moves[index] / 1.6) for side in sides) < 5:
            raise gap(name, moved[index] + 1)
        bursts |= all(moves[index] > 3 * np.median(side) for side in sides)
    if bursts or stray > max(2 * moves.max(), 0 if len(long) else 0.01 * moves.sum()):
        raise UnevenError(
            f"'{name}' has gaps or an uneven pace; if only the stamps are at fault, give --rate"
        )


def _usual_rate(rate: float, tolerance: float) -> float:
    for candidate in (_USUAL[np.argmin(abs(_USUAL - rate))], round(rate)):
        if abs(candidate - rate) <= tolerance * rate:
            return float(candidate)
    return float(f"{rate:.9g}")
