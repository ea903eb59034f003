import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from ibd_assets.stats.logistic import fit_logistic, logistic_probability

# The oracles are also Newton's method run to convergence, so only their stopping rules differ.
TOLERANCE = 1e-7


def simulate(effect, n=80, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 3))
    return x, rng.random(n) < expit(effect * (x[:, 0] - x[:, 1]) + 0.3), rng


@pytest.mark.parametrize("effect", [0, 1.5])
@pytest.mark.parametrize("terms", [0, 3])
def test_matches_statsmodels_with_weights_and_an_offset(effect, terms):
    x, y, rng = simulate(effect)
    x, weights, offset = x[:, :terms], rng.uniform(0.2, 3, len(y)), rng.normal(size=len(y))
    design = np.column_stack([np.ones(len(y)), x])
    model = sm.GLM(y * 1.0, design, sm.families.Binomial(), offset=offset, var_weights=weights)
    found = fit_logistic(x, y, weights=weights, offset=offset)
    assert_allclose(found, model.fit(tol=1e-12).params, atol=TOLERANCE)


@pytest.mark.parametrize("effect", [0, 1.5, 1000])
def test_ridge_matches_scikit_learn(effect):
    x, y, rng = simulate(effect)
    x, weights = x * [1, 10, 0.1] + 5, rng.uniform(0.2, 3, len(y))
    oracle = LogisticRegression(alpha=0.1, solver="newton-cholesky", tol=1e-12).fit(x, y, weights)
    found = fit_logistic(x, y, ridge=0.1, weights=weights)
    assert_allclose(found, [*oracle.intercept_, *oracle.coef_[0]], atol=TOLERANCE)
    assert_allclose(logistic_probability(found, x), oracle.predict_proba(x)[:, 1], atol=TOLERANCE)


@pytest.mark.parametrize(
    ("x", "y"),
    [
        pytest.param([1, 2, 3, 4], [0, 0, 1, 1], id="complete"),
        pytest.param([1, 2, 2, 4], [0, 0, 1, 1], id="quasi-complete"),
        pytest.param([0, 0, 0, 0, 1, 1], [0, 1, 0, 1, 1, 1], id="empty cell"),
        pytest.param([1, 2, 3], [1, 1, 1], id="one outcome"),
    ],
)
def test_separation_has_no_maximum(x, y):
    assert fit_logistic(np.array(x, float)[:, None], np.array(y, bool)) is None


def test_a_far_but_well_fitted_row_is_not_separation():
    x, y = np.array([[1.0], [2], [3], [4], [500]]), np.array([0, 1, 0, 1, 1], bool)
    assert_allclose(fit_logistic(x, y), fit_logistic(x[:4], y[:4]), atol=TOLERANCE)


def test_copies_share_their_effect_and_a_constant_has_none():
    x, y, _ = simulate(1)
    intercept, slope = fit_logistic(x[:, :1], y)
    found = fit_logistic(np.column_stack([x[:, 0], x[:, 0], np.full(len(y), 0.1)]), y)
    assert_allclose(found, [intercept, slope / 2, slope / 2, 0], atol=TOLERANCE)


@given(st.integers(0, 10**6), st.sampled_from([0.0, 0.1]), st.sampled_from([0, 13]))
def test_the_gradient_vanishes_even_under_extreme_offsets(seed, ridge, spread):
    x, y, rng = simulate(0.5, seed=seed)
    offset = spread * rng.normal(size=len(y))
    found = fit_logistic(x, y, ridge=ridge, offset=offset)
    residual = y - expit(found[0] + x @ found[1:] + offset)
    assert_allclose([residual.sum(), *(residual @ x - ridge * found[1:])], 0, atol=TOLERANCE)
