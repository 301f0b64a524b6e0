"""What a user can say about a measuring point. Loads no NumPy, so a configuration is checked at once."""

import math
from typing import Literal

from msgspec import Struct

from edge_gslsf.bearings import parse_bearing
from edge_gslsf.errors import InputError

Machine = Literal["group1-rigid", "group1-flexible", "group2-rigid", "group2-flexible"]
MAX_RPM = 200_000


class MonitorSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    bearing: str | None = None
    rpm: float | None = None
    sensitivity: float | None = None  # what an uncalibrated channel reads at 1 g
    machine: Machine = "group2-rigid"  # its ISO 10816-3 class, for the velocity zone
    stopped_below: float | None = None  # an RMS, in the unit of the metrics

    def __post_init__(self) -> None:
        if self.bearing is not None:
            parse_bearing(self.bearing)
        if self.rpm is not None and not 0 <= self.rpm <= MAX_RPM:
            raise InputError(f"rpm is {self.rpm:g}; give the shaft's speed, from 0 to {MAX_RPM}")
        for name, value in ("sensitivity", self.sensitivity), ("stopped_below", self.stopped_below):
            if value is not None and not 1e-12 < value < 1e12:
                raise InputError(f"{name} is {value:g}; give a number above 0")


class AlarmSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Delays, in seconds of signal. `unknown` and `sensor_fault` wait twice `raise_after`."""

    raise_after: float = 10.0
    clear_after: float = 15.0

    def __post_init__(self) -> None:
        if not (0 <= self.raise_after < math.inf and 0 <= self.clear_after < math.inf):
            raise InputError("raise_after and clear_after are delays; give 0 or more seconds")
