"""An expression model's steps, and what each depends on."""

from pathlib import Path

from ibd_assets.config.expression_model import (
    TRAINING_KEYS,
    MatchingSettings,
    PairedCohorts,
    TrainingSettings,
)
from ibd_assets.steps.job import Job, Step, Uses
from ibd_assets.steps.project import Project
from ibd_assets.store.result import JobKey


def _weights(project: Project, key: JobKey) -> Job:
    if not (model := project.expression_models.get(key.model)):
        return Job(settings={"error": project.expression_model_errors[key.model]})
    settings = model.config.model_dump(include={"gene_type", "weights"})
    if not model.training:
        return Job(files=[model.source.path], settings=settings)
    settings |= model.config.model_dump(include=set(TRAINING_KEYS))
    settings |= model.settings.of_kind(TrainingSettings) | _described(project, model.training)
    files = [model.source.path, *_aliases(project, model.training)]
    return Job(reads=_pair(project, model.training), files=files, settings=settings)


def _imputed_expression(project: Project, key: JobKey) -> Job:
    model = project.expression_models.get(key.model)
    if project.assay_of(key.cohort) != "genotype":
        return Job(settings={"imputes": False})
    needs: Uses = {
        JobKey("weights", model=key.model): ("weights",),
        JobKey("raw_cohort", cohort=key.cohort): ("matrix", "annotation"),
        JobKey("normalized_features", cohort=key.cohort): (),
    }
    matching = model.settings.of_kind(MatchingSettings) if model else {}
    return Job(needs, settings={"imputes": True} | matching)


def _expression_test(project: Project, key: JobKey) -> Job:
    needs: Uses = {JobKey("weights", model=key.model): ("weights", "samples")}
    if not (model := project.expression_models.get(key.model)) or not model.test:
        return Job(needs)
    reads = _pair(project, model.test) | (_pair(project, model.training) if model.training else {})
    if project.has_cohort(model.test.genotypes):
        reads[JobKey("imputed_expression", "", model.test.genotypes, key.model)] = ("matrix",)
    overlaps = model.training and project.overlap(model.training.genotypes, model.test.genotypes)
    settings = {"test": model.test.model_dump(), "overlaps": bool(overlaps)}
    return Job(
        needs, reads, _aliases(project, model.test), settings | _described(project, model.test)
    )


def _aliases(project: Project, pair: PairedCohorts) -> list[Path]:
    rna = project.cohorts.get(pair.expression)
    return rna.references.files("gene_aliases") if rna else []


def _pair(project: Project, pair: PairedCohorts) -> Uses:
    reads: Uses = {}
    for name in sorted({pair.genotypes, pair.expression} & set(project.cohort_names)):
        reads[JobKey("raw_cohort", cohort=name)] = ("matrix", "sheet", "annotation")
        reads[JobKey("normalized_features", cohort=name)] = ("matrix",)
    return reads


def _described(project: Project, pair: PairedCohorts) -> dict[str, object]:
    rna = project.cohorts.get(pair.expression)
    return {
        "assays": [project.assay_of(pair.genotypes), project.assay_of(pair.expression)],
        "batches": rna.config.batches if rna else [],
    }


EXPRESSION_MODEL_STEPS = (
    Step(
        "weights", 2, "expression_models.weights:make", _weights,
        "SNP weights for each gene: trained by nested elastic net, or read from a PredictDB file.",
        ("normalized_features",), per_model=True,
    ),
    Step(
        "imputed_expression", 1, "expression_models.imputation:predict", _imputed_expression,
        "Expression predicted from a cohort's genotypes.",
        ("weights", "normalized_features"), per_model=True, per_cohort=True,
    ),
    Step(
        "expression_test", 1, "expression_models.comparison:compare", _expression_test,
        "Predicted against measured expression, in a second paired cohort.",
        ("imputed_expression",), per_model=True,
    ),
)  # fmt: skip
