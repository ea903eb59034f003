"""Studies from files to tables: signal, noise, fixed panels and the real examples."""

import numpy as np
import polars as pl
import pytest

from ibd_assets.config.home import Home
from ibd_assets.simulate.cohorts import write_study
from ibd_assets.simulate.expression import Transcriptome
from ibd_assets.steps.runner import Listener, running
from ibd_assets.store.result import JobKey
from tests.helpers import QUICK, TRUTH, copy_home, ibd, query, run
from tests.steps.homes import (
    auc,
    failed_checks,
    record,
    trained,
    with_sample,
    with_sheet,
    without_features,
)


def test_planted_genes_are_found_and_predict_in_a_new_batch(finished_home):
    found = dict(query(finished_home, "SELECT feature, direction FROM predictors WHERE in_model"))
    assert found
    assert found.items() <= TRUTH.planted.items()
    assert auc(finished_home, "new")["value"] > 0.9


def test_covariates_and_subgroups_have_their_rows(finished_home):
    for cohort in ("discovery", "new"):
        rows = query(
            finished_home, "SELECT model, subgroup FROM performance WHERE cohort = ?", cohort
        )
        assert {("covariates", "all"), ("main", "sex=female"), ("main", "sex=male")} <= set(rows)


def test_on_noise_nested_is_chance_and_unnested_is_optimistic(tmp_path):
    home, seeds = Home(tmp_path), range(8)
    cohort = Transcriptome(n_genes=500, n_planted=0).cohort("noise", 40, 20)
    coins = {f"coin{n}": pl.Series(np.random.default_rng(n).permutation(40) < 20) for n in seeds}
    with_sheet(cohort, **coins).write(home)
    settings = QUICK | {"min_abs_log2fc": 0.3, "max_fdr": 1, "lasso_runs": 2, "panel_sizes": 5}
    for n in seeds:
        write_study(home, f"s{n}", discovery="noise", event=f"coin{n}", seed=n, settings=settings)
    write_study(home, "defaults", discovery="noise")
    run(home)
    ready = [name for (name,) in query(home, "SELECT study FROM studies WHERE status = 'ready'")]
    assert len(ready) >= 6
    nested, unnested = (
        np.mean([auc(home, "discovery", estimate, name)["value"] for name in ready])
        for estimate in ("nested", "unnested")
    )
    # One nested AUC on 40 patients has an SD near 0.12, so this is three standard errors.
    assert nested == pytest.approx(0.5, abs=0.13)
    assert unnested > 0.7
    found = record(home, "studies", study="defaults")
    assert (found["status"], found["model_id"]) == ("no_signal", None)
    assert "The least FDR was" in found["message"]


def test_a_fixed_panel_is_used_whole_unless_sizes_are_stated(tmp_path):
    home, panel = Home(tmp_path), list(TRUTH.planted)[:7]
    TRUTH.cohort("a", 20, 11).write(home)
    without_features(TRUTH.cohort("new", 12, 6), panel[:1]).write(home)
    write_study(home, "whole", discovery="a", panel=panel, settings=QUICK)
    write_study(home, "five", discovery="a", panel=panel, settings=QUICK | {"panel_sizes": 5})
    write_study(home, "two", discovery="a", panel=panel[1:3], settings=QUICK)
    write_study(home, "typo", discovery="a", panel=["NOSUCH"], settings=QUICK)
    run(home)
    assert record(home, "models", study="whole", model="panel_7")["features"] == panel
    assert record(home, "models", study="five", model="main")["features"] == panel[:5]
    assert record(home, "models", study="two", model="main")["features"] == panel[1:3]
    assert "NOSUCH" in record(home, "studies", study="typo", status="failed")["message"]
    # Exactly a fifth may be missing.
    assert panel[0] in record(home, "validations", study="five", status="scored")["message"]


def test_covariates_that_are_set_to_their_mean_are_named(tmp_path):
    home, row = Home(tmp_path), pl.int_range(pl.len())
    TRUTH.cohort("a", 20, 11).write(home)
    gaps = {"age": pl.when(row > 2).then("age"), "sex": pl.when(row > 0).then("sex").fill_null("x")}
    with_sheet(TRUTH.cohort("gaps", 12, 6), **gaps).write(home)
    TRUTH.cohort("whole", 12, 6).write(home)
    panel = list(TRUTH.planted)[:2]
    write_study(home, "s", discovery="a", panel=panel, covariates=["age", "sex"], settings=QUICK)
    with running(home, Listener()) as runner:
        for cohort, expected in (("gaps", ["age (3), sex (1)."]), ("whole", [])):
            checks = runner.checks(runner.ensure(JobKey("validation", "s", cohort)))
            found = [check.message for check in checks if check.name == "missing_covariates"]
            assert [message.rpartition(": ")[2] for message in found] == expected


