"""The daemon's loop: takes each source's events to its points, and looks after the whole."""

import logging
import time
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path

from msgspec.structs import replace

from edge_gslsf.daemon.config import Config, load_config
from edge_gslsf.daemon.models import Candidate, load_models
from edge_gslsf.daemon.point import Shared, WatchedPoint, log_alerts
from edge_gslsf.daemon.signals import Requests
from edge_gslsf.daemon.speed import SpeedTopic
from edge_gslsf.daemon.systemd import notify
from edge_gslsf.errors import InputError
from edge_gslsf.publish.publisher import Publisher
from edge_gslsf.sources.events import Block, Ended, Event, Outage
from edge_gslsf.sources.feeds import Feeds
from edge_gslsf.sources.settings import Hardware, Pipe
from edge_gslsf.state.clips import ClipStore
from edge_gslsf.state.lock import owning
from edge_gslsf.state.messages import SourceStatus, Status
from edge_gslsf.state.outbox import Outbox
from edge_gslsf.state.problems import Problems
from edge_gslsf.state.update import Sink

log = logging.getLogger(__name__)

POLL_SECONDS = 0.1
ROUND_SECONDS = 1.0
STATUS_SECONDS = 10.0
CLOCK_STEP = 5.0
SILENCE_LIMIT = 30.0  # even a dead source reports its outage every second
DELIVERY_SECONDS, PARTING_SECONDS = 10.0, 0.5  # the wait for the broker when the signal ends, and on a stop


def serve(path: Path, config: Config, requests: Requests) -> None:
    """Monitor until a stop is requested or every source has ended."""
    with owning(config.state_dir), ThreadPoolExecutor(1, "disk") as background:
        Daemon(path, config, background).run(requests)


