"""Every step, in order, and what each of its jobs depends on. This decides what is redone."""

from collections import defaultdict
from functools import cache, lru_cache
from pathlib import Path

from ibd_assets.assays import ASSAYS
from ibd_assets.config.study import Study
from ibd_assets.core.hashing import digest
from ibd_assets.recipes import RECIPES
from ibd_assets.steps.across_cohorts.jobs import ACROSS_COHORTS_STEPS
from ibd_assets.steps.biology.jobs import BIOLOGY_STEPS
from ibd_assets.steps.expression_models.jobs import EXPRESSION_MODEL_STEPS
from ibd_assets.steps.follow_up.jobs import FOLLOW_UP_STEPS
from ibd_assets.steps.job import WHOLE, Job, Step, Uses, study_matrices
from ibd_assets.steps.pathways.jobs import PATHWAY_STEPS
from ibd_assets.steps.project import Project
from ibd_assets.steps.sample_qc.jobs import DONOR_MATCHES
from ibd_assets.store.result import JobKey

RESULTS = JobKey("results")


def _raw_cohort(project: Project, key: JobKey) -> Job:
    if not (cohort := project.cohorts.get(key.cohort)):
        return Job(settings={"error": project.cohort_errors[key.cohort]})
    unread = {"like", "overlaps", "description", "simulated", "columns"}
    settings = cohort.config.model_dump(mode="json", exclude=unread, exclude_defaults=True)
    assay = ASSAYS[cohort.config.assay]
    tables = [path for name in assay.references for path in cohort.references.files(name)]
    like = [str(cohort.config.like)] if assay.loads_like(cohort) else []
    if like:
        settings["like"] = cohort.config.like
    return Job(
        reads=_each(project, "raw_cohort", like, "details"),
        files=[source.path for source in cohort.sources().values()] + tables,
        # As a list, since each column may use the ones before it.
        settings=settings | {"columns": [list(pair) for pair in cohort.config.columns.items()]},
        method_version=f"{cohort.config.assay} {assay.load_version}",
    )


def _normalized_features(project: Project, key: JobKey) -> Job:
    needs: Uses = {JobKey("raw_cohort", cohort=key.cohort): ("matrix", "details")}
    if not (cohort := project.cohorts.get(key.cohort)):
        return Job(needs)
    assay, like = cohort.config.assay, cohort.config.like
    reads = _each(project, "normalized_features", [like] if like else [], "state")
    version = f"{assay} {ASSAYS[assay].normalize_version}"
    return Job(needs, reads, settings={"like": like}, method_version=version)


def _training_set(project: Project, key: JobKey) -> Job:
    if not (study := project.studies.get(key.study)):
        return Job(settings={"error": project.study_errors[key.study]})
    discovery = sorted(study.config.discovery)
    settings = study.config.model_dump(include={"where", "event", "covariates", "subgroups"}) | {
        "discovery": discovery,
        "batches": {name: _batches(project, name) for name in discovery},
        "overlaps": _overlapping(project, discovery),
        "panel": sorted(study.config.panel or []),
    }
    matrices = study_matrices(project, study, discovery, "unselectable")
    aliases = project.references_for(key.study).files("gene_aliases") if study.config.panel else []
    return Job(reads=_cohort_data(project, discovery) | matrices, files=aliases, settings=settings)


def _differential(project: Project, key: JobKey) -> Job:
    return Job(_of_study(key, training_set=("patients",)))


def _fitting(project: Project, key: JobKey, **outputs: tuple[str, ...]) -> Job:
    """A job that runs the study's recipe on the training set and on `outputs`, by step."""
    needs = _of_study(key, training_set=("patients",), **outputs)
    if not (study := project.studies.get(key.study)):
        return Job(needs)
    settings = study.config.model_dump(include={"seed", "panel"}) | study.settings.model_dump()
    recipe = study.config.recipe
    return Job(needs, settings=settings, method_version=f"{recipe} {RECIPES[recipe].version}")


def _cross_validation(project: Project, key: JobKey) -> Job:
    # It reads no predictor, but without any there is no model to judge.
    return _fitting(project, key, predictors=())


