"""Quantile normalization (Bolstad et al. 2003, Bioinformatics 19:185), with a storable target."""

import numpy as np
from numpy.typing import NDArray

# Neighbouring columns share cache lines, so a few are moved together.
_COLUMNS_AT_ONCE = 8


def quantile_target(values: NDArray[np.floating]) -> NDArray[np.float64]:
    """The mean of the sorted columns of `values` (features, samples).

    A column with gaps is first stretched to full length; an empty one is ignored.
    """
    total = np.zeros(len(values))
    n_columns = 0
    for start in range(0, values.shape[1], _COLUMNS_AT_ONCE):
        for column in _columns(values, start):
            present = np.sort(column[~np.isnan(column)])
            if len(present) == 0:
                continue
            has_gaps = len(present) < len(total)
            total += _at(present, np.arange(len(total)), len(total)) if has_gaps else present
            n_columns += 1
    return total / n_columns if n_columns else np.full(len(total), np.nan)


def quantile_normalize[Float: np.floating](
    values: NDArray[Float], target: NDArray[np.float64]
) -> NDArray[Float]:
    """Each value becomes `target`, of any length, interpolated at its average rank in its column.

    NaN stays NaN. A column's result depends on that column and the target alone.
    """
    normalized = np.empty_like(values)
    for start in range(0, values.shape[1], _COLUMNS_AT_ONCE):
        columns = _columns(values, start)
        for column in columns:
            present = np.flatnonzero(~np.isnan(column))
            rising = present[np.argsort(column[present])]
            if len(rising):
                column[rising] = _at(target, ranks_of_sorted(column[rising]), len(rising))
        normalized[:, start : start + _COLUMNS_AT_ONCE] = columns.T
    return normalized


def ranks_of_sorted(ordered: NDArray[np.floating]) -> NDArray[np.float64]:
    """Ranks from 0 of values that are already in order; ties share their average."""
    edges = np.flatnonzero(np.concatenate(([True], ordered[1:] != ordered[:-1], [True])))
    return np.repeat((edges[:-1] + edges[1:] - 1) / 2, np.diff(edges))


def _columns[Float: np.floating](values: NDArray[Float], start: int) -> NDArray[Float]:
    return values[:, start : start + _COLUMNS_AT_ONCE].copy(order="K").T.copy()


def _at(
    quantiles: NDArray[np.floating], ranks: NDArray[np.floating | np.integer], n_ranked: int
) -> NDArray[np.float64]:
    """`quantiles` at the same relative positions as `ranks`; a lone value is in the middle."""
    last = len(quantiles) - 1
    positions = ranks * (last / (n_ranked - 1)) if n_ranked > 1 else np.array([last / 2])
    return np.asarray(np.interp(positions, np.arange(last + 1.0), quantiles))
