"""GSLSF itself: the pretext stage, transfer to the labelled windows, and the softmax."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from edge_gslsf.arrays import Array
from edge_gslsf.model.windows import BATCH_SAMPLES, centred
from edge_gslsf.training.augment import Augmenter
from edge_gslsf.training.filters import first_filters, learn_filters
from edge_gslsf.training.pretext import pseudo_labelled
from edge_gslsf.training.recipes import Recipe
from edge_gslsf.training.sampling import balanced_rows
from edge_gslsf.training.softmax import converged, fit_softmax
from edge_gslsf_kernels.features import SHAPE_STATISTICS, FilterBank
from edge_gslsf_kernels.lbfgs import Result
from edge_gslsf_kernels.softmax import probabilities
from edge_gslsf_kernels.threads import side_by_side

PRETEXT_SEGMENTS = 50
PRETEXT_WINDOWS = 8  # drawn from the labelled windows where there are no unlabelled ones
MAX_PRETEXT_WINDOWS = 256
COPIES_PER_CLASS, MAX_COPIES = 200, 20_000
SHAPE_SCALE = 0.6  # the statistics of shape are noisier than the levels, so their weights decay faster


class Copies(NamedTuple):
    """Altered copies of windows."""

    features: Array
    labels: Array
    noisy: Array

    def clean(self) -> tuple[Array, Array]:
        """The features and the labels of those with little noise."""
        return self.features[~self.noisy], self.labels[~self.noisy]

    def relabelled(self, new_labels: Array) -> "Copies":
        return self._replace(labels=new_labels[self.labels])


class Training:
    """One run of the method on float32 `windows` (n, samples), whose `labels` count from 0.

    Threads: one calls the steps in turn, as they share `rng`. Others may read it while `classifier` runs.
    """

    def __init__(self, windows: Array, labels: Array, recipe: Recipe, rng: np.random.Generator) -> None:
        self.windows, self.labels, self.recipe, self.rng = windows, labels, recipe, rng
        self.stages: dict[str, Result] = {}
        self.copies: Copies | None = None  # of the labelled windows
        statistics = SHAPE_STATISTICS if recipe.shape_features else 1
        self.scale = np.repeat([1] + [SHAPE_SCALE] * (statistics - 1), recipe.n_out)  # of each feature
        self.whitened = first_filters(recipe, rng)
        # One offset in each equal stretch of the window, so that no impact falls between segments.
        places = (np.arange(recipe.n_segments) + rng.random(recipe.n_segments)) / recipe.n_segments
        self.offsets = (places * (windows.shape[1] - recipe.n_in + 1)).astype(np.int64)

    def pretrain(self, unlabelled: Array | None) -> Callable[[], float]:
        """Learn filters on transformed windows.

        Returns a job, which any thread may run later: how well they tell the transforms of others apart.
        """
        pool = self.windows if unlabelled is None else unlabelled
        count = min(PRETEXT_WINDOWS if unlabelled is None else MAX_PRETEXT_WINDOWS, len(pool))
        rows = self.rng.permutation(len(pool))
        transformed, transforms = pseudo_labelled(centred(pool[rows[:count]]), self.rng)
        self._learn("pretext", transformed, PRETEXT_SEGMENTS)
        others, truth = pseudo_labelled(centred(pool[rows[-count:]]), self.rng)
        bank = self._bank

        def accuracy() -> float:
            weights, _ = fit_softmax(bank(transformed), transforms, self.recipe)
            return float(np.mean(bank(others, weights).argmax(axis=1) == truth))

        return accuracy

    def adapt(self) -> None:
        """Go on with sparse filtering on the labelled windows."""
        count = min(len(self.windows), max(self.recipe.max_segments // self.recipe.n_segments, 500))
        self._learn(
            "target", self.windows[balanced_rows(self.labels, count, self.rng)], self.recipe.n_segments
        )

    def augment(self) -> None:
        """Make altered copies of the labelled windows, if the recipe asks and there are several classes."""
        if self.recipe.copies and (classes := self.labels.max() + 1) > 1:
            count = max(COPIES_PER_CLASS * classes, min(2 * len(self.windows), MAX_COPIES))
            self.copies = self.copies_of(self.windows, self.labels, max(count, self.recipe.copies))

    def classifier(self) -> Array:
        """The softmax's weights for the present filters."""
        if self.copies:
            return self.softmax("softmax", *self.copies)
        return self.softmax("softmax", self._bank(self.windows), self.labels)

    def copies_of(self, windows: Array, labels: Array, count: int) -> Copies:
        augmenter = Augmenter(windows, labels, count, self.rng)
        features = np.empty((len(augmenter.labels), self._bank.n_features), np.float32)
        size = max(BATCH_SAMPLES // self._bank.length, 16)

        def fill(batch: slice) -> None:
            features[batch] = self._bank(augmenter.make(batch))

        side_by_side(*(partial(fill, slice(first, first + size)) for first in range(0, len(features), size)))
        return Copies(features, augmenter.labels, augmenter.noisy)

    def softmax(self, stage: str, features: Array, labels: Array, noisy: Array | None = None) -> Array:
        """Fit weights, for copies if `noisy` says which of them are, and record how that went."""
        features = np.multiply(features, self.scale, dtype=features.dtype)
        weights, result = fit_softmax(
            features, labels, self.recipe, None if noisy is None else noisy.astype(int)
        )
        self.stages[stage] = result
        # A softmax that already names all its rows right would only have grown surer.
        if not converged(result) and (probabilities(features, weights).argmax(axis=1) != labels).any():
            _warn_unconverged(result)
        return weights * np.append(self.scale, 1)

    def _learn(self, stage: str, windows: Array, n_segments: int) -> None:
        self.stages[stage], self.whitening = learn_filters(
            windows, n_segments, self.whitened, self.recipe, self.rng
        )
        self.whitened = self.stages[stage].x
        self.filters = (self.whitened @ self.whitening).astype(np.float32)
        self._bank = FilterBank(self.filters, self.offsets, windows.shape[1], self.recipe.shape_features)


def _warn_unconverged(result: Result) -> None:
    from sklearn.exceptions import ConvergenceWarning  # it takes a second to load

    cure = (
        "raise GSLSF's max_iter" if result.reason == "max_iter" else "leave out windows of an extreme level"
    )
    warnings.warn(
        f"the softmax stopped after {result.iterations} iterations ({result.reason}), with some training "
        f"windows still named wrong; check the labels, {cure}, or try the other recipe",
        ConvergenceWarning,
        stacklevel=1,
    )
