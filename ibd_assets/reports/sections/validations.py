"""The frozen model in every other cohort."""

from ibd_assets.reports.blocks import Block, Figure, Fold, Paragraph, Section
from ibd_assets.reports.evidence import NESTED, POOLED, Evaluation, Evidence, Row
from ibd_assets.reports.figures import ForestRow, Point, forest, series_of
from ibd_assets.reports.sections.shared import label_of
from ibd_assets.reports.standing import READINGS
from ibd_assets.reports.tables import Estimate, Label, Name, Number, Prose, Status, Table
from ibd_assets.reports.wording import auc, counted, decimal, percent

MOST_CHARTED = 20


def validations(evidence: Evidence) -> Section:
    if not evidence.validations:
        waiting = Paragraph(
            "No other cohort has been scored. Add one to cohorts/, and the next run will test the "
            "frozen model on it."
        )
        return Section("Validation", [waiting] if evidence.study["status"] == "ready" else [])
    blocks: list[Block] = [
        Paragraph(
            "The model was frozen, with any cut-off, before it was scored here. A patient with a "
            f"sample that is also in {evidence.origin} is excluded. A cohort that shares "
            "patients with the model's origin in a way that values cannot show is marked not "
            "independent, and is never pooled."
        )
    ]
    charted = [each for each in evidence.tested if evidence.metrics(each)["auc"].value is not None]
    if len(charted) > MOST_CHARTED:
        caption = (
            f"The first {MOST_CHARTED} of {len(charted):,} cohorts: independent, then by size."
        )
        everything = _forest(evidence, "AUC in every cohort", "", charted)
        blocks += [
            _forest(evidence, "AUC in the largest cohorts", caption, charted[:MOST_CHARTED]),
            Fold(f"The plot of all {len(charted):,} cohorts", [everything]),
        ]
    elif charted:
        blocks.append(_forest(evidence, "AUC by cohort", "", charted))
    if len(evidence.ineligible) < len(evidence.validations):
        blocks.append(_table(evidence))
    if evidence.ineligible:
        rows = [
            [label_of(evidence.external[cohort]), why]
            for cohort, why in evidence.ineligible.items()
        ]
        table = Table("Ineligible cohorts", [Name("Cohort"), Prose("Message")], rows)
        summary = f"{counted(len(rows), 'ineligible cohort')}, and why"
        blocks.append(Fold(summary, [table]) if evidence.tested else table)
    return Section("Validation", blocks)


def _forest(evidence: Evidence, title: str, caption: str, cohorts: list[Evaluation]) -> Figure:
    rows = []
    for each in [NESTED, *cohorts, *([POOLED] if evidence.n_pooled else [])]:
        metrics = evidence.metrics(each)
        size = counted(metrics.n_patients, "patient")
        if each == POOLED:
            size = counted(evidence.n_pooled, "cohort")
        rows.append(
            ForestRow(each.name, each.note or size, [Point(each.label, series_of(each), metrics)])
        )
    return forest(title, f"{caption} The dashed line is chance.".strip(), rows)


def _table(evidence: Evidence) -> Table:
    columns = [
        Name("Cohort"),
        Status("Status"),
        Number("Patients"),
        Number("With the event"),
        Number("Excluded"),
        Estimate("AUC", auc),
        Prose("Message"),
    ]
    place = {each.cohort: number for number, each in enumerate(evidence.tested)}
    ordered = sorted(
        evidence.validations,
        key=lambda row: (row["status"] != "failed", place.get(row["cohort"], len(place))),
    )
    rows = [_row(evidence, row) for row in ordered if row["status"] != "ineligible"]
    if evidence.n_pooled:
        rows.insert(0, _pooled_row(evidence))
    caption = f"With 95% intervals. Excluded patients are also in {evidence.origin}."
    return Table("Every validation", columns, rows, caption)


def _row(evidence: Evidence, row: Row) -> list[object]:
    evaluation = evidence.external[row["cohort"]]
    metrics = evidence.metrics(evaluation)
    status = Label(row["status"].capitalize(), tone="bad" if row["status"] == "failed" else "plain")
    messages = [row["message"]]
    if row["status"] == "scored":
        status = READINGS[evidence.readings[row["cohort"]]]
        if 0 < metrics.n_patients < (row["n_patients"] or 0):
            messages.append(f"The AUC rests on the {metrics.n_patients:,} with a known outcome.")
    if evaluation.independent and row["cohort"] in evidence.not_pooled:
        messages += ["Not pooled.", evidence.not_pooled[row["cohort"]]]
    return [
        label_of(evaluation),
        status,
        row["n_patients"],
        metrics.n_events if metrics.n_patients else None,
        row["n_excluded"],
        metrics["auc"],
        " ".join(filter(None, messages)),
    ]


def heterogeneity(evidence: Evidence) -> str:
    if not evidence.n_pooled:
        return ""
    metrics = evidence.metrics(POOLED)
    message = f"Random effects over {evidence.n_pooled:,} independent cohorts."
    tau2, i2 = metrics["tau2"].value, metrics["i2"].value
    if tau2 is not None and i2 is not None:
        message += f" Heterogeneity: I² {percent(i2)}, τ² {decimal(tau2)} on the logit scale."
    return message


def _pooled_row(evidence: Evidence) -> list[object]:
    metrics = evidence.metrics(POOLED)
    counts = [metrics.n_patients, metrics.n_events, None]
    return [label_of(POOLED), None, *counts, metrics["auc"], heterogeneity(evidence)]
