"""The two sets of settings for the one method."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    n_in: int  # samples in a segment
    n_out: int  # filters
    n_segments: int  # segments pooled from each window
    max_iter: int  # L-BFGS iterations in each stage
    weight_decay: float
    statistics: int  # features for each filter
    copies: int  # augmented windows on which the softmax is fitted


RECIPES = {
    "paper": Recipe(
        n_in=40, n_out=80, n_segments=120, max_iter=100, weight_decay=1e-5, statistics=1, copies=0
    ),
    "field": Recipe(
        n_in=40, n_out=80, n_segments=380, max_iter=60, weight_decay=1e-4, statistics=2, copies=1600
    ),
}
