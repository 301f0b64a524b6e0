import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_gslsf.monitor.alarms import Alarms, AlarmState
from edge_gslsf.monitor.settings import AlarmSettings
from edge_gslsf.monitor.verdict import Metrics, Verdict

SECONDS = {
    ".": {"state": "normal"},
    "~": {"state": "normal", "metrics": Metrics(novelty=0.95)},
    "A": {"state": "fault", "label": "A"},
    "B": {"state": "fault", "label": "B"},
    "E": {"state": "fault", "fault": "cage"},
    ",": {"state": "normal", "envelope_abstains": True},
    "?": {"state": "unknown"},
    "p": {"state": "unknown", "pending": True},
    "s": {"state": "stopped"},
    "x": {"state": "sensor_fault"},
}


def alerts(story, alarms=None):
    """Each character of the story is one second's verdict."""
    alarms = alarms or Alarms(AlarmSettings())
    verdicts = (Verdict(reason="", time=at, duration=1, **SECONDS[mark]) for at, mark in enumerate(story, 1))
    events = [event for verdict in verdicts for event in alarms.update(verdict)]
    return [(event.time, event.event, event.label or event.state) for event in events]


@pytest.mark.parametrize(
    ("story", "expected"),
    [
        ("." * 5 + "A" * 60 + "." * 60, [(15, "raised", "A"), (80, "cleared", "A")]),
        (("A" * 9 + "." * 20) * 5, []),
        ("AB" * 50, [(10, "raised", "A")]),
        ("?" * 5 + "B" + "A" * 8 + "B" * 9, [(15, "raised", "A")]),
        ("A." * 20, [(37, "raised", "A")]),
        ("A" * 10 + ("." * 14 + "A") * 5, [(10, "raised", "A")]),
        ("A" * 10 + "?" * 99 + "s" * 99 + "p" * 99, [(10, "raised", "A")]),
        ("?" * 20 + "~" * 50 + "." * 15, [(20, "raised", "unknown"), (85, "cleared", "unknown")]),
        ("?" * 20 + "A" * 10, [(20, "raised", "unknown"), (30, "cleared", "unknown"), (30, "raised", "A")]),
        ("x" * 9 + "." * 9 + "A" * 10 + "x" * 9, [(28, "raised", "A")]),
        (
            "A" * 10 + "x" * 50 + "s" * 50 + "A" * 15,
            [(10, "raised", "A"), (30, "raised", "sensor_fault"), (125, "cleared", "sensor_fault")],
        ),
        ("s" * 99 + "p" * 99, []),
        ("E" * 10 + "," * 50 + "." * 15, [(10, "raised", "fault"), (75, "cleared", "fault")]),
    ],
    ids=[
        "one alert for each change",
        "brief faults raise nothing",
        "a wavering label is one alarm",
        "a transition gives neither a warning nor its label",
        "a fault that comes and goes raises",
        "brief health clears nothing",
        "only health clears",
        "a warning has hysteresis",
        "an alarm replaces a warning",
        "silence around a capture raises nothing",
        "a sensor fault is an alarm of its own",
        "nothing to judge raises nothing",
        "a lost speed does not clear what the envelope found",
    ],
)
def test_stories(story, expected):
    assert alerts(story) == expected


@given(st.lists(st.tuples(st.sampled_from(list(SECONDS)), st.integers(1, 30))), st.sampled_from([0, 2, 10]))
def test_each_alarm_is_raised_and_cleared_in_turn(runs, delay):
    story = "".join(mark * length for mark, length in runs) + "." * 99
    standing = set()
    for _, event, name in alerts(story, Alarms(AlarmSettings(raise_after=delay, clear_after=delay))):
        assert (name in standing) == (event == "cleared")
        standing ^= {name}
        assert len(standing - {"sensor_fault"}) <= 1
    assert not standing


def test_a_saved_alarm_is_neither_forgotten_nor_raised_again():
    saved = (
        b'{"bearing": {"event": "raised", "state": "fault", "label": "A", "reason": "Seen.", "time": 9.0}}'
    )
    alarms = Alarms(AlarmSettings(), msgspec.json.decode(saved, type=AlarmState))
    assert alerts("B" * 50 + "." * 15, alarms) == [(65, "cleared", "A")]
