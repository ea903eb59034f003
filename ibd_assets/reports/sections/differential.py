"""Features against the outcome, given the covariates, and against markers such as CRP."""

from statistics import median

from ibd_assets.core.errors import listing
from ibd_assets.reports.blocks import Block, Paragraph, Section
from ibd_assets.reports.evidence import BASELINE, MAIN, NESTED, Evidence
from ibd_assets.reports.feature_figures import (
    Dot,
    counts_sentence,
    dots,
    effect_name,
    is_significant,
    volcano,
)
from ibd_assets.reports.feature_tables import (
    feature_table,
    folded,
    predictor_tests,
    significant_predictors,
    strongest,
    tests_table,
)
from ibd_assets.reports.figures import BLUE, GREY, Series
from ibd_assets.reports.tables import Number
from ibd_assets.reports.wording import auc_with_interval, counted, p_value, precise

_STAGES = {"crude": Series("Crude", GREY), "adjusted": Series("Adjusted", BLUE, shape="square")}


def differential(evidence: Evidence) -> Section:
    title = "Differential methylation" if evidence.measures_cpgs else "Differential features"
    if not (analysis := evidence.analyses.get("outcome")):
        return Section(title, [])
    method = "after batch correction"
    if evidence.measures_cpgs:
        method = "on M values, adjusted for any batch columns"
    text = f"Patients with the event minus those without, by moderated t {method}. "
    blocks: list[Block] = [Paragraph(text + counts_sentence(analysis))]
    rows = predictor_tests(evidence, "outcome")
    if rows:
        chosen = "They were chosen in these same patients, so that is no independent evidence."
        blocks.append(Paragraph(f"{significant_predictors(rows)} {chosen}"))
    effect = effect_name(evidence)
    blocks += volcano(evidence, "outcome", "Volcano plot", effect, evidence.ranks, "Predictors")
    if rows:
        blocks.append(folded(tests_table("The predictors against the outcome", effect, rows)))
    if evidence.study["status"] != "no_signal":  # whose nearest candidates these are
        blocks.append(folded(strongest(evidence, "outcome", "The smallest P values", effect)))
    return Section(title, blocks)


def adjustment(evidence: Evidence) -> Section:
    if not (analysis := evidence.analyses.get("adjusted")):
        return Section("Confounders", [])
    names = listing(evidence.settings.get("covariates", []), most=20)
    text = f"Each feature against the outcome, adjusted for {names}. {counts_sentence(analysis)}"
    blocks: list[Block] = [Paragraph(f"{text} {analysis['message']}")]
    if not (rows := evidence.of_predictors("adjusted_predictors")):
        return Section("Confounders", blocks)
    sentences = []
    for column, name in (("p_value", "a P value"), ("fdr", "an FDR")):
        before = [row for row in rows if is_significant(row[f"crude_{column}"])]
        still = sum(is_significant(row[f"adjusted_{column}"]) for row in before)
        if before:
            had = counted(len(before), "predictor")
            sentences.append(f"Of the {had} with {name} under 0.05, {still:,} keep it.")
    if changes := [row["relative_change"] for row in rows if row["relative_change"] is not None]:
        sentences.append(f"The median change in effect is {_change(median(changes))}.")
    alone, model = (evidence.metrics(NESTED, name)["auc"] for name in (BASELINE, MAIN))
    if alone.value is not None:
        sentences.append(
            f"The covariates alone reach a nested AUC of {auc_with_interval(alone)}, and the model "
            f"{auc_with_interval(model)}."
        )
    points = [
        Dot(row["feature"], series, row[stage], row[stage], row[stage], precise(row[stage]))
        for row in rows
        for stage, series in _STAGES.items()
    ]
    columns = {
        "crude": Number("Crude", precise),
        "adjusted": Number("Adjusted", precise),
        "relative_change": Number("Change", _change),
        "crude_p_value": Number("Crude P", p_value),
        "adjusted_p_value": Number("Adjusted P", p_value),
        "adjusted_fdr": Number("Adjusted FDR", p_value),
    }
    caption = "An effect that moves towards 0 was partly that of the covariates."
    title, effect = "Effects before and after adjustment", effect_name(evidence)
    blocks += [
        Paragraph(" ".join(sentences)),
        dots(title, caption, effect, points, guides=[0], stagger=True),
        folded(feature_table("Every predictor, adjusted", columns, rows, f"{effect}. {caption}")),
    ]
    return Section("Confounders", blocks)


def associations(evidence: Evidence) -> Section:
    blocks: list[Block] = []
    for name, analysis in evidence.analyses.items():
        if name.startswith("association: ") and (rows := predictor_tests(evidence, name)):
            marker = name.removeprefix("association: ")
            text = f"{counts_sentence(analysis)} {significant_predictors(rows)}"
            effect = f"{effect_name(evidence)} per SD"
            blocks += [
                Paragraph(f"Against `{marker}`. {text} {analysis['message']}"),
                folded(tests_table(f"The predictors against {marker}", effect, rows)),
            ]
    lead = Paragraph(
        "Each feature regressed on a marker at baseline. A predictor that follows a marker of "
        "inflammation may say more about disease activity than about the outcome."
    )
    return Section("Associations", [lead, *blocks] if blocks else [])


def _change(share: float) -> str:
    return f"{share:+z.0%}".replace("-", "−")