class Daemon:
    """The thread that calls `run` is the verdict thread. Only `_read_models` runs on another."""

    def __init__(self, path: Path, config: Config, background: Executor) -> None:
        self._path, self._config, self._background = path, config, background
        self._problems = problems = Problems()
        self._feeds = Feeds(config.wanted())
        outbox = Outbox(config.state_dir, problems)
        self._publisher = Publisher(config.node, list(config.points), config.mqtt, outbox, problems)
        topics = {point.rpm_topic for point in config.points.values() if point.rpm_topic}
        self._speeds = {topic: SpeedTopic(topic, problems) for topic in topics}
        for topic, speed in self._speeds.items():
            self._publisher.subscribe(topic, speed.receive)

        models = load_models(config)
        clips = ClipStore(config.state_dir, config.waveforms.quota_mb, background, problems)
        sinks: list[Sink] = [outbox.commit, self._publisher.send, log_alerts]
        shared = Shared(config, problems, background, clips, self._speeds, sinks)
        self._points = {
            name: WatchedPoint(name, models[name], outbox.alarms.get(name), shared) for name in config.points
        }
        self._fed_by = {
            source: [self._points[name] for name in config.points_of(source)] for source in config.wanted()
        }
        self._states = dict.fromkeys(self._fed_by, "starting")
        self._heard_at = dict.fromkeys(self._fed_by, time.monotonic())
        self._broken: dict[str, str] = {}  # sources that have ended but should not have, and why
        self._failure: str | None = None
        self._reloading: Future[dict[str, Candidate]] | None = None
        self._status = Status()
        self._last_round = self._last_status = time.monotonic()
        self._clock_offset = time.time() - time.monotonic()

    def run(self, requests: Requests) -> None:
        self._tell_status()
        with self._publisher:
            with self._feeds:
                log.info("watching %s", ", ".join(self._points))
                notify("READY=1")
                while not requests.stop and any(state != "ended" for state in self._states.values()):
                    if taken := self._feeds.get(POLL_SECONDS):
                        self._dispatch(*taken)
                    self._attend_to_reload(requests)
                    if time.monotonic() - self._last_round >= ROUND_SECONDS:
                        self._do_rounds()
                notify("STOPPING=1")
                for point in self._points.values():
                    point.interrupt()
            self._deliver(requests)
        if self._failure:
            raise InputError(self._failure)

    def _dispatch(self, source: str, event: Event) -> None:
        self._heard_at[source] = time.monotonic()
        before = self._states[source]
        match event:
            case Block():
                self._states[source] = "running"
                self._problems.resolve(f"source {source}", f"source {source} is running again")
                for point in self._fed_by[source]:
                    self._feed(point, source, event)
            case Outage(reason, seconds):
                self._states[source] = "failed"
                self._problems.report(f"source {source}", f"source {source}: {reason}")
                for point in self._fed_by[source]:
                    point.no_signal(reason, seconds)
            case Ended(error):
                self._states[source] = "ended"
                self._end(source, error)
        if self._states[source] != before:
            self._tell_status()

    def _feed(self, point: WatchedPoint, source: str, block: Block) -> None:
        try:
            point.feed(block)
        except InputError as error:
            # A device may come back at a rate that suits the model; any other source's rate is fixed.
            if not isinstance(self._config.sources[source], Hardware):
                raise InputError(f"point {point.name}: {error}") from None
            self._problems.report(f"point {point.name}", f"point {point.name}: {error}")
            point.no_signal(str(error), block.seconds)
        else:
            self._problems.resolve(f"point {point.name}")

    def _end(self, source: str, error: str | None) -> None:
        for point in self._fed_by[source]:
            point.finish()
        if error:
            self._failure = f"source {source}: {error}"
            self._problems.report(f"source {source}", self._failure)
        else:
            log.info("source %s has ended", source)
        if error or isinstance(self._config.sources[source], Pipe):
            self._broken[source] = error or "standard input was closed"

    def _attend_to_reload(self, requests: Requests) -> None:
        """Models load and compile on another thread, while the old ones go on."""
        if self._reloading and self._reloading.done():
            for name, model in self._reloading.result().items():
                if name in self._points:
                    self._points[name].offer(model)
            self._reloading = None
            log.info("reloaded")
            self._tell_status()
        if requests.reload and not self._reloading:
            requests.reload = False
            self._reloading = self._background.submit(self._read_models)

    def _read_models(self) -> dict[str, Candidate]:
        try:
            config = load_config(self._path)
        except (InputError, OSError) as error:
            self._problems.report("configuration", f"the running configuration stays: {error}")
            return {}
        if _apart_from_model_paths(config) != _apart_from_model_paths(self._config):
            self._problems.report("configuration", f"{self._path} changed in more than its models; restart")
        else:
            self._problems.resolve("configuration")
        return load_models(config)

    def _do_rounds(self) -> None:
        now = time.monotonic()
        for source, reason in self._broken.items():
            for point in self._fed_by[source]:
                point.no_signal(reason, now - self._last_round)
        self._last_round = now
        offset, self._clock_offset = self._clock_offset, time.time() - time.monotonic()
        if abs(step := self._clock_offset - offset) > CLOCK_STEP:
            log.warning("the clock was stepped by %+.0f s; only time stamps are affected", step)
        for topic, speed in self._speeds.items():
            points = (point for point in self._config.points.values() if point.rpm_topic == topic)
            speed.report_silence(max(point.rpm_stale_after for point in points))
        if now - self._last_status >= STATUS_SECONDS or self._problems.standing() != self._status.problems:
            self._tell_status()
        silent = (
            state != "ended" and now - self._heard_at[source] > SILENCE_LIMIT
            for source, state in self._states.items()
        )
        if self._publisher.alive and not any(silent):
            notify("WATCHDOG=1")

    def _tell_status(self) -> None:
        dropped, lag = self._feeds.dropped, self._feeds.backlog
        for source, before in self._status.sources.items():
            if lost := dropped[source] - before.dropped_samples:
                log.warning("source %s lost %d samples", source, lost)
        self._status = Status(
            sources={
                source: SourceStatus(state=state, dropped_samples=dropped[source], lag=round(lag[source], 1))
                for source, state in self._states.items()
            },
            models={name: point.digest for name, point in self._points.items()},
            problems=self._problems.standing(),
        )
        self._last_status = time.monotonic()
        self._publisher.status(self._status)
        notify(f"STATUS={next(iter(self._status.problems), 'watching').splitlines()[0]}")

    def _deliver(self, requests: Requests) -> None:
        """Wait for the broker for as long as alerts keep leaving."""
        publisher = self._publisher
        while True:
            depth = publisher.depth
            hurry = requests.stop or (publisher.stalled and not depth)
            if publisher.flush(PARTING_SECONDS if hurry else DELIVERY_SECONDS):
                break
            if hurry or publisher.depth >= depth:
                break
        if publisher.depth:
            log.warning("alerts left in the outbox for the next start: %d", publisher.depth)
        log.info("stopped")


def _apart_from_model_paths(config: Config) -> Config:
    points = {name: replace(point, model=None) for name, point in config.points.items()}
    return replace(config, points=points)
