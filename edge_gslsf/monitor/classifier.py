"""Classifying a stream: resampled, cut into windows, and held against the model's training."""

import numpy as np

from edge_gslsf.model.classification import Classification, classify
from edge_gslsf.model.classifier import Model
from edge_gslsf.monitor.frame import Frame
from edge_gslsf.signal.format import SignalFormat
from edge_gslsf.signal.resampling import Resampler, check_rate


class Classifier:
    def __init__(self, model: Model, format: SignalFormat) -> None:
        check_rate(format.sample_rate, model.sample_rate)
        self.model, self._sample_rate = model, format.sample_rate
        self._scale = format.factor_to(model.unit)
        self.reset()

    def reset(self) -> None:
        """Start afresh, so that no window spans a gap."""
        self._resampler = Resampler(self._sample_rate, self.model.sample_rate)
        self._waiting = np.empty(0, np.float32)
        self._latest: Classification | None = None

    def classify(self, frame: Frame, *, last: bool = False) -> Classification | None:
        """The class of the windows that this frame completes, or else the one before."""
        model = self.model
        samples = np.concatenate([self._waiting, self._resampler.feed(frame.samples, last=last)])
        whole = len(samples) // model.window * model.window
        self._waiting = samples[whole:].copy()
        if not whole:
            return self._latest
        self._latest = classify(model, samples[:whole].reshape(-1, model.window) * self._scale)
        return self._latest
