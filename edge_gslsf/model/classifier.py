"""A trained model: frozen weights and inference. It needs no training library."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import asdict
from numpy.typing import ArrayLike

from edge_gslsf.arrays import Array
from edge_gslsf.atomic import replacing
from edge_gslsf.errors import InputError
from edge_gslsf.model.baseline import Baseline
from edge_gslsf.model.file import VERSION, Contents, Header, damaged, read, write
from edge_gslsf.model.labels import is_healthy, printable
from edge_gslsf.model.novelty import NoveltyReference
from edge_gslsf.model.refinement import Refinement

if TYPE_CHECKING:  # a model that only holds a baseline is judged without Numba
    from edge_gslsf_kernels.features import FilterBank

_ARRAYS = "classes", "filters", "offsets", "weights"
_PARTS = {"refinement": Refinement, "novelty": NoveltyReference}  # each is stored as its fields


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
    refinement: Refinement | None = None
    novelty: NoveltyReference | None = None
    baseline: Baseline | None = None  # the sound machine's levels at each speed and load
    unit: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def labels(self) -> list[str]:
        """The classes as text that is safe to show."""
        return [printable(label) for label in self.classes]

    @cached_property
    def healthy(self) -> Array:
        """For each class, whether it is a sound machine."""
        return np.array([is_healthy(label) for label in self.classes])

    @property
    def has_fault_classes(self) -> bool:
        return not self.healthy.all()

    @cached_property
    def _bank(self) -> "FilterBank":
        from edge_gslsf_kernels.features import FilterBank

        return FilterBank(self.filters, self.offsets, self.window, self.shape_features)

    def transform(self, X: ArrayLike) -> Array:
        return self._bank(X)

    def decibels(self, features: Array) -> Array:
        """The result of `transform` in dB. The first columns are the filters' levels, up to one gain."""
        return 20 / np.log(10) * (features if self.shape_features else np.log(np.maximum(features, 1e-30)))

    def classify(self, features: Array, *, refined: bool = True) -> Array:
        """Class probabilities from the result of `transform`; without `refined`, by the labels alone."""
        from edge_gslsf_kernels.softmax import probabilities

        first = probabilities(features, self.weights)
        if refined and self.refinement:
            return self.refinement.applied(first, probabilities(features, self.refinement.weights))
        return first

    def predict_proba(self, X: ArrayLike) -> Array:
        return self.classify(self._bank(X)) if self.refinement else self._bank(X, self.weights)

    def predict(self, X: ArrayLike) -> Array:
        return self.classes[self.predict_proba(X).argmax(axis=1)]

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of the content, as the file states it."""
        return self._contents.sha256()

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file. The old one, if any, stays until the new one is whole."""
        if not self.sample_rate:
            raise InputError("a model file needs the windows' rate; give GSLSF a sample_rate and fit again")
        with replacing(Path(path)) as file:
            write(file, self._contents)

    @cached_property
    def _contents(self) -> Contents:
        header = {name: getattr(self, name) for name in Header.__struct_fields__}
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        parts = {name: _fields(part) for name in _PARTS if (part := getattr(self, name))}
        if self.baseline:
            parts["baseline"] = self.baseline.to_arrays()
        arrays |= {f"{name}.{key}": array for name, part in parts.items() for key, array in part.items()}
        return Contents(VERSION, header, arrays)


def load(path: str | PathLike[str]) -> Model:
    """Open a model file.

    Parameters
    ----------
    path : a file that `train` or `Model.save` wrote, in this release or an earlier one.

    Raises
    ------
    ValueError : if the file is damaged, is no model, or comes from a newer release.
    """
    with Path(path).open("rb") as file:
        return _model_of(read(file, str(path)), str(path))


def _model_of(contents: Contents, name: str) -> Model:
    try:
        header, arrays = contents.upgraded()
        own: dict[str, Any] = {name: arrays[name] for name in _ARRAYS}
        own |= {name: kind(**part) for name, kind in _PARTS.items() if (part := _group(arrays, f"{name}."))}
        if baseline := _group(arrays, "baseline."):
            own["baseline"] = Baseline.from_arrays(baseline)
        model = Model(**asdict(header), **own)
    except (KeyError, TypeError, ValueError) as error:
        raise damaged(name) from error
    # A copy of an older model keeps its format, and so the digest by which alerts name it.
    vars(model)["_contents"] = contents
    return model


def _fields(part: Any) -> dict[str, Array]:
    return {each.name: getattr(part, each.name) for each in fields(part)}


def _group(arrays: dict[str, Array], prefix: str) -> dict[str, Array]:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
