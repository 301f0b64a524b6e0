import runpy
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import scipy.optimize
from numpy.testing import assert_allclose
from scipy.optimize import rosen, rosen_der

from edge_gslsf_kernels import lbfgs
from edge_gslsf_kernels.softmax import CrossEntropy
from edge_gslsf_kernels.sparse_filtering import SparseFiltering, gram_matrix


@pytest.fixture(scope="module", params=["as installed", "uncompiled"])
def minimize(request):
    if request.param == "as installed":
        return lbfgs.minimize
    source = runpy.run_path(Path(lbfgs.__file__).with_name("lbfgs.py"), run_name=f"{lbfgs.__name__}_source")
    assert not source["COMPILED"]
    return source["minimize"]


def rosenbrock(x):
    return rosen(x), rosen_der(x)


def scipys_optimum(objective, start):
    def flat(x):
        loss, gradient = objective(x.reshape(start.shape))
        return loss, gradient.ravel()

    return scipy.optimize.minimize(flat, start.ravel(), jac=True, method="L-BFGS-B").fun


@pytest.mark.parametrize("size", [2, 7, 33])
def test_it_finds_the_foot_of_a_curved_valley(minimize, size):
    result = minimize(rosenbrock, np.zeros(size), max_iter=500, loss_tol=0)
    assert result.reason == "gradient"
    assert_allclose(result.x, 1, atol=1e-5)


def test_it_reaches_scipys_optimum_on_both_objectives(minimize):
    rng = np.random.default_rng(0)
    rows = rng.laplace(size=(999, 7)).astype(np.float32)
    softmax = CrossEntropy(rows, rows[:, :3].argmax(axis=1), np.full(999, 1 / 999), np.full(7, 1e-3))
    sparsity = SparseFiltering(rows, gram_matrix(rows), np.eye(7))
    for objective, start in (softmax, np.zeros((3, 8))), (sparsity, np.eye(7) + rng.normal(0, 0.2, (7, 7))):
        result = minimize(objective, start, max_iter=1000)
        assert result.reason != "max_iter"
        assert result.loss == pytest.approx(scipys_optimum(objective, start), rel=1e-3)


def test_every_step_meets_the_strong_wolfe_conditions(minimize):
    points = [minimize(rosenbrock, np.array([-1.2, 1, 3]), max_iter=count) for count in range(20)]
    for count, (here, there) in enumerate(pairwise(points), 1):
        step = there.x - here.x
        assert (there.iterations, there.reason) == (count, "max_iter")
        assert there.loss <= here.loss + 1e-4 * rosen_der(here.x) @ step
        assert abs(rosen_der(there.x) @ step) <= 0.9 * abs(rosen_der(here.x) @ step)


def test_it_backs_away_from_where_the_loss_is_not_a_number(minimize):
    def barrier(x):
        return (np.nan, x * np.nan) if x[0] <= 0 else (100 * x[0] - np.log(x[0]), 100 - 1 / x)

    assert minimize(barrier, np.array([0.5]), max_iter=50).x == pytest.approx(0.01, rel=1e-3)
    with pytest.raises(FloatingPointError):
        minimize(barrier, np.array([-1.0]), max_iter=50)


def test_a_gradient_that_leads_nowhere_is_reported_and_the_start_kept(minimize):
    result = minimize(lambda x: (x @ x, -x), np.ones(3), max_iter=10)
    assert (result.reason, result.x.tolist()) == ("line search", [1, 1, 1])


def test_an_error_in_the_objective_reaches_the_caller(minimize):
    def interrupted(x):
        if x.any():
            raise KeyboardInterrupt
        return 1.0, np.ones(2)

    with pytest.raises(KeyboardInterrupt):
        minimize(interrupted, np.zeros(2), max_iter=10)