def _model(project: Project, key: JobKey) -> Job:
    if project.is_signature(key.study):
        study = project.studies[key.study]
        model = study.config.expression_model
        return Job(
            reads={JobKey("weights", model=model): ("weights",)} if model else {},
            settings=study.settings.model_dump(),
            method_version=f"signature {RECIPES[study.config.recipe].version}",
        )
    return _fitting(project, key, predictors=("selection",), cross_validation=("scores",))


def _performance(project: Project, key: JobKey) -> Job:
    needs = _of_study(
        key,
        training_set=("patients", "members", "subgroups"),
        cross_validation=("scores",),
        model=("model", "unnested"),
    )
    study = project.studies.get(key.study)
    return Job(
        needs, settings=study.config.model_dump(include={"pretest_probability"}) if study else {}
    )


def _left_out(project: Project, key: JobKey) -> Job:
    job = _fitting(project, key, model=("model",))
    if study := project.studies.get(key.study):
        job.settings["dependence"] = {
            name: _dependence(project, study, name) for name in sorted(study.config.discovery)
        }
    return job


def _validation(project: Project, key: JobKey) -> Job:
    study = project.studies.get(key.study)
    if not study or not project.validates(study, key.cohort):
        return Job(_of_study(key, model=("model",)), settings={"validates": False})
    return scoring_job(project, key)


def scoring_job(project: Project, key: JobKey) -> Job:
    """What it takes to score a cohort with a study's model."""
    study, needs = project.studies[key.study], _of_study(key, model=("model",))
    config = study.config
    as_imputed = config.expression_model and not study.standardizes
    reference = key.cohort if as_imputed else project.reference_of(key.cohort)
    origins = sorted({*config.discovery, *config.derived_on} - {key.cohort})
    settings = config.model_dump(include={"event", "subgroups", "pretest_probability"}) | {
        "validates": True,
        "where": config.where_for(key.cohort),
        "batches": _batches(project, key.cohort),
        "dependence": _dependence(project, study, key.cohort),
        "derived_on": config.derived_on,
    }
    if reference != key.cohort:
        settings |= {"like": reference, "like_where": config.eligible_in(reference)}
    files: list[Path] = []
    if not study.is_signature:
        needs |= _of_study(key, training_set=("members",))
    elif cohort := project.cohorts.get(key.cohort):
        settings["covariates"] = config.covariates
        files = cohort.references.files("gene_aliases")
    needs |= _cohort_data(project, [key.cohort])
    reads = _each(project, "raw_cohort", origins, "matrix", "sheet")
    reads |= study_matrices(project, study, [key.cohort, reference])
    return Job(needs, reads | _cohort_data(project, [reference]), files, settings)


def _pooled(project: Project, key: JobKey) -> Job:
    reads = _external_scores(project, key)
    overlaps = _overlapping(project, [validation.cohort for validation in reads])
    return Job(_of_study(key, model=("model",)), reads, settings={"overlaps": overlaps})


def _power(project: Project, key: JobKey) -> Job:
    study = project.studies.get(key.study)
    reads = _of_study(key, model=("model",), pooled=(WHOLE,)) | _external_scores(project, key)
    settings = study.config.model_dump(include={"pretest_probability"}) if study else {}
    if project.is_signature(key.study):
        return Job(reads=reads, settings=settings)
    # It needs no model: a study without a signal most needs to know what it could have missed.
    needs = _of_study(key, training_set=("patients",))
    return Job(needs, reads | _of_study(key, performance=(WHOLE,)), settings=settings)


def _catalogue(project: Project, key: JobKey) -> Job:
    described = {"assay", "description", "simulated"}
    settings = {
        "cohorts": {
            name: cohort.config.model_dump(include=described)
            | {"preparation": ASSAYS[cohort.config.assay].wording}
            for name, cohort in project.cohorts.items()
        },
        "studies": {name: _described(study) for name, study in project.studies.items()},
        "wording": {name: _wording(study) for name, study in project.studies.items()},
    }
    return Job(reads=dict.fromkeys(jobs_before(project, key), (WHOLE,)), settings=settings)


def _results(project: Project, key: JobKey) -> Job:
    return Job({JobKey("catalogue"): (WHOLE,)}, method_version=_source_hash("sql"))


