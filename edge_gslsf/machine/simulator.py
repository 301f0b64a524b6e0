"""The vibration of a machine on a rolling bearing, in g, healthy or with a fault that may grow.

A defect is struck at its kinematic frequency, less the cage's slip, as hard as the load at that place
bears on it. Each strike rings the housing's resonances. Under it lie the shaft's harmonics, the rolling
noise of a sound bearing, and the sensor's own noise. The sample rate only sets how much of this is heard.
"""

from typing import Any

import numpy as np

from edge_gslsf.arrays import Array, Samples
from edge_gslsf.errors import InputError
from edge_gslsf.machine.bearings import Site, parse_bearing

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


class Simulator:
    """An endless signal. One seed gives one signal, however it is divided among calls to `read`.

    `fault` begins `onset` seconds in, and reaches `severity` after `growth` seconds more.
    Severity 1 is a clear fault; at 0.1 the strikes are about as large as the noise.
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
    ) -> None:
        if fault not in PATHS:
            raise InputError(f"cannot simulate {fault!r}; choose from {', '.join(filter(None, PATHS))}")
        self.sample_rate = sample_rate
        self._fault, self._severity, self._onset, self._growth = fault, severity, onset, growth
        self._shaft = rpm / 60
        orders = parse_bearing(bearing).orders
        if (fault or "cage") not in orders:
            raise InputError(f"the simulator needs the orders of {bearing!r}; give its geometry instead")
        self._cage = self._shaft * orders["cage"] * (1 - SLIP)
        # A slow cage meets the outer race less often, and the inner race more often.
        lag = SLIP * orders["outer_race"] if fault == "inner_race" else -SLIP * orders[fault or "cage"]
        self._period = 1 / (self._shaft * (orders[fault or "cage"] + lag))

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

    def _step(self) -> Samples:
        """One more hop of signal, by overlap-add."""
        start = self._made / self.sample_rate
        self._made += self._hop
        white = self._noise.standard_normal((2, self._hop), np.float32) * (self.sample_rate / 2) ** 0.5
        # This norm keeps NumPy's transforms in float32.
        spectrum = np.fft.rfft(white[0] * ROLLING_NOISE, self._size, norm="ortho") * self._rolling_path
        if self._fault:
            spectrum += np.fft.rfft(self._strikes(start), norm="ortho") * self._strike_path
        signal: Array = np.fft.irfft(spectrum, norm="ortho")
        signal[: len(self._ringing)] += self._ringing
        signal, self._ringing = np.split(signal, [self._hop])

        signal += white[1] * SENSOR_NOISE
        # Whole turns are dropped first, so that float32 still holds the angle after months.
        turns = np.arange(self._hop, dtype=np.float32) * (self._shaft / self.sample_rate)
        angle = 2 * np.pi * (turns + start * self._shaft % 1)
        for order, (size, phase) in enumerate(zip(SHAFT_HARMONICS, self._shaft_phases, strict=True), 1):
            signal += size * np.sin(order * angle + float(phase))
        return signal

    def _strikes(self, start: float) -> Samples:
        """The impulses of this hop, each placed between samples by a windowed sinc."""
        moments = []
        while self._next_strike < self._made / self.sample_rate:
            moments.append(self._next_strike)
            self._next_strike += self._period * (1 + JITTER * self._timing.standard_normal())
        times = np.array(moments)
        grown = np.clip((times - self._onset) / max(self._growth, 1e-9), 0, 1)
        force = (
            STRIKE * self._severity * grown * self._load(times) * self._timing.lognormal(0, 0.1, len(times))
        )

        fraction, whole = np.modf((times - start) * self.sample_rate)
        distance = TAPS - 3 - fraction[:, None]
        weights = force[:, None] * np.sinc(distance) * np.sinc(distance / 4)
        train = np.bincount((whole.astype(int)[:, None] + TAPS).ravel(), weights.ravel(), self._size)
        return (train * self.sample_rate).astype(np.float32)

    def _load(self, times: Array) -> Array:
        """Stribeck's load on the defect, which the shaft or the cage carries through the load zone."""
        speed = {"inner_race": self._shaft, "rolling_element": self._cage}.get(self._fault or "", 0.0)
        return PRELOAD + (1 - PRELOAD) * np.maximum(np.cos(2 * np.pi * speed * times), 0) ** 1.5


def _response(frequencies: Array, weights: tuple[float, ...]) -> Array:
    """The spectrum of the resonances' damped sines, as heard through an anti-alias filter."""
    s, natural = 2j * np.pi * frequencies[:, None], 2 * np.pi * RESONANCES
    modes = natural / (s**2 + 2 * DAMPING * natural * s + natural**2)
    passed = np.sin(np.pi / 2 * np.clip((1 - frequencies / frequencies[-1]) / 0.15, 0, 1)) ** 2
    return ((modes * weights).sum(axis=1) * passed).astype(np.complex64)


def simulate(seconds: float, sample_rate: float, fault: Site | None = None, **machine: Any) -> Samples:
    """`seconds` of a `Simulator`'s signal."""
    return Simulator(sample_rate, fault, **machine).read(round(seconds * sample_rate))
