"""The genes of the predictors, and the same patients' RNA."""

from ibd_assets.reports.blocks import Block, Paragraph, Section, SideBySide
from ibd_assets.reports.evidence import Evidence, Row
from ibd_assets.reports.feature_figures import counts_sentence, volcano
from ibd_assets.reports.feature_tables import feature_table, folded, n_significant, strongest
from ibd_assets.reports.tables import Number, Table, Text
from ibd_assets.reports.wording import counted, decimal, p_value
from ibd_assets.store.connection import literal

_TIMES = {"expression": "baseline", "expression_follow_up": "follow-up"}
_EFFECT = "Log2 fold change"


def expression(evidence: Evidence) -> Section:
    links = evidence.of_predictors("predictor_genes", "ORDER BY gene")
    blocks = _genes(evidence, links) if "genes" in evidence.analyses else []
    genes = {row["gene"] for row in links if row["gene"]} if links else set(evidence.ranks)
    figures, tables = [], []
    for name, time in _TIMES.items():
        if not (analysis := evidence.analyses.get(name)):
            continue
        text = f"RNA at {time}, with the event minus without. {analysis['message']} "
        text += counts_sentence(analysis)
        if pairs := _pairs(evidence, name):
            nominal, fdr = n_significant(pairs)
            text += (
                f" Of {counted(len(pairs), 'pair')} of a predictor and its gene, {nominal:,} "
                f"correlate at P < 0.05 and {fdr:,} at FDR < 0.05."
            )
            tables.append(_correlations(time, pairs))
        blocks.append(Paragraph(text))
        figures += volcano(evidence, name, f"RNA at {time}", _EFFECT, genes, "Predictors' genes")
        tables.append(strongest(evidence, name, f"The smallest P values at {time}", _EFFECT))
    if figures:
        blocks.append(SideBySide(figures))
    return Section("Genes and expression", [*blocks, *map(folded, tables)])


def _genes(evidence: Evidence, links: list[Row]) -> list[Block]:
    mapped = [row for row in links if row["gene"]]
    n_cpgs, n_genes = (len({row[name] for row in mapped}) for name in ("feature", "gene"))
    text = (
        f"{n_cpgs:,} of {counted(len(evidence.ranks), 'predictor')} map to "
        f"{counted(n_genes, 'gene')}. {evidence.analyses['genes']['message']}"
    )
    columns = {
        "gene": Text("Gene"),
        "source": Text("Source"),
        "chromosome": Text("Chromosome"),
        "position": Number("Position"),
    }
    table = feature_table("Genes of the predictors", columns, links, "")
    return [Paragraph(text), *([folded(table)] if links else [])]


def _pairs(evidence: Evidence, analysis: str) -> list[Row]:
    source = """(
        SELECT c.*, d.log2fc, d.p_value AS gene_p FROM expression_correlations c
        LEFT JOIN differential d ON (d.study, d.analysis, d.feature) = (c.study, c.analysis, c.gene)
    )"""
    return evidence.of_predictors(source, f"AND analysis = {literal(analysis)} ORDER BY gene")


def _correlations(time: str, pairs: list[Row]) -> Table:
    columns = {
        "gene": Text("Gene"),
        "r": Number("Pearson r", decimal),
        "p_value": Number("P value", p_value),
        "fdr": Number("FDR", p_value),
        "log2fc": Number("Gene's log2 fold change", decimal),
        "gene_p": Number("Gene's P value", p_value),
    }
    caption = (
        "With log expression, over both outcomes: two things that follow the outcome correlate."
    )
    return feature_table(f"Predictors against their genes at {time}", columns, pairs, caption)
