"""Materializes what is out of date, in this process, as runs that the UI's history shows."""

from collections.abc import Iterator
from graphlib import TopologicalSorter

import dagster as dg

from ibd_assets.defs.assets import asset_key, build_assets, sync_partitions
from ibd_assets.defs.event_log import keeping_connections
from ibd_assets.steps.planner import Pending
from ibd_assets.steps.runner import Runner
from ibd_assets.store.result import JobKey

_PLANNED = {"ibd/planned": "true"}
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def refresh(runner: Runner, instance: dg.DagsterInstance) -> None:
    _close_abandoned_runs(instance)
    sync_partitions(instance, runner.project)
    definitions = dg.Definitions(
        build_assets(runner.project),
        resources={"runner": dg.ResourceDefinition.hardcoded_resource(runner)},
    )
    job = definitions.resolve_implicit_global_asset_job_def()
    for cohort, keys in runs_of(runner.planner.plan()):
        # A job whose inputs came out the same in an earlier run drops away.
        if pending := runner.planner.plan(keys):
            with keeping_connections(instance):
                job.execute_in_process(
                    instance=instance,
                    asset_selection=[asset_key(key) for key in pending],
                    partition_key=cohort if any(key.cohort for key in pending) else None,
                    tags=_PLANNED,
                    run_config=_QUIET,
                )


def runs_of(pending: dict[JobKey, Pending]) -> Iterator[tuple[str, list[JobKey]]]:
    """A run has one cohort, its partition, and takes every job that it can finish."""
    order = TopologicalSorter({key: job.waiting for key, job in pending.items()})
    order.prepare()
    ready: dict[str, list[JobKey]] = {}
    while order.is_active():
        cohort, keys = "", []
        while True:
            for key in order.get_ready():
                ready.setdefault(key.cohort, []).append(key)
            cohort = cohort or next(filter(None, ready), "")
            if not (taken := ready.pop("", []) + ready.pop(cohort, [])):
                break
            order.done(*taken)
            keys += taken
        yield cohort, keys


def _close_abandoned_runs(instance: dg.DagsterInstance) -> None:
    """The caller holds the run lock, so any such run that has not ended was killed."""
    statuses = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTED]
    for run in instance.get_runs(dg.RunsFilter(tags=_PLANNED, statuses=statuses)):
        instance.report_run_failed(run, "The process ended before the run did.")
