"""Samples in, a verdict a second out: the one path that `diagnose` and the daemon share."""

from dataclasses import replace as amend
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from edge_gslsf.arrays import Array
from edge_gslsf.errors import InputError
from edge_gslsf.machine.bearings import parse_bearing
from edge_gslsf.monitor import quality
from edge_gslsf.monitor.classifier import Classification, Classifier
from edge_gslsf.monitor.decision import decide
from edge_gslsf.monitor.evidence import EnvelopeAnalysis, Evidence
from edge_gslsf.monitor.frame import Frame
from edge_gslsf.monitor.metrics import measure
from edge_gslsf.monitor.settings import MonitorSettings
from edge_gslsf.monitor.shaft import Shaft
from edge_gslsf.monitor.spectra import EnvelopeSpectrum
from edge_gslsf.monitor.verdict import Metrics, SpeedSource, Verdict
from edge_gslsf.signal.format import SignalFormat
from edge_gslsf.signal.units import conversion, quantity

if TYPE_CHECKING:
    from edge_gslsf.model.classifier import Model

LOWEST_RATE, HIGHEST_RATE = 100, 10_000_000
FEWEST_SAMPLES = 32
# Without a model to say what running looks like, a machine is stopped below a sensor's own noise.
NOISE_FLOOR_G, NOISE_FLOOR_OF_FULL_SCALE = 0.002, 3e-5


class Pipeline:
    """Judges one channel of calibrated samples. Verdicts do not depend on how they are cut into blocks.

    One thread at a time may use it. Assign `reported_rpm` whenever the plant reports a speed, and None once
    that is stale.
    """

    def __init__(self, format: SignalFormat, settings: MonitorSettings, model: "Model | None" = None) -> None:
        rate = format.sample_rate
        if not LOWEST_RATE <= rate <= HIGHEST_RATE:
            raise InputError(f"cannot judge a signal at {rate:g} Hz; sample at 100 Hz to 10 MHz")
        self.format, self.settings = format, settings
        self.reported_rpm: float | None = None
        self.time = 0.0  # seconds of signal up to the last verdict, gaps included
        self._envelope = EnvelopeAnalysis(parse_bearing(settings.bearing), rate) if settings.bearing else None
        self._buffer, self._filled = np.empty(round(rate), np.float32), 0
        self._unbroken = False  # whether the buffer continues a frame that was judged
        self.set_model(model)

    @property
    def _rpm(self) -> float | None:
        return self.settings.rpm if self.reported_rpm is None else self.reported_rpm

    def set_model(self, model: "Model | None") -> None:
        """Judge by another model from the next verdict on. If it does not suit the signal, the old stays."""
        self._classifier = model and Classifier(model, self.format)

    def envelope_spectrum(self) -> EnvelopeSpectrum | None:
        """The envelope spectrum behind the latest verdict, or None if it rests on none."""
        return self._envelope.spectrum() if self._envelope else None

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
        return self.outage(f"The signal has a gap: {seconds:.3g} s of samples were lost.", seconds)

    def outage(self, reason: str, seconds: float) -> list[Verdict]:
        """The source gave nothing for `seconds`. The unfinished frame before that is lost with it."""
        start = self.time
        self._skip()
        self._reset()
        self.time += seconds
        metrics = Metrics(rpm=self._rpm, unit=self.format.unit)
        return [self._stamp(Verdict(state="sensor_fault", reason=reason, metrics=metrics), self.time - start)]

    def _skip(self) -> None:
        self.time += self._filled / self.format.sample_rate
        self._filled, self._unbroken = 0, False

    def _reset(self) -> None:
        if self._classifier:
            self._classifier.reset()
        if self._envelope:
            self._envelope.reset()

    def _stamp(self, verdict: Verdict, seconds: float) -> Verdict:
        return replace(verdict, time=self.time, duration=seconds)

    def _judge(self, *, last: bool) -> Verdict:
        frame = Frame(self._buffer[: self._filled], self.format.sample_rate)
        self._skip()
        self._unbroken = True
        metrics = measure(frame, self.format.unit, self._rpm, self.settings.machine)
        if verdict := self._screen(frame):
            self._reset()
        else:
            if self._rpm:
                source: SpeedSource = "given" if self.reported_rpm is None else "topic"
                frame.shaft = Shaft.steady(self._rpm, source, frame.seconds)
                metrics = replace(metrics, rpm_source=source)
            classified = self._classifier.classify(frame, last=last) if self._classifier else None
            evidence = self._evidence(frame, classified)
            verdict = decide(classified, evidence, quality.mains_hum(frame))
            if self._envelope and (evidence.pending or not self._rpm):
                verdict = replace(verdict, envelope_abstains=True)
            if classified and verdict.state not in ("stopped", "sensor_fault"):
                verdict = replace(verdict, probabilities=classified.probabilities)
                metrics = replace(metrics, novelty=classified.novelty)
        return self._stamp(replace(verdict, metrics=metrics), frame.seconds)

    def _screen(self, frame: Frame) -> Verdict | None:
        """The verdict on a frame that shows no running machine."""
        if problem := quality.sensor_problem(frame, self.format.full_scale):
            return Verdict(state="sensor_fault", reason=problem)
        if self._rpm == 0:
            return Verdict(state="stopped", reason="The shaft speed is 0 rpm.")
        if quality.is_silent(frame, self.format.full_scale):
            return Verdict(state="stopped", reason="The signal is only the converter's own noise.")
        if frame.rms < (limit := self._stopped_below()):
            return Verdict(
                state="stopped", reason=f"The RMS is {frame.rms:.2g}, below the {limit:.2g} of running."
            )
        return None

    def _stopped_below(self) -> float:
        if self.settings.stopped_below or self._classifier:
            return self.settings.stopped_below or 0.0
        if quantity(self.format.unit) == "acceleration":
            return NOISE_FLOOR_G * conversion("g", self.format.unit)
        return NOISE_FLOOR_OF_FULL_SCALE * (self.format.full_scale or 0.0)

    def _evidence(self, frame: Frame, classified: Classification | None) -> Evidence:
        evidence = self._envelope.examine(frame) if self._envelope else Evidence(doubt="no bearing is given")
        if classified is None and self._classifier:
            return amend(evidence, doubt="the signal is shorter than the model's window", pending=True)
        if classified is None and evidence.doubt:
            return amend(evidence, doubt=f"there is no model, and {evidence.doubt}")
        return evidence
