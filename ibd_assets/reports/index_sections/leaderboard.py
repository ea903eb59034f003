"""Every model's standing, and the studies that have no model."""

from urllib.parse import quote

from ibd_assets.config.study import SIGNATURE
from ibd_assets.reports.blocks import Block, Paragraph, Section
from ibd_assets.reports.evidence import Evidence, Row, query
from ibd_assets.reports.standing import FEWEST_TO_CONFIRM, RULE, VERDICTS, auc_of, verdict_label
from ibd_assets.reports.tables import Estimate, Label, Name, Number, Prose, Status, Table, Text
from ibd_assets.reports.verdict import verdict
from ibd_assets.reports.wording import auc, p_value, percent
from ibd_assets.store.connection import Connection


def headline(board: list[Row]) -> tuple[str, str]:
    """The page's answer, and what qualifies it."""
    if not board:
        return "", ""
    confirmed = [row for row in board if row["verdict"] == "confirmed"]
    n_partly = sum(bool(row["n_confirming"]) for row in board) - len(confirmed)
    n_untested = sum(not row["n_tests"] for row in board)
    if len(board) == 1:
        return f"{verdict_label(board[0]).text}.", RULE
    verb = "are" if len(confirmed) > 1 else "is"
    outcome = "confirmed throughout" if n_partly else "confirmed"
    answer = f"{len(confirmed) or 'None'} of {len(board):,} predictors {verb} {outcome}."
    sentences = []
    if confirmed:
        n_holding = sum(bool(row["beats_chance_after_holm"]) for row in confirmed)
        sentences.append(
            f"After Holm's adjustment for the number tested, {n_holding or 'none'} of the "
            f"confirmed still {'beat' if n_holding > 1 else 'beats'} chance."
        )
    if n_partly:
        sentences.append(
            f"{'Another ' * bool(confirmed)}{n_partly:,} passed in some cohorts only, or not when "
            "pooled."
        )
    if n_untested:
        sentences.append(f"These cohorts cannot judge {n_untested:,} of the {len(board):,}.")
    return answer, " ".join([*sentences, RULE])


def leaderboard(database: Connection, board: list[Row], readings: list[Row]) -> Section:
    unready = query(database, "SELECT study FROM studies WHERE status <> 'ready' ORDER BY study")
    scored = {row["study"] for row in readings if row["auc"] is not None}
    scored |= {row["study"] for row in board if row["recipe"] != SIGNATURE}
    blocks: list[Block] = []
    if ranked := [row for row in board if row["study"] in scored]:
        blocks.append(_standings(ranked, _simulated(database)))
    if idle := [[_linked(r["study"]), r["title"]] for r in board if r["study"] not in scored]:
        columns = [Name("Signature"), Text("Title")]
        caption = "No cohort has their features, patients and outcome. Each report says why."
        blocks.append(Table("Signatures without an AUC yet", columns, idle, caption))
    if unready:
        blocks.append(_without_model([Evidence(database, row["study"]) for row in unready]))
    waiting = "There is no study yet. Add a YAML file to studies/ and run `ibd run`."
    return Section("Leaderboard", blocks or [Paragraph(waiting)])


def _linked(study: str, note: str = "") -> Label:
    return Label(study, note, link=f"./{quote(study, safe='')}/index.html")


def _simulated(database: Connection) -> set[str]:
    sql = "SELECT DISTINCT study FROM patient_flow JOIN cohorts USING (cohort) WHERE simulated"
    return {row["study"] for row in query(database, sql)}


def _standings(board: list[Row], simulated: set[str]) -> Table:
    columns = [
        Name("Model"),
        Status("Verdict"),
        Estimate("External AUC", auc),
        Number("Cohorts"),
        Number("Patients"),
        Number("I²", percent),
        Number("P", p_value),
        Number("Holm P", p_value),
        Estimate("Nested AUC", auc),
        Number("Unnested AUC", auc),
        Prose("Title"),
    ]
    rows = []
    for row in board:
        notes = {"signature": row["recipe"] == SIGNATURE, "simulated": row["study"] in simulated}
        doubted = row["verdict"] == "confirmed" and row["beats_chance_after_holm"] is False
        rows.append(
            [
                _linked(row["study"], ", ".join(note for note in notes if notes[note])),
                verdict_label(row) if row["verdict"] == "mixed" else VERDICTS[row["verdict"]],
                auc_of(row, "external_"),
                *(row[name] for name in ("n_cohorts", "n_patients", "i2")),
                *(row[name] for name in ("p_value", "holm_p_value")),
                auc_of(row, "nested_"),
                row["unnested_auc"],
                f"{row['title']}\nThe confirmation does not survive Holm's adjustment."
                if doubted
                else row["title"],
            ]
        )
    caption = (
        "AUCs have 95% intervals. The external AUC counts independent cohorts only, pooled by "
        "random effects where there are several; I² is the share of their variation beyond "
        "chance. P is two-sided, against 0.5, and needs "
        f"{FEWEST_TO_CONFIRM} patients of each outcome. The nested AUC is from discovery, the "
        "unnested one is optimistic, and a signature has neither. Rows may differ in patients and "
        "outcome, so only a paired comparison says that one model beats another."
    )
    return Table("Models and signatures", columns, rows, caption)


def _without_model(studies: list[Evidence]) -> Table:
    rows = []
    for evidence in studies:
        [ending] = verdict(evidence).summary
        label = _linked(evidence.name, "simulated" if evidence.simulated else "")
        rows.append([label, Label(ending.answer, tone=ending.tone), ending.reason])
    return Table("Studies without a model", [Name("Study"), Status("Ending"), Prose("Why")], rows)
