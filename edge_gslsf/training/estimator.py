"""GSLSF as a scikit-learn estimator."""

from collections.abc import Callable
from dataclasses import asdict, replace
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.exceptions import NotFittedError

from edge_gslsf import __version__
from edge_gslsf.arrays import Array
from edge_gslsf.model import Model
from edge_gslsf.training.augment import augment
from edge_gslsf.training.baseline import fit_baseline
from edge_gslsf.training.filters import Segments
from edge_gslsf.training.pretext import pseudo_labelled
from edge_gslsf.training.recipes import RECIPES
from edge_gslsf.training.softmax import fit_softmax
from edge_gslsf_kernels.features import FilterBank


class GSLSF(ClassifierMixin, TransformerMixin, BaseEstimator):
    def __init__(
        self,
        sample_rate=None,
        *,
        recipe="field",
        n_in=None,
        n_out=None,
        n_segments=None,
        max_iter=None,
        pretrain=True,
        transfer="continue",
        random_state=None,
    ) -> None:
        self.sample_rate, self.recipe = sample_rate, recipe
        self.n_in, self.n_out, self.n_segments, self.max_iter = n_in, n_out, n_segments, max_iter
        self.pretrain, self.transfer, self.random_state = pretrain, transfer, random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        X_unlabeled: ArrayLike | None = None,
        progress: Callable[[str, float], None] | None = None,
    ) -> Self:
        r = replace(
            RECIPES[self.recipe],
            **{k: getattr(self, k) for k in ("n_in", "n_out", "n_segments", "max_iter") if getattr(self, k)},
        )
        rng = np.random.default_rng(self.random_state)
        X = np.asarray(X, np.float32)
        X = X - X.mean(axis=1, keepdims=True)
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.n_features_in_ = length = X.shape[1]
        segments = Segments(X, r.n_in, min(r.n_segments, 120), rng)
        whitening = segments.whitening()
        offsets = np.sort(rng.integers(0, length - r.n_in + 1, r.n_segments))
        w = rng.standard_normal((r.n_out, r.n_in))
        self.pretext_accuracy_ = None
        if self.pretrain:
            pool = X if X_unlabeled is None else np.asarray(X_unlabeled, np.float32)
            P, pseudo = pseudo_labelled(pool[rng.permutation(len(pool))[:8]], rng)
            w = Segments(P, r.n_in, 50, rng).learn(w, whitening, r.max_iter).x
            bank = FilterBank(w @ whitening, offsets, length, r.statistics)
            self.pretext_accuracy_ = float(
                np.mean(
                    bank(P, fit_softmax(bank(P), pseudo, r.weight_decay, r.max_iter).x).argmax(1) == pseudo
                )
            )
        if self.transfer == "continue":
            w = segments.learn(w, whitening, r.max_iter).x
        filters = (w @ whitening).astype(np.float32)
        A, b = augment(X, labels, r.copies, rng) if r.copies else (X, labels)
        weights = fit_softmax(FilterBank(filters, offsets, length, r.statistics)(A), b, r.weight_decay, 100).x
        self.model_ = Model(
            self.sample_rate,
            length,
            np.array(self.classes_.tolist()),
            filters,
            offsets,
            r.statistics,
            weights,
            settings={"recipe": self.recipe, **asdict(r)},
            provenance={"version": __version__},
        )
        self.model_ = replace(self.model_, baseline=fit_baseline(self.model_, X, labels))
        return self

    def predict(self, X: ArrayLike) -> Array:
        return self.model_.predict(X)

    def predict_proba(self, X: ArrayLike) -> Array:
        return self.model_.predict_proba(X)

    def transform(self, X: ArrayLike) -> Array:
        return self.model_.transform(X)

    def save(self, path: str | PathLike[str]) -> None:
        self.model_.save(path)
