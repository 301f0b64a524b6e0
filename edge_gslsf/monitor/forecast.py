"""How fast health is falling, and when it will be `critical` if that goes on."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from edge_gslsf.arrays import Array
from edge_gslsf.monitor.grade import CRITICAL_HEALTH

DAY = 86_400.0
STEPS = 60  # the series is reduced to the medians of so many spans of time
FEWEST_STEPS = 8
SPANS = 1 / 8, 1 / 4, 1 / 2, 1  # the latest shares of the series in which a decline is looked for
LEAST_DECLINE = 8.0  # points of health over such a span
STEADINESS = 0.7  # Kendall's τ: how much more often than not a later health is lower than an earlier one
# Damage comes in steps and speeds up, so the time that a straight line gives is widened by these factors.
SOONEST, LATEST = 0.2, 2.0


class Outlook(Struct, frozen=True):
    """`earliest` and `latest` are the seconds from the last reading until `critical`; None once it is."""

    decline_per_day: float  # points of health
    earliest: float | None = None
    latest: float | None = None

    @property
    def sentence(self) -> str:
        per_hour = self.decline_per_day > 100
        rate = self.decline_per_day / 24 if per_hour else self.decline_per_day
        text = f"Health is falling by {float(f'{rate:.2g}'):g} points {'an hour' if per_hour else 'a day'}."
        if self.earliest is None or self.latest is None:
            return text
        return f"{text} It may be critical in {_span(self.earliest)} to {_span(self.latest)}."


def forecast(times: Sequence[float] | Array, healths: Sequence[float] | Array) -> Outlook | None:
    """From healths at times in seconds, since the last repair. None unless they fall steadily."""
    seconds, values = np.asarray(times, float), np.asarray(healths, float)
    known = np.flatnonzero(np.isfinite(values))
    order = known[np.argsort(seconds[known], kind="stable")]
    seconds, values = seconds[order], values[order]
    if len(seconds) < FEWEST_STEPS:
        return None
    age = seconds[-1] - seconds
    for share in SPANS:
        recent = age <= share * age[0]
        if line := _steady_decline(-age[recent], values[recent]):
            rate, now = line
            left = (now - CRITICAL_HEALTH) / rate
            return Outlook(rate * DAY, SOONEST * left, LATEST * left) if left > 0 else Outlook(rate * DAY)
    return None


def _steady_decline(seconds: Array, healths: Array) -> tuple[float, float] | None:
    """The points lost in a second and the health at time 0, by the median slope, which resists outliers."""
    edges = np.unique(seconds.searchsorted(np.linspace(seconds[0], 0, STEPS, endpoint=False)))[1:]
    if len(edges) + 1 < FEWEST_STEPS:
        return None
    times, values = (
        np.array([np.median(part) for part in np.split(each, edges)]) for each in (seconds, healths)
    )
    earlier, later = np.triu_indices(len(times), 1)
    slopes = (values[earlier] - values[later]) / (times[later] - times[earlier])
    rate = float(np.median(slopes))
    if np.sign(slopes).mean() < STEADINESS or rate * -seconds[0] < LEAST_DECLINE:
        return None
    latest = slice(-FEWEST_STEPS // 2, None)
    return rate, float(np.median(values[latest] + rate * times[latest]))


def _span(seconds: float) -> str:
    size, name = (DAY, "day") if seconds >= 2 * DAY else (3600, "hour") if seconds >= 7200 else (60, "minute")
    count = max(round(seconds / size), 1)
    return f"{count} {name}{'s' * (count != 1)}"
