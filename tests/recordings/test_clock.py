import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_gslsf.errors import InputError
from edge_gslsf.recordings.clock import rate_from_stamps, sample_rate
from edge_gslsf.recordings.column import TIME, Column

RATES = st.sampled_from(
    [1000, 1024, 3200, 5120, 12_000, 20_000, 20_480, 25_600, 44_100, 48_000, 51_200, 97_656]
)
MS = np.arange(6000) * 2


def rate_of(stamps, unit=None, given=None):
    clock = Column("t", stamps.__len__, lambda start, stop: stamps[start:stop], unit=unit, role=TIME)
    signal = Column("a", stamps.__len__, clock.cut)
    return sample_rate(signal, [clock, signal], given), signal.cautions


def packed(ms):
    return ms // 3_600_000 % 24 * 10**7 + ms // 60_000 % 60 * 10**5 + ms % 60_000


@settings(max_examples=100)
@given(RATES, st.integers(1, 9), st.sampled_from([0, -0.05, 1.7e9]))
def test_rounded_stamps_give_the_rate(rate, decimals, start):
    stamps = (start + np.arange(3 * rate) / rate).round(decimals)
    assert rate_from_stamps(stamps, "t") == pytest.approx(rate, rel=2e-5 if rate == 97_656 else 0)


@pytest.mark.parametrize("rate", [640, 950, 996, 999, 1001, 1010])
def test_a_rate_near_the_clocks_tick_makes_no_gap(rate):
    assert rate_from_stamps((np.arange(9000) / rate).round(3), "t") == pytest.approx(rate, rel=3e-4)


@settings(max_examples=100)
@given(RATES, st.integers(6, 9), st.integers(1, 4000), st.integers(1, 900))
def test_any_lost_sample_is_a_gap(rate, decimals, at, lost):
    stamps = np.delete(np.arange(5000) / rate, slice(at, at + lost)).round(decimals)
    with pytest.raises(InputError, match=f"gap in 't' after sample {at:,};"):
        rate_from_stamps(stamps, "t")


@settings(max_examples=200)
@given(st.lists(st.integers(1, 5500), min_size=1, max_size=5), st.integers(1, 200), st.sampled_from([0, 0.1]))
def test_a_delay_that_is_made_up_is_no_gap(places, delay, hurried_step):
    stamps = MS.astype(float)
    for at in places:
        stamps[at:] = np.maximum(stamps[at:], MS[at] + delay + hurried_step * np.arange(6000 - at))
    assert rate_of(stamps, "ms") == (500, [])


@pytest.mark.parametrize("error", [-5000, -7, 7, 5000])
def test_one_wrong_stamp_is_no_gap(error):
    assert rate_of(MS + error * (MS == 6000), "ms") == (500, [])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("jitter", [0.1, 0.5, 2])
def test_jitter_is_no_gap_and_hides_none(seed, jitter):
    stamps = MS + np.random.default_rng(seed).exponential(jitter, len(MS))
    assert rate_of(stamps, "ms") == (500, [])
    with pytest.raises(InputError, match="gap"):
        rate_of(np.delete(stamps, slice(3000, 3020)), "ms")


def test_many_lost_samples_are_not_taken_for_jitter():
    rng, count = np.random.default_rng(0), np.arange(20_000)
    assert rate_from_stamps((count + rng.uniform(0, 0.9, len(count))) / 1000, "t") == 1000
    patterns = [
        count % period >= lost for period, lost in [(80, 48), (80, 10), (300, 10), (900, 10), (50, 2)]
    ]
    for kept in (rng.random(len(count)) > 0.05, *patterns):
        with pytest.raises(InputError, match="gap"):
            rate_from_stamps(count[kept] / 1000, "t")


def test_bursts_need_the_rate_and_are_whole_if_they_add_up_to_it():
    stamps = MS // 64 * 64 + MS % 64 / 20
    with pytest.raises(InputError, match=r"uneven pace.*--rate"):
        rate_of(stamps, "ms")
    assert rate_of(stamps, "ms", 500) == (500, [])
    assert rate_of(stamps, "ms", 800) == (800, ["'t' has gaps or an uneven pace"])


@pytest.mark.parametrize(
    ("stamps", "unit", "rate"),
    [
        (packed(36_058_000 + MS), None, 500),
        (packed(39_595_000 + MS), None, 500),
        (packed(86_395_000 + MS), None, 500),
        (packed(39_595_000 + MS) / 1000, None, 500),
        ((2**32 - 5_000_000 + 1000 * MS) % 2**32, "us", 500),
        ((60_000 + MS) % 2**16, "ms", 500),
        ((86_395 + MS / 1000) % 86_400, "s", 500),
        (packed(36_058_000 + MS), "ms", 500),
        (20240304 * 1e9 + packed(36_058_000 + MS), None, 500),
        (MS % 1000, None, None),
    ],
)
def test_a_clock_that_rolls_over_makes_no_gap_and_hides_none(stamps, unit, rate):
    assert rate_of(stamps, unit) == (rate, [])
    with pytest.raises(InputError, match="gap"):
        rate_of(np.delete(stamps, slice(4100, 4120)), unit)


def test_joined_recordings_are_refused():
    with pytest.raises(InputError, match="runs backwards after sample 6,000"):
        rate_of(np.tile(MS, 2), "ms")
