"""The checks on a study and on its cohorts."""

from ibd_assets.core.errors import listing
from ibd_assets.reports.blocks import Block, Fold, Paragraph, Section
from ibd_assets.reports.evidence import Evidence, Row, among, query
from ibd_assets.reports.tables import Label, Name, Number, Prose, Status, Table, Text
from ibd_assets.reports.wording import counted
from ibd_assets.store.connection import Connection


def checks(evidence: Evidence) -> Section:
    of_model = among("expression_model", filter(None, [evidence.settings.get("expression_model")]))
    own = f"{evidence.own_or_of_cohorts} AND (expression_model IS NULL OR {of_model})"
    failed = read_checks(evidence.database, f"{own} AND NOT passed")
    passed = query(
        evidence.database,
        f"""SELECT stage, check_name, count(*) AS n,
            CASE WHEN min(message) = max(message) THEN min(message) END AS message,
            list_sort(list(DISTINCT coalesce(cohort, subject))) AS subjects
        FROM checks WHERE {own} AND passed GROUP BY ALL ORDER BY stage, check_name""",
    )
    n_passed = sum(row["n"] for row in passed)
    if not failed and not passed:
        return Section("Checks", [])
    total = counted(n_passed + len(failed), "check")
    n_errors = sum(row["severity"] == "error" for row in failed)
    outcome = f"{counted(n_errors, 'error')} and {counted(len(failed) - n_errors, 'warning')}"
    blocks: list[Block] = [Paragraph(f"{total} on the study and its cohorts gave {outcome}.")]
    if failed:
        blocks.append(failed_checks(failed, evidence.notes))
    if passed:
        blocks.append(Fold(f"{counted(n_passed, 'check')} passed", [_passed(evidence, passed)]))
    return Section("Checks", blocks)


def read_checks(database: Connection, condition: str) -> list[Row]:
    return query(
        database,
        f"""SELECT * FROM checks WHERE {condition}
        ORDER BY severity <> 'error', study IS NULL, subject, cohort, stage, check_name, message""",
    )


def failed_checks(failed: list[Row], notes: dict[str, str] | None = None) -> Table:
    """`notes` are what must stay beside a cohort's name."""
    columns = [Name("Subject"), Status("Severity"), Text("Stage"), Text("Check"), Prose("Message")]
    rows = [
        [
            Label(row["cohort"] or row["subject"], (notes or {}).get(row["cohort"], "")),
            Label(
                row["severity"].capitalize(),
                tone="bad" if row["severity"] == "error" else "caution",
            ),
            *_names(row),
            row["message"],
        ]
        for row in failed
    ]
    caption = "An error stops that cohort, study or validation. A warning stops nothing."
    return Table("Errors and warnings", columns, rows, caption)


def _passed(evidence: Evidence, passed: list[Row]) -> Table:
    """One row for each kind of check, so that the table does not grow with the cohorts."""
    labels = {cohort: each.label for cohort, each in evidence.external.items()}
    rows = [
        [
            *_names(row),
            listing((labels.get(name, name) for name in row["subjects"]), most=3),
            row["n"],
            row["message"],
        ]
        for row in passed
    ]
    columns = [Text("Stage"), Text("Check"), Text("Passed by"), Number("Times"), Prose("Message")]
    return Table("Checks that passed", columns, rows)


def _names(check: Row) -> list[str]:
    return [check[column].replace("_", " ") for column in ("stage", "check_name")]
