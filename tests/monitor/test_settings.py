import math

import pytest

from edge_gslsf.errors import InputError
from edge_gslsf.monitor.settings import MAX_BEARINGS, MAX_PULSES, MAX_RPM, AlarmSettings, settings_from

BEARINGS = [f"62{number:02}" for number in range(MAX_BEARINGS + 1)]


@pytest.mark.parametrize(
    ("option", "taken", "refused", "cure"),
    [
        ("bearing", [BEARINGS[1:], ["6205"] * 20], [BEARINGS], "nearest to its sensor"),
        ("rpm", [0, MAX_RPM], [-1, MAX_RPM + 1, math.nan], "give the shaft's speed"),
        ("rpm", [(0, 1), (900, 900)], [(0, 0), (901, 900), (1, MAX_RPM + 1), (1, 2, 3)], "then the highest"),
        ("rpm", ["1500", "600-1800"], ["fast", "600-", [None]], "such as 600-1800"),
        ("rpm_ratio", [1e-6], [0, -1, math.inf, math.nan], "this shaft's turns"),
        ("tacho_pulses", [1, MAX_PULSES], [0, MAX_PULSES + 1], "the pulses a turn"),
        ("machine", ["group1-rigid"], ["group3"], "choose from group1-rigid"),
        ("stopped_below", [1e-9], [0, math.inf, math.nan], "an RMS above 0"),
        ("limits", [{"rms": 1e-9}], [{"rms": 0}, {"rms": math.nan}], "a number above 0"),
    ],
)
def test_an_option_is_taken_up_to_its_limit_and_refused_beyond_with_the_cure(option, taken, refused, cure):
    for value in taken:
        assert getattr(settings_from({option: value}), option) is not None
    for value in refused:
        with pytest.raises(InputError, match=cure):
            settings_from({option: value})


@pytest.mark.parametrize("rpm", ["600-1800", "600 – 1800", "600..1800", "600 to 1800", [600, 1800]])
def test_a_range_of_speeds_in_any_spelling(rpm):
    assert settings_from({"rpm": rpm}).rpm == (600, 1800)


def test_a_misspelt_option_is_told_the_nearest():
    with pytest.raises(TypeError, match="did you mean 'bearing'"):
        settings_from({"baring": "6205"})


@pytest.mark.parametrize("delay", ["raise_after", "clear_after"])
def test_a_delay_is_finite_and_not_negative(delay):
    assert getattr(AlarmSettings(**{delay: 0}), delay) == 0
    for value in -0.1, math.inf, math.nan:
        with pytest.raises(InputError, match="0 or more seconds"):
            AlarmSettings(**{delay: value})
