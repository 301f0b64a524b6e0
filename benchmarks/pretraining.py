"""What pre-training and unlabelled data are worth, at 1, 3 and 10 labels a class.

python -m benchmarks.pretraining DATA [--rig cwru] [--recipe field] [--trials N]

The first half of each record supplies the labelled and the unlabelled windows, the second half the tests.
"""

import numpy as np

from benchmarks.field import (
    RIGS,
    load_rig,
    parser_for,
    print_header,
    print_row,
    score,
    split_consecutive,
    trials_of,
)
from edge_gslsf import GSLSF
from edge_gslsf.study.scores import with_noise
from edge_gslsf.training.recipes import RECIPES

LABELS = 1, 3, 10
VARIANTS = (
    "no pre-training",
    "labelled windows only",
    "unlabelled, same condition",
    "unlabelled, all conditions",
)
COLUMNS = "same", "other", "0 dB"


def run_trial(recipe, windows, condition, k, seed, variants=VARIANTS):
    """(variants, columns) balanced accuracies, from the same labelled windows."""
    rng = np.random.default_rng(seed)
    pool, tests = windows.split([rows[: len(rows) // 2] for rows in windows.groups()])
    here = pool[pool.conditions == condition]
    labelled, _ = split_consecutive(here, k, rng)
    same, other = tests[tests.conditions == condition], tests[tests.conditions != condition]
    columns = (same.X, same.y), (other.X, other.y), (with_noise(same.X, 0, rng), same.y)
    scores = []
    ways = dict(zip(VARIANTS, [(False, None), (True, None), (True, here.X), (True, pool.X)], strict=True))
    for pretrain, unlabelled in map(ways.get, variants):
        estimator = GSLSF(windows.sample_rate, recipe=recipe, pretrain=pretrain, random_state=seed)
        estimator.fit(labelled.X, labelled.y, X_unlabeled=unlabelled)
        scores.append([score(estimator, X, y)[0] for X, y in columns])
    return scores


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--rig", nargs="+", choices=RIGS, default=RIGS)
    parser.add_argument("--recipe", nargs="+", choices=RECIPES, default=RECIPES)
    options = parser.parse_args()
    for recipe in options.recipe:
        print_header(f"{recipe} recipe: {' / '.join(COLUMNS)}", *VARIANTS)
        for rig in options.rig:
            windows = load_rig(options.data, rig)
            for k in LABELS:
                trials = trials_of(windows, options.trials)
                means = np.mean(
                    [run_trial(recipe, windows, where, k, seed) for where, seed in trials], axis=0
                )
                print_row(f"{rig}-{k}", *(" / ".join(f"{mean:.1f}" for mean in row) for row in means))


if __name__ == "__main__":
    main()
