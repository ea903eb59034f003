"""A forest plot for each model."""

from ibd_assets.reports.blocks import Block, Figure, Fold, Section, SideBySide
from ibd_assets.reports.evidence import NESTED, POOLED, Evaluation, Metrics, Row, grouped, query
from ibd_assets.reports.figures import ForestRow, Point, forest, series_of
from ibd_assets.reports.standing import auc_of
from ibd_assets.reports.wording import Interval, counted, decimal, percent
from ibd_assets.store.connection import Connection

MOST_OPEN = 6
MOST_COHORTS = 12
NOT_POOLED = "not pooled"


def forests(database: Connection, board: list[Row], readings: list[Row]) -> Section:
    scored = grouped((row for row in readings if row["auc"] is not None), "study")
    sql = "SELECT study, n_patients, n_events FROM models WHERE model = 'main'"
    trained = {row["study"]: row for row in query(database, sql)}
    figures = [
        _forest(row, trained[row["study"]], scored[row["study"]])
        for row in board
        if row["study"] in scored
    ]
    blocks: list[Block] = [SideBySide(figures[:MOST_OPEN])] if figures else []
    if rest := figures[MOST_OPEN:]:
        blocks.append(Fold(counted(len(rest), "more model"), [SideBySide(rest)]))
    return Section("Forest plots", blocks)


def _forest(standing: Row, trained: Row, cohorts: list[Row]) -> Figure:
    rows = []
    if standing["nested_auc"] is not None:
        rows.append(_row(NESTED, auc_of(standing, "nested_"), trained))
    for row in cohorts[:MOST_COHORTS]:
        evaluation = Evaluation("external", row["cohort"], row["independent"])
        rows.append(_row(evaluation, auc_of(row), row, "" if row["pooled"] else NOT_POOLED))
    caption = ["The dashed line is chance."]
    if any(row.note == NOT_POOLED for row in rows):
        caption.append("Cohorts that share patients are pooled only once.")
    if len(cohorts) > MOST_COHORTS:
        caption.append(
            f"The first {MOST_COHORTS} of {len(cohorts):,} cohorts: independent, then by size. "
            "The model's own report has them all."
        )
    if standing["n_cohorts"] > 1:
        size = counted(standing["n_cohorts"], "cohort")
        rows.append(_row(POOLED, auc_of(standing, "external_"), standing, size))
    if standing["i2"] is not None:
        caption.append(
            f"Heterogeneity: I² {percent(standing['i2'])}, τ² {decimal(standing['tau2'])} on the "
            f"logit scale, Q {decimal(standing['q'])} on {standing['n_cohorts'] - 1:,} df."
        )
    return forest(standing["study"], " ".join(caption), rows)


def _row(evaluation: Evaluation, area: Interval, counts: Row, note: str = "") -> ForestRow:
    metrics = Metrics(counts["n_patients"] or 0, counts["n_events"] or 0, {"auc": area})
    note = evaluation.note or note or counted(metrics.n_patients, "patient")
    point = Point(evaluation.label, series_of(evaluation), metrics)
    return ForestRow(evaluation.name, note, [point])
