"""What the genes say beyond the model: the patients' structure, cell types and single genes."""

from collections import Counter
from statistics import median

from ibd_assets.reports.blocks import Block, Caveat, Figure, Fold, Paragraph, Section, in_pairs
from ibd_assets.reports.evidence import Evidence, Row, among, grouped
from ibd_assets.reports.feature_figures import (
    MOST_CHARTED,
    OUTCOMES,
    Dot,
    Spot,
    counts_sentence,
    dots,
    is_significant,
    scatter,
    span,
    volcano,
)
from ibd_assets.reports.feature_tables import folded, strongest
from ibd_assets.reports.figures import GREY, PALETTE, Series
from ibd_assets.reports.sections.skipped import not_done
from ibd_assets.reports.tables import Label, Name, Number, Table, Text
from ibd_assets.reports.wording import NOT_INDEPENDENT, counted, decimal, p_value, percent, precise
from ibd_assets.store.connection import literal

_SHAPES = ("circle", "square", "diamond", "triangle-up", "cross", "triangle-down")
_OTHER_BATCHES = Series("Other batches", GREY)
_OPEN_FIGURES = 3
_LEAST_FIT = 0.5  # below this r, the mixtures explain under a quarter of the variance
_ROLES = {"discovery": " (discovery)", NOT_INDEPENDENT: f" ({NOT_INDEPENDENT})"}
_RANGES = "Medians, with the range of the middle half of the patients."


def deseq2(evidence: Evidence) -> Section:
    title, effect = "Differential counts", "Log2 fold change"
    if not (analysis := evidence.analyses.get("deseq2")):
        return not_done(evidence, title, "deseq2")
    text = (
        "The read counts by DESeq2, adjusted for cohorts and batches. Selection, pathways and the "
        f"network use the moderated t. {analysis['message']} {counts_sentence(analysis)}"
    )
    figures = volcano(evidence, "deseq2", "DESeq2 volcano", effect, evidence.ranks, "Predictors")
    table = strongest(evidence, "deseq2", "The smallest P values by DESeq2", effect)
    return Section(title, [Paragraph(text), *figures, folded(table)])


def structure(evidence: Evidence) -> Section:
    stages = grouped(
        evidence.rows("principal_components", then="ORDER BY cohort, patient"), "stage"
    )
    figures = []
    if before := stages.get("uncorrected"):
        largest = [name for name, _ in Counter(row["batch"] for row in before).most_common(6)]
        batches = {
            name: Series(name, colour, shape=shape)
            for name, colour, shape in zip(sorted(largest), PALETTE, _SHAPES, strict=False)
        }
        for stage, title, caption in (
            ("uncorrected", "PCA before batch correction", "All genes, by cohort or batch."),
            ("corrected", "PCA after batch correction", "After ComBat, the batches should mix."),
        ):
            series = [batches.get(row["batch"], _OTHER_BATCHES) for row in stages[stage]]
            figures.append(_components(title, caption, stages[stage], series))
    circular = "They were chosen for differing in these patients, so a split proves nothing."
    for stage, title, caption in (
        ("corrected", "PCA of all genes", "By outcome, after any batch correction."),
        ("differential", "PCA of the differential genes", circular),
    ):
        if rows := stages.get(stage):
            figures.append(_components(title, caption, rows, [OUTCOMES[r["event"]] for r in rows]))
    if analysis := evidence.analyses.get("clustering"):
        figures.append(_heatmap(evidence, analysis["message"]))
    return Section("Structure of the patients", in_pairs(figures))


def _components(title: str, caption: str, rows: list[Row], series: list[Series]) -> Figure:
    size = 55 if len(rows) <= 150 else 18
    spots = [
        Spot(f"{row['patient']} of {row['cohort']}", own, row["pc1"], row["pc2"], size)
        for row, own in zip(rows, series, strict=True)
    ]
    across = span(spot.x for spot in spots)
    return scatter(
        title,
        caption,
        sorted(spots, key=lambda spot: spot.series.label),
        xTitle=f"PC1, {percent(rows[0]['pc1_share'])} of the variance",
        yTitle=f"PC2, {percent(rows[0]['pc2_share'])}",
        xDomain=across,
        yDomain=span(spot.y for spot in spots),
        guide=(across[0], 0, across[1], 0),
    )


