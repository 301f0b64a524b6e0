"""How unlike a signal is to those that a model was trained on."""

from dataclasses import dataclass

import numpy as np

from edge_gslsf.arrays import Array

MARGIN = 1.5  # over the variation that was measured


@dataclass(frozen=True, eq=False)
class Baseline:
    """What each class looked like to the learnt filters, and how much it varied. Distances are in dB."""

    emphasis: Array  # (filters,): the weight of each filter in a profile
    profiles: Array  # (n, filters): seconds of signal that span the training
    owners: Array  # (n,): the class of each profile
    slack: Array  # (classes, ways, filters): the furthest that a profile may move in each harmless way
    tolerances: Array  # (classes,): how far beyond that an endless signal may lie
    scatter: Array  # (classes,): how far one window strays from the mean of an endless signal
    levels: Array  # (classes, 2): the RMS of the quietest and the loudest second
    kurtosis: Array  # (classes,): that of the most impulsive second

    def change(self, responses: Array, label: int) -> float:
        """Above 1, windows with these `responses`, (n, filters), do not fit the class of that index."""
        offsets = profiles_of(responses, self.emphasis).mean(axis=0) - self.profiles[self.owners == label]
        ways = self.slack[label]
        along, lengths = offsets @ ways.T, np.square(ways).sum(axis=1) + 1e-12
        moved = np.clip(along / lengths, 0, 1)
        squares = np.square(offsets).sum(axis=1, keepdims=True) - moved * (2 * along - moved * lengths)
        # The mean of a few windows strays further than the mean of many.
        allowed = self.tolerances[label] ** 2 + (MARGIN * self.scatter[label]) ** 2 / len(responses)
        return float(max(squares.min(), 0) / allowed) ** 0.5


def profiles_of(responses: Array, emphasis: Array) -> Array:
    """Each filter's weighted response in dB about the window's mean, which no gain changes."""
    decibels = 20 * np.log10(np.maximum(responses, 1e-30))
    return (decibels - (decibels @ emphasis)[:, None] / emphasis.sum()) * emphasis


def moments(windows: Array) -> Array:
    """The second and the fourth moment, (n, 2), of windows whose means are zero."""
    squares = np.square(windows, dtype=float)
    sums = np.column_stack([squares.sum(axis=1), np.einsum("ij,ij->i", squares, squares)])
    return np.maximum(sums / windows.shape[1], 1e-100)
