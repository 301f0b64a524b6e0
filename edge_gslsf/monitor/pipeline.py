"""Samples in, a verdict a second out: the one path that `diagnose` and the daemon share."""

from dataclasses import replace as amend
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from edge_gslsf.arrays import Array
from edge_gslsf.errors import InputError
from edge_gslsf.machine.bearings import parse_bearing
from edge_gslsf.monitor import quality
from edge_gslsf.monitor.classifier import Classifier, Opinion
from edge_gslsf.monitor.decision import decide
from edge_gslsf.monitor.evidence import Evidence, LineSearch
from edge_gslsf.monitor.frame import Frame
from edge_gslsf.monitor.metrics import measure
from edge_gslsf.monitor.settings import MonitorSettings
from edge_gslsf.monitor.verdict import Metrics, Verdict
from edge_gslsf.signal.units import conversion, quantity

if TYPE_CHECKING:
    from edge_gslsf.model.classifier import Model

LOWEST_RATE, HIGHEST_RATE = 100, 10_000_000
FEWEST_SAMPLES = 32
# Without a model to say what running looks like, a machine is stopped below a sensor's own noise.
NOISE_FLOOR_G, NOISE_FLOOR_OF_FULL_SCALE = 0.002, 3e-5


class Monitor:
    """Judges one channel. Verdicts do not depend on how the samples are cut into blocks.

    Assign `rpm` whenever the speed changes, and None when it is no longer known.
    """

    def __init__(
        self,
        sample_rate: float,
        settings: MonitorSettings,
        model: "Model | None" = None,
        *,
        unit: str | None = None,
        full_scale: float | None = None,
    ) -> None:
        if not LOWEST_RATE <= sample_rate <= HIGHEST_RATE:
            raise InputError(f"cannot judge a signal at {sample_rate:g} Hz; sample at 100 Hz to 10 MHz")
        self.sample_rate, self.settings, self.rpm = sample_rate, settings, settings.rpm
        self.unit, self._full_scale = unit, full_scale
        self.lines = LineSearch(parse_bearing(settings.bearing), sample_rate) if settings.bearing else None
        self.time = 0.0  # seconds of signal up to the last verdict, gaps included
        self._buffer, self._filled = np.empty(round(sample_rate), np.float32), 0
        self._unbroken = False  # whether the buffer continues a frame that was judged
        self.set_model(model)

    def set_model(self, model: "Model | None") -> None:
        """Judge by another model from the next verdict on. If it does not suit the signal, the old stays."""
        self._classifier = model and Classifier(model, self.sample_rate, self.unit, self._full_scale)

    def feed(self, samples: Array) -> list[Verdict]:
        verdicts = []
        while len(samples):
            taken = min(len(samples), len(self._buffer) - self._filled)
            self._buffer[self._filled : self._filled + taken] = samples[:taken]
            samples, self._filled = samples[taken:], self._filled + taken
            if self._filled == len(self._buffer):
                verdicts.append(self._judge(last=False))
        return verdicts

    def finish(self) -> list[Verdict]:
        """Judge what is left at the end of a signal, unless it is a scrap after a verdict."""
        enough = len(self._buffer) // 2 if self._unbroken else FEWEST_SAMPLES
        verdicts = [self._judge(last=True)] if self._filled >= enough else []
        self._skip()
        return verdicts

    def gap(self, seconds: float) -> list[Verdict]:
        """Samples were lost. Nothing before the gap is joined to anything after it."""
        return self.blind(f"The signal has a gap: {seconds:.3g} s of samples were lost.", seconds)

    def blind(self, reason: str, seconds: float) -> list[Verdict]:
        """The source gave nothing for `seconds`. The unfinished frame before that is lost with it."""
        start = self.time
        self._skip()
        self._forget()
        self.time += seconds
        metrics = Metrics(rpm=self.rpm, unit=self.unit)
        return [self._stamp(Verdict(state="sensor_fault", reason=reason, metrics=metrics), self.time - start)]

    def _skip(self) -> None:
        self.time += self._filled / self.sample_rate
        self._filled, self._unbroken = 0, False

    def _forget(self) -> None:
        if self._classifier:
            self._classifier.forget()
        if self.lines:
            self.lines.envelope.forget()

    def _stamp(self, verdict: Verdict, seconds: float) -> Verdict:
        return replace(verdict, time=self.time, seconds=seconds)

    def _judge(self, *, last: bool) -> Verdict:
        frame = Frame(self._buffer[: self._filled], self.sample_rate)
        self._skip()
        self._unbroken = True
        metrics = measure(frame, self.unit, self.rpm, self.settings.machine)
        if verdict := self._screen(frame):
            self._forget()
        else:
            opinion = self._classifier.hear(frame, last=last) if self._classifier else None
            evidence = self._evidence(frame, opinion)
            verdict = decide(opinion, evidence, quality.mains_hum(frame))
            if self.lines and (evidence.pending or not self.rpm):
                verdict = replace(verdict, envelope_abstains=True)
            if opinion and verdict.state not in ("stopped", "sensor_fault"):
                verdict = replace(verdict, probabilities=opinion.probabilities)
                metrics = replace(metrics, novelty=opinion.novelty)
        return self._stamp(replace(verdict, metrics=metrics), frame.seconds)

    def _screen(self, frame: Frame) -> Verdict | None:
        """The verdict on a frame that needs no witness, because it shows no running machine."""
        if problem := quality.sensor_problem(frame, self._full_scale):
            return Verdict(state="sensor_fault", reason=problem)
        if self.rpm == 0:
            return Verdict(state="stopped", reason="The shaft speed is 0 rpm.")
        if quality.is_silent(frame, self._full_scale):
            return Verdict(state="stopped", reason="The signal is only the converter's own noise.")
        if frame.rms < (limit := self._stopped_below()):
            return Verdict(
                state="stopped", reason=f"The RMS is {frame.rms:.2g}, below the {limit:.2g} of running."
            )
        return None

    def _stopped_below(self) -> float:
        if self.settings.stopped_below or self._classifier:
            return self.settings.stopped_below or 0.0
        if quantity(self.unit) == "acceleration":
            return NOISE_FLOOR_G * conversion("g", self.unit)
        return NOISE_FLOOR_OF_FULL_SCALE * (self._full_scale or 0.0)

    def _evidence(self, frame: Frame, opinion: Opinion | None) -> Evidence:
        evidence = self.lines.hear(frame, self.rpm) if self.lines else Evidence(doubt="no bearing is given")
        if opinion is None and self._classifier:
            return amend(evidence, doubt="the signal is shorter than the model's window", pending=True)
        if opinion is None and evidence.doubt:
            return amend(evidence, doubt=f"there is no model, and {evidence.doubt}")
        return evidence
