"""A frozen model's scores for new patients. Nothing is refitted, and no outcome is seen."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ibd_assets.core.errors import InputError, listing
from ibd_assets.evaluation.covariates import encode, known
from ibd_assets.evaluation.learners import score_learners
from ibd_assets.evaluation.model import BASELINE, MAIN, FrozenModel
from ibd_assets.evaluation.scaling import Scaling, z_scores
from ibd_assets.evaluation.threads import one_blas_thread
from ibd_assets.recipes import RECIPES


class Ineligible(Exception):
    """The cohort cannot test this model. That is a result, not a failure."""


@dataclass(frozen=True)
class Scored:
    """Scores by learner, and all that was set to its mean or left out to get them."""

    scores: dict[str, NDArray[np.float64]]
    missing: list[str]  # features of `main` that the cohort lacks
    measured: NDArray[np.bool_]  # the patients who lack at most a fifth of the features of `main`
    unknown_covariates: dict[str, int]  # patients with a gap or an unseen level, by covariate
    left_out: list[str]  # learners
    remarks: dict[str, str] = field(default_factory=dict)  # on how a signature's names were read


def training_scaling(model: FrozenModel, features: list[str]) -> Scaling:
    """The discovery patients' means and SDs, for values that are on the same scale."""
    return Scaling(
        np.array([model.means[name] for name in features]),
        np.array([model.sds[name] for name in features]),
    )


def score_patients(
    model: FrozenModel,
    features: list[str],
    values: NDArray[np.floating],
    scaling: Scaling,
    covariates: pl.DataFrame,
) -> Scored:
    """`features` are those of the model that the cohort has, as in `values` and `scaling`.

    A feature that is absent, empty or without spread is missing. A learner may miss a fifth.
    """
    recipe = RECIPES.get(model.recipe_name)
    if recipe is None or recipe.version != model.recipe_version:
        installed = f"version {recipe.version}" if recipe else "no such recipe"
        raise InputError(
            f"The model was made by version {model.recipe_version} of {model.recipe_name}, but "
            f"this ibd-assets has {installed}. Train it again with `ibd run`."
        )
    present = np.isfinite(values)
    usable = present.any(axis=1) & (scaling.sd > 0)
    row = {name: number for number, name in enumerate(features) if usable[number]}
    learners = {
        name: learner
        for name, learner in model.learners.items()
        if sum(feature not in row for feature in learner.features) <= _may_lack(learner.features)
    }
    needed = model.learners[MAIN].features
    missing = [name for name in needed if name not in row]
    if MAIN not in learners:
        raise Ineligible(
            f"The cohort has no usable values for {len(missing)} of the model's {len(needed)} "
            f"features: {listing(missing, most=10)}. At most a fifth may be absent, empty or "
            "the same for everyone."
        )

    n_patients = values.shape[1]
    encoding = model.covariate_encoding
    unknown = {
        name: int((~known(encoding, covariates[name])).sum()) if name in covariates else n_patients
        for name in encoding
    }
    if lacking := [name for name in encoding if unknown[name] == n_patients]:
        if recipe.uses_covariates:
            raise Ineligible(
                f"The model uses {listing(lacking)}, but the cohort has no such column, or none "
                "of its values are of the kind seen in discovery. Add it under `columns`."
            )
        learners.pop(BASELINE, None)
        encoding, unknown = {}, {}

    absent = sorted(set(model.features) - set(features))
    z = np.vstack([z_scores(values, scaling), np.zeros((len(absent), n_patients))])
    terms = encode(encoding, covariates, n_patients)
    with one_blas_thread():
        scores = score_learners(recipe, learners, features + absent, z, terms)
    gaps = (~present[[row[name] for name in needed if name in row]]).sum(axis=0)
    return Scored(
        scores,
        missing,
        measured=gaps + len(missing) <= _may_lack(needed),
        unknown_covariates={name: count for name, count in unknown.items() if count},
        left_out=[name for name in model.learners if name not in learners],
    )


def _may_lack(features: list[str]) -> int:
    return len(features) // 5
