"""What a model has learnt from unlabelled signal: a second softmax that chooses among some fault classes."""

from dataclasses import dataclass

import numpy as np

from edge_gslsf.arrays import Array


@dataclass(frozen=True, eq=False)
class Refinement:
    """It shares out anew the probability of its own classes, so it cannot change what counts as healthy."""

    classes: Array  # indices in the model's classes
    weights: Array  # as the model's, for those classes alone

    def applied(self, first: Array, second: Array) -> Array:
        """Probabilities from the model's own, (n, classes), and from those that `weights` give."""
        refined = first.copy()
        refined[:, self.classes] = second * first[:, self.classes].sum(axis=1, keepdims=True)
        # Sharing out must neither let another class win a window, nor take one from it.
        ours = np.zeros(first.shape[1], bool)
        ours[self.classes] = True
        among_ours = ours[first.argmax(axis=1)] & ours[refined.argmax(axis=1)]
        return np.where(among_ours[:, None], refined, first)
