"""Whether the pseudo-labels help once they reach the filters: python -m benchmarks.pretext_gradient DATA

After stage 1 of the field recipe, Adam tunes the filters on the pretext softmax's loss, over unlabelled
windows of the same condition. The split and the columns are those of `benchmarks.pretraining`.
"""

from unittest.mock import patch

import numpy as np
import torch

from benchmarks.field import RIGS, load_rig, parser_for, print_header, print_row, trials_of
from benchmarks.pretraining import COLUMNS, LABELS, run_trial
from edge_gslsf.model.windows import standardised
from edge_gslsf.training.method import Training
from edge_gslsf.training.pretext import TRANSFORMS, pseudo_labelled

STEPS, WINDOWS = 60, 8
LEARNING_RATES = 0.003, 0.02


def tuned_at(learning_rate):
    class Tuned(Training):
        def pretrain(self, unlabelled):
            accuracy = super().pretrain(unlabelled)
            torch.manual_seed(0)
            filters = torch.tensor(self.whitened, dtype=torch.float32, requires_grad=True)
            whitening, width = torch.tensor(self.whitening, dtype=torch.float32), 2 * len(filters)
            head = torch.nn.Sequential(torch.nn.BatchNorm1d(width), torch.nn.Linear(width, len(TRANSFORMS)))
            optimiser = torch.optim.Adam(
                [{"params": [filters], "lr": learning_rate}, {"params": head.parameters()}], lr=0.03
            )
            for _ in range(STEPS):
                X, y = pseudo_labelled(standardised(self.rng.choice(unlabelled, WINDOWS)), self.rng)
                segments = torch.tensor(standardised(X)).unfold(1, len(whitening), 1)[:, self.offsets[::2]]
                z = segments @ (filters @ whitening).T
                level = z.abs().mean(1).log()
                features = torch.cat([level, z.square().mean(1).log() / 2 - level], 1)
                optimiser.zero_grad()
                torch.nn.functional.cross_entropy(head(features), torch.tensor(y)).backward()
                optimiser.step()
            self.whitened = filters.detach().double().numpy()
            return accuracy

    return Tuned


def main():
    options = parser_for(__doc__).parse_args()
    torch.set_num_threads(1)
    print_header(" / ".join(COLUMNS), "not tuned", *(f"tuned at {rate}" for rate in LEARNING_RATES))
    for rig in RIGS:
        windows = load_rig(options.data, rig)
        for k in LABELS:
            cells = []
            for training in Training, *map(tuned_at, LEARNING_RATES):
                with patch("edge_gslsf.training.estimator.Training", training):
                    scores = [
                        run_trial("field", windows, where, k, seed, ["unlabelled, same condition"])
                        for where, seed in trials_of(windows, options.trials)
                    ]
                cells.append(" / ".join(f"{mean:.1f}" for mean in np.mean(scores, axis=0)[0]))
            print_row(f"{rig}-{k}", *cells)


if __name__ == "__main__":
    main()
