"""Recordings and the simulator, played at a chosen speed."""

import itertools
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from edge_gslsf.errors import InputError
from edge_gslsf.machine.simulator import Simulator
from edge_gslsf.signal.format import SignalFormat
from edge_gslsf.sources.events import TICK, Block, Stream
from edge_gslsf.sources.pcm import calibrated_block, channel_number
from edge_gslsf.sources.settings import ChannelKey, File, Simulated

BLOCK = 1 << 16


def recorded(settings: File, channels: Sequence[ChannelKey]) -> Iterator[Block]:
    from edge_gslsf.recordings.reader import open_recording

    recording = open_recording(settings.path)
    signals = [recording.signal(settings.rate, channel) for channel in channels]
    if len({(signal.sample_rate, signal.n_samples) for signal in signals}) > 1:
        raise InputError(
            f"the channels of {settings.path} differ in rate or length; give each its own source"
        )
    formats = [signal.format for signal in signals]
    calibrations = [own.calibrated(settings.full_scale_g) for own in formats]
    for own, (_, calibrated) in zip(formats, calibrations, strict=True):
        if settings.full_scale_g and calibrated == own:
            warnings.warn(
                f"{settings.path} is already in {own.unit}; `full_scale_g` is ignored", stacklevel=1
            )
    return (
        calibrated_block(columns, calibrations)
        for columns in zip(*(signal.blocks() for signal in signals), strict=True)
    )


def simulated(settings: Simulated, channels: Sequence[ChannelKey]) -> Iterator[Block]:
    """Each channel is another machine of the same kind."""
    machine = {key: getattr(settings, key) for key in ("severity", "onset", "growth", "rpm", "bearing")}
    simulators = [
        Simulator(settings.rate, settings.fault, seed=settings.seed + number - 1, **machine)
        for number in (channel_number(1 if channel is None else channel, None) for channel in channels)
    ]
    sizes: Iterable[int] = itertools.repeat(BLOCK)
    if settings.duration is not None:
        total = round(settings.duration * settings.rate)
        sizes = (min(BLOCK, total - start) for start in range(0, total, BLOCK))
    formats = (SignalFormat(settings.rate, "g"),) * len(channels)
    return (Block(np.stack([simulator.read(size) for simulator in simulators]).T, formats) for size in sizes)


def paced(blocks: Iterator[Block], speed: float) -> Stream:
    """Hand over each piece of signal when a device running at `speed` times real time would."""
    if not speed:
        yield from blocks
        return
    due = time.monotonic()
    for block in blocks:
        step = max(1, round(TICK * speed * block.sample_rate))
        for start in range(0, len(block.samples), step):
            piece = replace(block, samples=block.samples[start : start + step])
            due += piece.seconds / speed
            while (early := due - time.monotonic()) > 0:
                time.sleep(min(early, TICK))
                yield None
            yield piece
