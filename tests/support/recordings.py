import numpy as np
import pytest


@pytest.fixture(scope="session")
def noise():
    """6,000 samples with five decimals, which every text format keeps exactly."""
    return np.random.default_rng(0).normal(0, 0.2, 6000).round(5)
