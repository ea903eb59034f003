"""The sensor and the schedule, which both start the one job that does what `ibd run` does."""

import os
import time
from dataclasses import dataclass

import dagster as dg
from filelock import Timeout
from tzlocal import get_localzone_name

from ibd_assets.config.home import Home
from ibd_assets.core.errors import listing
from ibd_assets.core.hashing import digest
from ibd_assets.defs.assets import sync_partitions
from ibd_assets.defs.refresh import refresh
from ibd_assets.steps.arrivals import StillChanging, settled_project
from ibd_assets.steps.planner import Planner
from ibd_assets.steps.runner import Listener, run_lock, running
from ibd_assets.store.catalogue import Catalogue
from ibd_assets.store.result import Result

WATCH_VARIABLE = "IBD_WATCH"
_RETRY_SECONDS = 600


@dataclass
class RunLog(Listener):
    log: dg.DagsterLogManager

    def computed(self, result: Result, seconds: float) -> None:
        write = self.log.error if result.broken else self.log.info
        write(f"{result.key} ({seconds:.1f} s) {result.message}")


def build_automation(
    home: Home,
) -> tuple[dg.JobDefinition, dg.SensorDefinition, dg.ScheduleDefinition]:
    on = "RUNNING" if os.environ.get(WATCH_VARIABLE) != "0" else "STOPPED"

    @dg.op(description="Materializes every asset that is out of date, in runs of their own.")
    def materialize_outdated(context: dg.OpExecutionContext) -> None:
        try:
            with running(home, RunLog(context.log), settled_project) as runner:
                if arriving := home.cohort_files().keys() - set(runner.project.cohort_names):
                    names = listing(sorted(arriving))
                    context.log.warning(f"Left out, as their files may still be arriving: {names}.")
                refresh(runner, context.instance)
        except StillChanging as reason:
            context.log.warning(str(reason))

    @dg.job(name="refresh", description="What `ibd run` does, once files have stopped changing.")
    def job() -> None:
        materialize_outdated()

    @dg.sensor(
        job=job,
        minimum_interval_seconds=5,
        default_status=dg.DefaultSensorStatus(on),
        description="Notices new, changed and removed cohorts and studies by their content.",
    )
    def watch_home(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        return _look(home, context.instance)

    nightly = dg.ScheduleDefinition(
        name="nightly",
        job=job,
        cron_schedule="0 2 * * *",
        execution_timezone=get_localzone_name() or "UTC",
        default_status=dg.DefaultScheduleStatus(on),
        description="Catches up at 02:00, and tries again whatever crashed.",
    )
    return job, watch_home, nightly


def _look(home: Home, instance: dg.DagsterInstance) -> dg.RunRequest | dg.SkipReason:
    try:
        with run_lock(home).acquire(timeout=0):
            project = settled_project(home)
            sync_partitions(instance, project)
            planner = Planner(project, Catalogue(home.state), retry=False)
            pending = planner.plan()
            project.hashes.save()
    except Timeout:
        return dg.SkipReason("A run is in progress.")
    except StillChanging as reason:
        return dg.SkipReason(str(reason))
    if not pending:
        return dg.SkipReason("Everything is up to date.")
    state = digest(
        [planner.wanted(key).result_id for key, job in pending.items() if not job.waiting]
    )
    for record in instance.get_run_records(dg.RunsFilter(job_name="refresh"), limit=1):
        run, age = record.dagster_run, time.time() - record.create_timestamp.timestamp()
        # Starting up, or killed, or stopped by a full disk: in each case, give it time.
        if not run.is_success and run.tags.get("ibd/state") == state and age < _RETRY_SECONDS:
            return dg.SkipReason(f"Run {run.run_id[:8]} was started for this change.")
    key, job = next(iter(pending.items()))
    return dg.RunRequest(tags={"ibd/state": state, "ibd/reason": f"{key}: {job.reason}"})
