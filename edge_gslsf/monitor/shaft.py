"""How the shaft turned during one frame."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from edge_gslsf.arrays import Array
from edge_gslsf.monitor.verdict import SpeedSource


@dataclass(frozen=True, eq=False)
class Shaft:
    rpm: float  # the mean over the frame
    source: SpeedSource
    angle: Array  # in turns from 0, at evenly spaced times from the frame's start to its end
    change: float = 0.0  # the share of its speed that the shaft gains in a second

    @classmethod
    def steady(cls, rpm: float, source: SpeedSource, duration: float) -> Self:
        return cls(rpm, source, np.array([0, rpm / 60 * duration]))

    @property
    def measured(self) -> bool:
        """Whether the speed was seen in this frame, and is not merely what somebody said."""
        return self.source in ("vibration", "tachometer")