def _report(project: Project, key: JobKey) -> Job:
    study = project.studies.get(key.study)
    model = study.config.expression_model if study else None
    by_owner = _jobs_by_owner(project)
    own = (by_owner["", model] if model else []) + by_owner[key.study, ""]
    return Job(
        needs={RESULTS: ()},
        reads=dict.fromkeys(own, (WHOLE,)) | {JobKey("catalogue"): ("cohorts",)},
        settings=_described(study) | _wording(study) if study else {},
        method_version=_source_hash("reports"),
    )


def _cohort_report(project: Project, key: JobKey) -> Job:
    config = project.cohorts[key.cohort].config
    return Job(
        needs={RESULTS: (), JobKey("raw_cohort", cohort=key.cohort): (WHOLE,)},
        reads={JobKey("donor_matches"): (key.cohort,)},
        settings=config.model_dump(include={"description", "simulated"}),
        method_version=_source_hash("reports"),
    )


def _index(project: Project, key: JobKey) -> Job:
    reads: Uses = {JobKey("report", name): () for name in project.study_names}
    return Job({RESULTS: (WHOLE,)}, reads, method_version=_source_hash("reports"))


STEPS = {
    step.name: step
    for step in (
        Step(
            "raw_cohort", 2, "cohorts:load", _raw_cohort,
            "A cohort's measurements as loaded, joined to its sample sheet by id.",
            per_cohort=True, contract="raw_data",
        ),
        Step(
            "normalized_features", 2, "cohorts:normalize", _normalized_features,
            "The measurements after the assay's own normalization, which sees no outcome.",
            ("raw_cohort",), per_cohort=True, contract="normalized_features",
        ),
        DONOR_MATCHES,
        *EXPRESSION_MODEL_STEPS,
        Step(
            "training_set", 2, "training_set:assemble", _training_set,
            "The eligible discovery patients, each once, with their outcomes.",
            ("normalized_features",), per_study=True, contract="training_set",
        ),
        Step(
            "differential", 2, "differential:compare_outcomes", _differential,
            "Every feature against the outcome, by moderated t.",
            ("training_set",), per_study=True,
        ),
        Step(
            "predictors", 1, "modelling:select", _fitting,
            "The features that the recipe selects on all discovery patients.",
            ("training_set",), per_study=True, contract="predictors",
        ),
        Step(
            "cross_validation", 1, "modelling:cross_validate", _cross_validation,
            "Nested cross-validation: the whole recipe, run afresh inside each fold.",
            ("training_set", "predictors"), per_study=True, contract="predictions",
        ),
        Step(
            "model", 1, "modelling:freeze", _model,
            "The frozen model: features, transforms, learners and cut-off, as plain data.",
            ("predictors", "cross_validation"), per_study=True, for_signatures=True,
            contract="model",
        ),
        Step(
            "performance", 1, "performance:judge", _performance,
            "The nested estimate, with the papers' unnested one beside it.",
            ("cross_validation", "model"), per_study=True,
        ),
        Step(
            "validation", 3, "validation:validate", _validation,
            "The frozen model on a cohort that it was not trained on.",
            ("model", "normalized_features"), per_study=True, per_cohort=True,
            for_signatures=True, contract="predictions", on_failure="validation:failed_rows",
        ),
        Step(
            "pooled", 2, "pooled:pool", _pooled,
            "One random-effects AUC over the independent validation cohorts.",
            ("validation",), per_study=True, for_signatures=True,
        ),
        Step(
            "left_out", 1, "across_cohorts.left_out:leave_each_out", _left_out,
            "Each discovery cohort, scored by the recipe run on the others.",
            ("training_set", "model"), per_study=True,
        ),
        *ACROSS_COHORTS_STEPS,
        Step(
            "power", 1, "power:plan", _power,
            "What each cohort could detect, and the size that a conclusive validation needs.",
            ("performance", "pooled"), per_study=True, for_signatures=True,
        ),
        *FOLLOW_UP_STEPS,
        *BIOLOGY_STEPS,
        *PATHWAY_STEPS,
        Step(
            "catalogue", 1, "publication:list_subjects", _catalogue,
            "How every cohort and study stands.",
            ("normalized_features", "expression_test", "differential", "performance", "pooled",
             "power", "donor_matches", "enrichment", "left_out",
             *(step.name for step in (*ACROSS_COHORTS_STEPS, *FOLLOW_UP_STEPS, *BIOLOGY_STEPS))),
        ),
        Step(
            "results", 3, "publication:write_results", _results,
            "results.duckdb: every current result, and the history of superseded models.",
            ("catalogue",),
        ),
        Step(
            "report", 1, "pages:write_report", _report,
            "The study's HTML report, made from the public tables.",
            ("results",), per_study=True, for_signatures=True,
        ),
        Step(
            "cohort_report", 1, "pages:write_cohort_report", _cohort_report,
            "The HTML page on a methylation cohort's sample QC.",
            ("results",), per_cohort=True, for_sample_qc=True,
        ),
        Step(
            "index", 1, "pages:write_index", _index,
            "The evidence page: every model against every cohort.",
            ("results", "report"),
        ),
    )
}  # fmt: skip


