"""The samples of a study's patients at baseline and later, and their values by patient."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ibd_assets.core.errors import InputError
from ibd_assets.evaluation.preparation import correct_batches
from ibd_assets.evaluation.scaling import scaling_of
from ibd_assets.evaluation.training_set import CohortSamples
from ibd_assets.steps.admission import EVENT, Admission
from ibd_assets.steps.follow_up.findings import NotAskedFor
from ibd_assets.steps.job import Context
from ibd_assets.steps.patient_columns import batch_labels
from ibd_assets.steps.roster import Roster, features_in_all
from ibd_assets.store.matrices import read_matrix
from ibd_assets.store.sheet_sql import parse

LATER = "_ibd_later"
FEWEST_OF_AN_OUTCOME = 2

# By cohort. The samples also have the column `LATER`.
Visits = dict[str, Admission]


@dataclass(frozen=True)
class Measured:
    """One column of `values`, and one row of the others, for each patient at each time.

    `people` has `cohort, patient, event, later`. `batches` has a term for each batch and cohort
    whose effect is still in the values.
    """

    features: list[str]
    values: NDArray[np.floating]
    people: pl.DataFrame
    batches: NDArray[np.float64]

    @property
    def event(self) -> NDArray[np.bool_]:
        return self.people["event"].to_numpy()

    def at(self, *, later: bool) -> Measured:
        kept = self.people["later"].to_numpy() == later
        values = np.compress(kept, self.values, axis=1)
        return Measured(self.features, values, self.people.filter(kept), self.batches[kept])


def measures_cpgs(context: Context) -> bool:
    return context.project.feature_kind(context.study.config.discovery[0]) == "CpG"


def predictors(context: Context) -> list[str]:
    stored = context.catalogue.payload(context.of_study("predictors"), "predictors")
    return [predictor["feature"] for predictor in json.loads(stored)]


def visit(
    sheet: pl.DataFrame, chosen: pl.Series, outcomes: Mapping[str, bool | None], *, later: bool
) -> Admission:
    """The `chosen` samples of the patients in `outcomes`."""
    patient = pl.col("patient")
    samples = sheet.filter(chosen, patient.is_in(list(outcomes))).with_columns(
        patient.replace_strict(dict(outcomes), default=None, return_dtype=pl.Boolean).alias(EVENT),
        pl.lit(later).alias(LATER),
    )
    return Admission(sheet, samples)


def outcomes_of(admission: Admission) -> dict[str, bool | None]:
    return dict(admission.patients.rows())


def baseline(context: Context) -> Visits:
    """The training set's samples."""
    roster, visits = Roster.of(context), {}
    for part in roster.cohorts:
        sheet = context.sheet(part.name)
        outcomes = {roster.patients[number][1]: roster.event[number] for number in part.patient}
        chosen = sheet["sample_id"].is_in(part.samples)
        visits[part.name] = visit(sheet, chosen, outcomes, later=False)
    return visits


def follow_up(context: Context, first: Visits, outcomes: dict[str, bool | None] | None) -> Visits:
    """The other samples that meet `follow_up`, of those patients or of the ones in `outcomes`."""
    study, visits = context.study, {}
    if not study.config.follow_up:
        raise NotAskedFor(
            "Add `follow_up` to the study: SQL that picks the patients' later samples, such as "
            "`NOT baseline`."
        )
    for cohort, earlier in first.items():
        sheet = earlier.sheet
        chosen = parse(study.config.follow_up, f"{study.place('follow_up')}, in {cohort}")
        other = chosen.truth(sheet) & ~sheet["sample_id"].is_in(
            earlier.samples["sample_id"].implode()
        )
        visits[cohort] = visit(sheet, other, outcomes or outcomes_of(earlier), later=True)
    if not (found := {name: each for name, each in visits.items() if each.samples.height}):
        raise InputError(
            f"{study.place('follow_up')}: in {', '.join(first)} it picks no sample of the study's "
            "patients that `where` does not. Check it, and that `patient` links their samples."
        )
    return found


