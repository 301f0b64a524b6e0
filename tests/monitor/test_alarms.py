import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_gslsf.monitor.alarms import Alarms, AlarmState
from edge_gslsf.monitor.settings import AlarmSettings
from edge_gslsf.monitor.verdict import Basis, Finding, Metrics, Verdict

EVERY_CHECK = "envelope", "sites", "classifier", "baseline", "velocity"


def normal(*checks, rms=1.0, rpm=1500.0):
    return {"state": "normal", "basis": Basis(sound_by=checks), "metrics": Metrics(rms=rms, rpm=rpm)}


def fault(check, grade="early", **fields):
    basis, metrics = Basis(found_by=(check,), sound_rms=1.0), Metrics(rms=3.0, rpm=1500.0)
    return {"state": "fault", "grade": grade, "basis": basis, "metrics": metrics, **fields}


SECONDS = {
    ".": normal(*EVERY_CHECK),
    "~": normal("envelope", "sites"),  # no model vouches for it
    ",": normal("classifier", "baseline"),  # the envelope abstains
    "q": normal(*EVERY_CHECK, rms=0.2),
    "h": normal(*EVERY_CHECK, rms=0.3, rpm=750.0),
    "A": fault("classifier", label="A"),
    "B": fault("classifier", label="B"),
    "E": fault("envelope", fault="cage"),
    "V": fault("velocity"),
    "2": fault("envelope", "advanced"),
    "3": fault("baseline", "critical"),
    "?": {"state": "unknown", "basis": Basis(found_by=("baseline",))},
    "c": {"state": "unknown", "basis": Basis(changing=True)},
    "p": {"state": "unknown", "pending": True},
    "s": {"state": "stopped"},
    "x": {"state": "sensor_fault"},
}


def events_of(story, alarms=None):
    """Each character of the story is one second's verdict."""
    alarms = alarms or Alarms(AlarmSettings())
    verdicts = (Verdict(reason="", time=at, duration=1, **SECONDS[mark]) for at, mark in enumerate(story, 1))
    return [event for verdict in verdicts for event in alarms.update(verdict)]


def alerts(story, alarms=None):
    return [(event.time, event.event, event.label or event.state) for event in events_of(story, alarms)]


STORIES = {
    "one alert for each change": ("." * 5 + "A" * 60 + "." * 60, [(15, "raised", "A"), (80, "cleared", "A")]),
    "rare brief faults raise nothing": (("A" * 4 + "." * 45) * 20, []),
    "a wavering label is one alarm": ("AB" * 50, [(10, "raised", "A")]),
    "a transition gives neither a warning nor its label": (
        "?" * 5 + "B" + "A" * 8 + "B" * 9,
        [(15, "raised", "A")],
    ),
    "a fault for 5 s in every 20 is one alarm": (("A" * 5 + "." * 15) * 30, [(43, "raised", "A")]),
    "a fault for 8 s in every 28 is one alarm": (("A" * 8 + "." * 20) * 22, [(32, "raised", "A")]),
    "a fault that came back must stay away for longer": (
        ("A" * 12 + "." * 40) * 10 + "." * 40,
        [(10, "raised", "A"), (27, "cleared", "A"), (62, "raised", "A"), (560, "cleared", "A")],
    ),
    "only health clears": ("A" * 10 + "?" * 99 + "s" * 99 + "p" * 99, [(10, "raised", "A")]),
    "a warning waits for what raised it": (
        "?" * 20 + "~" * 50 + "." * 15,
        [(20, "raised", "unknown"), (85, "cleared", "unknown")],
    ),
    "an alarm replaces a warning": (
        "?" * 20 + "A" * 10,
        [(20, "raised", "unknown"), (30, "cleared", "unknown"), (30, "raised", "A")],
    ),
    "silence around a capture raises nothing": (
        "x" * 9 + "." * 9 + "A" * 10 + "x" * 9,
        [(28, "raised", "A")],
    ),
    "a sensor fault is an alarm of its own": (
        "A" * 10 + "x" * 50 + "s" * 50 + "A" * 15,
        [(10, "raised", "A"), (30, "raised", "sensor_fault"), (125, "cleared", "sensor_fault")],
    ),
    "nothing to judge raises nothing": ("s" * 99 + "p" * 99 + "c" * 99, []),
    "doubt at each start does not add up": (("?" * 15 + "s" * 5) * 9, []),
    "a lost speed does not clear what the envelope found": (
        "E" * 10 + "," * 50 + "." * 15,
        [(10, "raised", "fault"), (75, "cleared", "fault")],
    ),
    "a lost model does not clear what it found": ("A" * 10 + "~" * 99, [(10, "raised", "A")]),
    "the neighbours' vibration clears nothing": ("E" * 10 + "q" * 99, [(10, "raised", "fault")]),
    "half the speed does not clear a velocity": ("V" * 10 + "h" * 99, [(10, "raised", "fault")]),
    "half the speed clears impacts": (
        "E" * 10 + "h" * 15,
        [(10, "raised", "fault"), (25, "cleared", "fault")],
    ),
}


