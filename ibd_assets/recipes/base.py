"""What a recipe is given, what it gives back, and the methods it has."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ibd_assets.config.study import RecipeSettings

# Rows by the name of a table in sql/schema.sql, without `study` and `model_id`.
Tables = dict[str, list[dict[str, Any]]]


@dataclass(frozen=True)
class Patients:
    """Training patients, batch-corrected and without gaps.

    `values` is (features, patients). `covariates` is (patients, terms), already encoded, and has
    no columns unless the recipe `uses_covariates`.
    """

    features: list[str]
    values: NDArray[np.floating]
    event: NDArray[np.bool_]
    covariates: NDArray[np.float64]
    covariate_terms: list[str]


@dataclass(frozen=True)
class Predictor:
    feature: str
    importance: float | None
    selection_frequency: float | None
    direction: int  # 1 = higher with the event, -1 = lower


@dataclass(frozen=True)
class Selection:
    """Predictors, best first. With none, `message` says how close the selection came."""

    predictors: list[Predictor]
    message: str


@dataclass(frozen=True)
class Learner:
    """A fitted model as plain JSON data, and the features it reads, in order."""

    features: list[str]
    parameters: dict[str, Any]


@dataclass(frozen=True)
class HeldOut:
    """Scores of patients by models that were not fitted to them, one row for each score.

    Only rows of one `fold` are compared with each other. A patient may have many rows.
    """

    patient: NDArray[np.intp]
    fold: NDArray[np.intp]
    score: NDArray[np.float64]


@dataclass(frozen=True)
class Fit:
    """The learners by name, `main` among them, and the paper's own resampling of each.

    The final fit's `unnested` must hold `main`, and may hold more names than `learners`, such as
    the parts of an ensemble.
    `unnested_cutoff` is where the paper cuts its scores; None means at Youden's cut-off.
    The final fit's `tables` are published with the model.
    """

    learners: dict[str, Learner]
    unnested: dict[str, HeldOut] = field(default_factory=dict)
    unnested_cutoff: float | None = None
    tables: Tables = field(default_factory=dict)


@dataclass(frozen=True)
class Wording:
    """A recipe in a report's words. The first three are sentences in the past tense."""

    model: str
    selection: str = ""
    unnested: str = ""
    source: str = ""  # the paper that it follows
    importance: str = ""  # continues "Importance is"


class Recipe[SettingsT: RecipeSettings](ABC):
    """One published protocol.

    A recipe's top module is imported to plan a run, so its methods import their numerics when
    called. All randomness comes from `seed`.
    """

    version: ClassVar[int]  # raised only when results change
    settings_model: type[SettingsT]
    uses_covariates: ClassVar[bool] = False
    gives_probabilities: ClassVar[bool] = True

    @abstractmethod
    def describe(self, settings: SettingsT, *, fixed_panel: bool) -> Wording:
        """What these settings make it do. With a fixed panel, no report shows `selection`."""

    @abstractmethod
    def select(
        self, patients: Patients, settings: SettingsT, seed: np.random.SeedSequence
    ) -> Selection:
        """Choose predictors among all features, which are sorted by name and on their own scale."""

    @abstractmethod
    def fit(
        self, panel: Patients, settings: SettingsT, seed: np.random.SeedSequence, *, final: bool
    ) -> Fit:
        """Fit to the z-scored predictors, best first.

        Inside an outer fold `final` is false, and `unnested` is not wanted. The same settings give
        the same learner names in every fold.
        """

    @abstractmethod
    def score(
        self, learner: Learner, z: NDArray[np.float64], covariates: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """Higher with the event; `z` is (patients, learner.features), z-scored, without gaps."""
