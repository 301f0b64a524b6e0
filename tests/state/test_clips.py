import os
import tempfile
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edge_gslsf.recordings.reader import read
from edge_gslsf.signal.format import SignalFormat
from edge_gslsf.state.clips import ClipBuffer, ClipStore
from edge_gslsf.state.messages import Alert
from edge_gslsf.state.problems import Problems
from edge_gslsf.state.settings import WaveformSettings

RATE = 1000
AT_ONCE = SimpleNamespace(submit=lambda job, *arguments: job(*arguments))


def ramp(start, stop):
    return np.arange(start, stop, dtype=np.float32)


def alert(state="fault"):
    return Alert(point="pump", event="raised", severity="alarm", state=state, reason="Seen.")


def buffer(folder, quota_mb=1, problems=None):
    store = ClipStore(folder, quota_mb, AT_ONCE, problems or Problems())
    buffer = ClipBuffer(WaveformSettings(before=2, after=1, quota_mb=quota_mb), store)
    buffer.begin("pump", SignalFormat(RATE, "g", 50.0))
    return buffer


@given(cuts=st.sets(st.integers(1, 7999), max_size=12), trigger=st.integers(1, 8000))
def test_a_clip_is_the_same_for_any_blocks(cuts, trigger):
    with tempfile.TemporaryDirectory() as folder:
        tape, edges = buffer(Path(folder)), [0, *sorted(cuts), 8000]
        for start, stop in pairwise(edges):
            tape.add(ramp(start, stop))
            if start < trigger <= stop:
                name = tape.capture(alert(), (stop - trigger) / RATE)
        tape.finish()
        saved = read(Path(folder, name))
        assert np.array_equal(saved.read(), ramp(max(0, trigger - 2000), min(8000, trigger + 1000)))
        assert (saved.sample_rate, saved.unit, saved.full_scale) == (RATE, "g", 50)


def test_a_clip_is_on_disk_at_once_and_never_spans_a_gap(tmp_path):
    tape = buffer(tmp_path)
    tape.add(ramp(0, 3000))
    first = tmp_path / tape.capture(alert(), 0)
    assert np.array_equal(read(first).read(), ramp(1000, 3000))
    tape.add(ramp(3000, 3300))
    tape.begin("pump", SignalFormat(RATE))
    tape.add(ramp(5000, 5500))
    second = tmp_path / tape.capture(alert(), 0)
    assert np.array_equal(read(first).read(), ramp(1000, 3300))
    assert np.array_equal(read(second).read(), ramp(5000, 5500))


def test_the_quota_takes_the_oldest_but_spares_bearings_and_users_files(tmp_path):
    (folder := tmp_path / "waveforms" / "pump").mkdir(parents=True)
    (folder / "keep me.wav").write_bytes(bytes(100_000))
    (folder / ".left by a power cut.wav.1.part").touch()
    tape, paths = buffer(tmp_path, quota_mb=0.03), []
    tape.add(ramp(0, 2000))
    for age, state in enumerate(["fault", "fault", "sensor_fault", "sensor_fault", "fault", "fault"]):
        paths.append(tmp_path / tape.capture(alert(state), 0))
        os.utime(paths[-1], (age, age))
        if age == 3:
            assert [path.exists() for path in paths] == [True, True, False, True]
    assert set(folder.iterdir()) == {folder / "keep me.wav", paths[1], paths[4], paths[5]}


def test_a_clip_over_the_quota_is_reported_and_none_is_kept_at_0(tmp_path):
    problems = Problems()
    tiny, off = buffer(tmp_path, 0.001, problems), buffer(tmp_path, 0)
    for tape in tiny, off:
        tape.add(ramp(0, 2000))
    tiny.capture(alert(), 0)
    assert "larger than quota_mb" in problems.standing()[0]
    assert off.capture(alert(), 0) is None
    assert not list(tmp_path.rglob("*.wav"))
