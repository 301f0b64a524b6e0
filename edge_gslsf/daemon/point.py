"""One measuring point: its source's events in, its verdicts to its reporter and its learning."""

import logging
import math
import time
from datetime import datetime, timedelta

from edge_gslsf.daemon.learning import Learning
from edge_gslsf.daemon.models import Candidate, ModelFiles, Stored
from edge_gslsf.daemon.reporter import Reporter
from edge_gslsf.daemon.shared import Shared
from edge_gslsf.errors import InputError
from edge_gslsf.model.classifier import Model
from edge_gslsf.monitor.grade import CHECK_SENSOR
from edge_gslsf.monitor.pipeline import Pipeline
from edge_gslsf.monitor.verdict import Verdict
from edge_gslsf.signal.format import SignalFormat
from edge_gslsf.sources.events import Block
from edge_gslsf.state.control import Live
from edge_gslsf.state.messages import Trend, now
from edge_gslsf.state.plant import Action, PointNow

log = logging.getLogger(__name__)

STALE_SECONDS = 30.0


class WatchedPoint:
    """For the verdict thread only, but for `check` and `reconfigure`."""

    def __init__(self, name: str, configured: Candidate, reporter: Reporter, shared: Shared) -> None:
        self.name, self._reporter, self._shared = name, reporter, shared
        self._settings = shared.config.points[name]
        self._column, self._tacho_column = shared.config.columns(name)
        self.files = ModelFiles(shared.config, name, shared.problems)
        self.learning = Learning(name, self.files, self.files.start(configured), shared)
        self._pipeline: Pipeline | None = None
        self._format: SignalFormat | None = None
        self._into_second = 0  # samples since the last verdict
        self._follows_on = False  # whether the next sample continues the last
        self._snapshot_origin: datetime | None = None  # the time at which the pipeline's own was 0
        self._judged_at = -math.inf

    @property
    def digest(self) -> str | None:
        return self.learning.model.digest if self.learning.model else None

    def feed(self, block: Block) -> None:
        """Raises `InputError` if the point's model cannot work on this signal."""
        format, pipeline = block.formats[self._column], self._pipeline
        if pipeline is None or format != pipeline.format:
            pipeline = self._open(format)
        elif block.lost:
            self._judge(pipeline.gap(block.lost / format.sample_rate))
            self._break_off()
        if block.time and not self._snapshot_origin:
            self._snapshot_origin = block.time - timedelta(seconds=pipeline.time)
        if not self._follows_on:
            self._reporter.clips.begin(format)
            self._follows_on = True
        pipeline.reported_rpm = self._shared.topics.speed(self._settings)
        pipeline.run_signal = self._shared.topics.running(self._settings)

        # No further than the next verdict at a time, since that may change the model or end a clip.
        # So nothing depends on the size of the blocks, which changes with the speed of a replay.
        second, start = round(format.sample_rate), 0
        while start < len(block.samples):
            frames = block.samples[start : start + second - self._into_second]
            start += len(frames)
            self._into_second = (self._into_second + len(frames)) % second
            samples = frames[:, self._column]
            self._reporter.clips.add(samples)
            tacho = None if self._tacho_column is None else frames[:, self._tacho_column]
            self._judge(pipeline.feed(samples, tacho))

    def no_signal(self, cause: str, seconds: float) -> None:
        reason = f"There is no signal to judge: {cause}."
        if self._pipeline:
            self._judge(self._pipeline.outage(reason, seconds))
        else:
            self._judge([Verdict(state="sensor_fault", reason=reason, advice=CHECK_SENSOR, duration=seconds)])
        self._break_off()

    def start_afresh(self) -> None:
        """Forget the signal so far. What has been learnt, and the alarms, stay."""
        self._pipeline = None

    def finish(self) -> None:
        """The signal, or one snapshot, has ended."""
        if self._pipeline:
            self._judge(self._pipeline.finish())
        self._reporter.end_interval()
        self._break_off()
        self._snapshot_origin = None

    def stop(self) -> None:
        self._reporter.end_interval()
        self._reporter.clips.finish()
        self.learning.save()

    def check(self, model: Model) -> None:
        """Raise `InputError` unless the model suits the point's signal. Any thread may call it."""
        if self._format is None:
            raise InputError(f"{self.name} has had no signal yet to check the model against; try again later")
        Pipeline(self._format, self._settings, model)

    def reconfigure(self, configured: Candidate) -> Stored | None:
        """On the disk thread: what the point should adopt after a reload, if anything."""
        if isinstance(configured, Model) and self._format:
            try:
                self.check(configured)
            except InputError as error:
                configured = error
        return self.files.reconfigure(configured)

    def adopt(self, stored: Stored) -> None:
        """Judge and learn as the files now say, from the next verdict on."""
        self.learning = Learning(self.name, self.files, stored, self._shared)
        if self._pipeline:
            try:
                self.learning.open(self._pipeline.format)
                self._apply_model(self._pipeline)
            except InputError:
                self._pipeline = None  # the next block finds another model, or says why none will do
        log.info("%s: the model is now %.12s", self.name, self.digest or "none")

    def accept(self, condition: str) -> str:
        description = self.learning.accept(condition)
        if self._pipeline:
            self._apply_model(self._pipeline)
        return description

    def end_alarms(self, reason: str) -> bool:
        """Says whether any stood. What the pipeline remembers is of the machine before its repair."""
        self.start_afresh()
        return self._reporter.end_alarms(reason)

    def now(self) -> PointNow:
        model = self.learning.model
        faults = map(str, model.classes[~model.healthy]) if model else ()
        return PointNow(
            state=self._reporter.state(),
            trend=self._reporter.trend,
            stale=time.monotonic() - self._judged_at >= STALE_SECONDS,
            asset=self._settings.asset,
            description=self._settings.description,
            learning=self.learning.sentence,
            conditions=self.learning.conditions,
            classes=tuple(faults),
        )

    def live(self) -> Live:
        state, latest = self._reporter.state(), self._reporter.latest
        if not (state and latest and self._format):
            raise InputError(state.reason if state else f"{self.name} has had no signal yet")
        samples = self._reporter.clips.latest(1.0 if self._follows_on else 0.0)
        return Live(samples.tobytes(), self._format, state, Trend.of(self.name, state.time, latest[0]))

    def _open(self, format: SignalFormat) -> Pipeline:
        self._pipeline, self._format, self._snapshot_origin = None, format, None
        self._break_off()
        pipeline = Pipeline(format, self._settings)
        try:
            self.learning.open(format)
            self._apply_model(pipeline)
        except InputError as error:
            if self.learning.is_own:
                raise InputError(f"{error}; or, if the signal has changed for good, use 'relearn'") from None
            previous = Stored(self.files.previous_instead_of(error), None)
            self.learning = Learning(self.name, self.files, previous, self._shared)
            self.learning.open(format)
            self._apply_model(pipeline)
        self._pipeline = pipeline
        return pipeline

    def _apply_model(self, pipeline: Pipeline) -> None:
        model = self.learning.model
        pipeline.set_model(model)
        pipeline.learning = self.learning.active
        if model:
            self._shared.disk.submit(self.files.keep_copy, model)

    def _break_off(self) -> None:
        """The next sample does not follow on from the last."""
        self._reporter.clips.finish()
        self._into_second, self._follows_on = 0, False

    def _judge(self, verdicts: list[Verdict]) -> None:
        for verdict in verdicts:
            self._judged_at = time.monotonic()
            moment = now()
            if self._snapshot_origin:
                moment = self._snapshot_origin + timedelta(seconds=verdict.time - verdict.duration)
            self._reporter.learning = self.learning.share
            self._reporter.report(verdict, moment)
            self._learn(verdict, moment)

    def _learn(self, verdict: Verdict, moment: datetime) -> None:
        learning = self.learning
        if not (learning.add(verdict, alarmed=self._reporter.alarms.faulty) and self._pipeline):
            return
        self._apply_model(self._pipeline)
        if not learning.active:
            log.info("%s has learnt its baseline. %s", self.name, learning.sentence)
            text = learning.sentence or ""
            self._shared.history.record(Action(time=moment, point=self.name, kind="learnt", text=text))
