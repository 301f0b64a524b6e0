"""The field protocol: train on a few windows of one condition, then meet noise, gain and other conditions.

python -m benchmarks.field DATA [--row cwru-10 ...] [--method field forest+aug ...] [--trials N]
"""

import argparse
from functools import cache, partial
from pathlib import Path

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from benchmarks.peers import PEERS
from edge_gslsf import GSLSF
from edge_gslsf.model.windows import standardised
from edge_gslsf.recordings.entries import labelled_entries
from edge_gslsf.study.protocol import cut_windows
from edge_gslsf.study.scores import balanced_accuracy, calibration_error, with_noise
from edge_gslsf.training.augment import Augmenter
from edge_gslsf.training.recipes import RECIPES

RIGS = {"cwru": (12_000, False), "hit-sm": (25_600, True)}  # the rate, and whether records are standardised
ROWS = {"cwru-10": ("cwru", 10), "cwru-1": ("cwru", 1), "hit-sm-10": ("hit-sm", 10)}
METHODS = [*RECIPES, *PEERS, *(f"{peer}+aug" for peer in PEERS)]
COLUMNS = "same", "other", "0 dB", "−4 dB", "gain"
CALIBRATED = "same", "other", "0 dB"


@cache
def load_rig(data, rig):
    rate, standardise = RIGS[rig]
    return cut_windows(labelled_entries(data / rig / "manifest.csv"), rate, standardise=standardise)


def split_consecutive(windows, k, rng):
    """`k` windows in a row of each class, from a random position, and the rest."""
    return windows.split([rows[rng.integers(len(rows) - k + 1) :][:k] for rows in windows.groups()])


def fit(method, training, seed):
    X, y = training.X, training.y
    if method in RECIPES:
        return GSLSF(training.sample_rate, recipe=method, random_state=seed).fit(X, y)
    peer, _, augmented = method.partition("+")
    if not augmented:
        return PEERS[peer](seed).fit(X, y)
    copies = Augmenter(X, y, RECIPES["field"].copies, np.random.default_rng(seed))
    # The copies carry no gain, so the peer must not see any in the test either.
    estimator = make_pipeline(FunctionTransformer(standardised), PEERS[peer](seed))
    if peer == "wdcnn":
        estimator[-1].steps *= 4  # it has far more to learn
    return estimator.fit(copies.make(), copies.labels)


def score(estimator, X, y):
    """Balanced accuracy and calibration error, in percent."""
    probabilities = estimator.predict_proba(X)
    named = estimator.classes_[probabilities.argmax(axis=1)]
    return 100 * balanced_accuracy(y, named), 100 * calibration_error(probabilities.max(axis=1), named == y)


def run_trial(method, windows, condition, k, seed):
    """Score one model on every column. Every method gets the same windows and noise from one seed."""
    rng = np.random.default_rng(seed)
    training, same = split_consecutive(windows[windows.conditions == condition], k, rng)
    other = windows[windows.conditions != condition]
    test = partial(score, fit(method, training, seed))
    return [
        test(same.X, same.y),
        test(other.X, other.y),
        test(with_noise(same.X, 0, rng), same.y),
        test(with_noise(same.X, -4, rng), same.y),
        min(test(same.X * gain, same.y) for gain in (2, 0.5)),
    ]


def trials_of(windows, trials):
    """The condition and seed of each trial."""
    return [(condition, seed) for seed, condition in enumerate([*windows.by_condition()] * trials)]


def measure(data, row, method, trials):
    """Each column's mean accuracy, and its mean calibration error, over the conditions and trials."""
    rig, k = ROWS[row]
    windows = load_rig(data, rig)
    scores = [
        run_trial(method, windows, condition, k, seed) for condition, seed in trials_of(windows, trials)
    ]
    return [dict(zip(COLUMNS, means, strict=True)) for means in np.mean(scores, axis=0).T]


def print_row(*cells):
    print("|", " | ".join(f"{c:.1f}" if isinstance(c, float) else str(c) for c in cells), "|", flush=True)


def print_header(*names):
    print()
    print_row(*names)
    print("|---" * len(names) + "|")


def parser_for(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder with cwru/manifest.csv and hit-sm/manifest.csv")
    parser.add_argument("--trials", type=int, default=3, help="trials in each condition")
    return parser


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--row", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument("--method", nargs="+", choices=METHODS, default=METHODS)
    options = parser.parse_args()
    for row in options.row:
        print_header(row, *COLUMNS, *(f"ECE {column}" for column in CALIBRATED))
        for method in options.method:
            accuracy, calibration = measure(options.data, row, method, options.trials)
            print_row(method, *accuracy.values(), *(calibration[column] for column in CALIBRATED))


if __name__ == "__main__":
    main()
