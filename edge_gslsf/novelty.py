"""How unlike a signal is to those that a model was trained on."""

import math
from dataclasses import dataclass

import numpy as np

from edge_gslsf.arrays import Array

DECIBELS = 20 / np.log(10)
MARGIN = 1.5  # over the variation that was measured
LOUDER = 2.0  # twice the loudest healthy second is new, whatever its shape


@dataclass(frozen=True, eq=False)
class Baseline:
    """What each class looked like to the learnt filters, and how much it varied. Distances are in dB."""

    profiles: Array  # (n, filters): seconds of signal that span the training
    owners: Array  # (n,): the class of each profile
    slack: Array  # (classes, ways, filters): the furthest that a profile may move in each harmless way
    tolerances: Array  # (classes,): how far beyond that an endless signal may lie
    scatter: Array  # (classes,): how far one window strays from the mean of an endless signal
    levels: Array  # (classes, 2): the RMS of the quietest and the loudest second

    def novelty(self, responses: Array, label: int, level: float | None = None) -> float:
        """Above 1, windows with these `responses`, (n, filters), do not belong to the class of that index.

        `level` is their RMS, where a rise in it is to count.
        """
        offsets = profiles_of(responses).mean(axis=0) - self.profiles[self.owners == label]
        ways = self.slack[label]
        along, lengths = offsets @ ways.T, np.square(ways).sum(axis=1) + 1e-12
        moved = np.clip(along / lengths, 0, 1)
        squares = np.square(offsets).sum(axis=1, keepdims=True) - moved * (2 * along - moved * lengths)
        # The mean of a few windows strays further than the mean of many.
        allowed = self.tolerances[label] ** 2 + (MARGIN * self.scatter[label]) ** 2 / len(responses)
        change = float(max(squares.min(), 0) / allowed) ** 0.5
        return change if level is None else max(change, math.log(max(self.rise(level, label), 1), LOUDER))

    def rise(self, level: float, label: int) -> float:
        """An RMS over that of the class's loudest second."""
        return level / float(self.levels[label, 1])


def profiles_of(responses: Array) -> Array:
    """Each filter's response in dB about the window's mean, which no gain changes.

    Scaled so that the Euclidean distance between two profiles is the RMS of their differences.
    """
    decibels = np.log(np.maximum(responses, 1e-30)) * float(DECIBELS / np.sqrt(responses.shape[1]))
    return decibels - decibels.mean(axis=1, keepdims=True)
