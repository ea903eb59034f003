import random

import dagster as dg
import pytest

from ibd_assets.config.home import Home
from ibd_assets.defs.assets import asset_key
from ibd_assets.defs.automation import build_automation
from ibd_assets.defs.definitions import build_definitions
from ibd_assets.defs.instance import open_instance
from ibd_assets.defs.refresh import refresh, runs_of
from ibd_assets.simulate.cohorts import write_study
from ibd_assets.steps.graph import STEPS
from ibd_assets.steps.planner import Pending
from ibd_assets.steps.runner import Listener, running
from ibd_assets.store.result import JobKey
from tests.helpers import TRUTH, query, results_of, write_small_home


def refreshed(home):
    """The (asset, partition) pairs that a run materializes, with their metadata."""
    with running(home, Listener()) as runner, open_instance(home) as instance:
        before = {run.run_id for run in instance.get_runs()}
        refresh(runner, instance)
        runs = [run for run in instance.get_runs() if run.run_id not in before]
        assert all(run.is_success for run in runs)
        kind = dg.DagsterEventType.ASSET_MATERIALIZATION
        events = [e for run in runs for e in instance.all_logs(run.run_id, kind)]
    found = [event.asset_materialization for event in events]
    assert len({(m.asset_key, m.partition) for m in found}) == len(found)
    return {(m.asset_key.to_user_string(), m.partition): m for m in found}


def last_check(home, asset, name):
    key = dg.AssetCheckKey(dg.AssetKey(asset.split("/")), name)
    with open_instance(home) as instance:
        [record] = instance.event_log_storage.get_asset_check_execution_history(key, limit=1)
    return record.evaluation


@pytest.mark.parametrize("name", ["study", "my study.v2", "my-study", "cohorts", "étude"])
def test_the_graph_loads_whatever_a_study_is_called(home, name):
    write_study(home, name, discovery=["a", "absent"])
    (home.studies / "broken.yaml").write_text("recipe: [")
    definitions = build_definitions(home)
    dg.Definitions.validate_loadable(definitions)
    specs = {spec.key.to_user_string(): spec for spec in definitions.resolve_all_asset_specs()}
    name = asset_key(JobKey("model", name)).path[0]
    assert {f"{name}/model", "broken/model", "raw_cohort", "results"} <= specs.keys()
    assert all(spec.description and spec.code_version for spec in specs.values())
    assert specs[f"{name}/validation"].partitions_def and not specs[f"{name}/model"].partitions_def


def test_runs_go_through_dagster_and_an_arrival_touches_only_itself(tmp_path, finished_home):
    home = write_small_home(tmp_path)
    first = refreshed(home)
    expected = {name for name, step in STEPS.items() if not (step.per_model or step.for_sample_qc)}
    assert {asset.removeprefix("study/") for asset, _ in first} == expected
    assert results_of(home) == results_of(finished_home)
    assert first["raw_cohort", "a"].metadata["n_samples"].value == 20
    assert first["study/report", None].metadata["path"].value.endswith("reports/study/index.html")
    [(auc,)] = query(
        home,
        "SELECT value FROM performance"
        " WHERE (estimate, model, subgroup, metric) = ('nested', 'main', 'all', 'auc')",
    )
    assert first["study/performance", None].metadata["nested_auc"].value == auc
    assert all(found.tags["dagster/data_version"] for found in first.values())
    assert last_check(home, "study/model", "model").passed

    assert not refreshed(home)
    TRUTH.cohort("late", 20, 10).write(home)
    assert set(refreshed(home)) == {
        *((asset, "late") for asset in ("raw_cohort", "normalized_features", "study/validation")),
        *((f"study/{step}", None) for step in ("pooled", "power", "gene_levels", "report")),
        ("comparisons", "late"),
        *((asset, None) for asset in ("overlaps", "changes", "catalogue", "results", "index")),
    }


@pytest.mark.parametrize("seed", range(20))
def test_each_job_gets_one_run_of_its_cohort_after_those_it_waits_for(seed):
    rng, pending = random.Random(seed), {}
    for number in range(40):
        waiting = rng.sample(list(pending), min(number, rng.randrange(4)))
        pending[JobKey(str(number), cohort=rng.choice(["", "a", "b"]))] = Pending("new", waiting)
    done = []
    for cohort, keys in runs_of(pending):
        assert keys and {key.cohort for key in keys} <= {"", cohort}
        for key in keys:
            assert set(pending[key].waiting) <= set(done)
            done.append(key)
    assert sorted(done) == sorted(pending)


def test_the_job_names_a_cohort_that_is_still_arriving(tmp_path):
    TRUTH.cohort("late", 20, 10).write(home := Home(tmp_path))
    with open_instance(home) as instance:
        result = build_automation(home)[0].execute_in_process(instance=instance)
        logged = [entry.user_message for entry in instance.all_logs(result.run_id)]
    assert "Left out, as their files may still be arriving: late." in logged


def test_any_folder_name_can_be_a_partition(home):
    names = ["two words...é", "x,[y]|z"]
    for name in names:
        TRUTH.cohort(name, 10, 5).write(home)
    refreshed(home)
    assert {name for (name,) in query(home, "SELECT cohort FROM validations")} == {"new", *names}


def test_a_rejected_cohort_is_a_failed_check_and_stops_what_follows(home):
    (home.cohorts / "new" / "samples.csv").unlink()
    found = refreshed(home)
    check = last_check(home, "raw_cohort", "raw_data")
    assert (check.passed, check.severity) == (False, dg.AssetCheckSeverity.ERROR)
    assert "samples.csv" in check.description
    assert found["study/validation", "new"].metadata["status"].value == "stopped"
    assert not query(home, "FROM validations")
