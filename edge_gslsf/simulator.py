"""Simulated vibration, for trying the monitor without a machine."""

from edge_gslsf.machine.simulator import Simulator, simulate

__all__ = ["Simulator", "simulate"]
