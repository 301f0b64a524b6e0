"""The numbers that analysts trend."""

from bisect import bisect
from typing import get_args

import numpy as np

from edge_gslsf.monitor.frame import Frame
from edge_gslsf.monitor.settings import Machine
from edge_gslsf.monitor.verdict import Metrics, Zone
from edge_gslsf.units import conversion, quantity

ZONES: tuple[Zone, ...] = get_args(Zone)
# mm/s at the boundaries A/B, B/C and C/D of ISO 10816-3.
ZONE_LIMITS: dict[Machine, tuple[float, float, float]] = {
    "group1-rigid": (2.3, 4.5, 7.1),
    "group1-flexible": (3.5, 7.1, 11.0),
    "group2-rigid": (1.4, 2.8, 4.5),
    "group2-flexible": (2.3, 4.5, 7.1),
}


def measure(frame: Frame, unit: str | None, rpm: float | None, machine: Machine) -> Metrics:
    if not frame.is_finite:
        return Metrics(rpm=rpm, unit=unit)
    if not frame.peak:
        return Metrics(rms=0.0, peak=0.0, rpm=rpm, unit=unit)
    squares = np.square(frame.shape)
    velocity = _velocity(frame, unit, rpm)
    return Metrics(
        rms=frame.rms,
        peak=frame.peak,
        crest_factor=frame.power**-0.5,
        kurtosis=float(np.einsum("i,i", squares, squares)) / len(squares) / frame.power**2,
        velocity_rms=velocity,
        iso_zone=zone(velocity, machine),
        rpm=rpm,
        unit=unit,
    )


def zone(velocity: float | None, machine: Machine) -> Zone | None:
    return None if velocity is None else ZONES[bisect(ZONE_LIMITS[machine], velocity)]


def _velocity(frame: Frame, unit: str | None, rpm: float | None) -> float | None:
    """RMS in mm/s from 10 Hz, or 2 Hz on a slow shaft, to 1 kHz, if the frame spans that band."""
    kind, lowest = quantity(unit), 2 if rpm and rpm < 600 else 10
    if kind not in ("acceleration", "velocity") or frame.sample_rate < 2000 or frame.seconds * lowest < 1.9:
        return None
    frequencies, power = frame.low_band
    if kind == "acceleration":
        power = power / (2 * np.pi * frequencies) ** 2
    # The window spreads a tone at the band's edge over the next bin. The first bin holds drift.
    edge = 1.01 / frame.seconds
    band = (frequencies > max(lowest - edge, edge)) & (frequencies < 1000 + edge)
    millimetres = conversion(unit, "mm/s²" if kind == "acceleration" else "mm/s")
    return float(power[band].sum()) ** 0.5 * frame.peak * millimetres
