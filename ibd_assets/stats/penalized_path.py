"""The elastic-net path (Friedman, Hastie & Tibshirani 2010, J Stat Softw 33:1).

Columns are standardized, and −loglik/n + λ(α|b|₁ + (1 − α)|b|²/2) is minimized with a free
intercept at each of up to 100 values of λ. A Boolean outcome is binomial. A numeric one is
Gaussian, and standardized as in glmnet. `_descend` solves penalized weighted least squares, and
`_path` reweights around it. The kernels share this file because numba's cache does not notice a
change in another.
"""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Outcome = NDArray[np.bool_] | Floats

_STEPS = 100
_MIN_STEPS = 5
_MAX_EXPLAINED = 0.999
_MIN_GAIN = 1e-5
_MAX_SWEEPS = 1000
_MAX_REWEIGHTINGS = 500
_MIN_WEIGHT = 1e-12
_SETTLED_GRADIENT = 1e-5  # relative to the L1 penalty
_SETTLED_GAUSSIAN = 1e-3  # enough where no Newton step builds on the solution
# A Gaussian fit with more coefficients would crawl, so it stops where glmnet does by default.
_MOST_SOLVED_CLOSELY = 100
_SETTLED_IN_SDS = math.sqrt(1e-7)
_SETTLED_LOG_ODDS = 0.01  # a Newton step this small leaves an error near its square
_ENTRY = 1 + 1e-9  # keeps the copy of a column from entering on rounding error

_kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


@dataclass(frozen=True)
class Path:
    """Fits at falling `penalties` (λ). `coefficients` is (penalties, columns), per unit of x."""

    penalties: Floats
    intercepts: Floats
    coefficients: Floats


def elastic_net_path(
    x: NDArray[np.floating], y: Outcome, *, alpha: float = 1.0, copies: Indices | None = None
) -> Path:
    """The path for `x`, (rows, columns), from the least λ that keeps every coefficient at 0.

    It ends at 1e-4 of that λ (0.01 with more columns than rows), or once 99.9% of the deviance is
    explained or a step gains less than 1e-5 of it. A column may stand for several `copies`, which
    would share its coefficient equally.
    """
    columns, outcome, shares = _checked(x, y, alpha, copies)
    penalties, entered, history, steps, size = _path(
        columns, shares, outcome, np.arange(len(y)), float(alpha), y.dtype == np.bool_
    )
    coefficients = np.zeros((steps, len(columns)))
    coefficients[:, entered[1:size] - 1] = history[1:size, :steps].T
    return Path(penalties[:steps], history[0, :steps].copy(), coefficients)


def held_out_error(
    x: NDArray[np.floating],
    y: Outcome,
    folds: Indices,
    penalties: Floats,
    *,
    alpha: float = 1.0,
    copies: Indices | None = None,
) -> Floats:
    """Mean squared error of held-out predictions, (runs, penalties); `folds` is (runs, rows).

    As in cv.glmnet, each training part has its own path, interpolated at the falling `penalties`.
    """
    columns, outcome, shares = _checked(x, y, alpha, copies)
    error = np.zeros((len(folds), len(penalties)))
    _add_held_out_error(
        columns,
        shares,
        outcome,
        np.ascontiguousarray(folds, np.intp),
        np.ascontiguousarray(penalties, np.float64),
        float(alpha),
        y.dtype == np.bool_,
        error,
    )
    return error / len(y)


def _checked(
    x: NDArray[np.floating], y: Outcome, alpha: float, copies: Indices | None
) -> tuple[Floats, Floats, Floats]:
    """The columns, the outcome, and the share of the ridge penalty for intercept and columns."""
    if not 0 < alpha <= 1:
        raise ValueError(f"alpha must be above 0 and at most 1; got {alpha}")
    one_class = y.dtype == np.bool_ and (y.all() or not y.any())
    if len(x) != len(y) or one_class or not (np.isfinite(x).all() and np.isfinite(y).all()):
        raise ValueError("A path needs finite values, an outcome for each row, and both outcomes")
    shares = np.append(0.0, np.ones(x.shape[1]) if copies is None else 1 / copies)
    return np.array(x.T, np.float64, order="C"), y.astype(np.float64), shares


