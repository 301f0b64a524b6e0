import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import orthogonal_mp

from edge_gslsf.study.baselines import pursue
from edge_gslsf.study.protocol import Windows
from edge_gslsf.study.scores import balanced_accuracy, calibration_error, with_noise


def test_balanced_accuracy_weighs_classes_alike():
    assert balanced_accuracy(np.array([*"aaab"]), np.array([*"aaac"])) == 0.5


def test_calibration_errors_of_opposite_sign_do_not_cancel():
    confidence = np.array([0.5, 0.5, 1, 1])
    assert calibration_error(confidence, np.array([True, False, True, True])) == 0
    assert calibration_error(confidence, np.array([True, True, True, False])) == 0.5


@pytest.mark.parametrize("snr_db", [10, 0, -4])
def test_noise_follows_the_power_of_each_window(snr_db):
    windows = np.outer([1e-3, 50], np.sin(np.arange(100_000)))
    noise = with_noise(windows, snr_db, np.random.default_rng(0)) - windows
    assert 10 * np.log10(windows.var(axis=1) / noise.var(axis=1)) == pytest.approx(snr_db, abs=0.1)


@given(st.integers(0, 1000), st.integers(1, 6))
def test_the_batched_pursuit_matches_scikit_learn(seed, count):
    atoms, signals = np.random.default_rng(seed).standard_normal((2, 20, 30))
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    weights = np.zeros((20, 20))
    np.put_along_axis(weights, *pursue(atoms, signals, count), axis=1)
    assert weights == pytest.approx(orthogonal_mp(atoms.T, signals.T, n_nonzero_coefs=count).T, abs=1e-4)


def test_a_split_takes_its_share_of_every_class_in_every_condition_and_shares_no_window():
    sizes = [100, 2, 50, 20]
    windows = Windows(1, np.arange(172), np.repeat([*"abab"], sizes), np.repeat([*"xxyy"], sizes))
    training, test = windows.split_at_random(0.1, np.random.default_rng(0))
    assert [len(rows) for rows in training.groups()] == [10, 1, 5, 2]
    assert sorted([*training.X, *test.X]) == list(range(172))
