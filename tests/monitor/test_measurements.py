"""Metrics against analytic signals, and the ways in which a sensor goes blind."""

import numpy as np
import pytest

from edge_gslsf.simulator import simulate

RATE = 12_000
TIME = np.arange(RATE) / RATE
NOISE = np.random.default_rng(0).standard_normal(RATE)
HEALTHY = simulate(1, RATE, seed=1)


def sine(hertz):
    return np.sin(2 * np.pi * hertz * TIME + 0.3)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_metrics_of_a_sine_with_an_offset(watch, scale):
    metrics = watch(scale * (5 + 2 * sine(37)))[0].metrics
    expected = 2**0.5 * scale, 2 * scale, 2**0.5, 1.5
    assert (metrics.rms, metrics.peak, metrics.crest_factor, metrics.kurtosis) == pytest.approx(
        expected, 1e-3
    )


def test_gaussian_noise_has_a_kurtosis_of_three(watch):
    assert watch(NOISE)[0].metrics.kurtosis == pytest.approx(3, abs=0.15)


@pytest.mark.parametrize("hertz", [10, 12.3, 29.5, 159.15, 990])
@pytest.mark.parametrize(("unit", "millimetres"), [("g", 9806.65), ("m/s²", 1000)])
def test_velocity_of_a_sine(watch, hertz, unit, millimetres):
    expected = millimetres / (2 * np.pi * hertz) / 2**0.5
    assert watch(1 + sine(hertz), unit=unit)[0].metrics.velocity_rms == pytest.approx(expected, rel=0.01)


def test_velocity_keeps_to_its_band_which_starts_lower_on_a_slow_shaft(watch):
    def velocity(hertz, **settings):
        return watch(sine(hertz), unit="mm/s", **settings)[0].metrics.velocity_rms

    assert velocity(5) < 0.01 and velocity(1100) < 0.01
    assert velocity(5, rpm=300) == pytest.approx(2**-0.5, rel=0.01)


@pytest.mark.parametrize(
    ("machine", "zones"),
    [("group2-rigid", "ABCDDD"), ("group1-rigid", "AABCDD"), ("group1-flexible", "AAABCD")],
)
def test_zones(watch, machine, zones):
    verdicts = [
        watch(rms * 2**0.5 * sine(29), unit="mm/s", machine=machine)[0] for rms in (1, 2, 3, 5, 8, 12)
    ]
    assert "".join(verdict.metrics.iso_zone for verdict in verdicts) == zones


@pytest.mark.parametrize("unit", [None, "V", "Pa"])
def test_no_velocity_without_a_calibration(watch, unit):
    metrics = watch(HEALTHY, unit=unit)[0].metrics
    assert (metrics.velocity_rms, metrics.iso_zone, metrics.unit) == (None, None, unit)


BLIND = {
    "flat line at 0": np.zeros(RATE),
    "flat line at 0.3": np.full(RATE, 0.3),
    "stuck": np.where((TIME > 0.4) & (TIME < 0.5), 0.1, HEALTHY),
    "NaN": np.where(TIME == 0.5, np.nan, HEALTHY),
    "infinite": np.where(TIME == 0.5, -np.inf, HEALTHY),
    "clipping: ": np.clip(HEALTHY * 5, -0.3, 0.3),
    "clipping": np.minimum(HEALTHY, 0.08),
    "100.0%": np.sign(NOISE),
    "50 Hz": 0.05 * (sine(50.1) + 0.3 * sine(150.3) + 0.1 * NOISE),
    "60 Hz": 0.05 * (0.4 * sine(59.95) + sine(119.9) + 0.1 * NOISE),
}


@pytest.mark.parametrize("reason", BLIND)
@pytest.mark.parametrize("with_model", [False, True])
def test_a_blind_sensor_is_named_with_its_reason(watch, classifier, reason, with_model):
    (verdict,) = watch(BLIND[reason], classifier if with_model else None, bearing="6205", rpm=1797)
    assert (verdict.state, verdict.label, verdict.fault) == ("sensor_fault", None, None)
    assert reason in verdict.reason


def test_clipping_that_a_filter_has_rippled_is_known_by_the_full_scale(watch):
    signal = np.clip(NOISE / 2, -1, 1) * (0.997 + 0.002 * sine(3001))
    assert "clipping" in watch(signal, full_scale=1)[0].reason


@pytest.mark.parametrize(
    "signal",
    [sine(49.3) + 0.1 * NOISE, HEALTHY + 0.05 * sine(50), np.rint(HEALTHY * 200), np.rint(sine(7) * 8000)],
    ids=["an unbalanced two-pole motor", "some hum", "a coarse converter", "a slow sine's flat top"],
)
def test_a_working_sensor_is_not_called_blind(watch, signal):
    assert watch(signal, bearing="6205", rpm=2958)[0].state not in ("sensor_fault", "stopped")


def test_a_stopped_machine(watch, classifier):
    physics = {"bearing": "6205", "rpm": 1797}
    stopped = [
        watch(NOISE / 1000, classifier),
        watch(HEALTHY / 100, classifier),
        watch(np.rint(NOISE / 2) / 32768, full_scale=1, **physics),
        watch(NOISE / 100_000, full_scale=1, **physics),
        watch(NOISE / 1000, unit="g", **physics),
        watch(HEALTHY, stopped_below=0.2, **physics),
        watch(HEALTHY, classifier, rpm=0),
    ]
    assert [(verdict.state, verdict.label) for (verdict,) in stopped] == [("stopped", None)] * len(stopped)
