"""`edge-gslsf record`"""

import math
import sys
import warnings
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge_gslsf.cli.options import Channel
from edge_gslsf.cli.output import console
from edge_gslsf.errors import InputError

if TYPE_CHECKING:
    from edge_gslsf.monitor.frame import Frame
    from edge_gslsf.signal.format import SignalFormat
    from edge_gslsf.sources import settings

MAX_SECONDS = 86_400
METER_WIDTH, METER_RANGE = 20, 60  # characters, and the decibels below full scale that they span


def record(
    folder: Annotated[Path, typer.Argument(metavar="DATA", help="The folder that `train` will read.")],
    label: Annotated[str, typer.Option(help="The machine's state, such as normal: the subfolder's name.")],
    seconds: Annotated[float, typer.Option(help="How long to record. Ctrl-C ends it sooner.")] = 30,
    device: Annotated[
        str | None, typer.Option(metavar="NAME", help="A sound card that `devices` lists.")
    ] = None,
    rate: Annotated[float | None, typer.Option(metavar="HZ", help="The sound card's sample rate.")] = None,
    full_scale_g: Annotated[
        float | None, typer.Option(metavar="G", help="The acceleration that fills the sound card's range.")
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A configuration, for any other source.")
    ] = None,
    point: Annotated[str | None, typer.Option(metavar="NAME", help="The configuration's point.")] = None,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="The configuration's source, with --channel.")
    ] = None,
    channel: Channel = None,
) -> None:
    """Record a sensor into DATA/LABEL, with its calibration. Nothing is ever overwritten."""
    if not 0 < seconds <= MAX_SECONDS:
        raise InputError(f"--seconds is {seconds:g}; give a duration above 0, up to {MAX_SECONDS}")
    if not label.strip() or label[0] in ".~" or not label.isprintable() or set(label) & set("/\\"):
        raise InputError(f"the label {label!r} cannot name a folder; use letters, digits, - and _")
    if device is not None and not (config or point or source):
        name, chosen = device, _sound_card(device=device, rate=rate, full_scale_g=full_scale_g)
        if channel is None:
            raise InputError(
                "say which input has the sensor: --channel 1 is the left or only one, 2 the right"
            )
        wanted: settings.ChannelKey = channel
    elif config and device is None and rate is None and full_scale_g is None:
        name, chosen, wanted = _configured(config, point, source, channel)
    else:
        raise InputError(
            "give either --device NAME, with any --rate and --full-scale-g, "
            "or --config FILE, with any --point or --source"
        )
    if (folder / "manifest.csv").exists():
        warnings.warn(
            f"`train` reads only what {folder / 'manifest.csv'} lists; add the new file", stacklevel=1
        )
    _record(folder / label.strip(), name, chosen, wanted, seconds)


def _sound_card(**table: object) -> "settings.SourceSettings":
    import msgspec

    from edge_gslsf.sources.settings import SoundCard

    try:
        return msgspec.convert(table, SoundCard)
    except msgspec.ValidationError as error:
        problem, _, key = str(error).removesuffix("`").partition(" - at `$.")
        raise InputError(f"--{key.replace('_', '-')}: {problem.lower()}") from None


def _configured(
    path: Path, point: str | None, source: str | None, channel: str | None
) -> "tuple[str, settings.SourceSettings, settings.ChannelKey]":
    from edge_gslsf.daemon.config import load_config

    config = load_config(path, needs_points=False)
    if point is None and source is None:
        if len(config.points) == 1 and channel is None:
            (point,) = config.points
        elif len(config.sources) == 1 and (channel or not config.points):
            (source,) = config.sources
    if point in config.points and source is None and channel is None:
        return point, config.sources[config.points[point].source], config.points[point].channel
    if source in config.sources and point is None:
        return source, config.sources[source], channel
    raise InputError(
        f"say what to record from {path}: either --point ({', '.join(config.points) or 'it has none'}), "
        f"or --source ({', '.join(config.sources) or 'it has none'}) with --channel"
    )


def _record(
    folder: Path, name: str, source: "settings.SourceSettings", channel: "settings.ChannelKey", seconds: float
) -> None:
    from rich.live import Live

    from edge_gslsf.daemon.signals import signalled
    from edge_gslsf.sources.events import STALLED, TICK, Block, Ended, Outage
    from edge_gslsf.sources.feeds import Feeds
    from edge_gslsf.sources.writer import RecordingWriter

    feeds, writer = Feeds({name: (source, [channel])}), RecordingWriter(folder, name, seconds)
    failure = None
    meter = Live(console=console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False)
    with signalled() as requests, feeds, writer, meter if sys.stderr.isatty() else nullcontext():
        # SIGHUP, here, means that the terminal has gone.
        while not (writer.done or requests.stop or requests.reload):
            match feeds.get(TICK):
                case _, Block() as block:
                    level = _level(writer.add(block), block.formats[0])
                    meter.update(f"{writer.seconds:5.1f} of {seconds:g} s  {level}", refresh=meter.is_started)
                case _, Outage(reason) if reason == STALLED:
                    warnings.warn(f"{reason}; waiting (Ctrl-C ends)", stacklevel=1)
                case _, (Outage() | Ended()) as event:
                    failure = event.reason if isinstance(event, Outage) else event.error
                    break
    for path, length in writer.files.items():
        print(f"{path}  {length:.1f} s")
    if failure and writer.files:
        raise InputError(f"the recording ended early, and what came before is saved: {failure}")
    if not writer.files:
        raise InputError(f"nothing was recorded: {failure or 'no sample had arrived; check the source'}")


def _level(frame: "Frame", signal_format: "SignalFormat") -> str:
    if not frame.is_finite:
        return "not a number"
    unit = f" {signal_format.unit}" if signal_format.unit else ""
    numbers = f"RMS {frame.rms:.3g}{unit}  peak {frame.peak:.3g}{unit}"
    if not (full_scale := signal_format.full_scale):
        return numbers
    decibels = 20 * math.log10(max(frame.highest, -frame.lowest, 1e-7 * full_scale) / full_scale)
    bar = "█" * min(round(METER_WIDTH * (1 + decibels / METER_RANGE)), METER_WIDTH)
    return f"{bar:·<{METER_WIDTH}} {decibels:4.0f} dB  {numbers}"
