"""Each point's model, and a copy of the last one that worked, for the day that its file is bad."""

import logging
from concurrent.futures import Executor
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from edge_gslsf.daemon.config import Config
from edge_gslsf.errors import InputError
from edge_gslsf.model.classifier import Model, load
from edge_gslsf.state.problems import Problems

log = logging.getLogger(__name__)

Candidate = Model | InputError | None
"""A point's model, or what is wrong with it, or None if the point names none."""


def ready_model(path: Path) -> Model:
    """A model with its kernels compiled, so that its first verdict does not stall a source."""
    try:
        model = load(path)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path, or train a model") from None
    model.classify(model.transform(np.ones((1, model.window), np.float32)))
    return model


def load_models(config: Config) -> dict[str, Candidate]:
    @cache
    def attempt(path: Path) -> Model | InputError:
        try:
            return ready_model(path)
        except InputError as error:
            return error

    return {name: attempt(point.model) if point.model else None for name, point in config.points.items()}


class LastGoodModel:
    """For the verdict thread. The copy is written on `disk`."""

    def __init__(self, state_dir: Path, point: str, disk: Executor, problems: Problems) -> None:
        self._path = state_dir / "models" / f"{point}.npz"
        self._point, self._disk, self._problems = point, disk, problems
        self._model: Model | None = None

    def keep(self, model: Model) -> None:
        self._model = model
        self._disk.submit(self._copy, model)

    def _copy(self, model: Model) -> None:
        with suppress(InputError, OSError):
            if load(self._path).digest == model.digest:
                return
        try:
            self._path.parent.mkdir(exist_ok=True)
            model.save(self._path)
        except OSError as error:
            log.warning("cannot keep a copy of the model in %s: %s", self._path, error.strerror)

    def instead_of(self, error: InputError) -> Model:
        """The copy, or else `error` is raised."""
        try:
            self._model = self._model or ready_model(self._path)
        except InputError:
            raise error from None
        return self._model

    def report(self, error: InputError) -> None:
        self._problems.report(str(self._path), f"{self._point} keeps its previous model: {error}")

    def resolve(self) -> None:
        self._problems.resolve(str(self._path))
