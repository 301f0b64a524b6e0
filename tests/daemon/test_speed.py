import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_gslsf.daemon.speed import SpeedTopic, parse_speed
from edge_gslsf.state.problems import Problems


@pytest.mark.parametrize(
    "payload",
    [
        b"1797",
        b" 1797.0\r\n",
        b"-1797",
        b"1.797e3",
        b'"1797"',
        b'{"rpm": 1797}',
        b'{"value": "1797", "q": 1}',
    ],
)
def test_speeds_as_controllers_send_them(payload):
    assert parse_speed(payload) == 1797


@pytest.mark.parametrize(
    "payload",
    [b"", b"nan", b"inf", b"1e9", b"1,797", b"true", b"null", b"{}", b'{"hz": 30}', b"\xff", b"[1]"],
)
def test_anything_else_withdraws_the_speed_and_is_reported(payload):
    problems = Problems()
    speed = SpeedTopic("plc/rpm", problems)
    speed.receive(b"1797", retained=False)
    assert speed.rpm(stale_after=600) == 1797
    speed.receive(payload, retained=False)
    assert speed.rpm(stale_after=600) is None
    assert "plc/rpm carries no speed" in problems.standing()[0]


@given(st.binary() | st.text('{}[]":,.-e019rpm').map(str.encode))
def test_no_payload_raises(payload):
    assert (rpm := parse_speed(payload)) is None or rpm >= 0
