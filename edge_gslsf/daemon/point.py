"""One measuring point: its source's events in, its alerts, state and trends out."""

import logging
from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from edge_gslsf.daemon.config import Config
from edge_gslsf.daemon.models import Candidate, LastGoodModel
from edge_gslsf.daemon.speed import SpeedTopic
from edge_gslsf.daemon.waveforms import Recorder
from edge_gslsf.errors import InputError
from edge_gslsf.model.classifier import Model
from edge_gslsf.monitor.alarms import AlarmEvent, Alarms, AlarmState
from edge_gslsf.monitor.pipeline import Monitor
from edge_gslsf.monitor.verdict import Verdict
from edge_gslsf.publish.messages import Alert, Metrics, State
from edge_gslsf.publish.publisher import Publisher
from edge_gslsf.signal.format import SignalFormat
from edge_gslsf.sources.events import Block

log = logging.getLogger(__name__)

Commit = Callable[[str, Sequence[Alert], AlarmState], None]


class WatchedPoint:
    def __init__(
        self,
        name: str,
        config: Config,
        *,
        model: Candidate,
        last_good: LastGoodModel,
        alarm_state: AlarmState | None,
        speed: SpeedTopic | None,
        recorder: Recorder,
        publisher: Publisher,
        commit: Commit,
    ) -> None:
        self.name = name
        if isinstance(model, InputError):
            error, model = model, last_good.instead_of(model)
            last_good.report(error)
        self._model: Model | None = model
        self._settings = settings = config.points[name]
        self._column = config.points_of(settings.source).index(name)
        self._interval = config.metrics_interval
        self._alarms = Alarms(settings.alarms, alarm_state)
        self._last_good, self._speed, self._recorder = last_good, speed, recorder
        self._publisher, self._commit = publisher, commit
        self._monitor: Monitor | None = None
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
            self._recorder.begin(self.name, SignalFormat(rate, unit, full_scale))
        elif block.lost:
            self._judge(monitor.gap(block.lost / rate))
            self._recorder.begin(self.name, SignalFormat(rate, unit, full_scale))
        if self._speed:
            monitor.rpm = self._speed.rpm(self._settings.rpm_stale_after)
        samples = block.samples[:, self._column]
        self._recorder.add(samples)
        self._judge(monitor.feed(samples))

    def blind(self, cause: str, seconds: float) -> None:
        reason = f"There is no signal to judge: {cause}."
        if self._monitor:
            self._judge(self._monitor.blind(reason, seconds))
        else:
            self._judge([Verdict(state="sensor_fault", reason=reason, seconds=seconds)])
        self._recorder.finish()

    def finish(self) -> None:
        """The signal has ended."""
        if self._monitor:
            self._judge(self._monitor.finish())
        self._recorder.finish()

    def interrupt(self) -> None:
        self._recorder.finish()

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

    def _open(self, rate: float, unit: str | None, full_scale: float | None) -> Monitor:
        monitor_with = partial(Monitor, rate, self._settings, unit=unit, full_scale=full_scale)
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
            if events := self._alarms.update(verdict):
                self._alert(events, self._monitor.time - verdict.time if self._monitor else 0.0)
            news = verdict.state, verdict.label, verdict.fault, self._alarms.state
            if self._told is None:
                log.info("%s: first verdict, %s: %s", self.name, verdict.state, verdict.reason)
            if (due := self._trend_due < verdict.seconds / 2) or news != self._told:
                self._told = news
                self._publisher.state(State.of(self.name, verdict, self._alarms.state))
            if due:
                self._trend_due = max(0.0, self._trend_due + self._interval)
                self._publisher.metrics(Metrics.of(self.name, verdict))
            self._trend_due -= verdict.seconds

    def _alert(self, events: list[AlarmEvent], ago: float) -> None:
        alerts = [Alert.of(self.name, event, None) for event in events]
        waveform = self._recorder.capture(alerts[-1], ago)
        self._commit(self.name, [replace(alert, waveform=waveform) for alert in alerts], self._alarms.state)
        for alert in alerts:
            level = logging.WARNING if alert.event == "raised" else logging.INFO
            what = alert.event, alert.severity, alert.state, alert.reason, alert.id
            log.log(level, "%s: %s %s (%s): %s [%s]", self.name, *what)