@_kernel
def _add_held_out_error(
    columns: Floats,
    shares: Floats,
    y: Floats,
    folds: Indices,
    wanted: Floats,
    alpha: float,
    binomial: bool,
    error: Floats,
) -> None:
    training = np.empty(len(y), np.intp)
    log_odds = np.empty(_STEPS)
    for run in range(len(folds)):
        last_fold = 0
        for i in range(len(y)):
            last_fold = max(last_fold, folds[run, i])
        for fold in range(last_fold + 1):
            n = 0
            for i in range(len(y)):
                if folds[run, i] != fold:
                    training[n] = i
                    n += 1
            penalties, entered, history, steps, size = _path(
                columns, shares, y, training[:n], alpha, binomial
            )
            for i in range(len(y)):
                if folds[run, i] != fold:
                    continue
                for step in range(steps):
                    log_odds[step] = history[0, step]
                for slot in range(1, size):
                    value = columns[entered[slot] - 1, i]
                    for step in range(steps):
                        log_odds[step] += value * history[slot, step]
                step = 0
                for k in range(len(wanted)):
                    while step + 1 < steps and penalties[step + 1] >= wanted[k]:
                        step += 1
                    eta = log_odds[step]
                    if step + 1 < steps and wanted[k] < penalties[step]:
                        gap = penalties[step] - penalties[step + 1]
                        eta += (penalties[step] - wanted[k]) / gap * (log_odds[step + 1] - eta)
                    miss = y[i] - (1 / (1 + math.exp(-eta)) if binomial else eta)
                    error[run, k] += miss * miss


@_kernel
def _path(
    columns: Floats, shares: Floats, outcome: Floats, rows: Indices, alpha: float, binomial: bool
) -> tuple[Floats, Indices, Floats, int, int]:
    """The path on `rows`: its λ, `entered`, `history`, and the numbers of steps and slots used.

    A column gets a slot when it first enters. `entered` maps slots to columns counted from 1, and
    `history` is (slots, steps), on the original scale. Slot 0 is the intercept.
    """
    n, width = len(rows), len(columns) + 1
    x, center, scale = _standardized(columns, rows)
    y, eta, weight, residual = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    last_eta, last_beta, screened = np.empty(n), np.empty(width), np.empty(n)
    beta, bound, penalties = np.empty(width), np.empty(width), np.empty(_STEPS)
    entered, history = np.empty(width, np.intp), np.empty((width, _STEPS))

    mean = 0.0
    for i in range(n):
        y[i], last_eta[i] = outcome[rows[i]], 0.0
        mean += y[i]
    mean /= n
    squares = 0.0
    for i in range(n):
        screened[i] = (y[i] - mean) / n
        squares += (y[i] - mean) * (y[i] - mean)
    steepest, n_columns = 0.0, 0
    for j in range(1, width):
        n_columns += int(1 / shares[j] + 0.5)
        bound[j] = abs(_dot(x, j, screened))
        steepest = max(steepest, bound[j])
    entered[0], size = 0, 1
    beta[0] = history[0, 0] = math.log(mean / (1 - mean)) if binomial else mean
    penalties[0] = steepest / alpha
    if steepest < 1e-12:
        return penalties, entered, history, 1, size

    null_loss = -n * (mean * beta[0] + math.log(1 - mean)) if binomial else squares
    # To standardize y and scale λ back is to divide the ridge penalty by y's SD.
    ridge_ratio = (1 - alpha) * (1.0 if binomial else math.sqrt(n / squares))
    shrink = math.exp(math.log(0.01 if n < n_columns else 1e-4) / (_STEPS - 1))
    explained, steps = 0.0, 1
    while steps < _STEPS:
        penalties[steps] = penalties[steps - 1] * shrink
        l1, l2 = penalties[steps] * alpha, penalties[steps] * ridge_ratio
        settled, active = (_SETTLED_GRADIENT if binomial else _SETTLED_GAUSSIAN) * l1, 0
        for slot in range(1, size):
            active += beta[slot] != 0
        if not binomial and active > _MOST_SOLVED_CLOSELY:
            settled = max(settled, _SETTLED_IN_SDS * math.sqrt(squares / n))
        if steps > 1:  # start on the line through the last two solutions
            for slot in range(size):
                guess = 2 * beta[slot] - history[slot, steps - 2]
                beta[slot] = guess if slot == 0 or guess * beta[slot] > 0 else 0.0
        for attempt in range(_MAX_REWEIGHTINGS):
            for i in range(n):
                eta[i] = 0.0
            for slot in range(size):
                if beta[slot] != 0:
                    value, j = beta[slot], entered[slot]
                    for i in range(n):
                        eta[i] += value * x[j, i]
            moved = 0.0
            for i in range(n):
                moved = max(moved, abs(eta[i] - last_eta[i]))
            # Outliers can make a long step overshoot; one under 1 always lowers the objective.
            if binomial and attempt > 0 and moved > 1:
                rise = (_loss(y, eta, binomial) - _loss(y, last_eta, binomial)) / n
                for slot in range(1, size):
                    new, old, ridge = beta[slot], last_beta[slot], l2 * shares[entered[slot]]
                    rise += l1 * (abs(new) - abs(old)) + ridge * (new * new - old * old) / 2
                if rise > 0:
                    for slot in range(size):
                        beta[slot] = (beta[slot] + last_beta[slot]) / 2
                    continue
            for i in range(n):
                fitted = 1 / (1 + math.exp(-eta[i])) if binomial else eta[i]
                weight[i] = (max(fitted * (1 - fitted), _MIN_WEIGHT) if binomial else 1.0) / n
                residual[i], last_eta[i] = (y[i] - fitted) / n, eta[i]
            if not binomial or (attempt > 0 and moved < _SETTLED_LOG_ODDS):
                grown = _admit(x, residual, screened, bound, l1, entered, size)
                if attempt > 0 and grown == size:
                    break
                for slot in range(size, grown):
                    beta[slot] = 0.0
                    for step in range(steps):
                        history[slot, step] = 0.0
                size = grown
            for slot in range(size):
                last_beta[slot] = beta[slot]
            _descend(x, shares, entered[:size], weight, residual, beta, l1, l2, binomial, settled)

        for slot in range(size):
            history[slot, steps] = beta[slot]
        steps += 1
        gain = 1 - _loss(y, eta, binomial) / null_loss - explained
        explained += gain
        least_gain = _MIN_GAIN if binomial else _MIN_GAIN * explained
        if steps >= _MIN_STEPS and (explained > _MAX_EXPLAINED or gain < least_gain):
            break

    for slot in range(1, size):
        for step in range(steps):
            history[slot, step] *= scale[entered[slot]]
            history[0, step] -= history[slot, step] * center[entered[slot]]
    return penalties, entered, history, steps, size


