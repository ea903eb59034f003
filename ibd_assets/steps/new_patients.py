"""Scores a cohort's eligible patients with a frozen model, without looking at their outcomes."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ibd_assets.core.checks import Check
from ibd_assets.core.errors import listing
from ibd_assets.core.matrix import Matrix
from ibd_assets.evaluation.external import Ineligible, Scored, score_patients, training_scaling
from ibd_assets.evaluation.model import MAIN, FrozenModel
from ibd_assets.evaluation.preparation import correct_batches
from ibd_assets.evaluation.scaling import Scaling, scaling_of
from ibd_assets.evaluation.training_set import CohortSamples
from ibd_assets.quality.contracts import check_contract
from ibd_assets.steps import patient_columns
from ibd_assets.steps.admission import Admission, admit
from ibd_assets.steps.job import Context
from ibd_assets.steps.signatures.terms import find_terms
from ibd_assets.store.matrices import read_matrix
from ibd_assets.store.sheet_sql import MissingColumn

FEWEST_TO_SCALE = 8
UNMEASURED = "more than a fifth of the predictors is missing"


def admit_for_validation(context: Context, cohort: str, where: str) -> Admission:
    try:
        return admit(context.study, cohort, context.sheet(cohort), where)
    except MissingColumn as error:
        raise Ineligible(str(error)) from None


def score_cohort(
    context: Context, model: FrozenModel, admission: Admission
) -> tuple[Scored, list[Check]]:
    """One score for each of `admission.patients`."""
    cohort, study = context.cohort, context.study
    reference = require_scalable(context, admission)
    checks: list[Check] = []
    if study.config.expression_model and not study.is_signature:
        # The same weights give the same scale in every cohort.
        new, remarks = _read(context, cohort.name, admission, model.features, [])
        scaling = training_scaling(model, new.features)
    elif like := context.job.settings.get("like"):
        # Nothing is estimated from the new samples, so neither side is corrected for batches.
        known, remarks = _read(context, like, reference, model.features, [])
        new, own_remarks = _read(context, cohort.name, admission, known.features, [])
        remarks |= own_remarks
        known_values = known.values[np.isin(known.features, new.features)]
        scaling = scaling_of(known_values)
        ranges = _ranges(new, known_values, scaling).filter(
            pl.col("feature").is_in(model.learners[MAIN].features)
        )
        checks = check_contract("predictions", cohort.place("like"), ranges=ranges)
    else:
        batches: list[NDArray[np.str_]] = []
        if not study.config.expression_model:
            batches, checks = patient_columns.batch_labels(cohort, admission)
        new, remarks = _read(context, cohort.name, admission, model.features, batches)
        scaling = scaling_of(new.values)
    covariates = patient_columns.covariates(admission, list(model.covariate_encoding))
    try:
        if study.is_signature and not study.standardizes:
            scored = _score_as_measured(model, new, scaling.mean)
        else:
            terms = pl.DataFrame(covariates)
            scored = score_patients(model, new.features, new.values, scaling, terms)
    except Ineligible as reason:
        raise Ineligible(" ".join([str(reason), *remarks.values()])) from None
    return replace(scored, remarks=remarks), checks


def unmeasured_patients(admission: Admission, scored: Scored) -> set[str]:
    return set(admission.patients["patient"].filter(~scored.measured))


def scores_of(
    kept: Admission, eligible: Admission, scored: Scored
) -> dict[str, NDArray[np.float64]]:
    """By learner, the scores of those eligible patients who are `kept`."""
    if not kept.samples.height:
        raise Ineligible(f"No patient is left after: {kept.flow[-1]['stage']}.")
    rows = eligible.patients["patient"].is_in(kept.patients["patient"].to_list()).to_numpy()
    return {name: score[rows] for name, score in scored.scores.items()}


def remarks_on(scored: Scored, unmeasured: set[str]) -> dict[str, str]:
    """What a reader of these scores must know, by the name of its check."""
    remarks = {}
    if scored.missing:
        remarks["missing_features"] = (
            f"Missing, and set to their mean: {listing(scored.missing, 20)}."
        )
    if scored.unknown_covariates:
        counts = (f"{name} ({count:,})" for name, count in scored.unknown_covariates.items())
        remarks["missing_covariates"] = (
            "Covariates that are missing, or of a level that discovery lacks, were set to their "
            f"mean in discovery for these numbers of patients: {listing(counts, 20)}."
        )
    if unmeasured:
        remarks["missing_values"] = (
            f"{len(unmeasured):,} patients lack more than a fifth of the predictors, and were not "
            f"scored: {listing(sorted(unmeasured))}."
        )
    return remarks | scored.remarks


def _score_as_measured(model: FrozenModel, new: Matrix, mean: NDArray[np.float64]) -> Scored:
    """Centred, so that a gap stands at the mean, and then moved back."""
    unit = Scaling(mean, np.ones(len(mean)))
    scored = score_patients(model, new.features, new.values, unit, pl.DataFrame())
    if scored.missing and model.cutoffs:
        raise Ineligible(
            f"The cohort has no values for {listing(scored.missing)}. Without standardizing, that "
            "would shift every score against the cut-off."
        )
    learner = model.learners[MAIN]
    weight = dict(zip(learner.features, learner.parameters["weights"], strict=True))
    centre = sum(weight[name] * value for name, value in zip(new.features, mean, strict=True))
    return replace(scored, scores={MAIN: scored.scores[MAIN] + centre})


def require_scalable(context: Context, admission: Admission) -> Admission:
    """The patients whose means and SDs give the z-scores: the cohort's own, or those of `like`."""
    if not admission.samples.height:
        stage = next(row["stage"] for row in admission.flow if not row["n_samples"])
        raise Ineligible(f"No sample is left after: {stage}.")
    if like := context.job.settings.get("like"):
        reference = admit_for_validation(context, like, context.job.settings["like_where"])
        _require_mixed(reference, f"The cohort {like}, named by `like`,", "Name another.")
        return reference
    if context.study.standardizes:
        fix = (
            "If it was measured like a larger cohort, name that one as `like` in cohort.yaml, or "
            "with --like to `ibd predict`."
        )
        _require_mixed(admission, "The cohort", fix)
    return admission


