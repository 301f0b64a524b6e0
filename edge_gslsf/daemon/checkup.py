"""Trying each part of a configuration, without disturbing a daemon that runs on it."""

import math
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from edge_gslsf.daemon.config import Config
from edge_gslsf.daemon.models import load_models
from edge_gslsf.errors import InputError
from edge_gslsf.model.classifier import Model
from edge_gslsf.monitor.pipeline import Pipeline
from edge_gslsf.publish.probe import probe
from edge_gslsf.signal.format import SignalFormat
from edge_gslsf.sources.events import Block, Ended, Outage
from edge_gslsf.sources.feeds import Feeds
from edge_gslsf.sources.settings import ChannelKey, File, Simulated, SourceSettings
from edge_gslsf.state.lock import is_owned

LISTEN_SECONDS = 3.0
PATIENCE = 30.0


@dataclass(frozen=True)
class CheckResult:
    subject: str
    text: str
    ok: bool | None = True  # None for a part that was not tried


def check_up(config: Config, test_alert: bool) -> Iterator[CheckResult]:
    daemon_runs = is_owned(config.state_dir)
    nearest = next(folder for folder in (config.state_dir, *config.state_dir.parents) if folder.exists())
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        yield CheckResult(
            "state folder", f"{config.state_dir}{', in use by a daemon' if daemon_runs else ''}"
        )
    else:
        yield CheckResult("state folder", f"cannot write in {nearest}; check as the daemon's user", ok=False)

    models = {}
    for name, model in load_models(config).items():
        if isinstance(model, InputError):
            yield CheckResult(f"model of {name}", str(model), ok=False)
        elif model:
            models[name] = model
            classes = ", ".join(map(str, model.classes))
            yield CheckResult(f"model of {name}", f"{model.digest:.12}, {model.sample_rate:g} Hz: {classes}")

    for name, (source, channels) in config.wanted().items():
        if isinstance(source, File | Simulated):
            source = replace(source, speed=0)
        elif daemon_runs:
            yield CheckResult(f"source {name}", "the daemon is reading it; see the metrics topics", ok=None)
            continue
        try:
            blocks = _listen(name, source, channels)
        except InputError as error:
            yield CheckResult(f"source {name}", str(error), ok=False)
            continue
        yield CheckResult(f"source {name}", f"{blocks[0].sample_rate:g} Hz")
        for column, point in enumerate(config.points_of(name)):
            yield _assess(config, point, models.get(point), blocks, column)

    try:
        points = list(config.points)
        text = probe(config.node, points, config.mqtt, test_alert=test_alert, daemon_runs=daemon_runs)
    except InputError as error:
        yield CheckResult("broker", str(error), ok=False)
    else:
        yield CheckResult("broker", text)


def _listen(name: str, source: SourceSettings, channels: list[ChannelKey]) -> list[Block]:
    """A few seconds without a gap."""
    blocks: list[Block] = []
    deadline = time.monotonic() + PATIENCE
    with Feeds({name: (source, channels)}) as feeds:
        while sum(block.seconds for block in blocks) < LISTEN_SECONDS:
            if time.monotonic() > deadline:
                raise InputError("it keeps losing samples; lower its rate, or the computer's load")
            match feeds.get(timeout=1):
                case _, Block() as block:
                    blocks = [block] if block.lost else [*blocks, block]
                case _, Ended(None):
                    break
                case _, Outage(reason) | Ended(reason):
                    raise InputError(reason)
    return blocks


def _assess(config: Config, point: str, model: Model | None, blocks: list[Block], column: int) -> CheckResult:
    subject, first = f"point {point}", blocks[0]
    unit, full_scale = first.formats[column].unit, first.formats[column].full_scale
    samples = np.concatenate([block.samples[:, column] for block in blocks])
    with np.errstate(all="ignore"):
        rms, peak = samples.std(), np.abs(samples).max()
    suffix = f" {unit}" if unit else ""
    level = f"RMS {rms:.3g}{suffix}, peak {peak:.3g}{suffix}"
    if full_scale and peak > 0:
        level += f" ({20 * math.log10(peak / full_scale):.0f} dBFS)"
    try:
        monitor = Pipeline(SignalFormat(first.sample_rate, unit, full_scale), config.points[point], model)
    except InputError as error:
        return CheckResult(subject, f"{level}; {error}", ok=False)
    verdicts = monitor.feed(samples) or monitor.finish()
    if not verdicts:
        return CheckResult(subject, f"{level}; too short for a verdict")
    return CheckResult(subject, f"{level}; {verdicts[-1].state}: {verdicts[-1].reason}")
