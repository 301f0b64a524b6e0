"""The field protocol's peers, as scikit-learn classifiers of raw windows. They need the `bench` group."""

import numpy as np
from scipy.stats import kurtosis, skew
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

BANDS = 64


def describe(windows):
    """The statistics that condition monitoring commonly uses, and the log spectrum in equal bands."""
    rms, mean, peak = windows.std(axis=1), np.abs(windows).mean(axis=1), np.abs(windows).max(axis=1)
    shape = kurtosis(windows, axis=1), skew(windows, axis=1), peak / rms, rms / mean, peak / mean
    power = np.abs(np.fft.rfft(windows * np.hanning(windows.shape[1]))[:, 1:]) ** 2
    bands = [band.mean(axis=1) for band in np.array_split(power, BANDS, axis=1)]
    return np.column_stack([rms, peak, *shape, *np.log(bands)])


def random_forest(random_state=0):
    return make_pipeline(FunctionTransformer(describe), RandomForestClassifier(random_state=random_state))


def minirocket(random_state=0):
    """Its ridge classifier gives no probabilities: `predict_proba` is 1 for the class it names."""
    from aeon.classification.convolution_based import MiniRocketClassifier

    return MiniRocketClassifier(random_state=random_state)


class WDCNN(ClassifierMixin, BaseEstimator):
    """A convolutional network with wide first kernels, trained by Adam on windows shifted at random.

    Without the shifts it learns where the few windows happen to start, and scores far lower.
    """

    def __init__(self, random_state=0, steps=400, batch=32):
        self.random_state, self.steps, self.batch = random_state, steps, batch

    def fit(self, X, y):
        import torch

        torch.manual_seed(self.random_state)
        self.classes_, indices = np.unique(y, return_inverse=True)
        inputs, targets = self._tensor(X), torch.as_tensor(indices)
        self.network_ = self._network(len(self.classes_))
        self.network_(inputs[:2])  # sizes the first dense layer
        optimiser = torch.optim.Adam(self.network_.parameters())
        for _ in range(self.steps):
            batch = torch.randint(len(inputs), (self.batch,))
            shifts = torch.randint(inputs.shape[2], batch.shape).tolist()
            shifted = torch.stack([x.roll(shift) for x, shift in zip(inputs[batch], shifts, strict=True)])
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(self.network_(shifted), targets[batch]).backward()
            optimiser.step()
        self.network_.eval()
        return self

    def predict_proba(self, X):
        import torch

        with torch.inference_mode():
            return (
                torch.cat([self.network_(batch) for batch in self._tensor(X).split(256)]).softmax(1).numpy()
            )

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    @staticmethod
    def _tensor(X):
        import torch

        return torch.as_tensor(X, dtype=torch.float32)[:, None]

    @staticmethod
    def _network(n_classes):
        from torch import nn

        convolutions = [
            nn.Conv1d(1, 16, 64, stride=16, padding=24),
            nn.Conv1d(16, 32, 3, padding=1),
            nn.Conv1d(32, 64, 3, padding=1),
            nn.Conv1d(64, 64, 3, padding=1),
            nn.Conv1d(64, 64, 3),
        ]
        layers = []
        for convolution in convolutions:
            layers += [convolution, nn.BatchNorm1d(convolution.out_channels), nn.ReLU(), nn.MaxPool1d(2)]
        head = nn.Flatten(), nn.LazyLinear(100), nn.BatchNorm1d(100), nn.ReLU(), nn.Linear(100, n_classes)
        return nn.Sequential(*layers, *head)


PEERS = {"forest": random_forest, "wdcnn": WDCNN, "minirocket": minirocket}