def _heatmap(evidence: Evidence, genes: str) -> Figure:
    tiles = evidence.rows(
        "patient_clusters",
        "tile, count(*) AS n, avg(event::INT) AS share, min(patient) AS patient",
        "GROUP BY tile ORDER BY tile",
    )
    lines = evidence.rows(
        "patient_correlations",
        "list(round(r, 2) ORDER BY other_tile) AS r",
        "GROUP BY tile ORDER BY tile",
    )
    rows = [
        tile | line | {"other": list(range(len(tiles)))}
        for tile, line in zip(tiles, lines, strict=True)
    ]
    caption = (
        f"{genes} Pearson's r of z-scores, in the order of complete-linkage clustering. The strip "
        "on top is dark for patients with the event."
    )
    if (most := max(tile["n"] for tile in tiles)) > 1:
        caption += f" Each line is the mean of up to {most:,} neighbouring patients."
    names = [t["patient"] + (f" and {t['n'] - 1:,} more" if t["n"] > 1 else "") for t in tiles]
    return Figure("Correlations between patients", caption, "heatmap", rows, {"names": names}, 340)


def cell_fractions(evidence: Evidence) -> Section:
    if not (rows := _by_outcome(evidence, "cell_fractions")):
        return not_done(evidence, "Cell fractions", "cell_fractions")
    rows.sort(key=lambda row: (row["p_value"] is None, row["p_value"], row["name"]))
    differing = [
        f"{name} ({'higher' if pair[0]['mean'] > pair[1]['mean'] else 'lower'} with the event)"
        for name, pair in grouped(rows, "name").items()
        if is_significant(pair[0]["fdr"])
    ]
    fits = evidence.rows(
        "cell_fractions", "any_value(r) AS r", "AND isfinite(r) GROUP BY cohort, patient"
    )
    genes, r = evidence.analyses["cell_fractions"]["message"], median(row["r"] for row in fits)
    text = (
        f"Estimated by ν-SVR in the discovery patients. {genes} The fitted mixtures correlate "
        f"with the measured ones by a median r of {decimal(r)}."
    )
    finding: Block = Paragraph(
        "At an FDR under 0.05 by Mann–Whitney, the outcomes differ in "
        f"{', '.join(differing) or 'no cell type'}."
    )
    if r < _LEAST_FIT:
        finding = Caveat(
            "The signature does not fit these samples.",
            "Draw no conclusion from the fractions. Name a `cell_signature` in references.yaml "
            "that was made for this tissue and platform.",
        )
    caption = (
        f"{_RANGES} The shares are of the signature's cell types alone, and of their RNA: others, "
        "such as epithelium, are not counted. Compare the outcomes, not the cell types."
    )
    points = [_dot(row, "name") for row in rows]
    figure = dots("Cell fractions by outcome", caption, "Fraction", points, [0], stagger=True)
    table = _table("Every cell type", "Cell type", rows, "The FDR allows for all cell types.")
    return Section("Cell fractions", [Paragraph(text), finding, figure, folded(table)])


def gene_levels(evidence: Evidence) -> Section:
    title, source = "Genes in every cohort", "AND analysis = 'gene_levels' GROUP BY ALL"
    genes = evidence.rows("by_outcome", "name, of_interest", source)
    if not genes:
        return not_done(evidence, title, "gene_levels")
    genes.sort(key=lambda g: (not g["of_interest"], evidence.ranks.get(g["name"], 0), g["name"]))
    # Genes of interest never crowd out the leading predictors, nor these those.
    names = [gene["name"] for gene in genes if gene["of_interest"]][:MOST_CHARTED]
    names += [gene["name"] for gene in genes if not gene["of_interest"]][: max(5, 10 - len(names))]
    rows = sorted(_by_outcome(evidence, "gene_levels", names), key=lambda r: names.index(r["name"]))
    # Rows without the event come last, and so give the level where there are any.
    level = {(row["cohort"], row["name"]): row["median"] for row in rows}
    by_gene, by_cohort = grouped(rows, "name"), grouped(rows, "label")
    facets, line = (by_gene, "cohort") if len(by_cohort) > 1 else (by_cohort, "name")
    figures: list[Block] = [
        dots(
            f"By outcome: {facet}",
            f"{_RANGES} Zero is the cohort's median without the event.",
            "Normalized value, centred",
            [_dot(row, line, level[row["cohort"], row["name"]]) for row in own],
            guides=[0],
            stagger=True,
        )
        for facet, own in facets.items()
    ]
    if rest := figures[_OPEN_FIGURES:]:
        figures[_OPEN_FIGURES:] = [Fold(counted(len(rest), "more gene"), rest)]
    text = (
        "The genes of interest, then any predictors. The predictors were chosen for differing in "
        "discovery, so only independent cohorts test them. A patient who is in discovery "
        f"counts nowhere else. {_shown(len(names), len(genes), len(by_cohort))} "
        f"{evidence.analyses['gene_levels']['message']}"
    )
    table = _table("These genes in each cohort", "Gene", rows, "The FDR is within each cohort.")
    return Section(title, [Paragraph(text), *figures, folded(table)])


