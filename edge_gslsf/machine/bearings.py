"""Bearing geometry, and the rates at which a defect on each part is struck."""

import math
import re
from dataclasses import dataclass
from typing import Literal, get_args

from edge_gslsf.errors import InputError

Site = Literal["outer_race", "inner_race", "rolling_element", "cage"]
SITES: tuple[Site, ...] = get_args(Site)
MAX_ELEMENTS = 200


def as_site(kind: str) -> Site | None:
    return next((site for site in SITES if site == kind), None)


@dataclass(frozen=True)
class Bearing:
    """A bearing whose inner race turns with the shaft. Diameters share any unit; the angle is in degrees."""

    elements: int
    element_diameter: float
    pitch_diameter: float
    contact_angle: float = 0.0

    @property
    def orders(self) -> dict[Site, float]:
        """Impacts in one turn of the shaft. A rolling element strikes twice a spin, once on each race."""
        size = self.element_diameter / self.pitch_diameter
        ratio = size * math.cos(math.radians(self.contact_angle))
        cage = (1 - ratio) / 2
        return {
            "outer_race": self.elements * cage,
            "inner_race": self.elements * (1 - cage),
            "rolling_element": (1 - ratio**2) / size,
            "cage": cage,
        }


# docs/verdicts.md gives the source of each.
CATALOGUE = {
    "6203": Bearing(8, 0.2656, 1.122),
    "6205": Bearing(9, 0.3126, 1.537),
    "UER204": Bearing(8, 7.92, 34.55),
    "ZA-2115": Bearing(16, 0.331, 2.815, 15.17),
}
# Seals, shields and clearance leave the geometry as it is.
_SEALS = re.compile(r"([-/ ]*(2?RS[1HLR]?|2?RZ|2Z|ZZ?|DDU|LL[BU]|JEM|C[2-5MN]))+$")


def parse_bearing(text: str) -> Bearing:
    """Read a catalogue name, or `elements,element diameter,pitch diameter[,contact angle]`."""
    if bearing := CATALOGUE.get(_SEALS.sub("", text.strip().upper())):
        return bearing
    form = "elements,element diameter,pitch diameter[,contact angle]"
    try:
        elements, *sizes = text.split(",")
        bearing = Bearing(int(elements), *map(float, sizes))
    except (ValueError, TypeError):
        raise InputError(
            f"unknown bearing {text!r}; give one of {', '.join(CATALOGUE)}, or '{form}' with decimal points"
        ) from None
    if not (
        3 <= bearing.elements <= MAX_ELEMENTS
        and 0 < bearing.element_diameter < bearing.pitch_diameter
        # Elements that fill under a twelfth of their circle mean inches beside millimetres.
        and math.pi * bearing.pitch_diameter < 12 * bearing.elements * bearing.element_diameter
        and 0 <= bearing.contact_angle <= 90
    ):
        raise InputError(
            f"no bearing has the geometry {text!r}; give '{form}', with 3 to {MAX_ELEMENTS} elements, "
            "both diameters in one unit and an angle of 0 to 90 degrees"
        )
    return bearing
