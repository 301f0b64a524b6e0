"""A trained model: frozen weights and inference. It needs no training library."""

from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from edge_gslsf.arrays import Array
from edge_gslsf.errors import InputError
from edge_gslsf.model import file as archive
from edge_gslsf.model.novelty import Baseline
from edge_gslsf_kernels.features import FilterBank
from edge_gslsf_kernels.softmax import probabilities

_HEADER = "sample_rate", "window", "shape_features", "unit", "settings", "provenance"
_ARRAYS = "classes", "filters", "offsets", "weights"


@dataclass(frozen=True, eq=False)
class Model:
    """Classifies windows, (n, window), sampled at `sample_rate`. Threads may share one."""

    sample_rate: float
    window: int
    classes: Array
    filters: Array  # (n_out, n_in), with the whitening folded in
    offsets: Array  # where each segment starts in a window
    shape_features: bool  # which of the two feature maps
    weights: Array  # (noise regimes, classes + 1, features + 1): the last row scores the regime
    baseline: Baseline | None = None
    unit: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def _bank(self) -> FilterBank:
        return FilterBank(self.filters, self.offsets, self.window, self.shape_features)

    def transform(self, X: ArrayLike) -> Array:
        return self._bank(X)

    def responses(self, features: Array) -> Array:
        """Each filter's mean absolute response, up to one factor a window, from the result of `transform`."""
        return np.exp(features[:, : len(self.filters)]) if self.shape_features else features

    def classify(self, features: Array) -> Array:
        """Class probabilities from the result of `transform`."""
        return probabilities(features, self.weights)

    def predict_proba(self, X: ArrayLike) -> Array:
        return self._bank(X, self.weights)

    def predict(self, X: ArrayLike) -> Array:
        return self.classes[self.predict_proba(X).argmax(axis=1)]

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of the content, as the file states it."""
        return archive.content_hash(*self._content())

    def save(self, path: str | PathLike[str]) -> None:
        if not self.sample_rate:
            raise InputError("a model file needs the windows' rate; give GSLSF a sample_rate and fit again")
        archive.write(Path(path), *self._content())

    def _content(self) -> tuple[dict[str, Any], dict[str, Array]]:
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        if self.baseline:
            arrays |= {f"baseline.{name}": array for name, array in vars(self.baseline).items()}
        return {name: getattr(self, name) for name in _HEADER}, arrays


def load(path: str | PathLike[str]) -> Model:
    """Open a model file. A damaged, foreign or newer one raises `InputError`, a `ValueError`."""
    header, arrays = archive.read(Path(path))
    own: dict[str, Any] = {name: arrays.pop(name) for name in _ARRAYS}
    baseline = {name.removeprefix("baseline."): array for name, array in arrays.items()}
    return Model(**header, **own, baseline=Baseline(**baseline) if baseline else None)
