"""The settings, inputs and code that the results came from."""

import json

from ibd_assets.reports.blocks import Block, Fold, Paragraph, Section
from ibd_assets.reports.evidence import Evidence, query
from ibd_assets.reports.tables import Code, Label, Name, Prose, Table, Text


def provenance(evidence: Evidence) -> Section:
    blocks: list[Block] = []
    if frozen := evidence.rows("models", "file", "AND model = 'main'"):
        blocks.append(
            Paragraph(
                f"The model is frozen in `{frozen[0]['file']}`. Its id, "
                f"`{evidence.study['model_id']}`, is a hash of its content."
            )
        )
    if evidence.settings:
        unused = ("interpretation", "seed") if evidence.is_signature else ()
        rows = [
            [name.removeprefix("settings."), _shown(value)]
            for name, value in evidence.settings.items()
            if value not in (None, "", [], {}) and name not in unused
        ]
        caption = "The study's file, with the defaults filled in."
        blocks.append(Table("Settings", [Text("Setting"), Code("Value")], rows, caption))
    if (lineage := _lineage(evidence)).rows:
        blocks.append(Fold("Where each result came from", [lineage]))
    return Section("Settings and provenance", blocks)


def _shown(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _lineage(evidence: Evidence) -> Table:
    """The study's own results, and those of its cohorts."""
    found = query(
        evidence.database,
        f"""SELECT job, cohort, left(result_id, 10) AS result, code_version, package_version,
            strftime(computed_at, '%Y-%m-%d %H:%M') AS computed,
            CASE WHEN len(upstream) = 0 AND study IS NULL THEN inputs END AS files
        FROM lineage
        WHERE {evidence.own_or_of_cohorts} AND NOT (status = 'ended' AND len(tables) = 0)
        ORDER BY cohort NULLS FIRST, computed_at, job""",
    )
    columns = [
        Name("Result"),
        Code("Id"),
        Text("Step version"),
        Text("ibd-assets"),
        Text("Computed (UTC)"),
        Prose("SHA-256 of the files"),
    ]
    rows = [
        [
            Label(row["job"], evidence.notes.get(row["cohort"], "")),
            *(row[name] for name in ("result", "code_version", "package_version", "computed")),
            "\n".join(f"{name}: {sha}" for name, sha in json.loads(row["files"] or "{}").items()),
        ]
        for row in found
    ]
    caption = "Under a loaded cohort stands the SHA-256 of each file. The table `lineage` has more."
    return Table("Lineage", columns, rows, caption)
