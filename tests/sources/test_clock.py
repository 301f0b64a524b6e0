import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_gslsf.signal.format import SignalFormat
from edge_gslsf.sources.clock import FrameClock
from edge_gslsf.sources.events import Block, SourceError

RATE, FRAMES = 1000, 200
FORMATS = (SignalFormat(RATE),)


def read(frames, times, overflow_at=None):
    """Pass blocks of numbered frames, read at `times`, through a clock."""
    clock = FrameClock(jitter=0.1)
    blocks = [Block(part[:, None], FORMATS) for part in frames.reshape(-1, FRAMES)]
    pairs = enumerate(zip(blocks, times, strict=True))
    return [whole for index, (block, at) in pairs for whole in clock.admit(block, at, index == overflow_at)]


@given(st.integers(0, 2**32), st.floats(-0.001, 0.001), st.floats(0, 4))
def test_jitter_drift_and_a_stall_that_is_made_up_lose_nothing(seed, drift, stall):
    frames = np.arange(500 * FRAMES)
    times = frames[FRAMES - 1 :: FRAMES] / RATE * (1 + drift) + np.random.default_rng(seed).exponential(
        0.03, 500
    )
    times[200] += stall
    blocks = read(frames, np.maximum.accumulate(times))
    assert not any(block.lost for block in blocks)
    received = np.concatenate([block.samples[:, 0] for block in blocks])
    assert len(received) > 490 * FRAMES
    np.testing.assert_array_equal(received, frames[: len(received)])


@pytest.mark.parametrize("drift", [-0.0005, 0.0005])
def test_a_loss_is_still_seen_after_three_months_of_drift(drift):
    clock, day = FrameClock(jitter=0.1), Block(np.broadcast_to(0, (86_400 * RATE, 1)), FORMATS)
    for number in range(90):
        (block,) = clock.admit(day, now := number * 86_400 * (1 + drift))
        assert not block.lost
    short = Block(np.zeros((FRAMES, 1)), FORMATS)
    after = [block for n in range(1, 30) for block in clock.admit(short, now + n * 0.2 + (n > 5) * 0.3)]
    assert sum(block.lost > 0 for block in after) == 1


@given(st.integers(2_000, 10_000), st.integers(120, 9_000))
def test_a_silent_loss_is_counted_and_no_block_spans_it(start, size):
    frames = np.arange(100 * FRAMES)
    frames[start:] += size
    blocks = read(frames, frames[FRAMES - 1 :: FRAMES] / RATE)
    expected = 0
    for block in blocks:
        assert block.samples[0, 0] == pytest.approx(expected + block.lost, abs=8 * bool(block.lost))
        assert np.ptp(block.samples) == FRAMES - 1
        expected = block.samples[-1, 0] + 1
    assert expected == frames[-1] + 1


def test_a_device_that_never_keeps_up_has_failed():
    frames = np.arange(100 * FRAMES)
    with pytest.raises(SourceError, match="keeps losing"):
        read(frames, 2 * frames[::FRAMES] / RATE)


def test_a_block_with_the_overflow_flag_is_dropped_and_marked():
    frames = np.arange(5 * FRAMES)
    blocks = read(frames, frames[::FRAMES] / RATE, overflow_at=2)
    assert [(block.samples[0, 0], block.lost) for block in blocks] == [(0, 0), (200, 0), (600, 200), (800, 0)]
