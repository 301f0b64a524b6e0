import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import hilbert, resample_poly, welch

from edge_gslsf.simulator import Simulator, simulate

RATE, SHAFT = 12_000, 25.0
# As Case Western Reserve University's Bearing Data Center lists them for a 6205.
ORDERS = {"outer_race": 3.5848, "inner_race": 5.4152, "rolling_element": 4.7135, "cage": 0.3983}


def envelope_line(fault):
    """A function that gives the strongest line within 1% of an order, over the spectrum's median."""
    envelope = np.abs(hilbert(np.diff(simulate(8, RATE, fault, rpm=60 * SHAFT), prepend=0)))
    spectrum = np.abs(np.fft.rfft(envelope - envelope.mean()))[: 8 * 500]
    orders = np.arange(len(spectrum)) / 8 / SHAFT
    return lambda order: spectrum[abs(orders / order - 1) < 0.01].max() / np.median(spectrum)


@given(st.lists(st.integers(0, 20_000), min_size=1, max_size=8), st.sampled_from([None, *ORDERS]))
def test_any_division_into_blocks_gives_the_same_signal(sizes, fault):
    simulator = Simulator(RATE, fault, onset=0.2, growth=1)
    streamed = np.concatenate([simulator.read(size) for size in sizes])
    assert streamed.dtype == np.float32
    np.testing.assert_array_equal(streamed, Simulator(RATE, fault, onset=0.2, growth=1).read(sum(sizes)))


@pytest.mark.parametrize("fault", ORDERS)
def test_the_envelope_shows_a_fault_at_its_own_frequency(fault):
    assert envelope_line(fault)(ORDERS[fault]) > 30
    assert envelope_line(None)(ORDERS[fault]) < 5


@pytest.mark.parametrize(
    ("fault", "spacing", "modulated"),
    [("inner_race", 1, True), ("rolling_element", ORDERS["cage"], True), ("outer_race", 1, False)],
)
def test_a_defect_that_travels_through_the_load_zone_has_sidebands(fault, spacing, modulated):
    line = envelope_line(fault)
    assert (line(ORDERS[fault] + spacing) > 0.3 * line(ORDERS[fault])) == modulated


def test_a_fault_begins_at_its_onset_and_grows():
    added = simulate(8, RATE, "outer_race", onset=2, growth=4) - simulate(8, RATE)
    levels = added.reshape(8, -1).std(axis=1)
    np.testing.assert_allclose(levels / levels[-1], [0, 0, 0.14, 0.38, 0.63, 0.88, 1, 1], atol=0.06)


@pytest.mark.parametrize("fault", [None, "inner_race"])
def test_the_machine_is_the_same_at_any_sample_rate(fault):
    slow, fast = simulate(10, RATE, fault), resample_poly(simulate(10, 4 * RATE, fault), 1, 4)
    np.testing.assert_allclose(welch(slow, nperseg=64)[1][1:26], welch(fast, nperseg=64)[1][1:26], rtol=0.2)


def test_tones_strikes_and_tachometer_follow_a_changing_speed():
    machine = {"speeds": [(2, 600), (4, 1800)], "gear_teeth": 23}
    simulator = Simulator(RATE, "outer_race", **machine)
    seconds = simulator.read(6 * RATE).reshape(6, RATE)
    pulses = (np.diff(simulator.tachometer(0, 6 * RATE + 1, pulses=4)) > 0).reshape(6, RATE).sum(axis=1)
    assert pulses.tolist() == [40, 40, 60, 100, 120, 120]
    sound = simulate(6, RATE, **machine).reshape(6, RATE)
    for second, hertz in (1, 10), (5, 30):
        assert np.abs(np.fft.rfft(sound[second])).argmax() == 23 * hertz
        strikes = np.abs(np.fft.rfft((seconds[second] - sound[second]) ** 2))
        assert 5 + strikes[5 : 5 * hertz].argmax() == pytest.approx(ORDERS["outer_race"] * hertz, abs=1)


def test_a_standstill_leaves_only_the_sensors_noise():
    stopped = simulate(4, RATE, "outer_race", speeds=[(1, 1500), (2, 0)], vanes=5)[3 * RATE :]
    assert stopped.std() == pytest.approx(2e-4 * (RATE / 2) ** 0.5, rel=0.03)
