import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edge_gslsf.monitor.verdict import TREND_VALUES
from edge_gslsf.reports.page import chart
from edge_gslsf.reports.trends import PANELS, pack_trend


def health_at(places):
    trend = pack_trend(places, [{"state": "normal", "health": 90}] * len(places))
    return trend["panels"][0]["lines"][0]["values"]


def test_every_trend_value_has_a_panel():
    assert {field for panel in PANELS for field in panel.lines} == {"health", *TREND_VALUES}


def test_no_line_is_drawn_across_an_outage():
    assert health_at([*range(50), *range(70, 120)]) == [90] * 50 + [None] + [90] * 50


def test_uneven_steps_and_a_change_of_resolution_are_no_outage():
    thinned = np.arange(500) + np.random.default_rng(0).random(500)
    assert None not in health_at(thinned.tolist())
    assert None not in health_at([*range(0, 1000, 100), *range(1000, 1050)])


def test_a_failed_sensor_does_not_set_the_scale():
    rows = [{"state": "normal", "rms": 0.1, "unit": "g"}, {"state": "sensor_fault", "rms": 1e9, "unit": "g"}]
    level = next(panel for panel in pack_trend([1, 2], rows)["panels"] if panel["title"] == "Level")
    assert (level["unit"], level["lines"][0]["values"]) == ("g", [0.1, None])


@given(st.lists(st.sampled_from(["</script>", "<!--", "\\", '"', "軸", "\u2028", "&lt;"])).map("".join))
def test_no_text_can_leave_a_chart_s_data(text):
    _, _, data, _, _ = str(chart("trend", name=text)).split("<")
    assert json.loads(data.partition(">")[2]) == {"name": text}
