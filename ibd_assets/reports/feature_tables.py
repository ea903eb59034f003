"""Tables and sentences about tested features."""

from collections.abc import Mapping

from ibd_assets.reports.blocks import Fold
from ibd_assets.reports.evidence import Evidence, Row
from ibd_assets.reports.feature_figures import EFFECT, is_significant
from ibd_assets.reports.tables import Label, Name, Number, Table, Text
from ibd_assets.reports.wording import counted, decimal, p_value, precise
from ibd_assets.store.connection import literal

MOST_LISTED = 50


def predictor_tests(evidence: Evidence, analysis: str) -> list[Row]:
    source = f"(SELECT *, {EFFECT} AS effect FROM differential)"
    return evidence.of_predictors(source, f"AND analysis = {literal(analysis)}")


def n_significant(rows: list[Row]) -> tuple[int, int]:
    """By P value, and by FDR."""
    nominal, fdr = (sum(is_significant(row[name]) for row in rows) for name in ("p_value", "fdr"))
    return nominal, fdr


def significant_predictors(rows: list[Row]) -> str:
    nominal, fdr = n_significant(rows)
    return (
        f"Among {counted(len(rows), 'predictor')}, the P value is under 0.05 for {nominal:,} and "
        f"the FDR for {fdr:,}."
    )


def strongest(evidence: Evidence, analysis: str, title: str, effect: str) -> Table:
    rows = evidence.rows(
        "differential",
        f"*, {EFFECT} AS effect",
        f"AND analysis = {literal(analysis)} ORDER BY p_value, feature LIMIT {MOST_LISTED}",
    )
    return tests_table(title, effect, rows)


def tests_table(title: str, effect: str, rows: list[Row]) -> Table:
    columns = {
        "effect": Number(effect, precise),
        "t": Number("Statistic", decimal),
        "p_value": Number("P value", p_value),
        "fdr": Number("FDR", p_value),
    }
    return feature_table(title, columns, rows, "The FDR allows for all the features tested.")


def feature_table(title: str, columns: Mapping[str, Text], rows: list[Row], caption: str) -> Table:
    cells = [[Label(row["feature"]), *(row[name] for name in columns)] for row in rows]
    return Table(title, [Name("Feature"), *columns.values()], cells, caption)


def folded(table: Table) -> Fold:
    return Fold(table.title, [table])