@pytest.mark.parametrize("name", STORIES)
def test_stories(name):
    story, expected = STORIES[name]
    assert alerts(story) == expected


@pytest.mark.parametrize(
    ("story", "expected"),
    [
        ("E" * 20 + "2" * 20 + "3" * 20, [(10, "early"), (30, "advanced"), (50, "critical")]),
        ("2" * 20 + "E" * 99 + "2" * 99, [(10, "advanced")]),
        ("E" * 3 + "3" * 99, [(10, "critical")]),
        ("E" * 10 + ("3" * 4 + "E" * 20) * 9, [(10, "early")]),
    ],
    ids=[
        "each rise gives one alert",
        "a dip gives none",
        "a grave fault gives one",
        "a brief rise gives none",
    ],
)
def test_escalation(story, expected):
    events = events_of(story)
    assert [(event.time, event.grade) for event in events] == expected
    assert [event.escalated for event in events] == [False] + [True] * (len(events) - 1)


def test_an_escalated_alarm_needs_every_check_that_raised_it_and_ends_with_one_alert():
    events = events_of("E" * 10 + "3" * 10 + "~" * 30 + "," * 30 + "." * 15)
    assert [(event.time, event.event, event.grade) for event in events[2:]] == [(95, "cleared", "critical")]


def test_an_alert_says_what_how_bad_at_what_speed_and_what_to_do():
    finding = Finding(kind="outer_race", order=3.58)
    fields = fault("envelope", "advanced", findings=(finding,), advice="Replace it.", health=40)
    (event,) = Alarms(AlarmSettings(raise_after=1)).update(Verdict(reason="It knocks.", duration=1, **fields))
    assert event.reason == "Advanced fault at 1500 rpm: it knocks."
    assert (event.findings, event.advice, event.health, event.rpm) == ((finding,), "Replace it.", 40, 1500)


def test_ending_clears_whatever_stands_and_a_fault_that_stays_raises_anew():
    alarms = Alarms(AlarmSettings())
    events_of("A" * 10 + "x" * 20, alarms)
    ended = [(event.event, event.state, event.reason) for event in alarms.end("Repaired.")]
    assert ended == [("cleared", "fault", "Repaired."), ("cleared", "sensor_fault", "Repaired.")]
    assert (alarms.state, alarms.end("Again.")) == (AlarmState(), [])
    assert alerts("A" * 10, alarms) == [(10, "raised", "A")]


@given(st.lists(st.tuples(st.sampled_from(list(SECONDS)), st.integers(1, 30))), st.sampled_from([0, 2, 10]))
def test_each_alarm_is_raised_and_cleared_in_turn(runs, delay):
    story = "".join(mark * length for mark, length in runs) + "." * 700
    standing = set()
    for event in events_of(story, Alarms(AlarmSettings(raise_after=delay, clear_after=delay))):
        assert (event.state in standing) == (event.event == "cleared" or event.escalated)
        (standing.add if event.event == "raised" else standing.remove)(event.state)
        assert len(standing - {"sensor_fault"}) <= 1
    assert not standing


def test_an_alarm_of_format_1_is_neither_forgotten_nor_raised_again():
    saved = (
        b'{"bearing": {"event": "raised", "state": "fault", "label": "A", "reason": "Seen.", "time": 9.0}}'
    )
    alarms = Alarms(AlarmSettings(), msgspec.json.decode(saved, type=AlarmState))
    assert alerts("B" * 50 + "~" * 20 + "." * 15, alarms) == [(85, "cleared", "A")]
