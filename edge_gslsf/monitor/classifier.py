"""Classifying a stream: resampled, cut into windows, and held against the model's training."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from edge_gslsf.errors import InputError
from edge_gslsf.model.labels import is_healthy
from edge_gslsf.model.windows import moments
from edge_gslsf.monitor.frame import Frame
from edge_gslsf.signal.format import SignalFormat
from edge_gslsf.signal.resampling import Resampler, check_rate

if TYPE_CHECKING:  # a monitor without a model loads no Numba
    from edge_gslsf.model.classifier import Model


class Classification(NamedTuple):
    label: str
    healthy: bool
    probabilities: dict[str, float]
    change: float  # of the spectrum's shape, over the most that the class tolerates
    louder: float  # the RMS over that of the class's loudest second
    sharper: float  # the kurtosis over that of the class's most impulsive second
    fall: float  # the RMS over that of the quietest second of any class

    @property
    def novelty(self) -> float:
        """Above 1 is new. Twice the level or kurtosis is new in a sound bearing, but expected of a fault."""
        return max(self.change, math.log2(max(self.louder, self.sharper)) if self.healthy else 0)


class Classifier:
    def __init__(self, model: "Model", format: SignalFormat) -> None:
        check_rate(format.sample_rate, model.sample_rate)
        if model.novelty is None:
            raise InputError("the model has no baseline to judge novelty by; train it again")
        self.model, self._baseline, self._sample_rate = model, model.novelty, format.sample_rate
        self._scale = format.factor_to(model.unit)
        self._labels = [str(label) for label in model.classes]
        self._healthy = np.array([is_healthy(label) for label in self._labels])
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
        windows = samples[:whole].reshape(-1, model.window)
        windows -= windows.mean(axis=1, keepdims=True)
        windows *= self._scale
        features = model.transform(windows)
        probabilities = model.classify(features).mean(axis=0)
        # Doubt between two faults is no vote for health.
        healthy = bool(probabilities[self._healthy].sum() > 0.5)
        label = int(np.where(self._healthy == healthy, probabilities, -1).argmax())
        baseline, (second, fourth) = self._baseline, moments(windows).mean(axis=0).tolist()
        self._latest = Classification(
            self._labels[label],
            healthy,
            dict(zip(self._labels, np.minimum(probabilities, 1).tolist(), strict=True)),
            change=baseline.change(model.responses(features), label, healthy),
            louder=second**0.5 / float(baseline.levels[label, 1]),
            sharper=fourth / second**2 / float(baseline.kurtosis[label]),
            fall=second**0.5 / float(baseline.levels.min()),
        )
        return self._latest
