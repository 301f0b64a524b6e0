from functools import partial

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis.strategies import booleans, integers
from numba import config
from numpy.testing import assert_allclose, assert_array_equal

from edge_gslsf_kernels.features import FilterBank
from edge_gslsf_kernels.softmax import CrossEntropy, probabilities
from edge_gslsf_kernels.sparse_filtering import SparseFiltering, extract_segments, gram_matrix
from tests import naive


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


@given(integers(2, 70), integers(1, 90), integers(1, 33), integers(0, 200), booleans())
@example(40, 80, 120, 1160, False)
@example(64, 64, 50, 1136, True)
def test_features_and_probabilities_match_the_reference(n_in, n_out, count, spare, shape):
    count, spare = (10 * count, spare + 100) if shape else (count, spare)
    windows, filters = normal(3, n_in + spare) * 0.01 + 0.5, normal(n_out, n_in)
    offsets = np.random.default_rng(count).integers(spare + 1, size=count)
    bank = FilterBank(filters, offsets, n_in + spare, shape)
    expected = [naive.features(window, filters, offsets, shape) for window in windows]
    assert_allclose(bank(windows), expected, rtol=1e-3, atol=2e-3 if shape else 2e-6)

    weights = normal(1 + shape, count % 19 + 2, bank.n_features + 1).astype(float)
    expected = [naive.probabilities(row, weights) for row in bank(windows)]
    assert_allclose(bank(windows, weights), expected, atol=1e-10)
    assert_allclose(probabilities(bank(windows), weights), expected, atol=1e-10)


@pytest.mark.parametrize("gain", [1e-12, 1e12])
def test_the_shape_map_ignores_gain(gain):
    bank, windows = FilterBank(normal(5, 8), np.arange(90), 100, True), normal(2, 100)
    assert_allclose(bank(windows * gain), bank(windows), atol=1e-4)


@pytest.mark.parametrize("shape", [False, True])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("count", [1, 4])
def test_a_bad_sample_is_refused_even_where_no_segment_reads_it(shape, bad, count):
    windows = normal(count, 101)
    windows[-1, -1] = bad
    with pytest.raises(ValueError, match="NaN or infinity"):
        FilterBank(normal(5, 8), np.arange(10), 101, shape)(windows)


def test_segments_are_cut_at_their_offsets_and_never_outside():
    windows = np.arange(20, dtype=np.float32).reshape(2, 10)
    segments = extract_segments(windows, np.array([[0, 7], [3, 1]]), 3)
    assert segments.tolist() == [[0, 1, 2], [7, 8, 9], [13, 14, 15], [11, 12, 13]]
    with pytest.raises(ValueError, match="outside"):
        extract_segments(windows, np.array([[0, 8], [3, 1]]), 3)
    with pytest.raises(ValueError, match="outside"):
        FilterBank(normal(5, 3), np.array([8]), 10, False)


@given(integers(2, 200), integers(2, 13), integers(2, 35))
@example(61, 70, 3)
def test_sparse_filtering_matches_the_reference_and_finite_differences(count, n_in, n_out):
    segments, filters = normal(count, n_in), np.random.default_rng(0).standard_normal((n_out, n_in))
    whitening = np.eye(n_in) + np.random.default_rng(1).normal(0, 0.1, (n_in, n_in))
    loss, gradient = SparseFiltering(segments, gram_matrix(segments), whitening)(filters)
    reference = partial(naive.sparse_filtering, segments @ whitening)
    expected = naive.gradient(reference, filters)
    assert loss == pytest.approx(reference(filters), rel=1e-6)
    assert_allclose(gradient, expected, atol=2e-3 * np.abs(expected).max() + 1e-6)


@given(integers(1, 200), integers(1, 70), integers(2, 20))
def test_cross_entropy_matches_the_reference_and_finite_differences(count, width, classes):
    rng = np.random.default_rng(0)
    problem = normal(count, width), rng.integers(classes, size=count), rng.random(count), rng.random(width)
    weights = rng.standard_normal((classes, width + 1))
    loss, gradient = CrossEntropy(*problem)(weights)
    reference = partial(naive.cross_entropy, *problem)
    assert loss == pytest.approx(reference(weights), rel=1e-5)
    assert_allclose(gradient, naive.gradient(reference, weights, 1e-5), atol=1e-4)


def test_large_jobs_are_right_and_the_same_on_any_number_of_threads(monkeypatch):
    segments, filters, windows = normal(50_001, 40), normal(80, 40).astype(float), normal(701, 1200)
    bank = FilterBank(filters, np.arange(0, 1080, 9), 1200, False)
    results = []
    for threads in 1, 3:
        monkeypatch.setattr(config, "NUMBA_NUM_THREADS", threads)
        results.append(
            (*SparseFiltering(segments, gram_matrix(segments), np.eye(40))(filters), bank(windows))
        )
    for alone, shared in zip(*results, strict=True):
        assert_array_equal(alone, shared)
    assert results[1][0] == pytest.approx(naive.sparse_filtering(segments, filters), rel=1e-6)
    assert_array_equal(results[1][2], [bank(window[None])[0] for window in windows])
