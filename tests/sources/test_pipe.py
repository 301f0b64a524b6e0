import os

import numpy as np
import pytest

from edge_gslsf.sources import feeds
from edge_gslsf.sources.events import STALLED, Block
from edge_gslsf.sources.settings import Pipe

STEPS = np.array([[-128, 127, 1], [0, -1, 64]] * 500)
ENCODED = {
    "s16le": (STEPS << 8).astype("<i2").tobytes(),
    "s24le": b"".join(int(step << 16).to_bytes(3, "little", signed=True) for step in STEPS.flat),
    "s32le": (STEPS << 24).astype("<i4").tobytes(),
    "f32le": (STEPS / 128).astype("<f4").tobytes(),
    "f64le": (STEPS / 128).astype("<f8").tobytes(),
}


@pytest.fixture
def fifo(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    return tmp_path / "fifo"


@pytest.mark.parametrize("encoding", ENCODED)
def test_frames_are_whole_however_they_are_written_and_after_a_writer_dies_midway(watch, fifo, encoding):
    source = watch(Pipe(1000, encoding, 3, str(fifo)), 3, 1)
    with fifo.open("wb", buffering=0) as writer:
        for start in range(0, len(ENCODED[encoding]), 7):
            writer.write(ENCODED[encoding][start : start + 7])
        writer.write(b"half!")
    source.outage("has closed it")
    fifo.write_bytes(ENCODED[encoding])
    block = source.until(Block)
    assert block.lost and block.formats[0].full_scale == (1 if encoding[0] == "s" else None)
    source.outage("has closed it")
    np.testing.assert_array_equal(source.samples(), np.tile(STEPS[:, [2, 0]] / 128, (2, 1)))


def test_a_stalled_writer_is_reported_and_keeps_its_pipe(watch, fifo, monkeypatch):
    monkeypatch.setattr(feeds, "STALL_LIMIT", 0.2)
    monkeypatch.setattr(feeds, "REPORT_EVERY", 0.1)
    source = watch(Pipe(1000, "s16le", 1, str(fifo)), None)
    with fifo.open("wb", buffering=0) as writer:
        writer.write(b"\0\x40\0")
        source.until(Block)
        source.outage(STALLED)
        source.outage(STALLED)
        writer.write(b"\x20")
        assert source.until(Block).lost
    assert source.samples().tolist() == [[0.5], [0.25]]


def test_a_fifo_may_appear_late_and_be_made_anew(watch, tmp_path):
    path = tmp_path / "fifo"
    source = watch(Pipe(1000, "s16le", 3, str(path)), 1)
    source.outage("No such file")
    os.mkfifo(path)
    with path.open("wb", buffering=0) as writer:
        writer.write(ENCODED["s16le"])
        source.until(Block)
        os.mkfifo(tmp_path / "new")
        (tmp_path / "new").replace(path)
        source.outage("replaced")
    path.write_bytes(ENCODED["s16le"])
    source.until(Block)


def test_an_ordinary_file_is_not_replayed_for_ever(watch, tmp_path):
    (tmp_path / "x.raw").write_bytes(ENCODED["s16le"])
    watch(Pipe(1000, "s16le", 3, str(tmp_path / "x.raw")), 1).outage("not a FIFO")


def test_a_wav_header_is_not_taken_for_samples(watch, fifo):
    source = watch(Pipe(1000, "s16le", 3, str(fifo)), 1)
    fifo.write_bytes(b"RIFF" + bytes(40))
    source.outage("WAV header")
    assert not any(isinstance(event, Block) for event in source.events)
