import numpy as np
import pytest

from edge_gslsf import Monitor
from edge_gslsf.machine.bearings import parse_bearing
from edge_gslsf.simulator import simulate

RATE = 12_000


def ringing(hertz, seconds=3):
    """Noise whose strength peaks sharply `hertz` times a second. Owes nothing to the simulator."""
    phase = np.arange(seconds * RATE) / RATE * hertz % 1
    return np.random.default_rng(0).standard_normal(len(phase)) * (0.2 + np.exp(-12 * phase))


@pytest.mark.parametrize("site", [None, "outer_race", "inner_race", "rolling_element", "cage"])
@pytest.mark.parametrize(
    ("bearing", "rpm", "rate"),
    [("6205", 1797, 48_000), ("6203", 3570, 25_600), ("ZA-2115", 300, 8000), ("13,7.1,46,25", 9000, 51_200)],
)
def test_each_site_is_named_on_any_bearing(watch, site, bearing, rpm, rate):
    signal = simulate(max(2, 2400 // rpm), rate, site, rpm=rpm, bearing=bearing)
    verdict = watch(signal, rate=rate, bearing=bearing, rpm=rpm)[-1]
    assert (verdict.state, verdict.fault) == ("fault" if site else "normal", site)


@pytest.mark.parametrize("slip", [-0.018, 0.018])
def test_slip_is_allowed_for(watch, slip):
    signal = ringing(30 * parse_bearing("6205").orders["outer_race"] * (1 + slip))
    assert watch(signal, bearing="6205", rpm=1800)[-1].fault == "outer_race"


@pytest.mark.parametrize(
    ("times_a_turn", "true_rpm"), [(1, 1800), (1, 1827), (1, 1778), (3, 1800), (5, 1800)]
)
def test_shaft_harmonics_name_no_site(watch, times_a_turn, true_rpm):
    """A 6203's three main orders all lie within 2% of whole ones."""
    verdicts = watch(ringing(times_a_turn * true_rpm / 60), bearing="6203", rpm=1800)
    assert [verdict.state for verdict in verdicts] == ["normal"] * 3


def test_a_fault_is_seen_beside_stronger_shaft_harmonics(watch):
    signal = ringing(30) + ringing(30 * 3.053)[::-1] / 1.5
    assert watch(signal, bearing="6203", rpm=1800)[-1].fault == "outer_race"


def test_a_motors_hum_at_a_fault_frequency_names_no_site(watch):
    assert watch(ringing(100), bearing="6205", rpm=100 / 3.5848 * 60)[-1].state == "normal"


def test_beating_tones_name_no_site(watch):
    time = np.arange(3 * RATE) / RATE
    tones = sum(np.sin(2 * np.pi * (2500 + 107.5 * k) * time) for k in range(4))
    signal = tones + np.random.default_rng(0).standard_normal(len(time))
    assert watch(signal, bearing="6205", rpm=1800)[-1].state == "normal"


def test_two_faults_of_like_strength_are_a_fault_with_no_single_site(watch):
    verdict = watch(ringing(30 * 3.5848) + ringing(30 * 5.4152)[::-1] * 1.2, bearing="6205", rpm=1800)[-1]
    assert (verdict.state, verdict.fault) == ("fault", None)
    assert "outer-race" in verdict.reason and "inner-race" in verdict.reason


def test_impacts_that_fit_no_site_are_not_normal(watch):
    verdict = watch(ringing(30 * 4.3), bearing="6205", rpm=1800)[-1]
    assert (verdict.state, verdict.fault) == ("unknown", None)
    assert "order 4.30" in verdict.reason


def test_a_slow_shaft_is_waited_for(watch):
    healthy = watch(simulate(30, 6000, rpm=60), rate=6000, bearing="6205", rpm=60)
    assert [(each.state, each.pending) for each in healthy] == [("unknown", True)] * 24 + [
        ("normal", False)
    ] * 6
    faulty = watch(simulate(30, 6000, "inner_race", rpm=60), rate=6000, bearing="6205", rpm=60)
    assert {verdict.fault for verdict in faulty[15:]} == {"inner_race"}


def test_a_rate_too_low_to_show_the_lines_proves_nothing(watch):
    verdict = watch(simulate(2, 500), rate=500, bearing="6205", rpm=1797)[-1]
    assert verdict.state == "unknown" and "sample rate is too low" in verdict.reason


def test_the_evidence_follows_the_speed_and_abstains_without_it():
    monitor, found = Monitor(RATE, bearing="6205"), []
    for rpm, known in (1800, False), (1800, True), (1200, True), (1500, True), (1500, False):
        monitor.reported_rpm = rpm if known else None
        found += [(each.state, each.fault) for each in monitor.feed(simulate(1, RATE, "outer_race", rpm=rpm))]
    assert found == [("unknown", None), *[("fault", "outer_race")] * 3, ("unknown", None)]
