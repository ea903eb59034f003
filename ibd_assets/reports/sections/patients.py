"""How each cohort narrows to the study's patients."""

from ibd_assets.reports.blocks import Block, Fold, Paragraph, Section
from ibd_assets.reports.evidence import Evidence, Row, grouped
from ibd_assets.reports.sections.shared import label_of
from ibd_assets.reports.tables import Code, Label, Name, Number, Table, Text


def patients(evidence: Evidence) -> Section:
    flow = evidence.rows("patient_flow", then="ORDER BY role <> 'discovery', cohort, position")
    flow.sort(key=lambda row: row["cohort"] in evidence.ineligible)
    if not flow:
        return Section("Patients", [])
    columns = [
        Name("Cohort"),
        Text("Role"),
        Number("Samples"),
        Number("Samples kept"),
        Number("Patients"),
        Number("With the event"),
    ]
    unscored = {v["cohort"]: v["status"] for v in evidence.validations if v["status"] != "scored"}
    rows = [
        [
            _label(evidence, cohort),
            str(unscored.get(cohort, stages[0]["role"])).capitalize(),
            stages[0]["n_samples"],
            *(stages[-1][column] for column in ("n_samples", "n_patients", "n_events")),
        ]
        for cohort, stages in grouped(flow, "cohort").items()
    ]
    design = "The model learns from the discovery cohorts and is tested on the others."
    if evidence.is_signature:
        design = "The signature learns nothing from these cohorts: it is only tested on them."
    blocks: list[Block] = [
        Paragraph(
            f"{design} The unit is the patient: several eligible samples of one patient are "
            "averaged."
        ),
        Table("Patients by cohort", columns, rows),
    ]
    for role in ("discovery", "validation"):
        if stages := [row for row in flow if row["role"] == role]:
            table = _stages(evidence, f"Flow of {role} samples", stages)
            folded = Fold("Who was left out of validation, and why", [table])
            blocks.append(table if role == "discovery" or evidence.is_signature else folded)
    return Section("Patients", blocks)


def _label(evidence: Evidence, cohort: str) -> Label:
    return label_of(evidence.external[cohort]) if cohort in evidence.external else Label(cohort)


def _stages(evidence: Evidence, title: str, stages: list[Row]) -> Table:
    counts = {
        "n_removed": "Samples removed",
        "n_samples": "Samples left",
        "n_patients": "Patients left",
        "n_events": "With the event",
    }
    rows = [
        [_label(evidence, row["cohort"]), row["stage"], *(row[column] for column in counts)]
        for row in stages
    ]
    caption = (
        "A condition keeps the samples that meet it. Other stages say why samples were removed."
    )
    columns = [Name("Cohort"), Code("Stage"), *map(Number, counts.values())]
    return Table(title, columns, rows, caption)
