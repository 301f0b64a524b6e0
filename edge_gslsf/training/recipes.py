"""The two sets of settings for the one method. docs/model.md explains each."""

from dataclasses import dataclass

from edge_gslsf.errors import InputError


@dataclass(frozen=True)
class Recipe:
    n_in: int  # samples in a segment
    n_out: int  # filters
    n_segments: int  # segments taken from each window
    max_iter: int  # L-BFGS iterations in each stage of sparse filtering
    max_segments: int  # in each stage, which bounds its time and memory
    whitening_floor: float  # bands weaker than this share of the mean power are lifted no further
    anchor: float  # above 0, filters start as a bank of band-passes, and each stage is held near its start
    shape_features: bool  # logarithms that ignore gain, in place of each filter's mean magnitude
    copies: int  # above 0, the softmax is fitted on at least this many augmented windows
    weight_decay: float
    scatter_decay: float  # further decay along the directions in which a class's own windows differ


RECIPES = {
    "field": Recipe(
        n_in=64,
        n_out=64,
        n_segments=500,
        max_iter=20,
        max_segments=24_000,
        whitening_floor=0.3,
        anchor=1,
        shape_features=True,
        copies=5000,
        weight_decay=0.02,
        scatter_decay=0.2,
    ),
    "paper": Recipe(
        n_in=40,
        n_out=80,
        n_segments=120,
        max_iter=100,
        max_segments=600_000,
        whitening_floor=1e-4,
        anchor=0,
        shape_features=False,
        copies=0,
        weight_decay=1e-5,
        scatter_decay=0,
    ),
}


def recipe_named(name: str) -> Recipe:
    if name not in RECIPES:
        raise InputError(f"there is no recipe {name!r}; choose {' or '.join(map(repr, RECIPES))}")
    return RECIPES[name]
