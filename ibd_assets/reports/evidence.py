"""What the public tables say about one study. Each table is read when first needed."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ibd_assets.config.study import SIGNATURE
from ibd_assets.core.errors import InputError
from ibd_assets.reports.wording import NOT_INDEPENDENT, Interval
from ibd_assets.store.connection import Connection, literal

Row = dict[str, Any]
Curve = tuple[list[float], list[float]]

MAIN = "main"
BASELINE = "covariates"
EVERYONE = "all"


def query(database: Connection, sql: str) -> list[Row]:
    cursor = database.execute(sql)
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


def among(column: str, names: Iterable[str]) -> str:
    """The SQL condition that a column holds one of these names, of which there may be none."""
    return f"{column} IN ({', '.join(map(literal, names)) or 'NULL'})"


def grouped(rows: Iterable[Row], column: str) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row[column], []).append(row)
    return groups


@dataclass(frozen=True)
class Evaluation:
    """One set of scores: a cross-validation, a validation cohort, or the pool of them."""

    estimate: str
    cohort: str
    independent: bool = True

    @property
    def name(self) -> str:
        if self.estimate == "external":
            return self.cohort
        return "Pooled" if self.estimate == "pooled" else f"Discovery, {self.estimate}"

    @property
    def note(self) -> str:
        if self.estimate == "unnested":
            return "optimistic"
        return "" if self.independent else NOT_INDEPENDENT

    @property
    def label(self) -> str:
        return f"{self.name} ({self.note})" if self.note else self.name


NESTED = Evaluation("nested", "discovery")
UNNESTED = Evaluation("unnested", "discovery")
POOLED = Evaluation("pooled", "all")


@dataclass(frozen=True)
class Metrics:
    """Those of one model, in one subgroup of one evaluation."""

    n_patients: int
    n_events: int
    values: dict[str, Interval]

    def __getitem__(self, metric: str) -> Interval:
        return self.values.get(metric, Interval())


NO_METRICS = Metrics(0, 0, {})


class Evidence:
    def __init__(self, database: Connection, study: str) -> None:
        self.database = database
        self.name = study
        found = self.rows("studies")
        if not found:
            raise InputError(f"There are no results for a study named {study!r}. Run `ibd run`.")
        self.study = found[0]

    def rows(self, table: str, columns: str = "*", then: str = "") -> list[Row]:
        """The study's rows. `then` continues the WHERE clause, with a user's text quoted."""
        own = f"study = {literal(self.name)}"
        return query(self.database, f"SELECT {columns} FROM {table} WHERE {own} {then}")

    @property
    def title(self) -> str:
        return str(self.study["title"] or self.name)

    @cached_property
    def settings(self) -> dict[str, Any]:
        rows = self.rows("study_settings", then="ORDER BY setting LIKE 'settings.%', setting")
        return {row["setting"]: json.loads(row["value"] or "null") for row in rows}

    @cached_property
    def wording(self) -> dict[str, str]:
        """The recipe's own, by part."""
        return {row["part"]: row["text"] for row in self.rows("recipe_wording")}

    @property
    def is_signature(self) -> bool:
        return bool(self.study["recipe"] == SIGNATURE)

    @property
    def origin(self) -> str:
        """Where the model's own patients stand."""
        return "a cohort that the signature was derived on" if self.is_signature else "discovery"

    @property
    def standardizes(self) -> bool:
        imputed = self.settings.get("expression_model")
        return bool(self.settings.get("settings.standardize", not imputed))

    @cached_property
    def cutoff(self) -> float | None:
        rows = self.rows("models", "cutoff", f"AND model = '{MAIN}'")
        return rows[0]["cutoff"] if rows else None

    @cached_property
    def discovery_counts(self) -> tuple[int, int] | None:
        """Patients and events, with or without a model."""
        rows = self.rows("power", then="AND cohort = 'discovery'")
        return (rows[0]["n_patients"], rows[0]["n_events"]) if rows else None

    @cached_property
    def validations(self) -> list[Row]:
        return self.rows("validations", then="ORDER BY cohort")

    @cached_property
    def external(self) -> dict[str, Evaluation]:
        """Every validation, scored or not, by cohort."""
        return {
            row["cohort"]: Evaluation("external", row["cohort"], row["independent"] is not False)
            for row in self.validations
        }

    @cached_property
    def notes(self) -> dict[str, str]:
        """What must stay beside the name of each validation cohort."""
        return {cohort: each.note for cohort, each in self.external.items()}

    @cached_property
    def ineligible(self) -> dict[str, str]:
        """The reason, by cohort. No result rests on these."""
        return {v["cohort"]: v["message"] for v in self.validations if v["status"] == "ineligible"}

    @cached_property
    def tested(self) -> list[Evaluation]:
        """The validations with outcomes: the independent ones first, each kind from the largest."""
        known = [each for each in self.external.values() if self.metrics(each).n_patients]
        return sorted(
            known, key=lambda each: (not each.independent, -self.metrics(each).n_patients)
        )

    @cached_property
    def readings(self) -> dict[str, str]:
        """What each validation says about the model, by cohort."""
        return {row["cohort"]: row["reading"] for row in self.rows("validation_readings")}

    @cached_property
    def standing(self) -> Row:
        """Its row of the leaderboard, which is the slowest view to read."""
        [row] = self.rows("leaderboard")
        return row

    @cached_property
    def not_pooled(self) -> dict[str, str | None]:
        """The reason, by cohort."""
        rows = self.rows("pooled_cohorts", then="AND NOT pooled")
        return {row["cohort"]: row["message"] for row in rows}

    @cached_property
    def n_pooled(self) -> int:
        """The cohorts behind the pooled AUC; 0 unless there are two, since one is no pool."""
        n = len(self.rows("pooled_cohorts", "cohort", "AND pooled"))
        return n if n >= 2 and self.metrics(POOLED)["auc"].value is not None else 0

    @property
    def cohorts(self) -> list[str]:
        outside = (self.settings.get("stability_cohort") or {}).get("cohort")
        companions = filter(None, [self.settings.get("paired_expression"), outside])
        return [*self.settings.get("discovery", []), *self.external, *companions]

    @property
    def own_or_of_cohorts(self) -> str:
        """The SQL condition for checks and lineage."""
        of_cohorts = f"study IS NULL AND {among('cohort', self.cohorts)}"
        return f"(study = {literal(self.name)} OR {of_cohorts})"

    @cached_property
    def analyses(self) -> dict[str, Row]:
        """The follow-up analyses that were done. A `message` may be empty, but is never None."""
        rows = self.rows("analyses", then="AND status = 'done' ORDER BY analysis")
        return {row["analysis"]: row | {"message": row["message"] or ""} for row in rows}

    @cached_property
    def ranks(self) -> dict[str, int]:
        """The predictors, best first."""
        rows = self.rows("predictors", "feature, rank", "ORDER BY rank, feature")
        return {row["feature"]: row["rank"] for row in rows}

    def of_predictors(self, table: str, then: str = "") -> list[Row]:
        """The study's rows that are about a predictor, best first."""
        own = f"SELECT feature FROM predictors WHERE study = {literal(self.name)}"
        rows = self.rows(table, then=f"AND feature IN ({own}) {then}")
        return sorted(rows, key=lambda row: self.ranks[row["feature"]])

    @cached_property
    def measures_cpgs(self) -> bool:
        discovery = self.settings.get("discovery", [])
        rows = query(self.database, "SELECT cohort FROM cohorts WHERE assay = 'methylation'")
        return any(row["cohort"] in discovery for row in rows)

    @cached_property
    def simulated(self) -> list[str]:
        """The simulated cohorts that anything on the study's page rests on."""
        tables = ("patient_flow", "by_outcome")
        named = [row["cohort"] for table in tables for row in self.rows(table, "DISTINCT cohort")]
        used = {*self.cohorts, *named} - self.ineligible.keys()
        rows = query(self.database, "SELECT cohort FROM cohorts WHERE simulated ORDER BY cohort")
        return [row["cohort"] for row in rows if row["cohort"] in used]

    def metrics(self, of: Evaluation, model: str = MAIN, subgroup: str = EVERYONE) -> Metrics:
        return self.by_model_and_subgroup(of).get((model, subgroup), NO_METRICS)

    def by_model_and_subgroup(self, of: Evaluation) -> dict[tuple[str, str], Metrics]:
        return self._performance.get((of.estimate, of.cohort), {})

    def curve(self, of: Evaluation, curve: str, model: str = MAIN) -> Curve | None:
        return self._curves.get((of.estimate, of.cohort, model, curve))

    @cached_property
    def _performance(self) -> dict[tuple[str, str], dict[tuple[str, str], Metrics]]:
        rows = self.rows(
            "performance",
            "estimate, cohort, model, subgroup, max(n_patients) AS n, max(n_events) AS events, "
            "list([value, ci_low, ci_high] ORDER BY metric) AS intervals, "
            "list(metric ORDER BY metric) AS metrics",
            f"""AND (metric = 'auc' OR model = '{MAIN}' AND (
                subgroup = '{EVERYONE}' OR metric IN ('sensitivity', 'specificity')
            )) GROUP BY ALL ORDER BY estimate, cohort, model, subgroup""",
        )
        found: dict[tuple[str, str], dict[tuple[str, str], Metrics]] = defaultdict(dict)
        for row in rows:
            values = dict(zip(row["metrics"], map(Interval._make, row["intervals"]), strict=True))
            metrics = Metrics(row["n"] or 0, row["events"] or 0, values)
            found[row["estimate"], row["cohort"]][row["model"], row["subgroup"]] = metrics
        return found

    @cached_property
    def _curves(self) -> dict[tuple[str, str, str, str], Curve]:
        rows = self.rows(
            "curves",
            "estimate, cohort, model, curve, list(round(x, 3) ORDER BY position) AS x, "
            "list(round(y, 3) ORDER BY position) AS y",
            f"""AND isfinite(x) AND isfinite(y)
            AND (model = '{MAIN}' OR model = '{BASELINE}' AND estimate = 'nested') GROUP BY ALL""",
        )
        return {
            (row["estimate"], row["cohort"], row["model"], row["curve"]): (row["x"], row["y"])
            for row in rows
        }
