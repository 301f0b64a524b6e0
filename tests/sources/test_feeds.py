import time

import numpy as np
import pytest
import soundfile

from edge_gslsf.errors import InputError
from edge_gslsf.recordings.audio import wav_writer
from edge_gslsf.signal.format import SignalFormat
from edge_gslsf.simulator import simulate
from edge_gslsf.sources import feeds
from edge_gslsf.sources.events import Block, Ended, Outage
from edge_gslsf.sources.feeds import Feeds
from edge_gslsf.sources.settings import File, Mcc172, Pipe, Simulated, SoundCard
from tests.support.broker import wait_until


@pytest.fixture
def recording(tmp_path):
    samples = np.random.default_rng(0).integers(-9000, 9000, (300_000, 3)) / 32768
    soundfile.write(tmp_path / "x.wav", samples, 8000)
    return str(tmp_path / "x.wav"), samples


@pytest.mark.parametrize("speed", [0, 150])
def test_a_replay_waits_for_a_slow_consumer_and_loses_nothing(watch, recording, speed):
    source = watch(File(recording[0], speed=speed, full_scale_g=4), 3, "1")
    wait_until(lambda: source.feeds.backlog["it"] >= feeds.BACKLOG_LIMIT)
    time.sleep(0.1)
    assert source.feeds.backlog["it"] < 15
    np.testing.assert_array_equal(source.to_the_end(), 4 * recording[1][:, [2, 0]])
    assert source.events[0].formats == (SignalFormat(8000, "g", 4, gain=4),) * 2
    assert source.feeds.dropped == {"it": 0}


def saved_in(unit, path):
    with path.open("wb") as file, wav_writer(file, {"x": SignalFormat(8000, unit)}) as append:
        append(np.arange(100.0))
    return File(str(path), speed=0, full_scale_g=10)


def test_a_file_in_volts_is_calibrated(watch, tmp_path):
    source = watch(saved_in("V", tmp_path / "x.wav"), 1)
    np.testing.assert_array_equal(source.to_the_end()[:, 0], 10 * np.arange(100))
    assert source.events[0].formats[0].unit == "g"


def test_a_file_keeps_its_own_physical_unit(watch, tmp_path):
    with pytest.warns(match="already in m/s²"):
        source = watch(saved_in("m/s²", tmp_path / "x.wav"), 1)
    np.testing.assert_array_equal(source.to_the_end()[:, 0], np.arange(100))
    assert source.events[0].formats[0].unit == "m/s²"


def test_a_file_that_breaks_midway_ends_with_the_cause(watch, recording):
    source = watch(File(recording[0], speed=0), 1)
    wait_until(lambda: source.feeds.backlog["it"])
    soundfile.write(recording[0], recording[1][:10], 8000)
    assert "x.wav" in source.until(Ended).error


def test_the_simulator_runs_no_faster_than_its_speed(watch):
    began = time.monotonic()
    samples = watch(Simulated(8000, fault="cage", duration=3, speed=10, seed=4), None, 3).to_the_end()
    assert time.monotonic() - began >= 0.3
    np.testing.assert_array_equal(samples.T, [simulate(3, 8000, "cage", seed=seed) for seed in (4, 6)])


def test_a_device_cannot_wait_so_what_overflows_the_queue_is_counted(daq, watch, monkeypatch):
    monkeypatch.setattr(feeds, "BACKLOG_LIMIT", 0.1)
    source = watch(Mcc172(3), 1)
    wait_until(lambda: source.feeds.dropped["it"])
    first, second = source.until(Block), source.until(Block)
    assert round(float(second.samples[0, 0]) * 1e6) == len(first.samples) + second.lost
    assert source.feeds.dropped["it"] >= second.lost > 0


def test_a_dead_source_is_retried_ever_more_slowly_while_another_goes_on(monkeypatch):
    attempts = []

    def broken(*_):
        attempts.append(time.monotonic())
        raise RuntimeError("unforeseen")

    monkeypatch.setattr(feeds, "capture", broken)
    events = []
    with Feeds({"dead": (SoundCard("x"), [1]), "live": (Simulated(8000), [1])}) as running:
        while len(attempts) < 4:
            events.append(running.get(60))
    assert all(np.diff(attempts[:4]) >= [0.25, 0.5, 1])
    assert {(name, type(event)) for name, event in events} == {("dead", Outage), ("live", Block)}
    assert all("unforeseen" in event.reason for name, event in events if name == "dead")


@pytest.mark.parametrize(
    ("settings", "channel", "words"),
    [
        (SoundCard("x"), None, "no channel is chosen"),
        (SoundCard("x"), "left", "no channel 'left'"),
        (SoundCard("x", channels=2), 3, "from 1 to 2"),
        (SoundCard("x", full_scale_g=(1,)), 2, "no value for channel 2"),
        (Mcc172(), 3, "from 1 to 2"),
        (Pipe(8000, "s16le", 2), 0, "no channel 0"),
        (File("absent.wav"), 1, "no such file"),
        (Simulated(bearing="x"), 1, "unknown bearing"),
    ],
)
def test_what_can_never_work_is_refused_at_once(settings, channel, words):
    with pytest.raises(InputError, match=f"source 'it': .*{words}"):
        Feeds({"it": (settings, [channel])})


def test_two_sources_cannot_share_standard_input():
    with pytest.raises(InputError, match="standard input"):
        Feeds(dict.fromkeys("ab", (Pipe(8000, "s16le", 1), [1])))
