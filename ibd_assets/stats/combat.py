"""Parametric ComBat (Johnson, Li & Rabinovic 2007, Biostatistics 8:118), fitted, then frozen."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ibd_assets.stats.row_blocks import row_blocks

_TOLERANCE = 1e-4
_MAX_ITERATIONS = 1000


@dataclass(frozen=True)
class Combat:
    """A value x becomes sigma (z - gamma) / delta + alpha, where z = (x - alpha) / sigma.

    `batches` holds the sorted labels as text. `gamma` and `delta` are (batches, features), and
    the other arrays (features,). `mean_only` says that a batch of one sample left no spread to
    estimate. An `unchanged` feature was constant, or had too few values, in some batch.
    """

    batches: NDArray[np.str_]
    alpha: NDArray[np.float64]
    sigma: NDArray[np.float64]
    gamma: NDArray[np.float64]
    delta: NDArray[np.float64]
    mean_only: bool
    unchanged: NDArray[np.bool_]


class _Moments(NamedTuple):
    """All that ComBat needs to know of the data; each is (batches, features)."""

    n: NDArray[np.int32]
    mean: NDArray[np.float64]
    squares: NDArray[np.float64]
    usable: NDArray[np.bool_]


def fit_combat(values: NDArray[np.floating], batch: ArrayLike) -> Combat:
    """Learn each batch's shift and spread from `values` (features, samples), which may hold NaN.

    `batch` is one label a sample. A single batch is left as it is.
    """
    batches, codes = _encode(batch, values.shape[1])
    sizes = np.bincount(codes)
    moments = _moments(values, [np.flatnonzero(codes == code) for code in range(len(batches))])
    variance = moments.squares.sum(axis=0) / np.maximum(moments.n.sum(axis=0), 1)
    adjusted = moments.usable.all(axis=0) & (variance > 0)
    alpha = np.where(adjusted, np.einsum("b,bf->f", sizes / sizes.sum(), moments.mean), 0.0)
    sigma = np.where(adjusted, np.sqrt(variance), 1.0)
    mean_only = len(batches) > 1 and bool(sizes.min() == 1)
    if len(batches) == 1:
        gamma, delta = np.zeros_like(moments.mean), np.ones_like(moments.mean)
    else:
        gamma, delta = _into_effects(moments, alpha, sigma, adjusted, [mean_only] * len(batches))
    return Combat(batches, alpha, sigma, gamma, delta, mean_only, ~adjusted)


def apply_combat[Float: np.floating](
    combat: Combat, values: NDArray[Float], batch: ArrayLike
) -> NDArray[Float]:
    """Remove the batch effects from `values` (features, samples); NaN stays NaN.

    Samples of a known batch are corrected one by one. A new batch takes the frozen alpha and
    sigma and estimates its own effects from its samples here: its mean alone if it has only one.
    """
    if len(values) != len(combat.alpha):
        raise ValueError(f"ComBat was fitted on {len(combat.alpha)} features; got {len(values)}")
    batches, codes = _encode(batch, values.shape[1])
    effects = dict(zip(combat.batches, zip(combat.gamma, combat.delta, strict=True), strict=True))
    new = [code for code, label in enumerate(batches) if label not in effects]
    if new:
        members = [np.flatnonzero(codes == code) for code in new]
        mean_only = [combat.mean_only or len(samples) == 1 for samples in members]
        estimated = _into_effects(
            _moments(values, members), combat.alpha, combat.sigma, ~combat.unchanged, mean_only
        )
        effects.update(zip(batches[new], zip(*estimated, strict=True), strict=True))

    corrected = np.empty_like(values)
    if corrected.size == 0:
        return corrected
    for rows in row_blocks(*values.shape):
        gamma = np.array([effects[label][0][rows] for label in batches])
        delta = np.array([effects[label][1][rows] for label in batches])
        # Written as one scale and one shift, a gamma of 0 and a delta of 1 change no bit.
        shift = combat.alpha[rows] - (combat.alpha[rows] + combat.sigma[rows] * gamma) / delta
        block = (1 / delta)[codes]
        block *= values[rows].T
        block += shift[codes]
        corrected[rows] = block.T
    return corrected


def _encode(batch: ArrayLike, n_samples: int) -> tuple[NDArray[np.str_], NDArray[np.intp]]:
    labels = np.asarray(batch).astype(np.str_)
    if labels.shape != (n_samples,):
        raise ValueError(f"ComBat needs a batch for each of {n_samples} samples; got {labels.size}")
    return np.unique(labels, return_inverse=True)


def _moments(values: NDArray[np.floating], members: list[NDArray[np.intp]]) -> _Moments:
    shape = len(members), len(values)
    moments = _Moments(
        np.empty(shape, np.int32), np.empty(shape), np.empty(shape), np.empty(shape, np.bool_)
    )
    for rows in row_blocks(len(values), max(map(len, members))):
        for code, samples in enumerate(members):
            block = values[rows].T[samples].astype(np.float64, order="C", copy=False)
            missing = np.isnan(block)
            if len(samples) == 1:
                moments.usable[code, rows] = ~missing[0]
            else:
                # By range, as rounding can leave a constant feature a tiny variance.
                moments.usable[code, rows] = np.fmax.reduce(block) > np.fmin.reduce(block)
            n = len(samples) - missing.sum(axis=0, dtype=np.int32)
            block[missing] = 0
            mean = block.sum(axis=0) / np.maximum(n, 1)
            block -= mean
            block[missing] = 0
            moments.n[code, rows], moments.mean[code, rows] = n, mean
            moments.squares[code, rows] = np.einsum("sf,sf->f", block, block)
    return moments


def _into_effects(
    moments: _Moments,
    alpha: NDArray[np.float64],
    sigma: NDArray[np.float64],
    adjusted: NDArray[np.bool_],
    mean_only: list[bool],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Gamma and delta, written over `moments`: with many batches they rival the data in size."""
    for n, mean, squares, usable, shift_only in zip(*moments, mean_only, strict=True):
        kept = adjusted & usable
        z_mean, z_squares = ((mean - alpha) / sigma)[kept], (squares / sigma**2)[kept]
        gamma, delta = mean, squares
        gamma[:], delta[:] = 0, 1
        if not kept.any():
            continue
        if shift_only:
            tau2 = _variance(z_mean)
            gamma[kept] = (tau2 * z_mean + z_mean.mean()) / (tau2 + 1)
        else:
            gamma[kept], delta[kept] = _posterior(n[kept], z_mean, z_squares)
    return moments.mean, moments.squares