@_kernel
def _loss(y: Floats, eta: Floats, binomial: bool) -> float:
    loss = 0.0
    for i in range(len(y)):
        if binomial:
            loss += max(eta[i], 0.0) - y[i] * eta[i] + math.log(1 + math.exp(-abs(eta[i])))
        else:
            loss += (y[i] - eta[i]) * (y[i] - eta[i])
    return loss


@_kernel
def _standardized(columns: Floats, rows: Indices) -> tuple[Floats, Floats, Floats]:
    """A row of ones, then each column's z-scores on `rows`; with the means and 1/SD (or 0)."""
    n, width = len(rows), len(columns) + 1
    x, center, scale = np.empty((width, n)), np.empty(width), np.empty(width)
    for i in range(n):
        x[0, i] = 1.0
    for j in range(1, width):
        # Measured from its first value, a constant column is exactly 0.
        first, total, squares = columns[j - 1, rows[0]], 0.0, 0.0
        for i in range(n):
            x[j, i] = columns[j - 1, rows[i]] - first
            total += x[j, i]
        for i in range(n):
            x[j, i] -= total / n
            squares += x[j, i] * x[j, i]
        factor = math.sqrt(n / squares) if squares > 0 else 0.0
        for i in range(n):
            x[j, i] *= factor
        center[j], scale[j] = first + total / n, factor
    return x, center, scale


@_kernel
def _admit(
    x: Floats,
    residual: Floats,
    screened: Floats,
    bound: Floats,
    l1: float,
    entered: Indices,
    size: int,
) -> int:
    """Gives a slot to each column whose gradient exceeds the penalty; returns the slots in use.

    `bound` limits each gradient as of the residual `screened`. By Cauchy–Schwarz none has grown by
    more than `drift` since, so most need not be computed. A column with a slot has bound −∞.
    """
    drift = 0.0
    for i in range(len(residual)):
        drift += (residual[i] - screened[i]) * (residual[i] - screened[i])
        screened[i] = residual[i]
    drift = math.sqrt(drift * len(residual))
    for j in range(1, len(x)):
        bound[j] += drift
        if bound[j] > l1:
            bound[j] = abs(_dot(x, j, residual))
            if bound[j] > l1 * _ENTRY:
                entered[size], bound[j] = j, -math.inf
                size += 1
    return size


