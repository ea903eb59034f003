"""Every feature against one term of a linear model, by moderated t."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ibd_assets.core.errors import InputError
from ibd_assets.evaluation.threads import one_blas_thread
from ibd_assets.stats.gaps import filled
from ibd_assets.stats.moderated_t import moderated_t
from ibd_assets.stats.multiple_testing import benjamini_hochberg
from ibd_assets.stats.row_blocks import row_blocks

_BETA_MARGIN = 1e-6


def compare(
    values: NDArray[np.floating],
    term: NDArray[np.floating | np.bool_],
    others: NDArray[np.floating],
    *,
    betas: bool,
) -> pl.DataFrame:
    """The columns of `differential`, one row for each row of `values` (features, patients).

    `others` is (patients, terms) to adjust for. A gap takes its feature's mean. `betas` are tested
    as M values, whose variance is steadier (Du et al. 2010, BMC Bioinformatics 11:587), so their
    prior needs no trend.
    """
    design = np.column_stack([term, np.ones(len(term)), others]).astype(np.float64)
    weights, effect = _weights(design), np.empty(len(values))
    tested = np.empty(values.shape, np.float32)
    with one_blas_thread():
        for rows in row_blocks(*values.shape):
            block = filled(values[rows])
            effect[rows] = block @ weights
            tested[rows] = filled(m_values(values[rows].astype(np.float64))) if betas else block
    return _table(tested, design, effect if betas else None, trend=not betas)


def compare_times(
    before: NDArray[np.floating],
    after: NDArray[np.floating],
    others: NDArray[np.floating],
    *,
    betas: bool,
) -> pl.DataFrame:
    """As `compare`, for each patient's change; `others` is the change in each term.

    A gap counts as no change.
    """
    design = np.column_stack([np.ones(len(others)), others]).astype(np.float64)
    weights, effect = _weights(design), np.empty(len(before))
    tested = np.empty(before.shape, np.float32)
    with one_blas_thread():
        for rows in row_blocks(*before.shape):
            first, second = before[rows].astype(np.float64), after[rows].astype(np.float64)
            effect[rows] = np.nan_to_num(second - first) @ weights
            change = m_values(second) - m_values(first) if betas else second - first
            tested[rows] = np.nan_to_num(change)
    return _table(tested, design, effect if betas else None, trend=False)


def m_values(betas: NDArray[np.float64]) -> NDArray[np.float64]:
    inside = betas.clip(_BETA_MARGIN, 1 - _BETA_MARGIN)
    return np.asarray(np.log2(inside / (1 - inside)))


def require_estimable(design: NDArray[np.float64]) -> None:
    """Refuse a design whose first column cannot be tested."""
    rank = np.linalg.matrix_rank(design)
    if rank >= len(design):
        raise InputError(
            f"{len(design)} patients are too few for the {design.shape[1] - 1} other terms that "
            "the batches and covariates make. Name fewer of them."
        )
    if rank == np.linalg.matrix_rank(design[:, 1:]):
        raise InputError(
            "What is compared coincides with the batches or covariates, so its effect cannot be "
            "told from theirs. It takes batches that hold both sides of the comparison."
        )


def _weights(design: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each patient's weight in the first coefficient."""
    require_estimable(design)
    return np.asarray(np.linalg.pinv(design, rtol=1e-9)[0])


def _table(
    tested: NDArray[np.float32],
    design: NDArray[np.float64],
    beta_difference: NDArray[np.float64] | None,
    *,
    trend: bool,
) -> pl.DataFrame:
    with one_blas_thread():
        found = moderated_t(tested, design, 0, trend=trend, robust=beta_difference is None)
    fdr = benjamini_hochberg(found.p_value)
    table = pl.DataFrame(
        {"log2fc": found.effect, "t": found.t, "p_value": found.p_value, "fdr": fdr}
    )
    return table.with_columns(beta_difference=pl.lit(beta_difference, pl.Float64))
