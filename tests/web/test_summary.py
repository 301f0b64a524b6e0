from typing import get_args

from hypothesis import given, settings
from hypothesis import strategies as st

from edge_gslsf.monitor.verdict import Grade, Kind, State
from edge_gslsf.reports import phrases
from edge_gslsf.state.messages import PointState
from edge_gslsf.state.plant import Action
from edge_gslsf.web.files import STATIC
from edge_gslsf.web.log import ACTIONS
from edge_gslsf.web.summary import PointSummary, summarise, worst_first

BLANK = PointSummary(node="line", name="pump")
states = st.builds(
    PointState,
    point=st.just("pump"),
    state=st.sampled_from(get_args(State)),
    reason=st.text(),
    label=st.none() | st.text(),
    grade=st.none() | st.sampled_from(get_args(Grade)),
    alarm=st.booleans(),
    warning=st.booleans(),
    sensor_alarm=st.booleans(),
    learning=st.none() | st.floats(0, 1),
)


@settings(max_examples=300)
@given(states, st.booleans())
def test_good_takes_a_current_normal_verdict_and_no_standing_alarm(state, stale):
    condition = summarise(BLANK, state, stale=stale).condition
    assert condition in phrases.CONDITIONS
    stands = state.alarm or state.warning or state.sensor_alarm
    earned = state.state == "normal" and not (stale or stands) and state.learning is None
    assert (condition == "good") == earned
    assert (condition == "offline") == stale


def test_a_failing_point_that_goes_silent_stays_at_the_top():
    def point(name, stale=False, **state):
        state = PointState(point=name, reason="", **state)
        return summarise(PointSummary(node="line", name=name), state, stale=stale)

    points = [
        point("sound", state="normal"),
        point("silent", True, state="normal"),
        point("worse", state="fault", grade="early", health=55),
        point("bad", state="fault", grade="early", health=70),
        point("wrecked", True, state="fault", grade="critical"),
    ]
    assert [each.name for each in worst_first(points)] == ["wrecked", "worse", "bad", "silent", "sound"]


def test_every_kind_of_finding_action_and_condition_has_its_words():
    assert set(phrases.KINDS) == set(get_args(Kind))
    assert set(ACTIONS) == set(get_args(Action.__annotations__["kind"]))
    listed = "".join(f'  {name}: "{title}",\n' for name, title in phrases.CONDITIONS.items())
    assert listed in (STATIC / "condition.js").read_text(encoding="utf-8")