def _require_mixed(admission: Admission, subject: str, fix: str) -> None:
    """Z-scores mean what they meant in discovery only in a group that holds both outcomes."""
    patients = admission.patients
    if patients.height < FEWEST_TO_SCALE:
        raise Ineligible(
            f"{subject} has {patients.height} eligible patients, and z-scores need at least "
            f"{FEWEST_TO_SCALE}. {fix}"
        )
    if patients["event"].drop_nulls().n_unique() == 1:
        raise Ineligible(
            f"{subject} has only one outcome among its eligible patients, and z-scores need a "
            f"mixed group. {fix}"
        )


def _read(
    context: Context,
    cohort: str,
    admission: Admission,
    names: list[str],
    batches: list[NDArray[np.str_]],
) -> tuple[Matrix, dict[str, str]]:
    """Those of the model's `names` that the cohort has, and remarks on how they were found."""
    if not context.study.is_signature:
        return _by_patient(context, cohort, admission, names, batches), {}
    terms = find_terms(context, cohort, admission, names)
    wanted = list(terms.features.values())
    measured = _by_patient(context, cohort, admission, wanted, batches if wanted else [])
    by_feature = dict(zip(measured.features, measured.values, strict=True))
    rows = {name: by_feature[feature] for name, feature in terms.features.items()}
    rows |= {name: column.to_numpy() for name, column in terms.columns.items()}
    found = sorted(rows)
    values = np.array([rows[name] for name in found], np.float32)
    shape = len(found), len(measured.samples)
    return Matrix(found, measured.samples, values.reshape(shape)), terms.remarks


def _by_patient(
    context: Context,
    cohort: str,
    admission: Admission,
    features: list[str],
    batches: list[NDArray[np.str_]],
) -> Matrix:
    """Those of `features` that the cohort has, one column a patient."""
    matrix = read_matrix(
        context.file(context.study_matrix(cohort)),
        # ComBat's priors come from all features.
        features=None if batches else features,
        samples=admission.samples["sample_id"].to_list(),
    )
    values = correct_batches(CohortSamples(cohort, matrix.values, admission.patient_index, batches))
    wanted = set(features)
    rows = [row for row, name in enumerate(matrix.features) if name in wanted]
    patients = admission.patients["patient"].to_list()
    return Matrix([matrix.features[row] for row in rows], patients, values[rows].astype(np.float32))


def _ranges(new: Matrix, known: NDArray[np.float32], scaling: Scaling) -> pl.DataFrame:
    above = np.fmax.reduce(new.values, axis=1) - np.fmax.reduce(known, axis=1)
    below = np.fmin.reduce(known, axis=1) - np.fmin.reduce(new.values, axis=1)
    outside = np.maximum(above, below) / np.where(scaling.sd > 0, scaling.sd, np.nan)
    return pl.DataFrame(
        {"feature": pl.Series(new.features, dtype=pl.String), "sds_outside": outside}
    )
