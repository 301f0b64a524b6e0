"""`edge-gslsf demo`."""

import json
import logging
import queue
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from edge_gslsf.cli.output import console, progress
from edge_gslsf.errors import InputError

if TYPE_CHECKING:
    from rich.console import Console

    from edge_gslsf.machine.bearings import Site

MODEL_RATE, WINDOW, TRAINING_SECONDS = 12_000, 1_200, 4
FAULTS: "tuple[Site, ...]" = ("inner_race", "outer_race", "rolling_element")
ONSET, SPEED, INTERVAL = 10, 4, 2
CONFIGURATION = """
node = "demo"
metrics_interval = {interval}
mqtt = {{ port = {port}, protocol = "3.1.1" }}

[sources.rig]
type = "simulator"
fault = "outer_race"
onset = {onset}
growth = 12
duration = 90
speed = {speed}
seed = 100

[points.pump]
source = "rig"
model = "pump.npz"
bearing = "6205"
rpm = 1797
"""
COLOURS = {"normal": "green", "fault": "bold red"}


def demo() -> None:
    """Watch a simulated bearing fail and its alert arrive over MQTT."""
    from edge_gslsf.daemon.loopback import HOST, embedded_broker

    screen = console()
    with TemporaryDirectory(prefix="edge-gslsf-") as scratch:
        screen.print(f"1. Training on {TRAINING_SECONDS} s each of four simulated bearings", style="bold")
        screen.print(f"   {_train(Path(scratch, 'pump.npz'))}\n")
        with embedded_broker() as port:
            screen.print(f"2. A broker, a subscriber and the daemon meet on {HOST}:{port}\n", style="bold")
            path = Path(scratch, "demo.toml")
            path.write_text(CONFIGURATION.format(port=port, onset=ONSET, speed=SPEED, interval=INTERVAL))
            story = f"3. Another bearing runs, at {SPEED}× real time. At {ONSET} s its outer race cracks"
            screen.print(story, style="bold")
            with closing(_messages(path, port)) as messages:
                _show(screen, messages)
    screen.print("\nOn your own machine: edge-gslsf devices, then record, train, check and run.")


def _train(path: Path) -> str:
    import numpy as np

    from edge_gslsf import GSLSF
    from edge_gslsf.machine.simulator import simulate

    sites = [None, *FAULTS]
    signals = [simulate(TRAINING_SECONDS, MODEL_RATE, site, seed=seed) for seed, site in enumerate(sites)]
    X = np.concatenate(signals).reshape(-1, WINDOW)
    y = np.repeat([site or "normal" for site in sites], len(X) // len(sites))
    with progress() as bar:
        task = bar.add_task("   compiling", total=1)
        estimator = GSLSF(sample_rate=MODEL_RATE, random_state=0).fit(
            X, y, progress=lambda stage, done: bar.update(task, description=f"   {stage}", completed=done)
        )
    estimator.save(path)
    return f"a model of {path.stat().st_size / 1000:.0f} kB knows {', '.join(estimator.classes_)}"


def _messages(path: Path, port: int) -> Generator[tuple[str, dict[str, Any]], None, None]:
    """Run the daemon, and yield what a subscriber receives."""
    from concurrent.futures import ThreadPoolExecutor

    from edge_gslsf.daemon.config import load_config
    from edge_gslsf.daemon.loopback import subscribed
    from edge_gslsf.daemon.service import serve
    from edge_gslsf.daemon.signals import Requests

    logging.getLogger("edge_gslsf").setLevel(logging.ERROR)  # the subscriber tells the story
    requests = Requests()
    with subscribed(port, "edge-gslsf/demo/pump/+") as inbox, ThreadPoolExecutor(1) as thread:
        daemon = thread.submit(serve, path, load_config(path), requests)
        try:
            while not (daemon.done() and inbox.empty()):
                with suppress(queue.Empty):
                    message = inbox.get(timeout=0.1)
                    yield message.topic, json.loads(message.payload)
        finally:
            requests.stop = True
        daemon.result()


def _show(screen: "Console", messages: Iterator[tuple[str, dict[str, Any]]]) -> None:
    from rich.json import JSON

    screen.print(f"\n   {'signal':>6}  {'verdict':9}{'kurtosis':>9}{'RMS':>9}", style="dim")
    seconds = 1
    for topic, body in messages:
        if topic.endswith("/metrics") and body["rms"] is not None:
            row = f"   {seconds:4} s  {body['state']:9}{body['kurtosis']:9.1f}{body['rms']:7.2f} g  "
            bar = "█" * min(36, round(150 * body["rms"]))
            screen.print(row + bar, style=COLOURS.get(body["state"], "yellow"))
            seconds += INTERVAL
        elif topic.endswith("/alert") and body["severity"] == "alarm":
            screen.print(f"\n4. The subscriber receives on {topic}", style="bold")
            screen.print(JSON.from_data(body, ensure_ascii=False), soft_wrap=True)
            return
        elif topic.endswith("/alert"):
            screen.print(f"   warning {body['event']}: {body['reason']}", style="yellow")
    raise InputError("the simulated fault raised no alarm; this is a bug, please report it")