def _posterior(
    n: NDArray[np.int32], mean: NDArray[np.float64], squares: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """One batch's empirical Bayes gamma and delta, from the moments of its z."""
    delta2 = squares / (n - 1)
    prior_gamma, tau2 = mean.mean(), _variance(mean)
    prior_delta2, spread = delta2.mean(), _variance(delta2)
    # The inverse gamma prior as 1 / (2 (a - 1)), which stays finite when all features agree.
    weight = spread / (spread + prior_delta2**2) / 2
    gamma = np.empty_like(mean)
    for rows in row_blocks(len(mean), 16):
        count, excess = n[rows].astype(np.float64), mean[rows] - prior_gamma
        floor = (prior_delta2 + weight * squares[rows]) / (1 + weight * count)
        gain = weight * count * excess**2 / (1 + weight * count)
        precision, current = count * tau2, delta2[rows]
        # Each feature stops on its own, so that its neighbours in the block do not matter.
        moving = np.ones(len(count), np.bool_)
        for _ in range(_MAX_ITERATIONS):
            updated = floor + gain * (current / (precision + current)) ** 2
            still_moving = np.abs(updated - current) > _TOLERANCE * current
            current = np.where(moving, updated, current)
            moving &= still_moving
            if not moving.any():
                break
        gamma[rows] = prior_gamma + excess * precision / (precision + current)
        delta2[rows] = current
    return gamma, np.sqrt(delta2)


def _variance(estimates: NDArray[np.float64]) -> float:
    """Zero for a lone feature, which then is its own prior."""
    return float(estimates.var(ddof=1)) if len(estimates) > 1 else 0.0
