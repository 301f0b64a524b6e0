"""Samples in, a verdict a second out: the one path that `diagnose` and the daemon share."""

from dataclasses import replace as amend
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from edge_gslsf.arrays import Array, Samples
from edge_gslsf.errors import InputError
from edge_gslsf.machine.iso import STRICTEST
from edge_gslsf.model.classification import Classification
from edge_gslsf.monitor import quality
from edge_gslsf.monitor.classifier import Classifier
from edge_gslsf.monitor.decision import decide
from edge_gslsf.monitor.evidence import EnvelopeAnalysis, Evidence
from edge_gslsf.monitor.frame import Frame
from edge_gslsf.monitor.metrics import measure
from edge_gslsf.monitor.settings import MonitorSettings
from edge_gslsf.monitor.spectra import EnvelopeSpectrum
from edge_gslsf.monitor.speed import SpeedFinder
from edge_gslsf.monitor.verdict import Metrics, Verdict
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
        self._envelope = EnvelopeAnalysis(format, settings.bearings)
        self._speed = SpeedFinder(format, settings)
        self._buffer, self._filled = np.empty(round(rate), np.float32), 0
        self._tacho: Samples | None = None  # the tachometer's samples beside those in the buffer
        self._unbroken = False  # whether the buffer continues a frame that was judged
        self.set_model(model)

    def set_model(self, model: "Model | None") -> None:
        """Judge by another model from the next verdict on. If it does not suit the signal, the old stays."""
        self._classifier = model and Classifier(model, self.format)

    def envelope_spectrum(self) -> EnvelopeSpectrum | None:
        """The envelope spectrum behind the latest verdict, or None if it rests on none."""
        return self._envelope.spectrum()

    def feed(self, samples: Array, tacho: Array | None = None) -> list[Verdict]:
        """`tacho` holds a tachometer's sample for each of `samples`."""
        verdicts = []
        if tacho is None:
            self._tacho = None
        elif self._tacho is None:
            self._tacho = np.zeros_like(self._buffer)
        while len(samples):
            taken = min(len(samples), len(self._buffer) - self._filled)
            self._buffer[self._filled : self._filled + taken] = samples[:taken]
            if tacho is not None and self._tacho is not None:
                self._tacho[self._filled : self._filled + taken], tacho = tacho[:taken], tacho[taken:]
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
        metrics = Metrics(unit=self.format.unit)
        return [self._stamp(Verdict(state="sensor_fault", reason=reason, metrics=metrics), self.time - start)]

    def _skip(self) -> None:
        self.time += self._filled / self.format.sample_rate
        self._filled, self._unbroken = 0, False

    def _reset(self) -> None:
        if self._classifier:
            self._classifier.reset()
        self._envelope.reset()
        self._speed.reset()

    def _stamp(self, verdict: Verdict, seconds: float) -> Verdict:
        return replace(verdict, time=self.time, duration=seconds)

    def _judge(self, *, last: bool) -> Verdict:
        frame = Frame(self._buffer[: self._filled], self.format.sample_rate)
        self._skip()
        self._unbroken = True
        tacho = None if self._tacho is None else self._tacho[: len(frame.samples)]
        frame.shaft = shaft = self._speed.find(frame, self.reported_rpm, tacho)
        machine = self.settings.machine or STRICTEST
        metrics = measure(frame, self.format.unit, shaft.rpm if shaft else None, machine)
        metrics = replace(metrics, rpm_source=shaft.source if shaft else None)
        if verdict := self._screen(frame):
            self._reset()
        else:
            classified = self._classifier.classify(frame, last=last) if self._classifier else None
            evidence = self._evidence(frame, classified)
            verdict = decide(classified, evidence, quality.mains_hum(frame))
            if self.settings.bearing and (evidence.pending or not shaft):
                verdict = replace(verdict, envelope_abstains=True)
            if classified and verdict.state not in ("stopped", "sensor_fault"):
                verdict = replace(verdict, probabilities=classified.probabilities)
                metrics = replace(metrics, novelty=classified.novelty)
        return self._stamp(replace(verdict, metrics=metrics), frame.seconds)

    def _screen(self, frame: Frame) -> Verdict | None:
        """The verdict on a frame that shows no running machine."""
        if problem := quality.sensor_problem(frame, self.format.full_scale):
            return Verdict(state="sensor_fault", reason=problem)
        if 0 in (self._speed.plant_rpm, self.settings.rpm):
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
        evidence = self._envelope.examine(frame)
        if classified is None and self._classifier:
            return amend(evidence, doubt="the signal is shorter than the model's window", pending=True)
        if classified is None and evidence.doubt:
            return amend(evidence, doubt=f"there is no model, and {evidence.doubt}")
        return evidence
