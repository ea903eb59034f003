"""A logistic second layer over the first layer's held-out probabilities, at each panel size."""

from dataclasses import dataclass

import numpy as np

from ibd_assets.recipes.base import Fit, HeldOut, Learner, Patients
from ibd_assets.recipes.lasso_stack import LassoStackSettings
from ibd_assets.recipes.lasso_stack.first_layer import (
    CUTOFF,
    FIRST_LAYER,
    Flags,
    Floats,
    Parameters,
    Splits,
)
from ibd_assets.stats.auc import auc
from ibd_assets.stats.folds import child_seed, stratified_folds
from ibd_assets.stats.logistic import fit_logistic, logistic_probability

_RIDGE = 0.1  # the first layer often separates the outcomes


@dataclass(frozen=True)
class _Stack:
    """Held-out scores have a row for each repeat and patient, the patients running fastest."""

    learner: Learner
    held_out: Floats
    first_layer: dict[str, Floats]


def fit_panels(
    panel: Patients, settings: LassoStackSettings, seed: np.random.SeedSequence, *, final: bool
) -> Fit:
    repeats = settings.stack_repeats if final else 1
    patient = np.tile(np.arange(len(panel.event)), repeats)
    rng = np.random.default_rng(child_seed(seed, 0))
    first = _splits(panel.event, settings.stack_folds, repeats, rng)
    # As in the paper the second layer's folds split rows, so a patient can be on both sides.
    second = _splits(panel.event[patient], settings.stack_folds, repeats, rng)

    genes = {f"panel_{size}": min(size, len(panel.features)) for size in settings.panel_sizes}
    stacks = {
        size: _fit_stack(panel, size, first, second, child_seed(seed, size))
        for size in sorted(set(genes.values()))
    }
    best = max(stacks, key=lambda size: auc(stacks[size].held_out, panel.event[patient]))
    learners = {name: stacks[size].learner for name, size in {"main": best, **genes}.items()}
    if not final:
        return Fit(learners)

    scores = {"main": stacks[best].held_out}
    for name, size in genes.items():
        scores[name] = stacks[size].held_out
        scores |= {f"{name}_{part}": score for part, score in stacks[size].first_layer.items()}
    pooled = np.zeros_like(patient)
    unnested = {name: HeldOut(patient, pooled, score) for name, score in scores.items()}
    return Fit(learners, unnested, CUTOFF)


def stack_probability(parameters: Parameters, z: Floats) -> Floats:
    first = [learner.probability(parameters[name], z) for name, learner in FIRST_LAYER.items()]
    weights = [parameters["stack"][term] for term in ("intercept", *FIRST_LAYER)]
    return logistic_probability(np.array(weights), np.column_stack(first))


def _splits(event: Flags, n_folds: int, repeats: int, rng: np.random.Generator) -> Splits:
    folds = np.array([stratified_folds(event, n_folds, rng) for _ in range(repeats)])
    n_folds = int(folds.max()) + 1
    training = folds[:, None, :] != np.arange(n_folds)[:, None]
    return Splits(training.reshape(-1, len(event)), folds + n_folds * np.arange(repeats)[:, None])


def _fit_stack(
    panel: Patients, size: int, first: Splits, second: Splits, seed: np.random.SeedSequence
) -> _Stack:
    z = np.array(panel.values[:size].T, np.float64, order="C")
    parameters, first_layer = {}, {}
    for task, (name, learner) in enumerate(FIRST_LAYER.items()):
        rng = np.random.default_rng(child_seed(seed, task))
        parameters[name], held_out = learner.tune(z, panel.event, first, rng)
        first_layer[name] = held_out.ravel()

    repeats = len(first.held_out_in)
    x, y = np.column_stack(list(first_layer.values())), np.tile(panel.event, repeats)

    def second_layer(rows: Flags) -> Floats:
        coefficients = fit_logistic(x, y, ridge=_RIDGE, weights=rows / repeats)
        assert coefficients is not None  # a ridge keeps them finite
        return coefficients

    weights = second_layer(np.ones_like(y)).tolist()
    parameters["stack"] = dict(zip(("intercept", *FIRST_LAYER), weights, strict=True))
    scores = np.empty(second.held_out_in.shape)
    for split, rows in enumerate(second.training):
        scores[second.held_out_in == split] = logistic_probability(second_layer(rows), x[~rows])
    return _Stack(Learner(panel.features[:size], parameters), scores.mean(axis=0), first_layer)
