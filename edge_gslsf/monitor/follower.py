"""Following the shaft's speed from frame to frame, by the vibration alone."""

import math
from collections import deque
from statistics import median
from typing import NamedTuple

import numpy as np

from edge_gslsf.arrays import Array
from edge_gslsf.monitor.frame import Frame
from edge_gslsf.monitor.shaft import KNOTS, Shaft
from edge_gslsf.monitor.shaft_lines import HARMONICS, Scores, ShaftLines

WINDOW_TURNS, LONGEST_WINDOW = 25, 120  # the speed is read from this many turns, in at most so many seconds
ESTABLISHED, HELD = 2.5, 1.5  # the score that a speed needs; less, once it is steady
LEEWAY = 1.25  # speeds are tried this far outside what is expected
UNEXPECTED, UNEXPECTED_IF_CHANGING = 0.22, 0.45  # at this share of their score
SLOWEST_DEFECT = 2.7  # the order from which a row of lines may be a defect's
NEAR, CONTINUITY = 0.02, 1.25  # a speed this near the one before counts so much more
STEADY = 0.01  # readings this close to each other are of one speed
MOST_GAIN = 0.16  # the greatest change within a window that is followed
CHANGE_MARGIN, FALL = (
    1.06,
    0.75,
)  # a change must score so much better than none; a fall of the score seeks one
LONGEST_REST = 4  # frames between searches for a change, while they find nothing
MEMORY = 10  # frames without a reading, after which the last one says nothing of the next


class Span(NamedTuple):
    """Speeds in Hz."""

    lowest: float
    highest: float


class _Reading(NamedTuple):
    hertz: float  # in the middle of the window
    change: float  # the share of that which the shaft gains in a second
    score: float
    trusted: bool  # it is an expected speed, or was followed from one


