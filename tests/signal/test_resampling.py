import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_gslsf.errors import InputError
from edge_gslsf.signal.resampling import Resampler, check_rate, resample
from edge_gslsf.signal.units import conversion


@given(
    st.sampled_from([12_000, 25_600, 44_100, 48_000, 51_200 / 3]), st.lists(st.integers(0, 6000), max_size=9)
)
def test_a_stream_equals_the_batch_for_any_blocks(noise, rate, cuts):
    resampler = Resampler(rate, 12_000)
    for _ in range(2):
        parts = [resampler.feed(block) for block in np.split(noise, sorted(cuts))]
        np.testing.assert_array_equal(
            np.concatenate([*parts, resampler.finish()]), resample(noise, rate, 12_000)
        )


def test_the_band_is_kept_and_nothing_folds_into_it():
    def tone(hertz, rate):
        return np.sin(2 * np.pi * hertz * np.arange(rate) / rate)

    output = resample(tone(5000, 48_000) + tone(7000, 48_000), 48_000, 12_000)
    np.testing.assert_allclose(output[200:-200], tone(5000, 12_000)[200:-200], atol=1e-3)


def test_a_bias_does_not_ring():
    np.testing.assert_allclose(resample(np.full(4800, 2.5), 48_000, 12_000), 2.5)


def test_a_rate_too_low_is_refused():
    check_rate(11_990, 12_000)
    with pytest.raises(InputError, match="--model-rate 8000"):
        check_rate(8000, 12_000)


def test_units():
    for spelling in ("m/s²", "m/s^2", "M/S2", "m s-2", "m/sec/sec", "m·s⁻²"):
        assert conversion("G", spelling) == 9.80665
    for unit, in_one_g in [("ft/s^2", 32.174), ("cm/s2", 980.665), ("µg", 1e6), ("ug", 1e6)]:
        assert conversion("g", unit) == pytest.approx(in_one_g, rel=1e-5)
    assert conversion("in/s", "mm/s") == pytest.approx(25.4)
    assert conversion(None, "g") == conversion("counts", "g") == 1
    with pytest.raises(InputError, match="voltage in V"):
        conversion("V", "g")