@_kernel
def _descend(
    x: Floats,
    shares: Floats,
    entered: Indices,
    weight: Floats,
    residual: Floats,
    beta: Floats,
    l1: float,
    l2: float,
    binomial: bool,
    settled: float,
) -> None:
    """Penalized weighted least squares by coordinate descent; updates `beta` and `residual`.

    `residual` is already weighted, and slot 0 is free. Descent finds which coefficients are
    non-zero but crawls among correlated columns, so `_jump` solves for their values, as often as
    its cost allows.
    """
    n, waited = len(residual), 0
    for _ in range(_MAX_SWEEPS):
        active = 0
        for slot in range(len(entered)):
            active += beta[slot] != 0
        if waited >= active // 4 - 8:
            while _jump(x, shares, entered, weight, residual, beta, l1, l2):
                pass
            waited = 0
        waited += 1
        largest = 0.0
        for slot in range(len(entered)):
            j, old = entered[slot], beta[slot]
            lasso, ridge = l1 if slot else 0.0, l2 * shares[j]
            gradient = _dot(x, j, residual)
            if old == 0 and abs(gradient) <= lasso * _ENTRY:
                continue
            if abs(gradient - ridge * old - math.copysign(lasso, old)) < 1e-9 * l1:
                continue
            curvature = 0.0 if binomial else 1.0
            for i in range(n if binomial else 0):
                curvature += weight[i] * x[j, i] * x[j, i]
            pull = gradient + curvature * old
            beta[slot] = math.copysign(max(abs(pull) - lasso, 0.0), pull) / (curvature + ridge)
            change = beta[slot] - old
            for i in range(n):
                residual[i] -= change * weight[i] * x[j, i]
            largest = max(largest, abs(change) * (curvature + ridge))
        if largest < settled:
            return


@_kernel
def _jump(
    x: Floats,
    shares: Floats,
    entered: Indices,
    weight: Floats,
    residual: Floats,
    beta: Floats,
    l1: float,
    l2: float,
) -> bool:
    """Moves the non-zero coefficients towards their optimum; true if one reached 0 on the way."""
    n, size = len(residual), 0
    slots = np.empty(len(entered), np.intp)
    for slot in range(len(entered)):
        if slot == 0 or beta[slot] != 0:
            slots[size] = slot
            size += 1
    # Cholesky's factor, with reciprocals on the diagonal, and the forward solve, row by row.
    factor, step, weighted = np.empty((size, size)), np.empty(size), np.empty(n)
    for a in range(size):
        j, old = entered[slots[a]], beta[slots[a]]
        for i in range(n):
            weighted[i] = weight[i] * x[j, i]
        ridge = l2 * shares[j]
        diagonal = _dot(x, j, weighted) + ridge
        gradient = _dot(x, j, residual) - (math.copysign(l1, old) + ridge * old if a else 0.0)
        pivot = diagonal
        for b in range(a):
            value = _dot(x, entered[slots[b]], weighted)
            for c in range(b):
                value -= factor[a, c] * factor[b, c]
            factor[a, b] = value = value * factor[b, b]
            pivot -= value * value
            gradient -= value * step[b]
        # Among dependent columns the floor makes a long step, which takes one of them to 0.
        factor[a, a] = 1 / math.sqrt(max(pivot, 1e-11 * diagonal))
        step[a] = gradient * factor[a, a]
    reach, blocked = 1.0, 0
    for a in range(size - 1, -1, -1):
        step[a] *= factor[a, a]
        for b in range(a):
            step[b] -= factor[a, b] * step[a]
        old = beta[slots[a]]
        if a > 0 and old * (old + reach * step[a]) < 0:
            reach, blocked = -old / step[a], a
    for a in range(size):
        j, change = entered[slots[a]], reach * step[a]
        beta[slots[a]] += change
        for i in range(n):
            residual[i] -= change * weight[i] * x[j, i]
    if blocked:
        beta[slots[blocked]] = 0.0
    return blocked > 0


@_kernel
def _dot(x: Floats, j: int, vector: Floats) -> float:
    total = 0.0
    for i in range(len(vector)):
        total += x[j, i] * vector[i]
    return total
