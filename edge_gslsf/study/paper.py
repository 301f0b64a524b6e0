"""The paper's methods, its published figures, and one trial of its protocol."""

import time
import warnings
from typing import Any

import numpy as np
from msgspec import Struct
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import confusion_matrix

from edge_gslsf.study.baselines import SparseRepresentation, StackedAutoencoder
from edge_gslsf.study.protocol import Windows
from edge_gslsf.training.estimator import GSLSF

TRAINING_SHARE = {"SF": 0.1, "SAE": 0.1, "SRC": 0.5, "GSLSF": 0.1}
METHODS = list(TRAINING_SHARE)
SF_SEGMENTS = 50

# Mean and deviation of the accuracy in percent on CWRU, in the order of METHODS.
PUBLISHED = {
    "All": [(97.41, 1.04), (98.29, 0.40), (86.08, 2.16), (98.72, 0.31)],
    "A": [(97.16, 1.06), (90.41, 2.10), (76.16, 1.76), (97.98, 1.58)],
    "B": [(95.09, 0.97), (91.59, 1.33), (87.60, 0.61), (96.29, 0.60)],
    "C": [(93.67, 2.61), (92.86, 1.61), (84.44, 1.71), (95.84, 1.83)],
    "D": [(96.98, 0.97), (94.88, 1.21), (90.16, 0.76), (97.49, 1.43)],
}
PUBLISHED_CASE_2 = dict(zip(METHODS, (94.49, 73.28, 84.21, 97.02), strict=True))


class Trial(Struct):
    accuracy: float  # percent
    seconds: float  # of processor time, to train and test
    confusion: list[list[int]]  # rows are the true classes, in sorted order
    pretext_accuracy: float | None


def fit_method(method: str, windows: Windows, seed: int, **settings: Any) -> tuple[Any, Windows]:
    """The fitted method, and the windows left to test it. One seed and share give one split."""
    training, test = windows.split_at_random(TRAINING_SHARE[method], np.random.default_rng(seed))
    estimator: Any
    if method == "SAE":
        estimator = StackedAutoencoder(seed)
    elif method == "SRC":
        estimator = SparseRepresentation()
    else:
        settings |= {"pretrain": False, "n_segments": SF_SEGMENTS} if method == "SF" else {}
        estimator = GSLSF(windows.sample_rate, recipe="paper", random_state=seed, **settings)
    # The protocol fixes the number of iterations, so there is nothing for the user to change.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return estimator.fit(training.X, training.y), test


def run_trial(method: str, windows: Windows, seed: int, **settings: Any) -> Trial:
    start = time.process_time()
    estimator, test = fit_method(method, windows, seed, **settings)
    named = estimator.predict(test.X)
    seconds = time.process_time() - start
    confusion = confusion_matrix(test.y, named, labels=np.unique(windows.y))
    pretext = getattr(estimator, "pretext_accuracy_", None)
    accuracy = 100 * float(np.mean(named == test.y))
    return Trial(accuracy, seconds, confusion.tolist(), None if pretext is None else 100 * float(pretext))
