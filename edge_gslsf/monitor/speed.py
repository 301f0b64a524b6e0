"""Establishing the shaft's speed in each frame."""

from edge_gslsf.arrays import Samples
from edge_gslsf.monitor.frame import Frame
from edge_gslsf.monitor.settings import SLOWEST_RPM, MonitorSettings
from edge_gslsf.monitor.shaft import Shaft
from edge_gslsf.signal.format import SignalFormat


class SpeedFinder:
    def __init__(self, format: SignalFormat, settings: MonitorSettings) -> None:
        self._settings = settings
        self.plant_rpm: float | None = None  # what the tachometer or topic said; 0 is a standstill
        self.contradiction: str | None = None  # where the vibration shows another speed than that

    def reset(self) -> None:
        """The next frame does not follow on from the last."""

    def find(self, frame: Frame, reported_rpm: float | None, tacho: Samples | None) -> Shaft | None:
        """`reported_rpm` is a topic's own value, and `tacho` the tachometer's samples beside the frame's."""
        self.plant_rpm = None if reported_rpm is None else reported_rpm * self._settings.rpm_ratio
        if self.plant_rpm is not None and self.plant_rpm < SLOWEST_RPM:
            self.plant_rpm = 0.0
        if self.plant_rpm:
            return Shaft.steady(self.plant_rpm, "topic", frame.seconds)
        rpm = self._settings.rpm
        return Shaft.steady(rpm, "given", frame.seconds) if rpm and not isinstance(rpm, tuple) else None
