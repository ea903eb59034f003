"""Brings jobs up to date. The verdict of every check is enforced here, however a run began."""

import logging
import pkgutil
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from time import perf_counter
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from ibd_assets.config.home import Home
from ibd_assets.core.checks import Check
from ibd_assets.core.errors import InputError
from ibd_assets.steps.cluster import Cluster, ClusterError
from ibd_assets.steps.graph import STEPS
from ibd_assets.steps.job import Context, Outcome
from ibd_assets.steps.planner import Planner
from ibd_assets.steps.project import Project
from ibd_assets.store.catalogue import Catalogue
from ibd_assets.store.failures import storage_failure
from ibd_assets.store.publish import open_twin, twin
from ibd_assets.store.result import JobKey, Result, Status, now

logger = logging.getLogger(__name__)


class Listener:
    """Hears how a run is going."""

    def waiting(self) -> None: ...

    def working(self, text: str) -> None: ...

    def computed(self, result: Result, seconds: float) -> None: ...


def run_lock(home: Home) -> BaseFileLock:
    """Held by whoever computes results. The system frees it when a run is killed."""
    return FileLock(home.state / "run.lock")


def taking_turns(home: Home, listener: Listener) -> AbstractContextManager[object]:
    lock = run_lock(home)
    try:
        return lock.acquire(timeout=0)
    except Timeout:
        listener.waiting()
        return lock.acquire()


@contextmanager
def running(
    home: Home, listener: Listener, read_project: Callable[[Home], Project] = Project
) -> Iterator[Runner]:
    """The home's one runner, once any other run has ended."""
    with taking_turns(home, listener):
        project = read_project(home)
        if twin(home).exists():
            open_twin(home).close()  # repoints the views of a home that was moved
        with closing(Catalogue(home.state)) as catalogue:
            runner = Runner(project, catalogue, listener)
            with closing(runner.cluster):
                yield runner
        project.hashes.save()


class Runner:
    def __init__(self, project: Project, catalogue: Catalogue, listener: Listener) -> None:
        catalogue.prepare()
        self.project, self.catalogue, self.listener = project, catalogue, listener
        self.planner = Planner(project, catalogue)
        self.cluster = Cluster.named()
        self.computed: dict[JobKey, list[Check]] = {}

    def ensure(self, key: JobKey) -> Result | None:
        """The job's result, computed if it or anything upstream is out of date. None if stopped."""
        planner = self.planner
        if key not in planner.settled:
            for upstream in planner.job(key).uses:
                self.ensure(upstream)
            if planner.stopped_by(key):
                planner.settled[key] = None
            else:
                if planner.why_stale(key):
                    planner.latest[key] = self._compute(key)
                planner.settled[key] = planner.latest[key]
        return planner.settled[key]

    def context(self, key: JobKey) -> Context:
        def progress(text: str) -> None:
            self.listener.working(f"{key}: {text}")

        planner = self.planner
        return Context(
            key,
            planner.job(key),
            self.project,
            self.catalogue,
            planner.settled,
            progress,
            planner.latest.get(key),
        )

    def checks(self, result: Result) -> list[Check]:
        known = self.computed.get(result.key)
        return self.catalogue.checks(result) if known is None else known

    def broken(self) -> list[Result]:
        return [result for result in self.planner.settled.values() if result and result.broken]

    def _compute(self, key: JobKey) -> Result:
        started, home = perf_counter(), self.project.home
        self.listener.working(str(key))
        wanted, context = self.planner.wanted(key), self.context(key)
        outcome = self._attempt(context)
        if self.planner.wanted(key) != wanted:
            message = f"{key}: a file changed while it was read. Run again once it is complete."
            outcome = self._failure(context, "crashed", [Check("input", "error", False, message)])
        result = Result(
            key=key,
            status=outcome.status,
            message=home.relative(outcome.message),
            upstream=[str(upstream) for upstream in context.job.uses],
            outputs=outcome.outputs,
            files=[home.relative(path) for path in outcome.files],
            summary=outcome.summary,
            computed_at=now(),
            **vars(wanted),
        )
        checks = [replace(check, message=home.relative(check.message)) for check in outcome.checks]
        rows = outcome.rows | {"checks": _check_rows(key, checks)}
        rows = {table: frame for table, frame in rows.items() if frame.height}
        self.catalogue.commit(result, rows, outcome.payloads)
        self.computed[key] = checks
        self.listener.computed(result, perf_counter() - started)
        return result

    def _attempt(self, context: Context) -> Outcome:
        try:
            with self.cluster.in_use():
                outcome: Outcome = _function(STEPS[context.key.step].function)(context)
        except ClusterError as error:
            return self._failure(context, "crashed", [Check("cluster", "error", False, str(error))])
        except InputError as error:
            return self._failure(context, "failed", [Check("input", "error", False, str(error))])
        except Exception as error:
            # One cohort's or study's crash must not cost the others their results.
            if storage_failure(error):
                raise
            logger.exception("%s crashed", context.key)
            message = (
                f"{context.key} crashed ({type(error).__name__}: {error}). The next run tries "
                "again; the traceback is in this run's log in the Dagster UI."
            )
            return self._failure(context, "crashed", [Check("crash", "error", False, message)])
        if any(check.blocks for check in outcome.checks):
            return self._failure(context, "failed", outcome.checks)
        return outcome

    def _failure(self, context: Context, status: Status, checks: list[Check]) -> Outcome:
        message = " ".join(check.message for check in checks if check.blocks)
        message = self.project.home.relative(message)
        on_failure = STEPS[context.key.step].on_failure
        rows = _function(on_failure)(context, message) if on_failure else {}
        return Outcome(message, status, rows=rows, checks=checks)


def _function(name: str) -> Callable[..., Any]:
    function: Callable[..., Any] = pkgutil.resolve_name(f"ibd_assets.steps.{name}")
    return function


def _check_rows(key: JobKey, checks: Collection[Check]) -> Any:
    from ibd_assets.steps.rows import frame

    return frame(
        [
            {
                "check_name": check.name,
                "severity": check.severity,
                "passed": check.passed,
                "message": check.message,
            }
            for check in checks
        ],
        subject=key.subject,
        stage=key.step,
        study=key.study or None,
        cohort=key.cohort or None,
        expression_model=key.model or None,
    )
