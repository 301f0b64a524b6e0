"""The numbers that analysts trend."""

import numpy as np

from edge_gslsf.machine.iso import Machine, zone
from edge_gslsf.monitor.frame import Frame
from edge_gslsf.monitor.verdict import Metrics
from edge_gslsf.signal.units import conversion, quantity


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
