"""Table 1."""

from collections import defaultdict

from ibd_assets.reports.blocks import Block, Fold, Paragraph, Section
from ibd_assets.reports.evidence import Evidence, Row, grouped
from ibd_assets.reports.tables import Number, Table, Text
from ibd_assets.reports.wording import p_value, percent, precise

_GROUPS = {"event": "With the event", "no event": "Without the event", "discovery": "Discovery"}
_CAPTION = "Median (quartiles), or patients (share). Both count only those with a value."
MOST_COHORTS = 20


def characteristics(evidence: Evidence) -> Section:
    order = "ORDER BY cohort, comparison DESC, characteristic, level, patient_group"
    found = grouped(evidence.rows("characteristics", then=order), "cohort")
    blocks: list[Block] = [
        _table(f"Table 1: discovery patients by {comparison}", rows)
        for comparison, rows in grouped(found.pop("discovery", []), "comparison").items()
    ]
    ordered = dict.fromkeys([*evidence.tested, *evidence.external.values()])
    described = [each for each in ordered if each.cohort in found]
    others: list[Block] = [
        _table(f"{each.label} {'by outcome' if by == 'outcome' else 'against discovery'}", rows)
        for each in described[:MOST_COHORTS]
        for by, rows in grouped(found[each.cohort], "comparison").items()
    ]
    if others and not blocks:
        blocks.append(others.pop(0))
    if len(described) > MOST_COHORTS:
        text = f"These are the first {MOST_COHORTS}. The table `characteristics` has them all."
        others.insert(0, Paragraph(text))
    if others:
        blocks.append(Fold("The same for the other cohorts", others))
    if not blocks and evidence.study["status"] == "ready" and not _names_columns(evidence):
        text = "For a Table 1, name sheet columns such as age and sex as `covariates` in the study."
        blocks.append(Paragraph(text))
    return Section("Patient characteristics", blocks)


def _names_columns(evidence: Evidence) -> bool:
    return bool(evidence.settings.get("covariates") or evidence.settings.get("subgroups"))


def _table(title: str, rows: list[Row]) -> Table:
    groups = sorted({row["patient_group"] for row in rows}, key=lambda g: (g not in _GROUPS, g))
    lines: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in rows:
        name = row["characteristic"] + ("" if row["level"] is None else f": {row['level']}")
        lines[name][row["patient_group"]] = row
    cells, tested = [], set()
    for name, by_group in lines.items():
        row = next(iter(by_group.values()))
        # One test covers all the levels of a characteristic.
        test = [None] * 2 if row["characteristic"] in tested else [row["p_value"], row["test"]]
        tested.add(row["characteristic"])
        cells.append([name, *(_cell(by_group.get(group)) for group in groups), *test])
    columns = [Text("Characteristic"), *(Text(_GROUPS.get(group, group)) for group in groups)]
    return Table(title, [*columns, Number("P value", p_value), Text("Test")], cells, _CAPTION)


def _cell(row: Row | None) -> str | None:
    if not row or not row["n_known"]:
        return None
    if row["level"] is not None:
        return f"{row['n']:,} of {row['n_known']:,} ({percent(row['n'] / row['n_known'])})"
    quartiles = f"{precise(row['q1'])} to {precise(row['q3'])}"
    return f"{precise(row['median'])} ({quartiles}), n\xa0=\xa0{row['n_known']:,}"
