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

    def change(self, responses: Array, label: int, healthy: bool) -> float:
        """Above 1, windows with these `responses`, (n, filters), do not fit the class of that index."""
        offsets = profiles_of(responses, self.emphasis).mean(axis=0) - self.profiles[self.owners == label]
        if healthy:
            square = np.square(offsets).sum(axis=1).min()
        else:
            ways = self.slack[label]
            moved = np.clip(offsets @ ways.T / (np.square(ways).sum(axis=1) + 1e-12), 0, 1)
            # Another load changes a few bands a lot, and another fault many. So take the mean size of the
            # changes, scaled to their RMS if they are Gaussian, which forgives the first.
            sizes = np.abs(offsets[:, None] - moved[:, :, None] * ways).sum(axis=2)
            square = sizes.min() ** 2 * np.pi / 2 / offsets.shape[1]
        # The mean of a few windows strays further than the mean of many.
        allowed = self.tolerances[label] ** 2 + (MARGIN * self.scatter[label]) ** 2 / len(responses)
        return float(square / allowed) ** 0.5


def profiles_of(responses: Array, emphasis: Array) -> Array:
    """Each filter's weighted response in dB about the window's mean, which no gain changes."""
    decibels = 20 * np.log10(np.maximum(responses, 1e-30))
    return (decibels - (decibels @ emphasis)[:, None] / emphasis.sum()) * emphasis


def moments(windows: Array) -> Array:
    """The second and the fourth moment, (n, 2), of windows whose means are zero."""
    squares = np.square(windows, dtype=float)
    sums = np.column_stack([squares.sum(axis=1), np.einsum("ij,ij->i", squares, squares)])
    return np.maximum(sums / windows.shape[1], 1e-100)