def _shown(n_shown: int, n_genes: int, n_cohorts: int) -> str:
    if n_shown == n_genes and n_cohorts < MOST_CHARTED:
        return ""
    return (
        f"Here are {n_shown:,} of {n_genes:,} genes, in at most {MOST_CHARTED} cohorts: discovery, "
        "then the largest. The table `by_outcome` has them all."
    )


def fold_changes(evidence: Evidence) -> Section:
    rows, blocks = _by_outcome(evidence, "fold_changes"), list[Block]()
    for cohort, own in grouped(rows, "label").items():
        own.sort(key=lambda row: (row["p_value"] is None, row["p_value"], row["name"]))
        points = [
            Dot(
                r["name"],
                OUTCOMES[r["event"]],
                r["mean"],
                r["mean"] - sem,
                r["mean"] + sem,
                precise(r["mean"]),
            )
            for r in own
            for sem in [r["sem"] or 0]
        ]
        caption = "Mean ± SEM of 2^−ΔΔCt, against the mean ΔCt of the patients without the event."
        figure = dots(f"qPCR in {cohort}", caption, "Fold change", points, [0, 1], stagger=True)
        blocks += [figure, folded(_table(f"Fold changes in {cohort}", "Gene", own, caption))]
    if rest := blocks[2 * _OPEN_FIGURES :]:
        blocks[2 * _OPEN_FIGURES :] = [Fold(counted(len(rest) // 2, "more cohort"), rest)]
    return Section("qPCR fold changes", blocks)


def _by_outcome(evidence: Evidence, analysis: str, names: list[str] | None = None) -> list[Row]:
    """The rows of the leading cohorts, those with the event first, each with its cohort's label."""
    own = f"AND analysis = {literal(analysis)}"
    order = "role <> 'discovery', role <> 'independent', max(n_patients) DESC, cohort"
    then = f"{own} GROUP BY cohort, role ORDER BY {order} LIMIT {MOST_CHARTED}"
    cohorts = [row["cohort"] for row in evidence.rows("by_outcome", "cohort", then)]
    if not cohorts:
        return []
    own += f" AND {among('cohort', cohorts)}"
    if names is not None:
        own += f" AND {among('name', names)}"
    rows = [
        row | {"label": row["cohort"] + _ROLES.get(row["role"], "")}
        for row in evidence.rows("by_outcome", then=f"{own} ORDER BY name, NOT event")
    ]
    return sorted(rows, key=lambda row: cohorts.index(row["cohort"]))


def _dot(row: Row, line: str, level: float = 0) -> Dot:
    middle, low, high = (row[column] - level for column in ("median", "q1", "q3"))
    shown = f"median {precise(row['median'])} in {counted(row['n_patients'], 'patient')}"
    note = row["role"] if line == "cohort" and row["role"] in _ROLES else ""
    return Dot(row[line], OUTCOMES[row["event"]], middle, low, high, shown, note)


def _table(title: str, subject: str, rows: list[Row], caption: str) -> Table:
    columns: list[Text] = [Name(subject)]
    for group in ("Event", "No event"):
        columns += [
            Number(f"{group}: n"),
            Number(f"{group}: mean", precise),
            Number(f"{group}: SEM", precise),
        ]
    columns += [Number("P value", p_value), Number("FDR", p_value)]
    groups = {(row["name"], row["label"], row["event"]): row for row in rows}
    cells = [
        [
            Label(name, cohort if subject == "Gene" else ""),
            *(
                groups.get((name, cohort, event), {}).get(column)
                for event in (True, False)
                for column in ("n_patients", "mean", "sem")
            ),
            row["p_value"],
            row["fdr"],
        ]
        for (name, cohort), row in {(row["name"], row["label"]): row for row in rows}.items()
    ]
    return Table(title, columns, cells, f"P values are Mann–Whitney's. {caption}")
