"""Covariates as numbers, and the baseline model that uses nothing else."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ibd_assets.evaluation.scaling import scaling_of
from ibd_assets.recipes.base import Learner
from ibd_assets.stats.logistic import fit_logistic, logistic_probability

BASELINE_RIDGE = 1.0

# JSON data by column, in order: {mean, sd} for numbers, {levels, shares} for text.
type Encoding = dict[str, dict[str, Any]]


def learn_encoding(covariates: pl.DataFrame) -> Encoding:
    encoding: Encoding = {}
    for name in sorted(covariates.columns):
        column = covariates[name]
        if column.dtype == pl.String:
            levels, counts = np.unique(column.drop_nulls().to_numpy(), return_counts=True)
            shares = counts / max(column.count(), 1)
            encoding[name] = {"levels": levels.tolist(), "shares": shares.tolist()}
        else:
            scaling = scaling_of(_numbers(column)[None, :])
            encoding[name] = {"mean": float(scaling.mean[0]), "sd": float(scaling.sd[0])}
    return encoding


def terms_of(encoding: Encoding) -> list[str]:
    """The names of the columns that `encode` gives."""
    return [
        term
        for name, state in sorted(encoding.items())
        for term in (
            [f"{name}={level}" for level in state["levels"][1:]] if "levels" in state else [name]
        )
    ]


def known(encoding: Encoding, column: pl.Series) -> NDArray[np.bool_]:
    """Which values can be encoded: not gaps, unseen levels, or text where numbers were learned."""
    state = encoding[column.name]
    if "levels" in state:
        return column.cast(pl.String).is_in(state["levels"]).fill_null(False).to_numpy()
    return np.isfinite(_numbers(column))


def encode(encoding: Encoding, covariates: pl.DataFrame, n_patients: int) -> NDArray[np.float64]:
    """(patients, terms): numbers standardized, text one-hot without its first level.

    What is not `known` takes the training mean.
    """
    terms = []
    for name, state in sorted(encoding.items()):
        column = covariates[name]
        usable = known(encoding, column)
        if "levels" in state:
            text = column.cast(pl.String).to_numpy()
            for level, share in zip(state["levels"][1:], state["shares"][1:], strict=True):
                terms.append(np.where(usable, text == level, share))
        else:
            centred = np.where(usable, _numbers(column) - state["mean"], 0)
            terms.append(centred / state["sd"] if state["sd"] else np.zeros(n_patients))
    return np.column_stack(terms) if terms else np.empty((n_patients, 0))


def fit_baseline(terms: NDArray[np.float64], event: NDArray[np.bool_]) -> Learner:
    coefficients = fit_logistic(terms, event, ridge=BASELINE_RIDGE)
    if coefficients is None:
        raise ArithmeticError("The ridge regression on the covariates did not converge")
    return Learner([], {"coefficients": coefficients.tolist()})


def score_baseline(baseline: Learner, terms: NDArray[np.float64]) -> NDArray[np.float64]:
    return logistic_probability(np.array(baseline.parameters["coefficients"]), terms)


def _numbers(column: pl.Series) -> NDArray[np.float64]:
    return column.cast(pl.Float64, strict=False).to_numpy()
