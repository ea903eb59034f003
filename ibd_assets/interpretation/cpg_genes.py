"""The genes of CpGs: those that the manifest names, and the targets of enhancers."""

import polars as pl


def cpg_genes(manifest: pl.DataFrame, enhancers: pl.DataFrame | None) -> pl.DataFrame:
    """`feature, chromosome, position, gene, source`; a CpG without a gene keeps one row.

    `enhancers` has `chromosome, start, end, gene`, with positions as in BED: from 0, end excluded.
    """
    places = manifest.select(feature="probe", chromosome="chromosome", position="position")
    named = manifest.select(feature="probe", gene="genes", source=pl.lit("manifest"))
    links = named.explode("gene").drop_nulls("gene")
    if enhancers is not None:
        # A join on the chromosome would hold each CpG beside every enhancer there.
        position = pl.col("position").cast(pl.Float64)
        inside = places.with_columns(position).join_where(
            enhancers, pl.col("position") > pl.col("start"), pl.col("position") <= pl.col("end")
        )
        targets = inside.filter(pl.col("chromosome") == pl.col("chromosome_right"))
        links = pl.concat([links, targets.select("feature", "gene", source=pl.lit("enhancer"))])
    links = links.unique(["feature", "gene"], keep="first")
    return places.join(links, on="feature", how="left").sort("feature", "gene")
