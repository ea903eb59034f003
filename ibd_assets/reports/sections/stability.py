"""The predictors and the model over time."""

from collections import Counter

from ibd_assets.core.errors import listing
from ibd_assets.reports.blocks import Block, Caveat, Figure, Fold, Paragraph, Section, SideBySide
from ibd_assets.reports.evidence import Evidence, Row
from ibd_assets.reports.feature_figures import (
    MOST_CHARTED,
    Dot,
    Spot,
    counts_sentence,
    dots,
    effect_name,
    scatter,
    slopes,
    span,
    volcano,
)
from ibd_assets.reports.feature_tables import (
    feature_table,
    folded,
    predictor_tests,
    significant_predictors,
    tests_table,
)
from ibd_assets.reports.figures import BLUE, GREEN, ORANGE, Series
from ibd_assets.reports.tables import Estimate, Number, Text
from ibd_assets.reports.wording import Interval, auc_with_interval, counted, decimal
from ibd_assets.store.connection import literal

MOST_PATIENTS_DRAWN = 200
_SOURCES = {
    "stability": Series("Follow-up", BLUE),
    "outside_stability": Series("Outside cohort", GREEN, shape="square"),
}
_BANDS = ("excellent", "good", "moderate", "poor")


def stability(evidence: Evidence) -> Section:
    blocks = [*_change(evidence), *_later_scores(evidence), *_reliability(evidence)]
    return Section("Stability over time", blocks + _paired_plots(evidence))


def _metric(evidence: Evidence, name: str) -> Row | None:
    rows = evidence.rows("follow_up_metrics", then=f"AND metric = '{name}' AND value IS NOT NULL")
    return rows[0] if rows else None


def _change(evidence: Evidence) -> list[Block]:
    blocks: list[Block] = []
    figures, effect = [], effect_name(evidence)
    tests = predictor_tests(evidence, "time")
    if analysis := evidence.analyses.get("time"):
        text = f"{counts_sentence(analysis)} {significant_predictors(tests)}"
        blocks.append(Paragraph(f"Follow-up minus baseline, paired by patient. {text}"))
        figures += volcano(
            evidence, "time", "Change over time", effect, evidence.ranks, "Predictors"
        )
    if rows := evidence.of_predictors("paired_effects"):
        series = Series("Predictors", ORANGE, shape="diamond")
        spots = [
            Spot(row["feature"], series, row["baseline"], row["follow_up"], 70) for row in rows
        ]
        low, high = domain = span([0, *(value for spot in spots for value in (spot.x, spot.y))])
        caption = (
            "Patients with the event minus those without. On the dashed line, nothing changed."
        )
        if rho := _metric(evidence, "spearman"):
            caption += f" Spearman's ρ is {decimal(rho['value'])}."
        figures.append(
            scatter(
                "The outcome's effect at both times",
                caption,
                spots,
                xTitle=f"{effect} at baseline",
                yTitle=f"{effect} at follow-up",
                xDomain=domain,
                yDomain=domain,
                guide=(low, low, high, high),
            )
        )
    if figures:
        blocks.append(SideBySide(figures))
    if tests:
        blocks.append(folded(tests_table("Change in each predictor", effect, tests)))
    return blocks


def _later_scores(evidence: Evidence) -> list[Block]:
    if not (row := _metric(evidence, "auc")):
        return []
    area = auc_with_interval(Interval(row["value"], row["ci_low"], row["ci_high"]))
    text = (
        f"On the follow-up samples of {counted(row['n_patients'], 'patient')} the frozen model has "
        f"an AUC of {area}. It was trained on these patients, so even stable noise would score "
        f"high. {evidence.analyses['follow_up_auc']['message']}"
    )
    return [Caveat("This is no validation.", text)]


def _reliability(evidence: Evidence) -> list[Block]:
    found = evidence.of_predictors("stability", "AND icc IS NOT NULL ORDER BY analysis DESC")
    if not found:
        return []
    rows: list[Row] = [
        row
        | {"source": _SOURCES[row["analysis"]].label}
        | {"estimate": Interval(row["icc"], row["ci_low"], row["ci_high"])}
        for row in found
    ]
    sentences = ["The intraclass correlation (ICC) is 1 when people keep their differences."]
    for name, series in _SOURCES.items():
        if bands := Counter(row["band"] for row in rows if row["analysis"] == name):
            analysis = evidence.analyses[name]
            shown = listing(f"{bands[band]:,} {band}" for band in _BANDS if bands[band])
            people = counted(analysis["n_patients"], "person", "people")
            sentences += [
                f"{series.label} ({people}), predictors by ICC: {shown}.",
                analysis["message"],
            ]
    points = [
        Dot(
            row["feature"],
            _SOURCES[row["analysis"]],
            row["icc"],
            row["ci_low"],
            row["ci_high"],
            decimal(row["icc"]),
        )
        for row in rows
    ]
    columns = {
        "source": Text("Measured in"),
        "n_patients": Number("People"),
        "estimate": Estimate("ICC", decimal),
        "band": Text("Band"),
    }
    caption = (
        "Two-way consistency after batch correction, with 95% intervals. Moderate from 0.5, good "
        "from 0.75, excellent from 0.9."
    )
    return [
        Paragraph(" ".join(sentences)),
        dots("ICC of the predictors", caption, "ICC", points, [0.5, 0.75, 0.9], stagger=True),
        folded(feature_table("Every ICC", columns, rows, caption)),
    ]


def _paired_plots(evidence: Evidence) -> list[Block]:
    figures: list[Figure] = []
    unit = "Beta" if evidence.measures_cpgs else "Normalized value"
    for feature in list(evidence.ranks)[:MOST_CHARTED] if "stability" in evidence.analyses else []:
        rows = evidence.rows(
            "paired_values",
            "event, baseline, follow_up, count(*) OVER () AS n",
            f"""AND feature = {literal(feature)} AND isfinite(baseline + follow_up)
            ORDER BY md5(patient), cohort LIMIT {MOST_PATIENTS_DRAWN}""",
        )
        if rows:
            some = f" ({len(rows)} of {rows[0]['n']:,})" if rows[0]["n"] > len(rows) else ""
            figures.append(
                slopes(f"{feature} over time", f"One line for each patient{some}.", unit, rows)
            )
    blocks: list[Block] = [SideBySide(figures[:2])] if figures else []
    if more := figures[2:]:
        blocks.append(Fold(f"Paired plots of the next {len(more)}", [SideBySide(more)]))
    return blocks
