from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy.stats import ttest_ind, zscore
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score, roc_curve

from ibd_assets.config.home import Home
from ibd_assets.core.errors import InputError
from ibd_assets.evaluation.freezing import freeze
from ibd_assets.evaluation.nested import cross_validate
from ibd_assets.evaluation.protocol import Protocol, select_predictors
from ibd_assets.evaluation.training_set import CohortSamples, TrainingSet
from ibd_assets.recipes.base import Patients
from ibd_assets.recipes.gene_combinations import GeneCombinations, GeneCombinationsSettings
from ibd_assets.simulate.cohorts import write_study
from ibd_assets.simulate.expression import Transcriptome
from ibd_assets.stats.auc import within_fold_auc
from ibd_assets.stats.cores import using_cores
from ibd_assets.stats.leave_one_out import leave_one_out_log_odds
from tests.helpers import copy_home, query, run

RECIPE, SEED = GeneCombinations(), np.random.SeedSequence(0)
SMALL = {"top_genes": 5, "max_genes": 3}


def simulated(n=80, n_events=30, n_genes=40, n_terms=2, effect=1.0):
    """The first three genes are planted: higher, lower and higher with the event."""
    rng, event = np.random.default_rng(0), np.arange(n) < n_events
    values = rng.normal(size=(n_genes, n))
    values[:3] += effect * np.outer([1, -1, 1], event)[:n_genes]
    genes, terms = [f"G{j:03}" for j in range(n_genes)], [f"c{j}" for j in range(n_terms)]
    return Patients(genes, values, event, rng.normal(size=(n, n_terms)), terms)


def searched(patients, **settings):
    settings = GeneCombinationsSettings(**settings)
    predictors = RECIPE.select(patients, settings, SEED).predictors
    names = [predictor.feature for predictor in predictors]
    z = zscore(patients.values[[patients.features.index(name) for name in names]], axis=1, ddof=1)
    panel = replace(patients, features=names, values=z)
    return predictors, panel, RECIPE.fit(panel, settings, SEED, final=True)


@pytest.mark.parametrize("n_terms", [0, 2])
def test_planted_genes_are_found(n_terms):
    predictors, _, fit = searched(simulated(200, 60, 300, n_terms), **SMALL)
    planted = {"G000": 1, "G001": -1, "G002": 1}
    assert {p.feature: p.direction for p in predictors[:3]} == planted
    assert set(fit.learners["main"].features) == set(planted)


def test_the_search_is_the_protocol_written_plainly():
    patients = simulated(effect=0.5)
    predictors, panel, fit = searched(patients, max_screened=12, ridge=2, **SMALL)
    z, y = zscore(patients.values, axis=1, ddof=1), patients.event

    def held_out(genes):
        return leave_one_out_log_odds(np.c_[patients.covariates, z[list(genes)].T], y, 2)

    cut = np.argsort(-f_classif(z.T, y)[0])[:12]
    top = sorted(cut, key=lambda j: (-round(roc_auc_score(y, held_out([j])), 12), j))[:5]
    assert panel.features == [patients.features[j] for j in top]
    assert predictors[0].importance == pytest.approx(roc_auc_score(y, held_out(top[:1])))
    aucs = [[roc_auc_score(y, held_out(s)) for s in combinations(top, k)] for k in range(4)]
    for size, row in enumerate(fit.tables["panel_search"]):
        assert (row["size"], row["n_subsets"]) == (size, len(aucs[size]))
        assert row["mean_auc"] == pytest.approx(np.mean(aucs[size]))
        assert row["ci_low"] < row["best_auc"] == pytest.approx(max(aucs[size]))
        assert row["chosen"] == (max(aucs[size]) == max(map(max, aucs)))
        false, true, _ = roc_curve(y, held_out(map(patients.features.index, row["features"])))
        assert row["sensitivity"] + row["specificity"] - 1 == pytest.approx(max(true - false))
    assert len(fit.tables["panel_size_tests"]) == 3
    for row in fit.tables["panel_size_tests"]:
        expected = ttest_ind(aucs[row["larger"]], aucs[row["smaller"]], equal_var=False)
        assert (row["t"], row["p_value"]) == pytest.approx(tuple(expected))

    main = fit.learners["main"]
    genes = z[[patients.features.index(name) for name in main.features]].T
    x = np.c_[patients.covariates, genes]
    ridge = LogisticRegression(alpha=2, solver="newton-cholesky", tol=1e-12).fit(x, y)
    scores = RECIPE.score(main, genes, patients.covariates)
    assert scores == pytest.approx(ridge.predict_proba(x)[:, 1])
    free = LogisticRegression(alpha=1e-12, solver="newton-cholesky", tol=1e-12).fit(x, y)
    tests = {row["term"]: row["estimate"] for row in fit.tables["wald_tests"] if row["chosen"]}
    assert list(tests) == ["intercept", "c0", "c1", *main.features]
    assert list(tests.values()) == pytest.approx([*free.intercept_, *free.coef_[0]])


