"""The QC page of one cohort."""

from urllib.parse import quote

from ibd_assets.reports import qc_figures
from ibd_assets.reports.blocks import Block, Fold, Paragraph, Section, in_pairs
from ibd_assets.reports.evidence import Row, query
from ibd_assets.reports.page import render
from ibd_assets.reports.sections.checks import failed_checks, read_checks
from ibd_assets.reports.tables import Label, Name, Number, Prose, Status, Table, Text
from ibd_assets.reports.wording import counted, decimal
from ibd_assets.store.connection import Connection, literal


def page_path(cohort: str) -> str:
    """Below reports/. No file in the folder of a study called `cohorts` ends like this."""
    return f"cohorts/{cohort}.qc.html"


def page_link(cohort: str) -> str:
    return f"./{quote(page_path(cohort))}"


def cohort_page(database: Connection, cohort: str) -> str:
    name = literal(cohort)
    [row] = query(database, f"FROM cohorts WHERE cohort = {name}")
    samples = query(database, f"FROM sample_qc WHERE cohort = {name} ORDER BY sample_id")
    matches = query(
        database,
        f"""FROM donor_matches WHERE {name} IN (cohort, other_cohort)
        ORDER BY NOT conflict, cohort = other_cohort, cohort, other_cohort, sample_id,
            other_sample_id""",
    )
    checks = read_checks(database, f"cohort = {name} AND stage = 'raw_cohort'")
    failed = [check for check in checks if not check["passed"]]
    n_dropped = sum(bool(sample["dropped"]) for sample in samples)
    n_conflicts = sum(match["conflict"] for match in matches)
    findings = f"{n_dropped:,} of {counted(len(samples), 'sample')} dropped."
    if n_conflicts:
        findings += f" Donor and patient conflict in {counted(n_conflicts, 'pair')} of samples."
    if failed:
        findings += f" {counted(len(failed), 'warning')}."
    unchecked = [Paragraph(c["message"]) for c in checks if c["check_name"].endswith("_unchecked")]
    return render(
        "cohort.html",
        [
            Section("Dropped samples", _dropped(samples)),
            Section("Plots", in_pairs(qc_figures.figures(samples))),
            Section("Donors", [_matches(cohort, matches)] if matches else []),
            Section("Warnings", [failed_checks(failed)] if failed else []),
            Section("Not checked", [*unchecked]),
            Section("Samples", [Fold(counted(len(samples), "sample"), [_samples(samples)])]),
        ],
        title=f"Sample QC of {cohort}",
        cohort=row,
        findings=findings,
        simulated=cohort if row["simulated"] else "",
    )


def _dropped(samples: list[Row]) -> list[Block]:
    rows = [
        [Label(row["sample_id"]), Label(row["dropped"].capitalize(), tone="bad"), _evidence(row)]
        for row in samples
        if row["dropped"]
    ]
    columns = [Name("Sample"), Status("Cause"), Prose("Evidence")]
    return [Table("Samples that no study sees", columns, rows)] if rows else []


def _evidence(row: Row) -> str:
    if row["predicted_sex"]:
        return f"The sheet says {row['stated_sex']}, and the array {row['predicted_sex']}."
    return f"{row['failed_share']:.1%} of the probes fail detection."


def _matches(cohort: str, matches: list[Row]) -> Table:
    def finding(row: Row) -> Label:
        if row["conflict"]:
            text = "One donor, two patients" if row["same_donor"] else "One patient, two donors"
            return Label(text, tone="bad")
        if row["cohort"] == row["other_cohort"]:
            return Label("Same donor, as stated", tone="good")
        return Label("Also in another cohort", tone="caution")

    rows = []
    for row in matches:
        own, other = ("", "other_") if row["cohort"] == cohort else ("other_", "")
        elsewhere = row[f"{other}cohort"]
        rows.append(
            [
                Label(row[f"{own}sample_id"]),
                finding(row),
                row[f"{own}patient"],
                Label(row[f"{other}sample_id"], "" if elsewhere == cohort else f"in {elsewhere}"),
                row[f"{other}patient"],
                row["agreement"],
            ]
        )
    columns = [
        Name("Sample"),
        Status("Finding"),
        Text("Patient"),
        Name("Other sample"),
        Text("Its patient"),
        Number("Agreement", decimal),
    ]
    caption = "A donor counts once in a study, and is never validated on after being learned from."
    return Table("Pairs of samples of one donor or one patient", columns, rows, caption)


def _samples(samples: list[Row]) -> Table:
    share, years = "{:.1%}".format, "{:.0f}".format
    columns = {
        "sample_id": Text("Sample"),
        "patient": Text("Patient"),
        "dropped": Text("Dropped for"),
        "log2_intensity": Number("Intensity", decimal),
        "failed_share": Number("Failed", share),
        "missing_share": Number("Missing", share),
        "stated_sex": Text("Stated sex"),
        "predicted_sex": Text("Predicted sex"),
        "stated_age": Number("Stated age", years),
        "epigenetic_age": Number("Epigenetic age", years),
    }
    shown = [name for name in columns if any(row[name] is not None for row in samples)]
    rows = [[row[name] for name in shown] for row in samples]
    return Table("Every sample", [columns[name] for name in shown], rows)
