"""A simulated drive: the shaft's speed and angle at any time."""

from collections.abc import Sequence

import numpy as np

from edge_gslsf.arrays import Array
from edge_gslsf.errors import InputError


class Drive:
    """Runs in straight lines through `speeds`, pairs of (seconds, rpm), and holds the first and the last."""

    def __init__(self, speeds: Sequence[tuple[float, float]]) -> None:
        times, rpm = np.array([(0, speeds[0][1]), *speeds] if speeds[0][0] else speeds, float).T
        if not ((np.diff(times) > 0).all() and (rpm >= 0).all() and 0 < rpm.max() < np.inf):
            raise InputError("speeds are pairs of seconds and rpm; give rising times, and an rpm above 0")
        self._times, self._hertz = times, rpm / 60
        self._turns = np.cumsum([0, *np.diff(times) * (self._hertz[1:] + self._hertz[:-1]) / 2])
        self.top_hertz = float(self._hertz.max())

    def hertz(self, seconds: Array) -> Array:
        return np.interp(seconds, self._times, self._hertz)

    def turns(self, seconds: Array) -> Array:
        leg = np.searchsorted(self._times, seconds, "right") - 1
        return self._turns[leg] + (seconds - self._times[leg]) * (self._hertz[leg] + self.hertz(seconds)) / 2