class Follower:
    def __init__(self) -> None:
        self._lines = ShaftLines()
        self.reset()

    def reset(self) -> None:
        self._lines.reset()
        self._last: _Reading | None = None
        self._latest_hertz = 0.0  # at the end of the last frame with a reading
        self._missed = self._rest = self._next_rest = 0
        self._steady: deque[float] = deque(maxlen=5)
        self._steady_for = 0.0

    @property
    def hertz(self) -> float | None:
        """The latest speed, while it is recent."""
        return self._latest_hertz if self._last else None

    def follow(self, frame: Frame, expected: Span, possible: Span | None = None) -> Shaft | None:
        """The shaft's angle, or None if its lines do not show it. `possible` widens the search."""
        tried = self._span_to_try(expected, possible)
        typical = self.hertz or math.sqrt(expected.lowest * expected.highest)
        self._lines.add(frame, typical, tried.highest, min(math.ceil(WINDOW_TURNS / typical), LONGEST_WINDOW))
        reading = self._read(tried, expected, typical)
        as_before = self._steady and abs(reading.hertz / self._latest_hertz - 1) < STEADY
        if reading.score < (HELD if as_before and self._last and reading.trusted else ESTABLISHED):
            self._missed += 1
            if self._missed > MEMORY:
                self._last = None
            self._steady_for += frame.seconds * bool(self._steady)
            return None
        self._last, self._missed, self._rest, self._next_rest = reading, 0, 0, 0
        return self._changing(reading, frame.seconds) if reading.change else self._unchanged(reading, frame)

    def _span_to_try(self, expected: Span, possible: Span | None) -> Span:
        speeds = [*expected, *filter(None, [self.hertz])]
        lowest, highest = min(speeds) / LEEWAY, max(speeds) * LEEWAY
        return (
            Span(min(lowest, possible.lowest), max(highest, possible.highest))
            if possible
            else Span(lowest, highest)
        )

    def _read(self, tried: Span, expected: Span, typical: float) -> _Reading:
        """Go on at a steady speed if that fits as well as before. Otherwise seek the change that fits best."""
        seconds, last = self._lines.seconds, self._last
        steady = self._best(tried, expected, 0.0)
        drift = (steady.hertz / last.hertz - 1) / (self._missed + 1) if last else 0.0
        if last and not last.change and abs(drift) < STEADY / 2 and steady.score >= FALL * last.score:
            return steady
        if self._rest:
            self._rest -= 1
            return steady
        self._rest = self._next_rest = min(self._next_rest + 1, LONGEST_REST)
        if change := self._sharpest_change(steady.hertz if steady.score >= ESTABLISHED else typical):
            changing = self._best(tried, expected, change)
            if changing.score > max(ESTABLISHED, FALL * steady.score):
                return changing
        # Lines that stand still, as the mains' do, are sharpest with no change. Then the readings tell it.
        if STEADY / 2 <= abs(drift) <= MOST_GAIN / seconds:
            changing = self._best(tried, expected, drift)
            return changing if changing.score > CHANGE_MARGIN * steady.score else steady
        return steady

    def _sharpest_change(self, hertz: float) -> float:
        """The change of speed that makes the lines sharpest, or 0 if none does so clearly."""
        seconds = self._lines.seconds
        # Half a step of error smears the highest harmonic by about its own width.
        step = min(6 / (HARMONICS * hertz * seconds), MOST_GAIN / 2) / seconds
        reach = min(round(MOST_GAIN / seconds / step), 16)
        coarse = step * np.arange(-reach, reach + 1)
        sharpness = self._lines.sharpness(coarse, hertz)
        fine = coarse[sharpness.argmax()] + step / 3 * np.arange(-2, 3)
        finer = self._lines.sharpness(fine, hertz)
        best = int(finer.argmax())
        if finer[best] < CHANGE_MARGIN * sharpness[reach]:
            return 0.0
        if not 0 < best < len(fine) - 1:
            return float(fine[best])
        below, at, above = finer[best - 1 : best + 2].tolist()
        return float(fine[best]) + step / 3 * (above - below) / (2 * (2 * at - above - below) or 1)

    def _best(self, tried: Span, expected: Span, change: float) -> _Reading:
        scores = self._lines.score(*tried, change)
        trusted = (scores.hertz >= expected.lowest) & (scores.hertz <= expected.highest)
        weights = np.where(
            trusted, 1, UNEXPECTED_IF_CHANGING if abs(change) * scores.seconds >= STEADY else UNEXPECTED
        )
        if last := self._last:
            foreseen = last.hertz * (1 + last.change * (self._missed + 1))
            near = np.abs(scores.hertz - foreseen) < NEAR * foreseen
            trusted[near] |= last.trusted
            weights[near & trusted] = CONTINUITY
        # Only peaks count, or the flank of an unexpected one would pass for an expected speed.
        around = np.concatenate([[0], scores.scores, [0]])
        weighted = scores.scores * weights * (scores.scores >= np.maximum(around[:-2], around[2:]))
        peak = _slower_shaft(scores, weighted, int(weighted.argmax()))
        hertz = scores.refined(peak)
        if trusted[peak] and not trusted[np.abs(scores.hertz / hertz - 1) < STEADY / 2].any():
            return _Reading(hertz, change, UNEXPECTED * float(scores.scores[peak]), trusted=False)
        return _Reading(hertz, change, float(weighted[peak]), bool(trusted[peak]))

    def _unchanged(self, reading: _Reading, frame: Frame) -> Shaft:
        """One speed serves the whole steady stretch, so that the scatter of readings blurs no line."""
        if not self._steady or abs(reading.hertz / median(self._steady) - 1) > STEADY:
            self._steady.clear()
            self._steady_for = 0.0
        self._steady.append(reading.hertz)
        self._steady_for = max(self._steady_for + frame.seconds, self._lines.seconds)
        self._latest_hertz = median(self._steady)
        return Shaft.steady(60 * self._latest_hertz, "vibration", self._steady_for)

    def _changing(self, reading: _Reading, frame_seconds: float) -> Shaft:
        self._steady.clear()
        seconds, gain = self._lines.seconds, reading.hertz * reading.change
        self._latest_hertz, times = reading.hertz + gain * seconds / 2, KNOTS * seconds
        rpm = 60 * (self._latest_hertz - gain * frame_seconds / 2)
        return Shaft(
            rpm, "vibration", times, (self._latest_hertz + gain * times / 2) * times, 60 * gain / rpm
        )


def _slower_shaft(scores: Scores, weighted: Array, best: int) -> int:
    """A defect's row of lines can outscore its shaft's. If a far slower shaft shows lines of its own, of
    which the best row is no harmonic, then that is the shaft."""
    orders = scores.hertz[best] / scores.hertz
    if orders[0] < SLOWEST_DEFECT or not scores.is_struck(best):
        return best
    rivals = weighted * ((orders >= SLOWEST_DEFECT) & (np.abs(orders - np.rint(orders)) > 0.006 * orders))
    rival = int(rivals.argmax())
    return rival if rivals[rival] >= ESTABLISHED else best
