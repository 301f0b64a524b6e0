"""The vibration of a machine on a rolling bearing, in g, healthy or with a fault that may grow.

A defect is struck at its kinematic frequency, less the cage's slip, as hard as the load at that place
bears on it. Each strike rings the housing's resonances. Under it lie the shaft's harmonics, the rolling
noise of a sound bearing, and the sensor's own noise. The sample rate only sets how much of this is heard.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from edge_gslsf.arrays import Array, Samples
from edge_gslsf.errors import InputError
from edge_gslsf.machine.bearings import Site, parse_bearing
from edge_gslsf.machine.drive import Drive

RESONANCES = np.array([1_400.0, 2_900.0, 4_100.0, 8_500.0])  # Hz
DAMPING = 0.04
# Each site reaches the sensor by its own path, and so rings the resonances in its own proportions.
PATHS = {
    None: (0.6, 0.7, 0.5, 0.4),
    "outer_race": (0.3, 1.0, 0.4, 0.5),
    "inner_race": (0.2, 0.5, 1.0, 0.6),
    "rolling_element": (0.8, 0.7, 0.4, 0.3),
    "cage": (1.0, 0.4, 0.3, 0.2),
}
SHAFT_HARMONICS = (0.03, 0.015, 0.006)  # g
ROLLING_NOISE = 2.5  # white excitation of the resonances; it comes to about 0.04 g RMS
SENSOR_NOISE = 2e-4  # g/√Hz
STRIKE = 1.5  # g, in the load zone at severity 1
SLIP = 0.004
JITTER = 0.01  # of the time between strikes
PRELOAD = 0.15  # the load outside the load zone, relative to its peak
RING_TIME = 0.04  # s, after which the slowest resonance has fallen by 120 dB
TAPS = np.arange(8)
GEAR_MESH, GEAR_WOBBLE = (0.08, 0.03), 0.3  # g at the first two harmonics; their change within a turn
VANE_PASS, VANE_SWELL = 0.04, 1.5  # g; how much each vane raises the noise of the flow
TACHO_VOLTS, TACHO_DUTY = 5.0, 0.2
KNOT = 64  # samples between the times at which the drive is asked for its angle


class Simulator:
    """An endless signal. One seed gives one signal, however it is divided among calls to `read`.

    `fault` begins `onset` seconds in, and reaches `severity` after `growth` seconds more.
    Severity 1 is a clear fault; at 0.1 the strikes are about as large as the noise.

    `speeds`, pairs of (seconds, rpm), takes the place of `rpm`. The speed runs in straight lines through
    them, and the machine grows quieter as it slows. `gear_teeth` adds a gear on the shaft, and `vanes` an
    impeller.
    """

    def __init__(
        self,
        sample_rate: float,
        fault: Site | None = None,
        *,
        severity: float = 1.0,
        onset: float = 0.0,
        growth: float = 0.0,
        rpm: float = 1797.0,
        bearing: str = "6205",
        seed: int = 0,
        speeds: Sequence[tuple[float, float]] | None = None,
        gear_teeth: int = 0,
        vanes: int = 0,
    ) -> None:
        if fault not in PATHS:
            raise InputError(f"cannot simulate {fault!r}; choose from {', '.join(filter(None, PATHS))}")
        self.sample_rate = sample_rate
        self._fault, self._severity, self._onset, self._growth = fault, severity, onset, growth
        self._drive, self._gear_teeth, self._vanes = Drive(speeds or [(0, rpm)]), gear_teeth, vanes
        orders = parse_bearing(bearing).orders
        if (fault or "cage") not in orders:
            raise InputError(f"the simulator needs the orders of {bearing!r}; give its geometry instead")
        self._cage = orders["cage"] * (1 - SLIP)
        # A slow cage meets the outer race less often, and the inner race more often.
        lag = SLIP * orders["outer_race"] if fault == "inner_race" else -SLIP * orders[fault or "cage"]
        self._period = 1 / (orders[fault or "cage"] + lag)  # in turns

        self._noise, self._timing = np.random.default_rng(seed).spawn(2)
        self._shaft_phases = self._timing.uniform(0, 2 * np.pi, len(SHAFT_HARMONICS))
        self._next_strike = self._timing.uniform(0, self._period)

        self._size = 1 << int(max(sample_rate, 1024)).bit_length() - 1
        self._hop = self._size - int(RING_TIME * sample_rate) - len(TAPS)
        frequencies = np.fft.rfftfreq(self._size, 1 / sample_rate)
        self._rolling_path = _response(frequencies, PATHS[None])
        self._strike_path = _response(frequencies, PATHS[fault])
        self._ringing = np.zeros(self._size - self._hop, np.float32)
        self._made = 0
        self._ready = np.empty(0, np.float32)

    def read(self, n_samples: int) -> Samples:
        """The next `n_samples` of the signal."""
        if (missing := n_samples - len(self._ready)) > 0:
            self._ready = np.concatenate([self._ready, *(self._step() for _ in range(0, missing, self._hop))])
        samples, self._ready = np.split(self._ready, [n_samples])
        return samples

    def tachometer(self, start: int, n_samples: int, pulses: int = 1) -> Samples:
        """A tachometer's volts, with `pulses` a turn, beside the `n_samples` from sample `start` on."""
        turns = self._drive.turns(np.arange(start, start + n_samples) / self.sample_rate)
        return np.where(turns * pulses % 1 > 1 - TACHO_DUTY, np.float32(TACHO_VOLTS), np.float32(0))

    def _step(self) -> Samples:
        """One more hop of signal, by overlap-add."""
        knots = np.arange(0, self._hop + KNOT, KNOT).clip(max=self._hop)
        times = (self._made + knots) / self.sample_rate
        self._made += self._hop
        turns, shares = self._drive.turns(times), self._drive.hertz(times) / self._drive.top_hertz
        # Whole turns are dropped first, so that float32 still holds the angle after months.
        angle, pace = (
            np.interp(np.arange(self._hop), knots, values).astype(np.float32)
            for values in (2 * np.pi * (turns - turns[0] // 1), shares)
        )
        white = self._noise.standard_normal((2, self._hop), np.float32) * (self.sample_rate / 2) ** 0.5
        rolling = white[0] * ROLLING_NOISE * pace
        if self._vanes:
            rolling *= 1 + VANE_SWELL * np.cos(self._vanes * angle / 2) ** 8
        # This norm keeps NumPy's transforms in float32.
        spectrum = np.fft.rfft(rolling, self._size, norm="ortho") * self._rolling_path
        if self._fault:
            spectrum += np.fft.rfft(self._strikes(times, turns), norm="ortho") * self._strike_path
        signal: Array = np.fft.irfft(spectrum, norm="ortho")
        signal[: len(self._ringing)] += self._ringing
        signal, self._ringing = np.split(signal, [self._hop])
        return signal + white[1] * SENSOR_NOISE + self._tones(angle) * pace**2

    def _tones(self, angle: Samples) -> Samples:
        tones = np.zeros_like(angle)
        for order, (size, phase) in enumerate(zip(SHAFT_HARMONICS, self._shaft_phases, strict=True), 1):
            tones += size * np.sin(order * angle + float(phase))
        for harmonic, size in enumerate(GEAR_MESH, 1):
            if 0 < (order := harmonic * self._gear_teeth) < 0.45 * self.sample_rate / self._drive.top_hertz:
                tones += size * (1 + GEAR_WOBBLE * np.cos(angle)) * np.sin(order * angle)
        if self._vanes:
            tones += VANE_PASS * np.sin(self._vanes * angle)
        return tones

    def _strikes(self, knot_times: Array, knot_turns: Array) -> Samples:
        """The impulses of this hop, each placed between samples by a windowed sinc."""
        struck = []
        while self._next_strike < knot_turns[-1]:
            struck.append(self._next_strike)
            self._next_strike += self._period * (1 + JITTER * self._timing.standard_normal())
        turns, start = np.array(struck), knot_times[0]
        times = np.interp(turns, knot_turns, knot_times)
        grown = np.clip((times - self._onset) / max(self._growth, 1e-9), 0, 1)
        force = STRIKE * self._severity * grown * self._drive.hertz(times) / self._drive.top_hertz
        force *= self._load(turns) * self._timing.lognormal(0, 0.1, len(times))

        fraction, whole = np.modf((times - start) * self.sample_rate)
        distance = TAPS - 3 - fraction[:, None]
        weights = force[:, None] * np.sinc(distance) * np.sinc(distance / 4)
        train = np.bincount((whole.astype(int)[:, None] + TAPS).ravel(), weights.ravel(), self._size)
        return (train * self.sample_rate).astype(np.float32)

    def _load(self, turns: Array) -> Array:
        """Stribeck's load on the defect, which the shaft or the cage carries through the load zone."""
        order = {"inner_race": 1.0, "rolling_element": self._cage}.get(self._fault or "", 0.0)
        return PRELOAD + (1 - PRELOAD) * np.maximum(np.cos(2 * np.pi * order * turns), 0) ** 1.5


def _response(frequencies: Array, weights: tuple[float, ...]) -> Array:
    """The spectrum of the resonances' damped sines, as heard through an anti-alias filter."""
    s, natural = 2j * np.pi * frequencies[:, None], 2 * np.pi * RESONANCES
    modes = natural / (s**2 + 2 * DAMPING * natural * s + natural**2)
    passed = np.sin(np.pi / 2 * np.clip((1 - frequencies / frequencies[-1]) / 0.15, 0, 1)) ** 2
    return ((modes * weights).sum(axis=1) * passed).astype(np.complex64)


def simulate(seconds: float, sample_rate: float, fault: Site | None = None, **machine: Any) -> Samples:
    """`seconds` of a `Simulator`'s signal."""
    return Simulator(sample_rate, fault, **machine).read(round(seconds * sample_rate))
