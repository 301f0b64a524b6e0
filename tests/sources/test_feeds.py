import time
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
import soundfile

from edge_gslsf.errors import InputError
from edge_gslsf.recordings.audio import wav_writer
from edge_gslsf.signal.format import SignalFormat
from edge_gslsf.simulator import simulate
from edge_gslsf.sources import feeds
from edge_gslsf.sources.events import Block, Ended, Outage, Paused
from edge_gslsf.sources.feeds import Feeds
from edge_gslsf.sources.settings import File, Mcc172, Pipe, Simulated, SoundCard, Tacho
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


@pytest.mark.parametrize("speed", [0, 3, 40])
def test_snapshots_are_replayed_in_the_order_of_their_times_with_pauses_that_are_no_loss(
    watch, tmp_path, speed
):
    for name, level, size in (
        ("b_20270102T001000Z", 0.5, 800),
        ("c_20270102T000000Z", 0.25, 16_000),
        ("a_20270109T000000Z", 0.75, 80),
    ):
        soundfile.write(tmp_path / f"{name}.wav", np.full(size, level), 8000)
    source = watch(File(str(tmp_path), speed=speed), None)
    assert source.to_the_end()[:, 0].tolist() == [0.25] * 16_000 + [0.5] * 800 + [0.75] * 80
    moment = datetime(2027, 1, 2, tzinfo=UTC)
    for event in source.events[:-1]:
        if isinstance(event, Block):
            assert (event.time, event.lost) == (moment, 0)
        moment += timedelta(seconds=event.seconds)
    pauses = [event.seconds for event in source.events if isinstance(event, Paused)]
    assert pauses == pytest.approx([598, 7 * 86_400 - 600.1, 0])
    assert source.feeds.dropped == {"it": 0}


def test_snapshots_that_share_a_time_follow_each_other(watch, tmp_path):
    for part in (1, 2):
        soundfile.write(tmp_path / f"20270102T000000Z-pump-{part}.wav", np.zeros(4000), 8000)
    source = watch(File(str(tmp_path), speed=0), 1)
    source.to_the_end()
    first, second = (event.time for event in source.events if isinstance(event, Block))
    assert second - first == timedelta(seconds=0.5)


def test_a_files_tachometer_is_not_calibrated_and_leaves_the_vibration_as_the_only_channel(watch, tmp_path):
    frames = np.c_[np.arange(800) % 80 < 8, simulate(0.1, 8000)].astype(np.float32)
    soundfile.write(tmp_path / "x.wav", frames, 8000, "FLOAT")
    source = watch(File(str(tmp_path / "x.wav"), speed=0, full_scale_g=4), None, Tacho(1))
    np.testing.assert_array_equal(source.to_the_end(), frames[:, ::-1] * [4, 1])


def test_a_folder_says_what_it_leaves_out(watch, tmp_path):
    soundfile.write(tmp_path / "spare.wav", np.zeros(80), 8000)
    with pytest.raises(InputError, match=r"no recording .* has a time in its name"):
        watch(File(str(tmp_path)), 1)
    (tmp_path / "2027-01-01T00-00-00.wav").touch()
    with pytest.warns(match="left out 1 with no time"), pytest.raises(InputError, match="empty"):
        watch(File(str(tmp_path)), 1)
    (tmp_path / "spare.wav").rename(tmp_path / "2027-01-02T00-00-00.wav")
    with pytest.warns(match="left out 1 of 2 snapshots, such as .*2027-01-01"):
        assert len(watch(File(str(tmp_path), speed=0), 1).to_the_end()) == 80


def test_a_week_of_real_snapshots_keeps_its_times(watch, data):
    source = watch(File(str(data / "ims"), speed=0, full_scale_g=32.768), 1, 2)
    source.until(Ended)
    times = [event.time for event in source.events if isinstance(event, Block)]
    assert (len(times), times[-1] - times[0]) == (984, timedelta(minutes=9830))
    assert {type(event) for event in source.events} == {Block, Paused, Ended}


def test_the_simulators_tachometer_follows_its_changing_speed(watch):
    settings = Simulated(8000, speeds=((0, 600), (20, 1800)), tacho_pulses=2, duration=20, speed=0, vanes=5)
    vibration, volts = watch(settings, 1, Tacho(2)).to_the_end().T
    assert np.count_nonzero(np.diff(volts) > 0) == 2 * 400
    assert vibration[-8000:].std() > 2 * vibration[:8000].std()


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
        (Simulated(bearing="x"), 1, "'x'"),
    ],
)
def test_what_can_never_work_is_refused_at_once(settings, channel, words):
    with pytest.raises(InputError, match=f"source 'it': .*{words}"):
        Feeds({"it": (settings, [channel])})


def test_mcc172s_may_not_exceed_what_one_pi_carries():
    def boards(count, rate):
        return {f"hat{address}": (Mcc172(address, rate=rate), [1, 2, 2]) for address in range(count)}

    Feeds(boards(3, 51_200))
    Feeds(boards(6, 25_600))
    for count, rate, total in (7, 51_200, 716.8), (7, 25_600, 358.4), (4, 35_000, 409.6):
        with pytest.raises(InputError, match=f"{total} kS/s together"):
            Feeds(boards(count, rate))
    with pytest.raises(InputError, match="the same MCC 172"):
        Feeds({"a": (Mcc172(), [1]), "b": (Mcc172(), [2])})


def test_two_sources_cannot_share_standard_input():
    with pytest.raises(InputError, match="standard input"):
        Feeds(dict.fromkeys("ab", (Pipe(8000, "s16le", 1), [1])))
