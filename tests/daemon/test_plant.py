"""What the plant tells the daemon, and what the daemon tells of assets, snapshots and removed points."""

import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
import soundfile

from edge_gslsf.recordings.reader import read
from edge_gslsf.simulator import simulate
from edge_gslsf.state.view import View
from tests.support.broker import wait_until
from tests.support.daemon import RATE, stdin_source, vibration

ALERTS, STATE, METRICS = (f"edge-gslsf/line-3/pump/{kind}" for kind in ("alert", "state", "metrics"))
STATUS = "edge-gslsf/line-3/status"
PUMP = {"source": "bench", "channel": 1, "bearing": "6205"}


def test_a_tachometer_behind_a_belt_gives_the_speed_to_trends_alerts_and_clips(plant, subscriber, cli):
    rig = {"type": "simulator", "rate": RATE, "rpm": 1400, "fault": "inner_race", "duration": 20, "speed": 0}
    point = PUMP | {"tacho_channel": 2, "tacho_pulses": 2, "rpm_ratio": 0.5, "bearing": ["6203", "6205"]}
    assert cli("run", plant.configure(rig | {"tacho_pulses": 4}, points={"pump": point})).status == 0

    alert, trend = subscriber.wait(ALERTS)[0], subscriber.wait(METRICS, 2)[-1]
    for told in alert, trend, read(plant.state / alert["waveform"]).facts:
        assert (told["rpm"], told["rpm_source"]) == (pytest.approx(1400, rel=0.002), "tachometer")
    assert (alert["fault"], alert["findings"][0]["bearing"]) == ("inner_race", "6205")
    assert json.loads(cli("diagnose", plant.state / alert["waveform"], "--json").out)["fault"] == "inner_race"


@pytest.mark.parametrize(
    ("key", "stopped", "running"), [("rpm_topic", "2e-323", "1797"), ("run_topic", "0", "1")]
)
def test_a_plant_that_says_stopped_of_a_faulty_machine_is_contradicted(
    plant, subscriber, key, stopped, running
):
    plant.configure(points={"pump": PUMP | {"rpm": 1797, key: "plc/pump", "rpm_stale_after": 600}})
    daemon = plant.start()
    subscriber.wait(STATUS, status="online")

    def problems_after(payload):
        subscriber.publish("plc/pump", payload)
        daemon.feed(vibration("outer_race"))
        return View(plant.state).plant().problems

    (problem,) = wait_until(lambda: problems_after(stopped))
    assert problem.startswith("pump: ")
    assert subscriber.wait(STATE)[-1]["state"] == "fault"
    subscriber.wait(ALERTS, event="raised", fault="outer_race")
    wait_until(lambda: not problems_after(running))
    assert daemon.log.count("error: pump") == 1


def test_the_points_of_an_asset_share_a_speed_and_name_the_nearest(plant, subscriber):
    far = {"source": "bench", "channel": 2, "bearing": "6205", "asset": "Pump 1"}
    near = PUMP | {"rpm": 1797, "asset": "Pump 1", "description": "Drive end"}
    plant.configure(stdin_source(2) | {"full_scale_g": 1}, points={"far": far, "pump": near}, alarms={})
    daemon = plant.start()
    daemon.feed(vibration("outer_race"), 0.3 * vibration("outer_race") + vibration(seed=8))
    daemon.end_input()
    for point, description in ("pump", "Drive end"), ("far", None):
        alert = subscriber.wait(f"edge-gslsf/line-3/{point}/alert")[0]
        assert (alert["asset"], alert["description"], alert["nearest"]) == ("Pump 1", description, "pump")


def test_a_trend_sums_up_its_interval_and_a_users_limit_raises_an_alarm(plant, subscriber):
    plant.configure(points={"pump": PUMP | {"rpm": 1797, "limits": {"rms": 0.1}}})
    signal = vibration(seconds=40).copy()
    signal[3 * RATE : 4 * RATE] *= 2
    signal[20 * RATE :] *= 4
    daemon = plant.start()
    daemon.feed(signal)
    daemon.end_input()
    for trend, interval in zip(subscriber.wait(METRICS, 4), signal.reshape(4, -1), strict=True):
        assert trend["rms"] == pytest.approx(interval.std(), rel=0.01)
        assert trend["peak"] == pytest.approx(np.abs(interval).max(), rel=0.02)
    (alert,) = subscriber.alerts()
    assert ("limit" in alert["reason"], bool(alert["advice"]), alert["grade"] != "good") == (True, True, True)
    assert subscriber.json(STATE)[-1]["since"] == alert["time"]


def test_a_renamed_point_is_taken_down_with_its_alarm_ended(plant, broker, subscriber, cli):
    rig = {"type": "simulator", "rate": RATE, "duration": 8, "speed": 0}
    assert cli("run", plant.configure(rig | {"fault": "outer_race"})).status == 0
    subscriber.wait(STATE, alarm=True)
    for _ in range(2):
        assert cli("run", plant.configure(rig, points={"pump-de": plant.point()})).status == 0
    subscriber.wait(STATUS, 3, status="offline")

    raised, cleared = subscriber.alerts()
    assert (raised["event"], cleared["event"], cleared["point"]) == ("raised", "cleared", "pump")
    assert "removed" in cleared["reason"]
    late = broker.subscribe()
    late.wait("edge-gslsf/line-3/pump-de/state")
    late.wait(STATUS)
    assert not late.on(STATE)
    assert cli("history", plant.config, "pump", "--json").out


def test_snapshots_become_history_under_their_own_times(plant, cli):
    times = [datetime(2004, 2, 12, tzinfo=UTC) + timedelta(hours=hour) for hour in range(48)]
    (plant.folder / "run").mkdir()
    for hour, time in enumerate(times):
        signal = simulate(1.024, RATE, "outer_race" if hour >= 40 else None, seed=hour)
        soundfile.write(plant.folder / "run" / f"{time:%Y%m%dT%H%M%SZ}.wav", signal, RATE, "FLOAT")
    plant.configure({"type": "file", "path": "run", "speed": 0}, points={"pump": PUMP | {"rpm": 1797}})
    assert cli("run", plant.config).status == 0

    view = View(plant.state)
    assert [row["time"] for row in view.trends("pump")] == times
    assert view.alerts("pump")[0].time == times[42]
    scheduled = [clip.time for clip in view.clips("pump") if clip.kind == "scheduled"]
    assert scheduled[1:] == times[12::6]