def test_a_panel_may_use_old_symbols_and_any_letter_case(tmp_path):
    home, panel = Home(tmp_path), list(TRUTH.planted)[:3]
    TRUTH.cohort("a", 20, 11).write(home)
    (tmp_path / "aliases.csv").write_text(f"alias,symbol\nOLD1,{panel[0]}\nOLD2,{panel[2]}\n")
    home.references.write_text("gene_aliases: aliases.csv")
    typed = ["OLD1", panel[1].swapcase(), "old2"]
    write_study(home, "typed", discovery="a", panel=typed, settings=QUICK)
    write_study(home, "twice", discovery="a", panel=["OLD1", panel[0]], settings=QUICK)
    with running(home, Listener()) as runner:
        selected = runner.ensure(JobKey("predictors", "typed"))
        refused = runner.ensure(JobKey("training_set", "twice"))
    assert selected.summary["predictors"] == ", ".join(panel)
    assert f"all mean {panel[0]}" in refused.message


def test_copies_in_discovery_are_one_patient(tmp_path):
    home, a, later = Home(tmp_path), TRUTH.cohort("a", 20, 11), TRUTH.cohort("later", 1, 1)
    copied = with_sample(a, 10, a.matrix.values[:, 10], patient="another name")
    with_sample(copied, 12, later.matrix.values[:, 0], baseline=False).write(home)
    b = TRUTH.cohort("b", 18, 8).with_copies_of(a, 4)
    first = pl.col("patient") == "b_P0001"
    with_sheet(b, responder=pl.col("responder").xor(first)).write(home)
    TRUTH.cohort("new", 12, 6).with_copies_of(later, 1).write(home)
    write_study(home, "study", discovery=["a", "b"], where="baseline", settings=QUICK)
    run(home)
    # Four of b are in a, and one of them, with two outcomes, counts nowhere.
    assert auc(home, "discovery", "nested")["n_patients"] == 20 + 18 - 4 - 1
    assert "copies" in failed_checks(home, "a")
    assert {"copies", "conflicting_outcomes"} <= failed_checks(home, "study").keys()
    assert record(home, "validations", cohort="new")["n_excluded"] == 1


def test_the_real_example_and_its_arrivals(shared, tmp_path):
    home = copy_home(shared / "examples/uc-anti-tnf", tmp_path)
    run(home)
    model_id = record(home, "studies", status="ready")["model_id"]
    assert record(home, "predictors", feature="MMP3")["selection_frequency"] == 1

    copy_home(shared / "examples/arrivals", home.cohorts)
    computed = run(home)
    assert not trained(computed)
    assert {job for job in computed if "[" in job} == {
        f"{step}[{cohort}]"
        for step in ("raw_cohort", "normalized_features", "uc_anti_tnf/validation", "comparisons")
        for cohort in ("GSE23597", "GSE92415")
    }
    assert query(
        home,
        "SELECT cohort, n_samples, n_patients, n_events FROM patient_flow"
        " WHERE stage NOT LIKE '%origin%'"
        " QUALIFY position = max(position) OVER (PARTITION BY cohort) ORDER BY cohort",
    ) == [
        ("GSE12251", 23, 22, 10), ("GSE16879", 24, 24, 16), ("GSE23597", 32, 31, 7),
        ("GSE73661", 23, 23, 15), ("GSE92415", 59, 59, 27),
    ]  # fmt: skip
    sql = "SELECT cohort, model_id, independent, n_patients, n_excluded FROM validations ORDER BY 1"
    assert ibd(home, "sql", sql, "--format", "csv").stdout.lower().splitlines()[1:] == [
        f"gse23597,{model_id},true,9,22",
        f"gse73661,{model_id},false,23,0",
        f"gse92415,{model_id},true,59,0",
    ]
    page = (home.reports / "uc_anti_tnf/index.html").read_text("utf-8")
    assert "GSE23597" in page
    assert "22 patients also stand in discovery" in page


def test_the_golimumab_study_has_no_signal_and_says_how_close(shared, tmp_path):
    home = copy_home(shared / "examples/golimumab", tmp_path)
    for other in ("gene_combinations", "stability_boosting"):  # tested with their recipes
        (home.studies / f"{other}.yaml").unlink()
    run(home)
    found = record(home, "studies", recipe="lasso_stack")
    assert found["status"] == "no_signal"
    assert "The least FDR was 0." in found["message"]
