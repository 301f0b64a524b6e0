"""Telling vibration from the columns saved beside it: clocks, counters, tachometers and process values."""

import re
from collections.abc import Sequence

import numpy as np

from edge_gslsf.arrays import Array
from edge_gslsf.recordings.channel import Column
from edge_gslsf.recordings.failures import spectrum
from edge_gslsf.recordings.rates import seconds_in, words
from edge_gslsf.signal.units import quantity

TIME, COUNTER, CLOCK, TACHOMETER = "time", "counter", "clock field", "tachometer"

_TIME = re.compile(r"\b(t|time\w*|date\w*|elapsed|zeit\w*|temps|tiempo|tempo|x value|x axis)\b|时间")
_FREQUENCY = re.compile(r"\b(freq\w*|fréq\w*|k?hz|cpm|orders?)\b|^f$")
_VIBRATION = re.compile(r"\b(vib|acc)")
_POSITION = re.compile(r"\b((high|low) speed|encoder (side|end))\b")  # where a sensor sits
_BY_NAME = {
    TACHOMETER: re.compile(r"\b(tach\w*|rpm|speed|key ?phas[oe]r|encoder|drehzahl|(rev|tr?|u|r) min)\b"),
    "process value": re.compile(r"\b(temp|temperat\w+|torque|humidity)\b|^(load|label|class|status)$"),
}


def assign_roles(channels: Sequence[Column]) -> None:
    """Set the role of each channel that is not vibration. A spectrum is refused."""
    for channel in channels:
        if channel.role is None and channel.head is not None:
            channel.role = _role(channel, channel.head.astype(np.float64), alone=len(channels) == 1)
    # Hours, minutes and seconds stand before the column that ticks. Elsewhere, flat is a dead sensor.
    for index, ticking in enumerate(channels[:7]):
        if ticking.role in (TIME, COUNTER) and all(map(_is_clock_field, channels[:index])):
            for channel in channels[:index]:
                channel.role = channel.role or CLOCK
    axes = [channel for channel in channels if channel.role == "frequency"]
    for axis in axes:
        for channel in channels:
            if channel.role is None and channel.size() == axis.size():
                channel.role = "spectrum"
    if axes and all(channel.role for channel in channels):
        raise spectrum(f"'{axes[0].name}' is a frequency axis")


def label_of(channel: Column) -> str:
    """The words of a channel's own name, and of its unit unless that is a signal's."""
    name = re.sub(r"(?i)^.*\.(?=\w)|\d{3}[ _]?rpm", "", channel.name)  # without its struct or its condition
    return words(name if quantity(channel.unit) else f"{name} {channel.unit or ''}")


def _role(channel: Column, head: Array, *, alone: bool) -> str | None:
    label = label_of(channel)
    steps = np.diff(head)
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    # A name is not enough: `X097_DE_time` is vibration.
    names_time = _TIME.search(label) or (seconds_in(label) and not _BY_NAME[TACHOMETER].search(label))
    if names_time and not falls and (rises or len(head) < 2):
        return TIME
    if _VIBRATION.search(label) or (label == "speed" and quantity(channel.unit) == "velocity"):
        return None
    measure = _POSITION.sub("", label)
    role = next((role for role, pattern in _BY_NAME.items() if pattern.search(measure)), None)
    if role and not (alone and len(label.split()) > 2):  # above a single column may stand a title
        return role
    if rises > 20 * falls and rises > 6:
        if _FREQUENCY.search(label) and not names_time:
            return "frequency"
        return COUNTER if np.median(steps) == 1 and not names_time else TIME
    if alone:
        return None
    if names_time and not falls and head.any():
        return CLOCK
    return TACHOMETER if _is_pulse_train(head) else None


def _is_pulse_train(head: Array) -> bool:
    """Two levels, each held for a while. A clipped signal changes sides far more often."""
    if len(head) < 100 or not 0 < np.ptp(head) < np.inf:
        return False
    level = (head - head.min()) / np.ptp(head)
    edges = np.count_nonzero(np.diff(level > 0.5))
    return bool(np.mean(abs(level - 0.5) > 0.3) > 0.97 and 3 <= edges < len(head) / 10)


def _is_clock_field(channel: Column) -> bool:
    head = channel.head
    return head is not None and bool((head % 1 == 0).all() and np.count_nonzero(np.diff(head)) <= 2)