def in_pairs(first: Admission, second: Admission) -> Admission:
    """Both visits of the patients who have both."""
    samples = pl.concat([first.samples, second.samples])
    return replace(first, samples=samples.filter(pl.col(LATER).n_unique().over("patient") == 2))


def require_both_outcomes(event: NDArray[np.bool_], place: str) -> None:
    if min(event.sum(), (~event).sum()) < FEWEST_OF_AN_OUTCOME:
        raise InputError(
            f"{place}: {event.sum()} of the patients found have the event and {(~event).sum()} do "
            f"not. A comparison needs at least {FEWEST_OF_AN_OUTCOME} of each."
        )


def measure(context: Context, visits: Visits, step: str = "normalized_features") -> Measured:
    """Every shared feature, with the batch effects left in, for a linear model to adjust for."""
    paths = [_path(context, name, step) for name in visits]
    shared = features_in_all(paths) if len(paths) > 1 else None
    parts = [_measure(context, name, visits[name], shared, step) for name in visits]
    if len(parts) == 1:
        return parts[0]
    from scipy.linalg import block_diag

    return _joined(parts, block_diag(*(part.batches for part in parts)))


def count_reads(context: Context, visits: Visits) -> Measured:
    """As `measure`, for raw counts. A patient's libraries are summed, not averaged."""
    measured = measure(context, visits, "raw_cohort")
    libraries = np.concatenate([np.bincount(part.patient_index) for part in visits.values()])
    return replace(measured, values=measured.values * libraries)


def measure_corrected(context: Context, visits: Visits, features: Collection[str]) -> Measured:
    """Those of `features` that are measured, after ComBat, with the cohorts at one level."""
    parts = [
        _measure(context, name, admission, features, "normalized_features", corrected=True)
        for name, admission in visits.items()
    ]
    joined = _joined(parts, np.empty((sum(part.people.height for part in parts), 0)))
    level = scaling_of(joined.values).mean
    offsets = [(scaling_of(part.values).mean - level)[:, None] for part in parts]
    levelled = [part.values - offset for part, offset in zip(parts, offsets, strict=True)]
    return replace(joined, values=np.hstack(levelled))


def _path(context: Context, cohort: str, step: str) -> Path:
    raw = step == "raw_cohort"
    return context.file(context.of_cohort(step, cohort) if raw else context.study_matrix(cohort))


def _measure(
    context: Context,
    cohort: str,
    admission: Admission,
    features: Collection[str] | None,
    step: str,
    *,
    corrected: bool = False,
) -> Measured:
    samples = admission.samples
    labels, _ = batch_labels(context.project.cohorts[cohort], admission)
    keys = samples.select(later=LATER, patient="patient", event=EVENT)
    people = keys.unique().sort("later", "patient").with_row_index()
    column = keys.join(people, on=["later", "patient"], maintain_order="left")["index"]
    index = column.to_numpy().astype(np.intp)
    # ComBat's priors come from all features.
    combat = labels if corrected else []
    matrix = read_matrix(
        _path(context, cohort, step),
        features=None if combat else features,
        samples=samples["sample_id"].to_list(),
    )
    names, values = (
        matrix.features,
        correct_batches(CohortSamples(cohort, matrix.values, index, combat)),
    )
    if combat:
        kept = pl.Series(names).is_in(list(features or []))
        names, values = pl.Series(names).filter(kept).to_list(), values[kept.to_numpy()]
    terms = [batch == level for batch in labels for level in np.unique(batch)]
    totals = [np.bincount(index, term) for term in [np.ones(len(index)), *terms]]
    batches = np.column_stack(totals) / totals[0][:, None]
    return Measured(
        names, values, people.drop("index").with_columns(cohort=pl.lit(cohort)), batches
    )


def _joined(parts: list[Measured], batches: NDArray[np.float64]) -> Measured:
    values = np.hstack([part.values for part in parts])
    return Measured(parts[0].features, values, pl.concat(part.people for part in parts), batches)
