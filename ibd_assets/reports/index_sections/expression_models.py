"""The expression models of a home, for its index page."""

from ibd_assets.reports.blocks import Block, Section
from ibd_assets.reports.evidence import query
from ibd_assets.reports.sections.checks import failed_checks, read_checks
from ibd_assets.reports.tables import Label, Name, Number, Prose, Status, Table
from ibd_assets.reports.wording import decimal
from ibd_assets.store.connection import Connection

_TITLE = "Expression models"
_STATUS = {
    "ready": Label("Ready", tone="good"),
    "no_signal": Label("No signal", tone="caution"),
    "failed": Label("Failed", tone="bad"),
}


def expression_models(database: Connection) -> Section:
    models = query(
        database,
        """SELECT m.*, rho, r, n_tested FROM expression_models m
        LEFT JOIN (
            SELECT expression_model, median(rho) AS rho FROM expression_model_genes
            WHERE kept GROUP BY ALL
        ) USING (expression_model)
        LEFT JOIN (
            SELECT expression_model, median(r) AS r, count(r) AS n_tested
            FROM expression_model_tests GROUP BY ALL
        ) USING (expression_model)
        ORDER BY expression_model""",
    )
    if not models:
        return Section(_TITLE, [])
    columns = [
        Name("Model"),
        Status("Status"),
        Number("Genes"),
        Number("Patients"),
        Number("Median rho", decimal),
        Number("Genes tested"),
        Number("Median r in the test", decimal),
        Prose("File or message"),
    ]
    rows = [
        [
            Label(row["expression_model"]),
            _STATUS[row["status"]],
            *(row[name] for name in ("n_genes", "n_patients", "rho", "n_tested", "r")),
            row["message"] or row["file"],
        ]
        for row in models
    ]
    caption = (
        "Genes are kept for their cross-validated rho, so its median is optimistic. The r in a "
        "second cohort is not; compare two models on the genes that both have."
    )
    blocks: list[Block] = [Table("Every expression model", columns, rows, caption)]
    if failed := read_checks(database, "NOT passed AND expression_model IS NOT NULL"):
        blocks.append(failed_checks(failed))
    return Section(_TITLE, blocks)
