import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_gslsf.errors import InputError
from edge_gslsf.machine.bearings import parse_bearing


@pytest.mark.parametrize(
    ("name", "published"),
    [("6205", (3.5848, 5.4152, 4.7135, 0.39828)), ("6203", (3.0530, 4.9469, 3.9874, 0.3817))],
)
def test_orders_match_those_that_cwru_publishes(name, published):
    assert tuple(parse_bearing(name).orders.values()) == pytest.approx(published, rel=2e-4)


def test_a_geometry_gives_what_its_name_gives():
    assert parse_bearing(" 16, 0.331, 2.815, 15.17") == parse_bearing("za-2115")


def test_seals_and_clearance_do_not_change_a_bearing_but_another_size_does():
    for name in "6205-2RS JEM", "6205zz", "6205-2Z/C3":
        assert parse_bearing(name) == parse_bearing("6205")
    for name in "6205/22", "62052", "6205 ETN9":
        assert parse_bearing(name).orders == {}


@pytest.mark.parametrize("name", ["SKF 6309-2Z/C3", "NU 216", "22216 EK", "R8", "608", "6309 2RS C3"])
def test_a_designation_without_a_sourced_geometry_is_taken_with_no_orders(name):
    assert (parse_bearing(name).name, parse_bearing(name).orders) == (name, {})


def test_a_makers_name_changes_nothing():
    assert parse_bearing("skf 6205-2Z/C3") == parse_bearing("6205")


@given(st.integers(6, 30), st.floats(0.55, 0.95), st.sampled_from([0, 15, 25, 40]), st.sampled_from([1, 2]))
def test_published_orders_give_the_geometrys_whether_or_not_bsf_is_doubled(elements, fill, angle, divisor):
    true = parse_bearing(f"{elements},{fill * math.pi / elements},1,{angle}").orders
    outer, inner, element, cage = true.values()
    text = f"BPFO={outer:.2f}, BPFI={inner:.2f}, BSF={element / divisor:.2f}, FTF={cage:.2f}"
    assert parse_bearing(text).orders == pytest.approx(true, rel=0.01)


@pytest.mark.parametrize(
    "text",
    ["bpfo=3.05", "bpfo=3,05,bpfi=4,95", "bpfo=4.95,bpfi=3.05", "bpfo=107.4,bpfi=162.2", "bpf=3,bpfi=5"],
)
def test_impossible_orders_are_refused(text):
    with pytest.raises(InputError, match="orders"):
        parse_bearing(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "99",
        "none",
        "9;7.94;39.04",
        "9 7.94 39.04",
        "9,8",
        "9,39,8",
        "9.5,8,39",
        "9,nan,39",
        "9,8,inf",
        "9,8,39,91",
        "2,8,39",
        "9,7,94,39,04",
    ],
)
def test_an_impossible_bearing_is_refused_with_the_form_to_give(text):
    with pytest.raises(InputError, match="element diameter,pitch diameter"):
        parse_bearing(text)


def test_inches_beside_millimetres_are_refused():
    with pytest.raises(InputError, match="in one unit"):
        parse_bearing("9,0.3126,39.04")
