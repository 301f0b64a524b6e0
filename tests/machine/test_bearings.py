import pytest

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
    assert {parse_bearing(name) for name in ("6205", "6205-2RS JEM", "6205zz", "6205-2Z/C3")} == {
        parse_bearing("6205")
    }
    for name in "6205/22", "62052", "6205 ETN9":
        with pytest.raises(InputError, match="unknown bearing"):
            parse_bearing(name)


@pytest.mark.parametrize(
    "text",
    ["", "9999", "9,8", "9,39,8", "9.5,8,39", "9,nan,39", "9,8,inf", "9,8,39,91", "2,8,39", "9,7,94,39,04"],
)
def test_an_impossible_bearing_is_refused_with_the_form_to_give(text):
    with pytest.raises(InputError, match="element diameter,pitch diameter"):
        parse_bearing(text)


def test_inches_beside_millimetres_are_refused():
    with pytest.raises(InputError, match="in one unit"):
        parse_bearing("9,0.3126,39.04")
