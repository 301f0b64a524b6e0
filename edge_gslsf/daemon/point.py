"""One measuring point: its source's events in, an update for each verdict out."""

import logging
from concurrent.futures import Executor
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from msgspec.structs import replace

from edge_gslsf.daemon.config import Config
from edge_gslsf.daemon.models import Candidate, LastGoodModel
from edge_gslsf.daemon.speed import SpeedTopic
from edge_gslsf.errors import InputError
from edge_gslsf.model.classifier import Model
from edge_gslsf.monitor.alarms import Alarms, AlarmState
from edge_gslsf.monitor.pipeline import Pipeline
from edge_gslsf.monitor.verdict import Verdict
from edge_gslsf.signal.format import SignalFormat
from edge_gslsf.sources.events import Block
from edge_gslsf.state.clips import ClipBuffer, ClipStore
from edge_gslsf.state.messages import Alert, PointState, Trend, now
from edge_gslsf.state.problems import Problems
from edge_gslsf.state.update import Sink, Update

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Shared:
    """What all the points of a daemon use."""

    config: Config
    problems: Problems
    disk: Executor
    clips: ClipStore
    speeds: dict[str, SpeedTopic]
    sinks: list[Sink]


class WatchedPoint:
    """For the verdict thread only."""

    def __init__(self, name: str, model: Candidate, alarms: AlarmState | None, shared: Shared) -> None:
        self.name, config = name, shared.config
        self._settings = settings = config.points[name]
        self._last_good = LastGoodModel(config.state_dir, name, shared.disk, shared.problems)
        if isinstance(model, InputError):
            error, model = model, self._last_good.instead_of(model)
            self._last_good.report(error)
        self._model: Model | None = model
        self._column = config.points_of(settings.source).index(name)
        self._interval, self._sinks = config.metrics_interval, shared.sinks
        self._alarms = Alarms(settings.alarms, alarms)
        self._speed = shared.speeds.get(settings.rpm_topic or "")
        self._clips = ClipBuffer(config.waveforms, shared.clips)
        self._monitor: Pipeline | None = None
        self._format: tuple[float, str | None, float | None] | None = None
        self._told: object = None
        self._trend_due = 0.0

    @property
    def digest(self) -> str | None:
        return self._model.digest if self._model else None

    def feed(self, block: Block) -> None:
        """Raises `InputError` if the point's model cannot work on this signal."""
        rate, unit, full_scale = (
            block.sample_rate,
            block.formats[self._column].unit,
            block.formats[self._column].full_scale,
        )
        monitor = self._monitor
        if monitor is None or (rate, unit, full_scale) != self._format:
            monitor = self._open(rate, unit, full_scale)
            self._clips.begin(self.name, SignalFormat(rate, unit, full_scale))
        elif block.lost:
            self._judge(monitor.gap(block.lost / rate))
            self._clips.begin(self.name, SignalFormat(rate, unit, full_scale))
        if self._speed:
            monitor.reported_rpm = self._speed.rpm(self._settings.rpm_stale_after)
        samples = block.samples[:, self._column]
        self._clips.add(samples)
        self._judge(monitor.feed(samples))

    def no_signal(self, cause: str, seconds: float) -> None:
        reason = f"There is no signal to judge: {cause}."
        if self._monitor:
            self._judge(self._monitor.outage(reason, seconds))
        else:
            self._judge([Verdict(state="sensor_fault", reason=reason, duration=seconds)])
        self._clips.finish()

    def finish(self) -> None:
        """The signal has ended."""
        if self._monitor:
            self._judge(self._monitor.finish())
        self._clips.finish()

    def interrupt(self) -> None:
        self._clips.finish()

    def offer(self, model: Candidate) -> None:
        """Take a new model between two blocks, or say why the old one stays."""
        try:
            if isinstance(model, InputError):
                raise model
            if (digest := model.digest if model else None) != self.digest:
                if self._monitor:
                    self._monitor.set_model(model)
                    if model:
                        self._last_good.keep(model)
                self._model = model
                log.info("%s: the model is now %.12s", self.name, digest or "none")
        except InputError as error:
            self._last_good.report(error)
        else:
            self._last_good.resolve()

    def _open(self, rate: float, unit: str | None, full_scale: float | None) -> Pipeline:
        monitor_with = partial(Pipeline, SignalFormat(rate, unit, full_scale), self._settings)
        self._monitor = None
        try:
            self._monitor = monitor_with(self._model)
        except InputError as error:
            previous = self._last_good.instead_of(error)
            self._monitor, self._model = monitor_with(previous), previous
            self._last_good.report(error)
        self._format = rate, unit, full_scale
        if self._model:
            self._last_good.keep(self._model)
        return self._monitor

    def _judge(self, verdicts: list[Verdict]) -> None:
        for verdict in verdicts:
            time = now()
            alerts = self._alerts(verdict, time)
            alarms = self._alarms.state
            news = verdict.state, verdict.label, verdict.fault, alarms
            if self._told is None:
                log.info("%s: first verdict, %s: %s", self.name, verdict.state, verdict.reason)
            state = trend = None
            if self._trend_due < verdict.duration / 2:
                self._trend_due = max(0.0, self._trend_due + self._interval)
                trend = Trend.of(self.name, time, verdict)
            self._trend_due -= verdict.duration
            if trend or news != self._told:
                state, self._told = PointState.of(self.name, time, verdict, alarms), news
            update = Update(
                time=time, point=self.name, alarms=alarms, alerts=alerts, state=state, trend=trend
            )
            for sink in self._sinks:
                sink(update)

    def _alerts(self, verdict: Verdict, time: datetime) -> tuple[Alert, ...]:
        alerts = [Alert.of(self.name, time, event) for event in self._alarms.update(verdict)]
        if not alerts:
            return ()
        ago = self._monitor.time - verdict.time if self._monitor else 0.0
        waveform = self._clips.capture(alerts[-1], ago)
        return tuple(replace(alert, waveform=waveform) for alert in alerts)


def log_alerts(update: Update) -> None:
    """A sink."""
    for alert in update.alerts:
        level = logging.WARNING if alert.event == "raised" else logging.INFO
        what = alert.event, alert.severity, alert.state, alert.reason, alert.id
        log.log(level, "%s: %s %s (%s): %s [%s]", update.point, *what)
