"""A simulated cohort of any assay, and its folder in a home."""

import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
import yaml

from ibd_assets.config.home import Home
from ibd_assets.core.matrix import Matrix

_ROWS_AT_ONCE = 20_000


def stream(seed: int, *names: str) -> np.random.Generator:
    """Random numbers that depend on the seed and these names alone."""
    return np.random.default_rng([seed, *(zlib.crc32(name.encode()) for name in names)])


def patient_sheet(
    name: str, n_patients: int, n_events: int, rng: np.random.Generator
) -> pl.DataFrame:
    """One baseline sample for each patient. The event is non-response; age and sex are noise."""
    numbers = [f"{number:04d}" for number in range(1, n_patients + 1)]
    return pl.DataFrame(
        {
            "sample_id": [f"{name}_S{number}" for number in numbers],
            "patient": [f"{name}_P{number}" for number in numbers],
            "responder": rng.permutation(n_patients) >= n_events,
            "baseline": np.ones(n_patients, np.bool_),
            "age": rng.integers(18, 75, n_patients),
            "sex": rng.choice(["female", "male"], n_patients),
        }
    )


@dataclass(frozen=True)
class SimulatedCohort:
    name: str
    config: dict[str, Any]
    matrix: Matrix
    sheet: pl.DataFrame

    def with_copies_of(self, other: SimulatedCohort, n_patients: int) -> Self:
        """Its first patients are those of `other`, deposited again under this cohort's ids."""
        values = self.matrix.values.copy()
        values[:, :n_patients] = other.matrix.values[:, :n_patients]
        ids = self.sheet.select("sample_id", "patient").head(n_patients)
        copies = other.sheet.head(n_patients).with_columns(ids)
        sheet = pl.concat([copies, self.sheet.slice(n_patients)])
        return replace(self, matrix=replace(self.matrix, values=values), sheet=sheet)

    def write(self, home: Home, **config: object) -> Path:
        """Make its folder; `config` adds to cohort.yaml."""
        folder = home.cohorts / self.name
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "data.tsv").open("wb") as file:
            for start in range(0, len(self.matrix.features), _ROWS_AT_ONCE):
                rows = slice(start, start + _ROWS_AT_ONCE)
                table = pl.DataFrame(self.matrix.values[rows], self.matrix.samples, orient="row")
                table.insert_column(0, pl.Series("feature", self.matrix.features[rows]))
                table.write_csv(file, separator="\t", float_precision=4, include_header=not start)
        self.sheet.write_csv(folder / "samples.csv")
        files = {"data": "data.tsv", "samples": "samples.csv", "simulated": True}
        write_yaml(folder / "cohort.yaml", self.config | files | config)
        return folder


def write_study(home: Home, name: str, **config: object) -> Path:
    """A study of non-response with the default recipe, unless `config` says otherwise."""
    home.studies.mkdir(parents=True, exist_ok=True)
    path = home.studies / f"{name}.yaml"
    write_yaml(path, {"recipe": "lasso_stack", "event": "NOT responder"} | config)
    return path


def write_yaml(path: Path, content: dict[str, Any]) -> None:
    text = yaml.safe_dump(content, sort_keys=False)
    path.write_text(f"# Simulated: no real patient stands behind this file.\n{text}", "utf-8")
