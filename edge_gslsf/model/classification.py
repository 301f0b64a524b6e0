"""What a model makes of about a second of signal: its class, and how well it fits that class."""

import math
from typing import NamedTuple

import numpy as np

from edge_gslsf.arrays import Array
from edge_gslsf.errors import InputError
from edge_gslsf.model.classifier import Model
from edge_gslsf.model.novelty import NoveltyReference
from edge_gslsf.model.windows import moments


class Classification(NamedTuple):
    label: str
    healthy: bool
    probabilities: dict[str, float]
    change: float  # of the spectrum's shape, over the most that the class tolerates: above 1 is new
    louder: float | None  # the RMS over that of the loudest healthy second; None without a healthy class
    sharper: float | None  # the kurtosis over that of the most impulsive healthy second
    fall: float  # the RMS over that of the quietest second of any class

    @property
    def novelty(self) -> float:
        """Above 1 is new. Twice the level or kurtosis is new in a sound bearing, but expected of a fault."""
        if not (self.healthy and self.louder and self.sharper):
            return self.change
        return max(self.change, math.log2(max(self.louder, self.sharper)))


class _Choice(NamedTuple):
    change: float
    label: int
    probabilities: Array


def classify(model: Model, windows: Array) -> Classification:
    """Judge `windows`, (n, model.window), which are in the model's rate and unit, as one stretch."""
    if (reference := model.novelty) is None:
        raise InputError("the model has no reference to judge novelty by; train it again")
    features = model.transform(windows)
    choice = _choose(model, reference, features, refined=True)
    if model.refinement and choice.change > 1:
        # Unlabelled signal must never cost the model a fault that its labels alone let it know.
        unrefined = _choose(model, reference, features, refined=False)
        choice = unrefined if unrefined.change <= 1 else choice
    second, fourth = moments(windows).mean(axis=0).tolist()
    rms, kurtosis, knows_health = second**0.5, fourth / second**2, model.healthy.any()
    return Classification(
        model.labels[choice.label],
        bool(model.healthy[choice.label]),
        dict(zip(model.labels, np.minimum(choice.probabilities, 1).tolist(), strict=True)),
        change=choice.change,
        louder=rms / float(reference.levels[model.healthy].max()) if knows_health else None,
        sharper=kurtosis / float(reference.kurtosis[model.healthy].max()) if knows_health else None,
        fall=rms / float(reference.levels.min()),
    )


def _choose(model: Model, reference: NoveltyReference, features: Array, *, refined: bool) -> _Choice:
    probabilities = model.classify(features, refined=refined).mean(axis=0)
    # Doubt between two faults is no vote for health.
    healthy = bool(probabilities[model.healthy].sum() > 0.5)
    label = int(np.where(model.healthy == healthy, probabilities, -1).argmax())
    change = reference.change(model.decibels(features), label, healthy, float(probabilities[label]))
    return _Choice(change, label, probabilities)
