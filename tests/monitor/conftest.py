import numpy as np
import pytest

from edge_gslsf import GSLSF, Monitor
from edge_gslsf.simulator import simulate


def _train(signals, rate=12_000):
    X = np.concatenate([signal.reshape(-1, rate // 10) for signal in signals.values()])
    y = np.repeat(list(signals), [len(signal) * 10 // rate for signal in signals.values()])
    return GSLSF(rate, random_state=0).fit(X, y).model_


@pytest.fixture(scope="session")
def train():
    """A model from a signal for each label."""
    return _train


@pytest.fixture(scope="session")
def classifier():
    """Two seconds each of a healthy bearing and of the two race faults."""
    faults = {"normal": None, "inner": "inner_race", "outer": "outer_race"}
    return _train({label: simulate(2, 12_000, fault) for label, fault in faults.items()})


@pytest.fixture(scope="session")
def baseline():
    return _train({"normal": simulate(20, 12_000)})


@pytest.fixture(scope="session")
def watch():
    """The verdicts on a whole signal."""

    def run(signal, model=None, rate=12_000, unit=None, full_scale=None, **settings):
        monitor = Monitor(rate, model=model, unit=unit, full_scale=full_scale, **settings)
        return monitor.feed(signal) + monitor.finish()

    return run
