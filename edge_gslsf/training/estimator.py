"""GSLSF as a scikit-learn estimator: checks its input, runs the method and holds the model."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import cache
from numbers import Integral, Real
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from threadpoolctl import ThreadpoolController

from edge_gslsf import __version__
from edge_gslsf.arrays import Array
from edge_gslsf.errors import InputError
from edge_gslsf.model.baseline import Baseline
from edge_gslsf.model.classifier import Model
from edge_gslsf.model.novelty import fit_novelty
from edge_gslsf.monitor.lesson import baseline_of_windows
from edge_gslsf.training.method import Training
from edge_gslsf.training.recipes import Recipe, recipe_named
from edge_gslsf.training.self_labelling import self_label
from edge_gslsf_kernels.features import GROUP
from edge_gslsf_kernels.threads import side_by_side

LIMITS = {"n_in": (2, 4096), "n_out": (2, 1024), "n_segments": (1, 100_000), "max_iter": (1, 1_000_000)}
MAX_CLASSES = 200

_thread_pools = cache(ThreadpoolController)


class GSLSF(ClassifierMixin, TransformerMixin, BaseEstimator):
    """Self-supervised pre-training, sparse filtering and softmax, on windows of raw vibration.

    Parameters
    ----------
    sample_rate : of the windows, in Hz. Only a model with a rate can be saved.
    recipe : "field" bears noise, gain and other loads; "paper" is the method as published.
    n_in, n_out, n_segments, max_iter : samples in a segment, filters, segments in a window, and
        iterations in each stage of sparse filtering. None takes the recipe's.
    pretrain : whether stage 1, the pretext task, runs.
    transfer : "continue" goes on training stage 1's filters on the labelled windows; "freeze" keeps them.
    random_state : one seed gives one model, on any number of threads.

    Attributes
    ----------
    classes_ : the labels, in the order of `predict_proba`'s columns.
    model_ : the frozen `Model`, as `load` returns it.
    model_labelled_ : for each class, how many windows of `X_unlabeled` were learnt as that class.
    pretext_accuracy_ : how well stage 1 names fresh transforms; None without it.
    convergence_ : for each stage and the softmax, L-BFGS's `loss`, `iterations`, `evaluations` and `reason`.
    """

    def __init__(
        self,
        sample_rate: float | None = None,
        *,
        recipe: str = "field",
        n_in: int | None = None,
        n_out: int | None = None,
        n_segments: int | None = None,
        max_iter: int | None = None,
        pretrain: bool = True,
        transfer: str = "continue",
        random_state: Any = None,
    ) -> None:
        self.sample_rate, self.recipe = sample_rate, recipe
        self.n_in, self.n_out, self.n_segments, self.max_iter = n_in, n_out, n_segments, max_iter
        self.pretrain, self.transfer, self.random_state = pretrain, transfer, random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        X_unlabeled: ArrayLike | None = None,
        progress: Callable[[str, float], object] = lambda stage, fraction: None,
    ) -> Self:
        """Learn from `X`, (n_windows, n_samples), each class in time order, and its labels `y`.

        The field recipe labels the faults in `X_unlabeled` that it is sure of, and learns from those too.
        The paper recipe, and frozen filters, are pre-trained on it.
        """
        recipe = self._recipe()
        windows = _checked(X, "X", recipe.n_in)
        classes, labels = _encoded(y, len(windows))
        unlabelled = None if X_unlabeled is None else _checked(X_unlabeled, "X_unlabeled", recipe.n_in)
        if unlabelled is not None and unlabelled.shape[1] != windows.shape[1]:
            raise InputError(f"cut X_unlabeled into windows of {windows.shape[1]} samples, as X is")

        # BLAS's idle threads would spin on the cores that the kernels need.
        with _thread_pools().limit(limits=1, user_api="blas"):
            training = Training(windows, labels, recipe, np.random.default_rng(self.random_state))
            progress("pre-training", 0)
            # Filters that had heard the unlabelled windows would move what counts as healthy.
            for_filters = unlabelled if not recipe.copies or self.transfer == "freeze" else None
            self.pretext_accuracy_ = training.pretrain(for_filters) if self.pretrain else None
            progress("sparse filtering", 0.2)
            if self.transfer == "continue":
                training.adapt()
            progress("softmax", 0.3)
            model = self._model(training, classes)
            self.model_labelled_: dict[str, int] = {}
            if unlabelled is not None and recipe.copies:
                progress("unlabelled", 0.5)
                model, self.model_labelled_ = self_label(model, training, unlabelled)
                counts = {"windows": len(unlabelled), "model_labelled": self.model_labelled_}
                model = replace(model, provenance=model.provenance | {"unlabelled": counts})
        self.model_ = model
        self.classes_, self.n_features_in_, self.convergence_ = classes, model.window, training.stages
        progress("trained", 1)
        return self

    def predict(self, X: ArrayLike) -> Array:
        return self._fitted().predict(X)

    def predict_proba(self, X: ArrayLike) -> Array:
        return self._fitted().predict_proba(X)

    def transform(self, X: ArrayLike) -> Array:
        return self._fitted().transform(X)

    def save(self, path: str | PathLike[str]) -> None:
        self._fitted().save(path)

    def _model(self, training: Training, classes: Array) -> Model:
        """Fit all that follows from the filters: the softmax, the novelty reference and the baseline."""
        recipe, windows, labels = training.recipe, training.windows, training.labels
        seed = int(self.random_state) if isinstance(self.random_state, Integral) else None
        choices = {"pretrain": bool(self.pretrain), "transfer": self.transfer, "random_state": seed}
        model = Model(
            sample_rate=float(self.sample_rate or 0),
            window=windows.shape[1],
            classes=classes,
            filters=training.filters,
            offsets=training.offsets,
            shape_features=recipe.shape_features,
            weights=np.empty(0),
            settings={"recipe": self.recipe, **asdict(recipe), **choices},
            provenance={"version": __version__, "pretext_accuracy": self.pretext_accuracy_},
        )
        training.augment()
        fitted: list[Any] = side_by_side(
            training.classifier,
            lambda: fit_novelty(model, windows, labels, training.copies.clean() if training.copies else None),
            lambda: _baseline(model, windows, labels),
        )
        weights, novelty, baseline = fitted
        return replace(model, weights=weights, novelty=novelty, baseline=baseline)

    def _fitted(self) -> Model:
        try:
            return self.model_
        except AttributeError:
            raise NotFittedError("this GSLSF has not been trained; call fit first") from None

    def _recipe(self) -> Recipe:
        if self.transfer not in ("continue", "freeze") or (self.transfer == "freeze" and not self.pretrain):
            raise InputError("transfer must be 'continue', or 'freeze' with pretrain=True")
        rate: Any = self.sample_rate
        if rate is not None and not (isinstance(rate, Real) and 0 < float(rate) < np.inf):
            raise InputError(f"sample_rate must be a number of Hz above 0, not {rate!r}")
        given: dict[str, Any] = {}
        for name, (least, most) in LIMITS.items():
            if (value := getattr(self, name)) is not None:
                if not (isinstance(value, Integral) and least <= int(value) <= most):
                    raise InputError(f"{name} must be a whole number from {least} to {most}, not {value!r}")
                given[name] = int(value)
        recipe = replace(recipe_named(self.recipe), **given)
        group = GROUP if recipe.shape_features else 1
        return replace(recipe, n_segments=-(-recipe.n_segments // group) * group)


def _baseline(model: Model, windows: Array, labels: Array) -> Baseline | None:
    if not (model.healthy.any() and model.sample_rate):
        return None
    return baseline_of_windows(windows[model.healthy[labels]], model.sample_rate)


def _checked(values: ArrayLike, name: str, n_in: int) -> Array:
    windows = np.ascontiguousarray(values, np.float32)
    if windows.ndim != 2 or not len(windows):
        raise InputError(f"{name} must have the shape (n_windows, n_samples), not {windows.shape}")
    if windows.shape[1] < n_in:
        raise InputError(
            f"windows of {windows.shape[1]} samples are shorter than n_in, {n_in}; cut longer ones"
        )
    spans = np.ptp(windows, axis=1)
    for bad, problem in (~np.isfinite(spans), "holds NaN or infinity"), (spans == 0, "is a flat line"):
        if bad.any():
            raise InputError(f"window {bad.argmax()} of {name} {problem}; leave such windows out")
    return windows


def _encoded(y: ArrayLike, count: int) -> tuple[Array, Array]:
    if np.shape(y) != (count,):
        raise InputError(
            f"y must hold one label for each of the {count} windows, not the shape {np.shape(y)}"
        )
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) > MAX_CLASSES:
        raise InputError(f"{len(classes)} classes are more than the {MAX_CLASSES} allowed; merge some labels")
    # Through a list, so that pandas' object arrays become text, which a model file can hold.
    return np.array(classes.tolist()), labels
