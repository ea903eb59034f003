from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

from ibd_assets.core.errors import InputError
from ibd_assets.evaluation.external import Ineligible, score_patients, training_scaling
from ibd_assets.evaluation.freezing import freeze
from ibd_assets.evaluation.model import FrozenModel
from ibd_assets.evaluation.nested import Nested, cross_validate
from ibd_assets.evaluation.preparation import correct_batches
from ibd_assets.evaluation.protocol import select_predictors
from ibd_assets.evaluation.scaling import scaling_of
from ibd_assets.recipes.base import HeldOut
from ibd_assets.stats.auc import auc


@pytest.fixture
def train(simulate, protocol):
    def build(nested=None, seed=0):
        training, plan = simulate(effect=2, messy=True), protocol(seed, outer_repeats=1)
        nested = nested or cross_validate(training, plan, n_jobs=1)
        return freeze(training, plan, select_predictors(training, plan), nested)[0]

    return build


@pytest.fixture
def model(train):
    return train()


@pytest.fixture
def cohort(simulate):
    return simulate(seed=1, effect=2, messy=True)


def scored(model, cohort, features=None, edit=lambda values: values, covariates=None):
    features = features or model.features
    rows = [cohort.features.index(name) for name in features]
    values = edit(correct_batches(cohort.cohorts[0])[rows])
    covariates = cohort.covariates if covariates is None else covariates
    return score_patients(model, features, values, scaling_of(values), covariates)


def test_saving_changes_neither_id_nor_scores(model, cohort):
    loaded = FrozenModel.from_json(model.to_json())
    assert loaded == model and loaded.model_id == model.model_id
    assert_equal(scored(loaded, cohort).scores, scored(model, cohort).scores)


def test_the_id_follows_the_content(model, train):
    assert len(bytes.fromhex(model.model_id)) == 8
    assert train().model_id == model.model_id != train(seed=1).model_id
    assert replace(model, cutoffs=model.cutoffs | {"main": 0.123}).model_id != model.model_id
    assert replace(model, means=dict(reversed(model.means.items()))).model_id == model.model_id


def test_other_versions_are_refused_by_number(model, cohort):
    with pytest.raises(InputError, match=r"format 7.*format 1"):
        FrozenModel.from_json(model.to_json().replace('"format":1', '"format":7'))
    with pytest.raises(InputError, match=r"version 7 of centroid.*version 1"):
        scored(replace(model, recipe_version=7), cohort)


def test_cutoff_ignores_folds_that_selected_nothing(train):
    patient = np.tile(np.arange(4), 3)
    score = np.array([0.1, 0.8, 0.2, 0.9, 0.1, 0.6, 0.4, 0.9, 0.9, 0.9, 0.9, 0.9])
    rows = HeldOut(patient, np.repeat(np.arange(3), 4), score)
    model = train(Nested({"main": rows, "covariates": rows}, [["a"], ["a"], []]))
    assert model.cutoffs["main"] == pytest.approx((0.3 + 0.7) / 2)
    assert model.cutoffs["covariates"] == pytest.approx((1.5 + 2.3) / 6)


def test_without_usable_scores_the_cutoff_is_the_prevalence(train):
    rows = HeldOut(np.arange(4), np.zeros(4, int), np.array([0.1, 0.2, 0.1, 0.2]))
    assert set(train(Nested({"main": rows}, [[]])).cutoffs.values()) == {0.5}


def test_a_new_cohort_is_scored_whatever_its_order_and_scale(model, cohort):
    scores = scored(model, cohort).scores
    assert auc(scores["main"], cohort.event) > 0.95
    assert_equal(scored(model, cohort, model.features[::-1]).scores, scores)
    rescaled = scored(model, cohort, edit=lambda values: values.astype(float) * 3 - 20)
    assert_allclose(rescaled.scores["main"], scores["main"], rtol=1e-9)
    assert auc(scored(model, cohort, edit=np.negative).scores["main"], cohort.event) < 0.05


def test_discovery_scaled_on_itself_is_what_the_model_stored(model, simulate):
    own = scaling_of(correct_batches(simulate(effect=2, messy=True).cohorts[0])[:5])
    assert_equal(vars(training_scaling(model, model.features)), vars(own))


@pytest.mark.parametrize("fill", [np.nan, 0.1])
def test_an_empty_or_constant_feature_is_as_missing_as_an_absent_one(model, cohort, fill):
    features = model.learners["main"].features
    absent = scored(model, cohort, features[1:])
    first = np.arange(5)[:, None] == 0
    useless = scored(model, cohort, features, lambda values: np.where(first, fill, values))
    assert_equal(vars(useless), vars(absent))
    assert (absent.missing, absent.left_out) == (features[:1], ["panel_1"])
    assert list(absent.scores) == ["main", "covariates"]


def test_more_than_a_fifth_missing_is_ineligible(model, cohort):
    features = model.learners["main"].features
    with pytest.raises(Ineligible, match=f"2 of the model's 5 features: {', '.join(features[3:])}"):
        scored(model, cohort, features[:3])
    with pytest.raises(Ineligible, match="5 of"):
        score_patients(model, [], np.empty((0, 9)), scaling_of(np.empty((0, 9))), pl.DataFrame())


def test_a_gap_stands_at_the_mean_and_is_counted(model):
    scaling = training_scaling(model, model.features)
    values = np.tile(scaling.mean[:, None] + 1, 3)
    values[0] = np.nan, scaling.mean[0], np.nan
    values[1, 2] = np.nan
    found = score_patients(model, model.features, values, scaling, pl.DataFrame())
    assert found.scores["main"][0] == found.scores["main"][1]
    assert_array_equal(found.measured, [True, True, False])


@pytest.mark.parametrize("age", [None, pl.lit(None, pl.Float64), pl.lit("old")])
def test_an_unusable_covariate_stops_only_what_needs_it(model, cohort, recipe, age):
    assert scored(model, cohort).unknown_covariates == {"age": 1, "site": 1}
    sheet = (
        cohort.covariates.drop("age") if age is None else cohort.covariates.with_columns(age=age)
    )
    assert scored(model, cohort, covariates=sheet).left_out == ["covariates"]
    recipe.uses_covariates = True
    with pytest.raises(Ineligible, match="uses age"):
        scored(model, cohort, covariates=sheet)