def test_ties_go_to_the_first_name_and_the_smaller_panel():
    _, _, fit = searched(simulated(effect=20, n_terms=0), **SMALL)
    assert fit.learners["main"].features == ["G000"]
    assert {row["aic"] for row in fit.tables["panel_search"]} == {None}


def test_cores_do_not_change_the_result():
    with using_cores(1):
        alone = searched(simulated(), max_genes=3)[2]
    with using_cores(3):
        shared = searched(simulated(), max_genes=3)[2]
    assert (alone.learners, alone.tables) == (shared.learners, shared.tables)


def test_few_features_keep_every_learners_name():
    patients = simulated(4, 2, n_genes=2)
    patients.values[0] = 0.1
    _, _, fit = searched(patients)
    assert list(fit.learners) == ["main", *(f"panel_{size}" for size in range(1, 7))]
    assert all(learner.features == ["G001"] for learner in fit.learners.values())
    patients.values[1] = 7
    assert not RECIPE.select(patients, GeneCombinationsSettings(), SEED).predictors


def test_too_many_covariate_terms_are_refused():
    with pytest.raises(InputError, match="up to 100 covariate terms"):
        searched(simulated(n_terms=101))


def test_on_noise_only_the_unnested_auc_is_optimistic():
    n, event, aucs = 60, np.arange(60) < 24, []
    settings = GeneCombinationsSettings(outer_repeats=1, **SMALL)
    for seed in range(20):
        rng, protocol = (
            np.random.default_rng(seed),
            Protocol("gene_combinations", settings, seed, []),
        )
        cohort = CohortSamples("a", rng.standard_normal((60, n), np.float32), np.arange(n), [])
        genes, age = [f"G{j:02}" for j in range(60)], pl.DataFrame({"age": rng.normal(size=n)})
        training = TrainingSet(genes, [cohort], event, age)
        nested = cross_validate(training, protocol, n_jobs=1)
        _, fit = freeze(training, protocol, select_predictors(training, protocol), nested)
        both = nested.scores["main"], fit.unnested["main"]
        aucs.append([within_fold_auc(s.score, event[s.patient], s.fold) for s in both])
    nested, unnested = np.mean(aucs, axis=0)
    # One study's nested AUC has an SD of about 0.1, so this is three standard errors.
    assert nested == pytest.approx(0.5, abs=0.067)
    assert unnested > 0.7


def study_of(folder, cohorts, **config):
    home = Home(folder)
    for cohort in cohorts:
        cohort.write(home)
    write_study(home, "study", recipe="gene_combinations", discovery=["a"], **config)
    return home


def main_aucs(home):
    rule = "metric = 'auc' AND model = 'main' AND subgroup = 'all'"
    return dict(query(home, f"SELECT estimate, value FROM performance WHERE {rule}"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"top_genes": 40}, "4,598,478 subsets, and the limit is 100,000"),
        ({"min_genes": 7}, "min_genes is above"),
    ],
)
def test_an_impossible_search_is_refused_with_the_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        GeneCombinationsSettings(**settings)


def test_a_study_publishes_its_search_and_validates(tmp_path):
    truth = Transcriptome(n_genes=100, n_planted=3, effect=1)
    cohorts = [truth.cohort("a", 90, 40), truth.cohort("new", 60, 30)]
    home = study_of(tmp_path, cohorts, covariates=["age", "sex"], settings=SMALL)
    run(home)
    aucs = main_aucs(home)
    assert min(aucs.values()) > 0.65
    assert query(
        home,
        "SELECT best_auc, s.features = m.features FROM panel_search s JOIN models m"
        " USING (model_id) WHERE chosen AND model = 'main'",
    ) == [(aucs["unnested"], True)]
    terms = query(home, "SELECT term FROM wald_tests WHERE chosen AND kind = 'covariate'")
    assert terms == [("age",), ("sex=male",)]
    page = (home.root / "reports/study/index.html").read_text()
    assert "follows selection" in page
    assert "Wald tests of the main model" in page


def test_a_fixed_panel_is_fitted_whole_even_to_three_events(tmp_path):
    truth = Transcriptome(n_genes=100)
    home = study_of(tmp_path, [truth.cohort("a", 8, 3)], panel=list(truth.genes[:12]))
    run(home)
    assert query(home, "SELECT size, n_subsets, aic FROM panel_search") == [(12, 1, None)]
    assert query(home, "SELECT count(*) FROM predictors WHERE in_model") == [(12,)]
    assert "has no Wald tests" in (home.root / "reports/study/index.html").read_text()


def test_golimumab(shared, tmp_path):
    home = copy_home(shared / "examples/golimumab", tmp_path)
    for other in ("lasso_stack", "stability_boosting"):
        (home.studies / f"{other}.yaml").unlink()
    with (home.studies / "gene_combinations.yaml").open("a") as study:
        study.write("\nsettings: {outer_repeats: 1}\n")
    run(home)
    assert query(home, "SELECT status FROM studies") == [("ready",)]
    counts = query(home, "SELECT list(n_subsets ORDER BY size) FROM panel_search")
    assert counts == [([1, 10, 45, 120, 210, 252, 210],)]
    aucs = main_aucs(home)
    assert aucs["unnested"] > aucs["nested"]
