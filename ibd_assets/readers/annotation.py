"""Tables that give each probe's gene."""

import numpy as np
import polars as pl

from ibd_assets.core.errors import InputError, listing
from ibd_assets.readers import limits
from ibd_assets.readers.cells import plain_name
from ibd_assets.readers.identifiers import refuse_dates, without_version
from ibd_assets.readers.table import Table

# In order of preference, in lower case and without punctuation.
_GENE_COLUMNS = (
    *("genesymbol", "genesymbols", "symbol", "hgncsymbol", "externalgenename"),
    *("geneassignment", "gene", "ilmngene", "genename"),
)


def read_annotation(table: Table, probes: pl.Series) -> pl.DataFrame:
    """The columns `probe` and `gene`, as written, for those of `probes` that the table lists."""
    column = _gene_column(table)
    parts, count = [], 0
    for rows in table.rows():
        count += len(rows.lines)
        limits.require_within(table.source, count, limits.MAX_FEATURES, "features")
        part = {"probe": without_version(rows.column(table.id_column)), "gene": rows.column(column)}
        parts.append(pl.DataFrame({**part, "line": rows.lines}))
    listed = pl.concat(parts)
    if probes.is_in([first := table.header[table.id_column]]).any() and first:  # no header row
        row = {"probe": first, "gene": table.header[column], "line": np.int64(table.header_line)}
        listed = pl.concat([pl.DataFrame([row], schema=listed.schema), listed])
    used = listed.filter(pl.col("probe").is_in(probes.implode()))
    if plain_name(table.header[column]) == "geneassignment":
        used = used.with_columns(_assigned_symbols(pl.col("gene")))
    if used.is_empty():
        raise InputError(
            f"{table.source}: its first column ({listing(listed['probe'].head(3))}) holds none of "
            f"the data's features ({listing(probes.sort().head(3))}). Use the annotation of the "
            "data's platform, or leave out `features` if the data are genes already."
        )
    refuse_dates(used["gene"], lambda i: table.place(used["line"][i]))
    return used.drop("line")


def _assigned_symbols(assignments: pl.Expr) -> pl.Expr:
    """Affymetrix writes `transcript // symbol // ...` for each transcript, joined by `///`."""
    symbol = pl.element().str.split("//").list.get(1, null_on_oob=True).str.strip_chars()
    return assignments.str.split("///").list.eval(symbol).list.join("///")


def _gene_column(table: Table) -> int:
    others = {i: name for i, name in enumerate(table.header) if name and i != table.id_column}
    by_name = {plain_name(name): i for i, name in reversed(others.items())}
    for name in _GENE_COLUMNS:
        if name in by_name:
            return by_name[name]
    if len(others) == 1:
        return next(iter(others))
    raise InputError(
        f"{table.source}: cannot tell which column holds the genes among "
        f"{listing(filter(None, table.header))}. Put the probes first, and name that column 'gene'."
    )