def all_jobs(project: Project) -> list[JobKey]:
    """In the order of `STEPS`."""
    return [
        asset._replace(cohort=cohort)
        for step in STEPS.values()
        for asset in step.assets(project)
        for cohort in step.cohorts(project)
    ]


def jobs_before(project: Project, key: JobKey) -> list[JobKey]:
    jobs = all_jobs(project)
    return jobs[: jobs.index(key)]


@lru_cache(maxsize=1)
def _jobs_by_owner(project: Project) -> dict[tuple[str, str], list[JobKey]]:
    """By study and expression model. Kept, or each report would go through all studies' jobs."""
    jobs = defaultdict(list)
    for key in jobs_before(project, RESULTS):
        jobs[key.study, key.model].append(key)
    return jobs


def _of_study(key: JobKey, **outputs: tuple[str, ...]) -> Uses:
    return {JobKey(step, key.study): names for step, names in outputs.items()}


def _external_scores(project: Project, key: JobKey) -> Uses:
    study = project.studies.get(key.study)
    cohorts = [name for name in project.cohort_names if study and project.validates(study, name)]
    return {JobKey("validation", key.study, name): ("scores",) for name in cohorts}


def _each(project: Project, step: str, cohorts: list[str], *outputs: str) -> Uses:
    return {JobKey(step, cohort=name): outputs for name in cohorts if project.has_cohort(name)}


def _cohort_data(project: Project, cohorts: list[str]) -> Uses:
    raw = _each(project, "raw_cohort", cohorts, "matrix", "sheet")
    return raw | _each(project, "normalized_features", cohorts, "matrix")


def _batches(project: Project, cohort: str) -> list[str]:
    return project.cohorts[cohort].config.batches if cohort in project.cohorts else []


def _overlapping(project: Project, cohorts: list[str]) -> list[list[str]]:
    among = set(cohorts) & project.cohorts.keys()
    pairs = {
        tuple(sorted((name, other)))
        for name in among
        for other in project.cohorts[name].config.overlaps
        if other in among and other != name
    }
    return [list(pair) for pair in sorted(pairs)]


def _dependence(project: Project, study: Study, cohort: str) -> str:
    """Why the cohort is not independent of the model; empty if it is."""
    if cohort in study.config.derived_on:
        return "the model was derived on this cohort"
    if (source := study.config.holds_copies.get(cohort)) and not project.has_cohort(source):
        return f"it holds samples of {source}, which can be left out only once that cohort is added"
    origins = sorted({*study.config.discovery, *study.config.derived_on})
    shared = [origin for origin in origins if project.overlap(cohort, origin)]
    return f"it shares patients with {', '.join(shared)}" if shared else ""


def _described(study: Study) -> dict[str, object]:
    settings = {f"settings.{name}": value for name, value in study.settings.model_dump().items()}
    return study.config.model_dump(exclude={"settings"}) | settings


def _wording(study: Study) -> dict[str, object]:
    recipe = RECIPES[study.config.recipe]
    return vars(recipe.describe(study.settings, fixed_panel=bool(study.config.panel)))


@cache
def _source_hash(folder: str) -> str:
    """For what is cheap to redo, and should follow every upgrade."""
    files = sorted((Path(__file__).parents[1] / folder).resolve().rglob("*.*"))
    return digest(*(path.read_bytes() for path in files if path.suffix != ".pyc"))[:8]
