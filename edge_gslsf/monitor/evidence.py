"""Which part of the bearing, if any, the lines of an envelope spectrum point to."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from edge_gslsf.arrays import Array
from edge_gslsf.machine.bearings import Bearing, Site, parse_bearing
from edge_gslsf.monitor.envelope import BINS_PER_ORDER, Envelope
from edge_gslsf.monitor.frame import Frame
from edge_gslsf.monitor.quality import MAINS
from edge_gslsf.monitor.spectra import EnvelopeSpectrum, Marker
from edge_gslsf.monitor.verdict import Finding
from edge_gslsf.signal.format import SignalFormat

HARMONICS = np.arange(1, 5)
SLIP = 0.02  # also covers a nameplate's speed and another maker's geometry
SYNCHRONOUS = 0.005  # this near a whole order, a line is the shaft's
TURNS_TO_NAME, TURNS_TO_CLEAR = 10, 25
# Noise puts two lines this far over the floor into one family in about one search of 10⁸.
SIGNIFICANT = 13
# Sound bearings show faint lines too, which any record makes significant if it is long enough. So a line
# must also hold as much power as this many orders of the floor, after allowing for the noise upon it.
SUBSTANTIAL, NOISE_AMPLITUDE = 1 / 3, 1.5
# A line this many times stronger than a fault needs, off the shaft's orders, puts a clean envelope in doubt.
STRAY = 5
_ORDERS = np.arange(2 * BINS_PER_ORDER, 12 * BINS_PER_ORDER) / BINS_PER_ORDER
_STRAY_BINS = 2 * BINS_PER_ORDER + np.flatnonzero(np.abs(_ORDERS - np.rint(_ORDERS)) > 0.05 + SLIP * _ORDERS)


class Line(NamedTuple):
    """A family of envelope lines, by its first."""

    hertz: float
    order: float  # 0 without a speed
    amplitude: float  # RMS, in the signal's unit


class Familiar(NamedTuple):
    """What the envelope of the healthy machine held, and is therefore no news."""

    lines: Sequence[Line] = ()
    impulsiveness: float | None = None


@dataclass(frozen=True)
class Evidence:
    """What the envelope shows."""

    findings: list[Finding] = field(default_factory=list)  # the sites and `impacts`, the strongest first
    suspicion: str | None = None  # what is not normal, though it is no fault of the bearing
    doubt: str | None = None  # why the absence of findings proves nothing
    pending: bool = False  # the doubt will pass with more signal
    amplitudes: dict[Site, float] = field(default_factory=dict)  # at each defect frequency, found or not
    lines: list[Line] = field(default_factory=list)  # for a baseline to remember
    impulsiveness: float | None = None  # likewise


class EnvelopeAnalysis:
    def __init__(self, format: SignalFormat, bearings: Sequence[Bearing]) -> None:
        sample_rate, self._known = format.sample_rate, bool(bearings and len(bearings[0].orders) == 4)
        self.orders = (bearings[0] if self._known else parse_bearing("6205")).orders
        self._highest = max(self.orders.values()) * (1 + SLIP)
        self.envelope = Envelope(sample_rate, HARMONICS[-1] * self._highest + 2)
        # A defect that travels through the load zone shows sidebands at the rate of that travel.
        self._spacings = {"inner_race": 1.0, "rolling_element": self.orders["cage"]}
        self._candidates = {site: self._families(site) for site in self.orders}

    @property
    def needed(self) -> float:
        """The power over the floor that two lines of a family must have."""
        return max(SIGNIFICANT, ((SUBSTANTIAL * self.envelope.turns) ** 0.5 + NOISE_AMPLITUDE) ** 2)

    def reset(self) -> None:
        self.envelope.reset()

    def examine(self, frame: Frame, familiar: Familiar | None = None) -> Evidence:
        if not self._known:
            return Evidence(doubt="no bearing is given")
        if not frame.shaft:
            self.reset()
            return Evidence(doubt="the shaft speed is unknown")
        self._shaft = frame.shaft.rpm / 60
        self.envelope.add(frame, frame.shaft.rpm)
        return self._weigh(self.envelope.turns, self._shaft)

    def spectrum(self) -> EnvelopeSpectrum | None:
        """The spectrum behind the latest evidence, in the band with the strongest line."""
        if self.envelope.turns < 2:
            return None
        power = self.envelope.spectrum()
        band = int(power[:, 2 * BINS_PER_ORDER :].max(axis=1).argmax())
        hertz = np.arange(power.shape[1]) / BINS_PER_ORDER * self._shaft
        markers = [Marker(site, "", order * self._shaft, None) for site, order in self.orders.items()]
        threshold, edges = np.full(len(hertz), self.needed**0.5), self.envelope.bands[band]
        return EnvelopeSpectrum(hertz, np.sqrt(power[band]), threshold, edges, 60 * self._shaft, markers)

    def _weigh(self, turns: float, shaft: float) -> Evidence:
        # A band carries no modulation faster than its own width.
        reach = [0.6 * (high - low) / shaft for low, high in self.envelope.bands]
        if turns >= TURNS_TO_NAME - 0.5:
            power = self.envelope.spectrum()
            for row, limit in zip(power, reach, strict=True):
                row[round(limit * BINS_PER_ORDER) :] = 0
            if findings := self._search(power, shaft):
                return Evidence(findings)
            if order := self._stray_line(power, shaft):
                return Evidence(
                    doubt=f"a strong envelope line at order {order:.2f} fits no fault of this bearing"
                )
        if max(reach) < 2 * self._highest:
            return Evidence(doubt="the sample rate is too low for this bearing's fault frequencies")
        if turns < TURNS_TO_CLEAR - 0.5:
            doubt = f"the envelope has seen {turns:.0f} of the {TURNS_TO_CLEAR} shaft turns that it needs"
            return Evidence(doubt=doubt, pending=True)
        return Evidence()

    def _families(self, site: Site) -> tuple[Array, Array]:
        """The orders that slip allows, and their bins: (line and sidebands, harmonics, orders)."""
        nominal = self.orders[site]
        orders = np.arange(1 - SLIP, 1 + SLIP, 1 / (BINS_PER_ORDER * HARMONICS[-1] * nominal)) * nominal
        orders = orders[np.abs(orders - np.rint(orders)) > SYNCHRONOUS * np.minimum(orders, 10)]
        sidebands = np.array([0, -1, 1] if site in self._spacings else [0]) * self._spacings.get(site, 0)
        return orders, _bins(np.outer(HARMONICS, orders) + sidebands[:, None, None])

    def _stray_line(self, power: Array, shaft: float) -> float | None:
        """The order of a strong line that neither the shaft nor the mains explains."""
        strongest = power[:, _STRAY_BINS[: np.searchsorted(_STRAY_BINS, power.shape[1])]].max(axis=0)
        order = float(_STRAY_BINS[strongest.argmax()] / BINS_PER_ORDER)
        electrical = any(abs(math.remainder(order * shaft, mains)) < 0.005 * order * shaft for mains in MAINS)
        return order if strongest.max() > STRAY * self.needed and not electrical else None

    def _search(self, raw: Array, shaft: float) -> list[Finding]:
        power, needed = _without_shaft_lines(raw, self.envelope.turns), self.needed
        findings = []
        for site, (orders, bins) in self._candidates.items():
            if power.take(bins[:2, 0], axis=1).max(initial=0) < needed:
                continue
            family = power.take(bins, axis=1)
            # A pair of sidebands can stand in for the line between them.
            lines = np.maximum(family[:, 0], family[:, 1:].min(axis=1)) if len(bins) > 1 else family[:, 0]
            # One line could be anything, so a family is as strong as its weaker line. Loads and flows
            # wander at rates as low as the cage's, which therefore needs three.
            overtone = lines[:, 1:3].min(axis=1) if site == "cage" else lines[:, 1:].max(axis=1)
            scores = np.minimum(lines[:, 0], overtone)
            for mains in MAINS:  # a motor's iron hums at twice the mains frequency
                scores[:, np.abs(orders * shaft / (2 * mains) - 1) < 0.002] = 0
            if scores.max() >= needed:
                band, best = np.unravel_index(scores.argmax(), scores.shape)
                score, order = float(scores[band, best]), float(orders[best])
                if not any(_in_comb(raw[band], order, base, score) for base in (1, self.orders["cage"])):
                    findings.append(Finding(kind=site, order=order, strength=score / needed))
        # The cage's rate also modulates the other faults, so it is named only alone.
        findings = [finding for finding in findings if finding.kind != "cage"] or findings
        return sorted(findings, key=lambda finding: -finding.strength)


def _bins(orders: Array) -> Array:
    return np.rint(orders * BINS_PER_ORDER).astype(np.intp)


def _without_shaft_lines(power: Array, turns: float) -> Array:
    """Take away twice the most that the line at each whole order can leak into its neighbours."""
    by_order = power.reshape(len(power), -1, BINS_PER_ORDER)
    distance = np.arange(BINS_PER_ORDER, dtype=np.float32) * (turns / BINS_PER_ORDER)
    leak = 2 / np.maximum(np.pi * distance, 1) ** 2
    lines = by_order[:, :, :1].copy()
    lines[:, 0] = 0
    cleaned = by_order - lines * leak
    cleaned[:, :-1, 1:] -= lines[:, 1:] * leak[:0:-1]
    return cleaned.reshape(power.shape)


def _in_comb(power: Array, order: float, base: float, score: float) -> bool:
    """Whether a family is only every n-th tooth of a finer comb, whose spacing is about `base`."""
    teeth = round(order / base)
    if teeth < 2 or abs(order / teeth / base - 1) > SLIP:
        return False
    between = np.array([teeth + teeth // 2, 2 * teeth - teeth // 2, 2 * teeth + teeth // 2]) / teeth
    return bool(np.count_nonzero(power[_bins(order * between)] > score / 3) >= 2)
