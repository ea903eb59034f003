import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.linear_model import ElasticNet

from ibd_assets.stats.penalized_path import elastic_net_path, held_out_error

ORACLE = json.loads((Path(__file__).parents[1] / "oracles/penalized_path.json").read_text())


@pytest.fixture(params=[name for name in ORACLE if name != "versions"])
def case(request):
    case = ORACLE[request.param]
    x, y, alpha = np.array(case["x"]), np.array(case["y"], bool), case["alpha"]
    path = elastic_net_path(x, y, alpha=alpha)
    return case, path, held_out_error(x, y, np.array(case["folds"]), path.penalties, alpha=alpha)


def test_matches_glmnet_run_to_convergence(case):
    oracle, path, error = case
    glmnet = oracle["converged"]
    steps = glmnet["steps"]
    # λ is in closed form and stored with ten digits. The fits stop within about 1e-4 of their
    # log-odds, and the intercept sums coefficients' errors times means near 8.
    assert_allclose(path.penalties, glmnet["lambda"], rtol=1e-9)
    assert_allclose(path.coefficients[steps], glmnet["coefficients"], atol=2e-4)
    assert_allclose(path.intercepts[steps], glmnet["intercepts"], atol=2e-3)
    assert ((path.coefficients[steps] != 0) == (np.array(glmnet["coefficients"]) != 0)).all()
    assert_allclose(error[0, steps], glmnet["error"], atol=1e-5)
    assert_allclose(path.penalties[error.argmin(axis=1)], glmnet["lambda_min"], rtol=1e-9)


def test_is_near_glmnet_at_its_default_threshold(case):
    oracle, path, error = case
    glmnet = oracle["default"]
    # By default glmnet stops up to 0.065 short of its own converged coefficients, which can move
    # its λ along a flat stretch of the error.
    assert_allclose(path.penalties, glmnet["lambda"], rtol=1e-9)
    assert_allclose(path.coefficients[glmnet["steps"]], glmnet["coefficients"], atol=0.07)
    chosen = [glmnet["lambda"].index(penalty) for penalty in glmnet["lambda_min"]]
    assert_allclose(error[np.arange(len(error)), chosen], error.min(axis=1), atol=1e-3)


def assert_optimal(x, y, alpha):
    """The Karush–Kuhn–Tucker conditions hold to 1% of the penalty, which gets as small as 1e-5."""
    path = elastic_net_path(x, y, alpha=alpha)
    spread = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1)
    beta, penalty = path.coefficients * spread, path.penalties[:, None]
    residual = y - expit(path.intercepts[:, None] + path.coefficients @ x.T)
    gradient = residual @ ((x - x.mean(axis=0)) / spread) / len(y) - penalty * (1 - alpha) * beta
    l1 = penalty * alpha
    excess = np.where(beta != 0, np.abs(gradient - l1 * np.sign(beta)), np.abs(gradient) - l1)
    assert (excess <= 0.01 * l1 + 1e-12).all()


@given(
    seed=st.integers(0, 10**6),
    n=st.sampled_from([4, 12, 30, 90]),
    columns=st.sampled_from([1, 5, 25, 2000]),
    effect=st.sampled_from([0, 1, 5]),
    alpha=st.sampled_from([0.5, 1]),
    rounded=st.booleans(),
)
def test_every_fit_is_optimal(seed, n, columns, effect, alpha, rounded):
    rng = np.random.default_rng(seed)
    y = np.arange(n) % 3 > 0
    x = rng.normal(size=(n, columns)) + rng.normal(size=(n, 1))
    x[:, :3] += effect * y[:, None]
    assert_optimal(x.round() if rounded else x, y, alpha)


def test_a_gaussian_fit_with_many_coefficients_is_near_scikit_learns():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(160, 60)).repeat(10, axis=1) + rng.normal(0, 0.5, (160, 600))
    y = x[:, ::50].sum(axis=1) + rng.normal(0, 3, 160)
    x, y = (x - x.mean(axis=0)) / x.std(axis=0), (y - y.mean()) / y.std()
    path = elastic_net_path(x, y, alpha=0.5)
    exact = ElasticNet(path.penalties[-1], l1_ratio=0.5, tol=1e-8, max_iter=10**5).fit(x, y)
    assert np.count_nonzero(exact.coef_) > 150
    # At the same threshold glmnet is 0.010 from these predictions and 0.014 from the coefficients.
    assert_allclose(x @ path.coefficients[-1], x @ exact.coef_, atol=0.015)
    assert_allclose(path.coefficients[-1], exact.coef_, atol=0.02)


def test_outliers_do_not_make_the_fit_diverge():
    y = np.arange(60) % 3 > 0
    for seed in range(100):
        rng = np.random.default_rng(seed)
        logs = rng.normal(size=(60, 5)) + 10 * rng.normal(size=(60, 1))
        assert_optimal(np.exp(np.clip(logs + 5 * np.outer(y, rng.normal(size=5)), -20, 20)), y, 1)


def test_the_first_of_two_copies_takes_the_whole_coefficient():
    x, y = np.array(ORACLE["overlapping"]["x"]), np.array(ORACLE["overlapping"]["y"], bool)
    doubled = elastic_net_path(np.hstack([x, x]), y).coefficients
    assert_allclose(doubled[:, :6], elastic_net_path(x, y).coefficients, atol=1e-6)
    assert not doubled[:, 6:].any()


def test_constant_columns_leave_the_prevalence():
    x, y = np.full((6, 2), 0.1), np.arange(6) < 2
    path = elastic_net_path(x, y)
    assert_allclose(expit(path.intercepts), [1 / 3])
    assert not path.coefficients.any()
    assert_allclose(held_out_error(x, y, np.array([np.arange(6) % 2]), path.penalties), [[2 / 9]])


def test_refuses_gaps_and_a_single_outcome():
    with pytest.raises(ValueError, match="finite"):
        elastic_net_path(np.array([[0.0], [np.nan]]), np.array([True, False]))
    with pytest.raises(ValueError, match="both outcomes"):
        elastic_net_path(np.eye(2), np.array([True, True]))
