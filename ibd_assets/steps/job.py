"""What a step declares before it runs, what it is given, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ibd_assets.config.cohort import Cohort
from ibd_assets.config.expression_model import ExpressionModel
from ibd_assets.config.references import References
from ibd_assets.config.study import Study
from ibd_assets.core.checks import Check
from ibd_assets.core.errors import InputError
from ibd_assets.steps.project import Project
from ibd_assets.store.catalogue import Catalogue
from ibd_assets.store.result import JobKey, Result, Status

if TYPE_CHECKING:
    import polars as pl

# Stands for a whole result, where a job depends on more than its named outputs.
WHOLE = "result"

Uses = dict[JobKey, tuple[str, ...]]
Progress = Callable[[str], None]


@dataclass(frozen=True)
class Job:
    """All that a result may depend on.

    `needs` and `reads` name outputs of other jobs. Unless all that it `needs` ended well, a job is
    stopped; what it `reads` may have failed.
    """

    needs: Uses = field(default_factory=dict)
    reads: Uses = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    method_version: str = ""  # of the assay or recipe that does the work

    @cached_property
    def uses(self) -> Uses:
        return {**self.reads, **self.needs}


@dataclass(frozen=True)
class Step:
    """One kind of asset. `function` is imported only when there is work for it."""

    name: str
    version: int  # raised only when results change
    function: str
    declare: Callable[[Project, JobKey], Job]
    description: str
    upstream: tuple[str, ...] = ()  # as the Dagster UI draws it
    per_study: bool = False
    per_model: bool = False
    per_cohort: bool = False
    for_signatures: bool = False  # they have no discovery patients, which most steps need
    for_sample_qc: bool = False  # only for cohorts that have it, and in homes with such a cohort
    contract: str | None = None
    on_failure: str | None = None  # a function that gives the rows of a failed job

    def cohorts(self, project: Project) -> list[str]:
        """Those for which each of its assets has a job."""
        if not self.per_cohort:
            return [""]
        return project.qc_cohort_names if self.for_sample_qc else project.cohort_names

    def assets(self, project: Project, owner: JobKey | None = None) -> list[JobKey]:
        """One for each study or expression model that has this step, without the cohort.

        With an `owner`, none of any other study or expression model.
        """
        studies, models = project.study_names, project.expression_model_names
        if owner:
            studies, models = ([name] if name else [] for name in (owner.study, owner.model))
        if self.for_sample_qc and not project.qc_cohort_names:
            return []
        if self.per_model:
            return [JobKey(self.name, model=name) for name in models]
        if not self.per_study:
            return [JobKey(self.name)]
        return [
            JobKey(self.name, name)
            for name in studies
            if self.for_signatures or not project.is_signature(name)
        ]


def study_matrices(project: Project, study: Study, cohorts: list[str], *outputs: str) -> Uses:
    """What a job must read to call `Context.study_matrix` for these cohorts."""
    uses: Uses = {}
    for name in filter(project.has_cohort, cohorts):
        key = project.matrix_job(study, name)
        uses[key] = ("matrix", *outputs)
        if key.model:
            uses[JobKey("weights", model=key.model)] = ("weights",)
    return uses


@dataclass(frozen=True)
class Outcome:
    """`rows` go to public tables and `payloads` stay private. Dagster shows the `summary`."""

    message: str
    status: Status = "ok"
    outputs: dict[str, str] = field(default_factory=dict)
    rows: dict[str, pl.DataFrame] = field(default_factory=dict)
    payloads: dict[str, bytes] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)
    summary: dict[str, Any] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)


@dataclass(frozen=True)
class Context:
    """`results` holds every job that is up to date; None for one that was stopped.

    `previous` is this job's own last result.
    """

    key: JobKey
    job: Job
    project: Project
    catalogue: Catalogue
    results: Mapping[JobKey, Result | None]
    progress: Progress
    previous: Result | None

    @property
    def cohort(self) -> Cohort:
        if error := self.project.cohort_errors.get(self.key.cohort):
            raise InputError(error)
        return self.project.cohorts[self.key.cohort]

    @property
    def study(self) -> Study:
        if error := self.project.study_errors.get(self.key.study):
            raise InputError(error)
        return self.project.studies[self.key.study]

    @property
    def expression_model(self) -> ExpressionModel:
        if error := self.project.expression_model_errors.get(self.key.model):
            raise InputError(error)
        return self.project.expression_models[self.key.model]

    @property
    def references(self) -> References:
        return self.project.references_for(self.key.study)

    @property
    def matrices(self) -> Path:
        return self.catalogue.path.with_name("matrices")

    def of_study(self, step: str) -> Result:
        return self.result(JobKey(step, self.key.study))

    def of_cohort(self, step: str, cohort: str) -> Result:
        return self.result(JobKey(step, cohort=cohort))

    def study_matrix(self, cohort: str) -> Result:
        """The cohort as the study sees it: normalized, or as its expression model predicts."""
        key = self.project.matrix_job(self.study, cohort)
        for job in (JobKey("weights", model=key.model), key) if key.model else ():
            if not (result := self.result(job)).ok:
                raise InputError(
                    f"{self.study.place('expression_model')}: {key.model} predicts nothing for "
                    f"{cohort}. {result.message}"
                )
        return self.result(key)

    def is_ready(self, cohort: str, step: str = "normalized_features") -> bool:
        result = self.results.get(JobKey(step, cohort=cohort))
        return result is not None and result.ok

    def file(self, result: Result) -> Path:
        return self.project.home.root / result.files[0]

    def sheet(self, cohort: str) -> pl.DataFrame:
        import polars as pl

        stored = self.catalogue.payload(self.of_cohort("raw_cohort", cohort), "sheet")
        return pl.read_ipc(BytesIO(stored))

    def result(self, key: JobKey) -> Result:
        if (result := self.results[key]) is None:
            raise LookupError(f"{key} was stopped")
        return result
