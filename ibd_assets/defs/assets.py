"""One asset, with one check, for each step of each study. The steps do all the work."""

import re
import warnings
from collections.abc import Iterator

import dagster as dg

from ibd_assets.core.checks import Check
from ibd_assets.core.hashing import digest
from ibd_assets.steps.graph import STEPS
from ibd_assets.steps.job import Step
from ibd_assets.steps.project import Project
from ibd_assets.steps.runner import Runner
from ibd_assets.store.result import JobKey, Result

COHORTS = dg.DynamicPartitionsDefinition(name="cohorts")
_PUBLISHED = ("catalogue", "results", "report", "cohort_report", "index")


def asset_key(key: JobKey) -> dg.AssetKey:
    if key.model:
        return dg.AssetKey(["expression_models", _identifier(key.model), key.step])
    return dg.AssetKey([_identifier(key.study), key.step] if key.study else [key.step])


def build_assets(project: Project) -> list[dg.AssetsDefinition]:
    with warnings.catch_warnings():
        # Checks by partition, and the mapping to named partitions.
        warnings.simplefilter("ignore", dg.PreviewWarning)
        warnings.simplefilter("ignore", dg.BetaWarning)
        return [
            _asset(project, step, asset)
            for step in STEPS.values()
            for asset in step.assets(project)
        ]


def graph_shape(project: Project) -> dict[JobKey, tuple[list[str], str | None]]:
    """All that the assets depend on.

    For the first asset of each study and expression model: those of the cohorts that it learns from
    that exist, and a study's expression model.
    """
    shape = {}
    for asset in (*STEPS["weights"].assets(project), *STEPS["training_set"].assets(project)):
        shape[asset] = _learns_from(project, asset), _model_of(project, asset)
    for name in filter(project.is_signature, project.study_names):
        shape[JobKey("model", name)] = [], _model_of(project, JobKey("model", name))
    return shape | {asset: ([], None) for asset in STEPS["donor_matches"].assets(project)}


def _learns_from(project: Project, asset: JobKey) -> list[str]:
    reads = STEPS[asset.step].declare(project, asset).reads
    return sorted({key.cohort for key in reads} - {""})


def _model_of(project: Project, asset: JobKey) -> str | None:
    study = project.studies.get(asset.study)
    return study.config.expression_model if study else None


def sync_partitions(instance: dg.DagsterInstance, project: Project) -> None:
    known = set(instance.get_dynamic_partitions("cohorts"))
    if new := [name for name in project.cohort_names if name not in known]:
        instance.add_dynamic_partitions("cohorts", new)
    for name in known - set(project.cohort_names):
        instance.delete_dynamic_partition("cohorts", name)


def _asset(project: Project, step: Step, asset: JobKey) -> dg.AssetsDefinition:
    key = asset_key(asset)
    partitions = COHORTS if step.per_cohort else None
    group = "_".join(key.path[:-1]) or "cohorts"
    if step.name in _PUBLISHED:
        group = "published"
    check = dg.AssetCheckSpec(
        step.contract or "completed",
        asset=key,
        partitions_def=partitions,
        description=f"data_contracts/{step.contract}.yaml, and the step's own checks"
        if step.contract
        else "The step ran to its end.",
    )
    spec = dg.AssetSpec(
        key,
        deps=list(_dependencies(project, step, asset)),
        description=step.description,
        group_name=group,
        code_version=str(step.version),
        partitions_def=partitions,
        kinds={"html" if step.name in ("report", "cohort_report", "index") else "duckdb"},
    )

    @dg.multi_asset(
        name=key.to_python_identifier(),
        specs=[spec],
        check_specs=[check],
        required_resource_keys={"runner"},
    )
    def materialize(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult[None]]:
        job = asset._replace(cohort=context.partition_key if step.per_cohort else "")
        yield _materialized(context.resources.runner, job)

    return materialize


def _dependencies(project: Project, step: Step, asset: JobKey) -> Iterator[dg.AssetDep]:
    mapping = None
    if step.name in ("weights", "training_set"):
        # Mapped to all cohorts, it would look out of date after every arrival.
        mapping = dg.SpecificPartitionsPartitionMapping(_learns_from(project, asset))
    owner = asset if asset.study or asset.model else None
    upstream = [other for name in step.upstream for other in STEPS[name].assets(project, owner)]
    if "normalized_features" in step.upstream and (model := _model_of(project, asset)):
        upstream.append(JobKey("imputed_expression", model=model))
    if step.name == "model" and not upstream and (model := _model_of(project, asset)):
        upstream.append(JobKey("weights", model=model))
    for other in upstream:
        yield dg.AssetDep(asset_key(other), partition_mapping=mapping)


def _materialized(runner: Runner, job: JobKey) -> dg.MaterializeResult[None]:
    """A rejected cohort is a failed check, not a failed step: the rest of the run goes on."""
    if job not in runner.planner.jobs:
        return _stopped("It is no longer in the home, or does not take this step.")
    if (result := runner.ensure(job)) is None:
        cause = runner.planner.stopped_by(job)
        return _stopped(f"Stopped by {cause.key}. {cause.message}" if cause else "Stopped.")
    metadata = {"status": result.status, "message": result.message or None, **result.summary}
    metadata["reused"] = job not in runner.computed
    if result.files:
        metadata["path"] = dg.MetadataValue.path(runner.project.home.root / result.files[0])
    return dg.MaterializeResult(
        metadata={name: value for name, value in metadata.items() if value is not None},
        data_version=dg.DataVersion(digest(result.outputs) if result.outputs else result.result_id),
        check_results=[_check_result(result, runner.checks(result))],
    )


def _stopped(reason: str) -> dg.MaterializeResult[None]:
    return dg.MaterializeResult(
        metadata={"status": "stopped", "message": reason},
        data_version=dg.DataVersion("stopped"),
        check_results=[
            dg.AssetCheckResult(
                passed=False, severity=dg.AssetCheckSeverity.WARN, description=reason
            )
        ],
    )


def _check_result(result: Result, checks: list[Check]) -> dg.AssetCheckResult:
    failed = [check.message for check in checks if not check.passed]
    records = [dg.TableRecord(vars(check)) for check in sorted(checks, key=lambda c: c.passed)]
    return dg.AssetCheckResult(
        passed=not failed,
        severity=dg.AssetCheckSeverity.ERROR if result.broken else dg.AssetCheckSeverity.WARN,
        description=" ".join(failed) or None,
        metadata={"checks": dg.MetadataValue.table(records)} if records else {},
    )


def _identifier(name: str) -> str:
    """Dagster's names allow few characters; the hash keeps two studies apart."""
    plain = re.sub(r"\W", "_", name, flags=re.ASCII)
    taken = plain in ("cohorts", "published")
    return plain if plain == name and not taken else f"{plain}_{digest(name)[:4]}"
