"""Nested cross-validation: the whole recipe, run afresh on each training part."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ibd_assets.evaluation.covariates import fit_baseline
from ibd_assets.evaluation.learners import score_learners
from ibd_assets.evaluation.model import BASELINE, MAIN
from ibd_assets.evaluation.preparation import cohort_of_patients, prepare
from ibd_assets.evaluation.protocol import Protocol, Task, fit, select
from ibd_assets.evaluation.scaling import z_scores
from ibd_assets.evaluation.threads import one_blas_thread
from ibd_assets.evaluation.training_set import TrainingSet
from ibd_assets.recipes.base import HeldOut
from ibd_assets.stats.cores import available_cores, spread, using_cores
from ibd_assets.stats.folds import stratified_folds

# Each running fold holds about this many copies of the matrix.
COPIES_IN_A_FOLD = 3
MEMORY_FOR_FOLDS = 3 * 2**29


@dataclass(frozen=True)
class Nested:
    """Held-out scores by model, and the features that each fold selected.

    Folds are numbered from 0, one repeat after another. If none selected anything, the recipe's
    only model is `main`.
    """

    scores: dict[str, HeldOut]
    selected: list[list[str]]

    @property
    def empty_folds(self) -> list[int]:
        """Those that selected nothing, and so scored their training prevalence."""
        return [fold for fold, features in enumerate(self.selected) if not features]

    def to_json(self) -> str:
        scores = {
            name: {column: values.tolist() for column, values in vars(held_out).items()}
            for name, held_out in self.scores.items()
        }
        return json.dumps({"scores": scores, "selected": self.selected}, allow_nan=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        content = json.loads(text)
        scores = {
            name: HeldOut(
                np.array(rows["patient"], np.intp),
                np.array(rows["fold"], np.intp),
                np.array(rows["score"], np.float64),
            )
            for name, rows in content["scores"].items()
        }
        return cls(scores, content["selected"])


@dataclass(frozen=True)
class FoldResult:
    selected: list[str]
    scores: dict[str, NDArray[np.float64]]


def outer_folds(training: TrainingSet, protocol: Protocol) -> list[NDArray[np.bool_]]:
    """Whom each fold holds out. Every training part keeps two patients with each outcome."""
    event = training.event
    rarer = min(event.sum(), (~event).sum())
    if rarer < 3:
        raise ValueError("Nested cross-validation needs three patients with each outcome")
    n_folds = 3 if rarer == 3 else protocol.settings.outer_folds
    cohort = cohort_of_patients(training)
    folds = []
    for repeat in range(protocol.settings.outer_repeats):
        rng = np.random.default_rng(protocol.seed_of(Task.SPLIT, repeat))
        fold = stratified_folds(event, n_folds, rng, cohort)
        folds += [fold == number for number in range(fold.max() + 1)]
    return folds


def run_fold(
    training: TrainingSet, protocol: Protocol, held_out: NDArray[np.bool_], fold: int
) -> FoldResult:
    with one_blas_thread():
        prepared = prepare(training, held_out)
        features = [predictor.feature for predictor in select(prepared, protocol, fold).predictors]
        learners, z = {}, np.empty((0, held_out.sum()))
        if features:
            fitted, scaling = fit(prepared, protocol, features, fold)
            learners = dict(fitted.learners)
            z = z_scores(prepared.held_out_values[prepared.rows(features)], scaling)
        if prepared.encoding:
            learners[BASELINE] = fit_baseline(prepared.patients.covariates, prepared.patients.event)
        terms = prepared.held_out_covariates
        return FoldResult(features, score_learners(protocol.recipe, learners, features, z, terms))


def cross_validate(
    training: TrainingSet,
    protocol: Protocol,
    on_fold: Callable[[], None] | None = None,
    *,
    n_jobs: int | None = None,
) -> Nested:
    """`on_fold` is called in the caller's thread, once for each of `outer_folds`.

    Without `n_jobs` all cores work, unless the matrix is too large for so many copies. A recipe
    may use the cores that the folds leave idle.
    """
    folds = outer_folds(training, protocol)

    def run_one(number: int) -> FoldResult:
        return run_fold(training, protocol, folds[number], number)

    results: list[FoldResult] = []
    with one_blas_thread(), using_cores(n_jobs or available_cores()):
        for result in spread(run_one, range(len(folds)), most=_folds_at_once(training)):
            results.append(result)
            if on_fold:
                on_fold()

    fold, patient = np.argwhere(folds).T
    scores = {}
    for name in dict.fromkeys([MAIN, *(name for result in results for name in result.scores)]):
        parts = [
            result.scores[name]
            if result.selected or name == BASELINE
            else np.full(held_out.sum(), training.event[~held_out].mean())
            for result, held_out in zip(results, folds, strict=True)
        ]
        scores[name] = HeldOut(patient, fold, np.concatenate(parts))
    return Nested(scores, [result.selected for result in results])


def _folds_at_once(training: TrainingSet) -> int:
    each = COPIES_IN_A_FOLD * sum(cohort.values.nbytes for cohort in training.cohorts)
    return max(MEMORY_FOR_FOLDS // max(each, 1), 1)
