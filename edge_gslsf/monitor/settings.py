"""What a user can say about a measuring point. Loads no NumPy, so a configuration is checked at once."""

import math
from typing import TypedDict

from msgspec import Struct

from edge_gslsf.errors import InputError
from edge_gslsf.machine.bearings import parse_bearing
from edge_gslsf.machine.iso import STRICTEST, Machine

MAX_RPM = 200_000


class MonitorSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    bearing: str | None = None
    rpm: float | None = None
    machine: Machine = STRICTEST  # its ISO 10816-3 class, for the velocity zone
    stopped_below: float | None = None  # an RMS, in the signal's unit

    def __post_init__(self) -> None:
        if self.bearing is not None:
            parse_bearing(self.bearing)
        if self.rpm is not None and not 0 <= self.rpm <= MAX_RPM:
            raise InputError(f"rpm is {self.rpm:g}; give the shaft's speed, from 0 to {MAX_RPM}")
        if self.stopped_below is not None and not 0 < self.stopped_below < math.inf:
            raise InputError(f"stopped_below is {self.stopped_below:g}; give an RMS above 0")


class Options(TypedDict, total=False):
    """`MonitorSettings`, as keywords of the Python interface."""

    bearing: str | None
    rpm: float | None
    machine: Machine
    stopped_below: float | None


def settings_from(options: Options) -> MonitorSettings:
    return MonitorSettings(**options)


class AlarmSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Delays, in seconds of signal. `unknown` and `sensor_fault` wait twice `raise_after`."""

    raise_after: float = 10.0
    clear_after: float = 15.0

    def __post_init__(self) -> None:
        if not (0 <= self.raise_after < math.inf and 0 <= self.clear_after < math.inf):
            raise InputError("raise_after and clear_after are delays; give 0 or more seconds")
