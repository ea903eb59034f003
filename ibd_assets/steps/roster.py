"""A training set as it is stored: who is in it, and in which matrices their values stand."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import reduce
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from ibd_assets.evaluation.training_set import CohortSamples, TrainingSet
from ibd_assets.steps.job import Context
from ibd_assets.store.matrices import read_features, read_matrix


@dataclass(frozen=True)
class CohortPart:
    name: str
    matrix: str  # content hash of the normalized matrix
    samples: list[str]
    patient: list[int]
    batches: list[list[str]]
    unselectable: list[str] = field(default_factory=list)

    def path(self, context: Context) -> Path:
        return context.matrices / f"{self.matrix}.duckdb"


@dataclass(frozen=True)
class Roster:
    """`patients` are (cohort, patient). `members` has all their samples, eligible or not."""

    cohorts: list[CohortPart]
    event: list[bool]
    covariates: dict[str, list[float | str | None]]
    patients: list[tuple[str, str]]
    members: dict[str, list[str]]
    subgroups: dict[str, list[str | None]]
    # The names in `panel` that the matrices spell otherwise.
    spelling: dict[str, str] = field(default_factory=dict)

    def pack(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    @classmethod
    def of(cls, context: Context) -> Self:
        stored = json.loads(context.catalogue.payload(context.of_study("training_set"), "roster"))
        return cls(**stored | {"cohorts": [CohortPart(**part) for part in stored["cohorts"]]})

    def shared_features(self, context: Context) -> set[str]:
        return features_in_all(part.path(context) for part in self.cohorts)

    @property
    def unselectable(self) -> set[str]:
        return {feature for part in self.cohorts for feature in part.unselectable}

    def training_set(self, context: Context) -> TrainingSet:
        shared = self.shared_features(context) if len(self.cohorts) > 1 else None
        features, cohorts, unselectable = [], [], self.unselectable
        for part in self.cohorts:
            matrix = read_matrix(
                part.path(context), features=shared, samples=part.samples, without=unselectable
            )
            features = matrix.features
            patient, batches = np.array(part.patient, np.intp), list(map(np.array, part.batches))
            cohorts.append(CohortSamples(part.name, matrix.values, patient, batches))
        covariates = pl.DataFrame(self.covariates, infer_schema_length=None)
        return TrainingSet(features, cohorts, np.array(self.event), covariates)


def features_in_all(matrices: Iterable[Path]) -> set[str]:
    return reduce(set.intersection, (set(read_features(path)) for path in matrices))
