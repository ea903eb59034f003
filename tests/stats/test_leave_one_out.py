import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from ibd_assets.evaluation.threads import one_blas_thread
from ibd_assets.stats.leave_one_out import leave_one_out_log_odds
from ibd_assets.stats.logistic import fit_logistic

# Refits stop when the next step would be about 1e-8 in each coefficient, and a score sums them.
TOLERANCE = {"atol": 2e-6, "rtol": 1e-6}


def simulated(kind):
    rng = np.random.default_rng(0)
    n = {"noise": 150, "wide": 12}.get(kind, 40)
    y = np.arange(n) < (2 if kind == "two events" else n // 3)
    x = rng.normal(size=(n, 20 if kind == "wide" else 4))
    if kind == "separated":
        x[:, 0] += 8 * y
    if kind == "separated but for one":
        x[1:, 0] += 8 * y[1:]
    if kind == "outlier":
        x[0] *= 30
    if kind == "degenerate":
        x = np.c_[x, x[:, 0], np.zeros(n), np.ones(n), np.arange(n) == 0]
    return x, y


@pytest.mark.parametrize("ridge", [1, 0.001])
@pytest.mark.parametrize(
    "kind",
    ["noise", "separated", "separated but for one", "outlier", "degenerate", "wide", "two events"],
)
def test_equals_one_scikit_learn_fit_for_each_row(kind, ridge):
    x, y = simulated(kind)
    model = LogisticRegression(alpha=ridge, solver="newton-cholesky", tol=1e-13, max_iter=1000)
    with one_blas_thread():
        expected = cross_val_predict(model, x, y, cv=LeaveOneOut(), method="decision_function")
    np.testing.assert_allclose(leave_one_out_log_odds(x, y, ridge), expected, **TOLERANCE)


@given(st.integers(0, 2**32), st.integers(4, 90), st.integers(1, 8), st.floats(-3, 6))
def test_equals_a_fresh_fit_at_any_shape_and_ridge(seed, n, terms, log_ridge):
    rng, ridge = np.random.default_rng(seed), 10**log_ridge
    y = rng.permutation(n) < rng.integers(2, n - 1)
    x = rng.standard_t(3, (n, terms)) + rng.uniform(0, 3) * y[:, None]
    expected = [
        np.r_[1, x[i]] @ fit_logistic(x, y, ridge=ridge, weights=np.arange(n) != i)
        for i in range(n)
    ]
    np.testing.assert_allclose(leave_one_out_log_odds(x, y, ridge), expected, **TOLERANCE)


def test_without_terms_it_is_the_prevalence_among_the_others():
    y = np.arange(30) < 7
    found = leave_one_out_log_odds(np.empty((30, 0)), y, 1)
    np.testing.assert_allclose(found, logit((7 - y) / 29), **TOLERANCE)


@pytest.mark.parametrize(("n_events", "ridge"), [(1, 1), (9, 1), (5, 0)])
def test_refuses_what_has_no_finite_fit(n_events, ridge):
    with pytest.raises(ValueError, match="needs a ridge"):
        leave_one_out_log_odds(np.eye(10), np.arange(10) < n_events, ridge)
