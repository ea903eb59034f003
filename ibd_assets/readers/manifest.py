"""Manifests of methylation arrays: Illumina's own CSV files, or plain tables of probes."""

import csv
import re
from collections.abc import Collection, Iterator

import polars as pl

from ibd_assets.config.cohort import Source
from ibd_assets.core.errors import InputError
from ibd_assets.readers import limits
from ibd_assets.readers.cells import is_missing, plain_name
from ibd_assets.readers.formats import open_table
from ibd_assets.readers.identifiers import is_summary
from ibd_assets.readers.text import TextFile, unpacked

# Each in order of preference, in lower case and without punctuation.
_NAMES = {
    "probe": ("ilmnid", "probeid", "targetid", "probe", "cpg", "cpgmarker", "id", "name"),
    "chromosome": ("chr", "chromosome", "chrom", "cpgchrm", "seqnames"),
    "position": ("mapinfo", "pos", "position"),
    "genes": ("ucscrefgenename", "genes", "gene", "genesymbol", "symbol", "genesuniq"),
    "has_snp": ("hassnp",),
    "snp_at_cpg": ("cpgrs",),
    "snp_at_extension": ("sbers",),
    "snp_distances": ("snpdistance",),
    "snp_frequencies": ("snpminorallelefrequency",),
}
# Illumina lists every variant near a probe, however rare. minfi's tables hold the common ones.
_COMMON_VARIANT = 0.01
_BASES_TO_EXTENSION = 2
_YES, _NO = ["true", "yes", "1"], ["false", "no", "0"]
_CHROMOSOME = r"^(?:CHR)?0?([1-9]\d?|X|Y|MT?)(?:\.0|_.*)?$"
_GROUPED = r"^\d{1,3}([.,'\s]\d{3})+$"
_ASSAY = re.compile(rb'^"?\[Assay\].*\n(.*)\n', re.MULTILINE)
GENE_NAME = r"[^;,|/\s]+"  # one of a cell's list


def plain_chromosome(written: pl.Expr) -> pl.Expr:
    name = written.str.to_uppercase().str.extract(_CHROMOSOME)
    return name.replace({"23": "X", "24": "Y"})


def without_suffix(probes: pl.Series) -> pl.Series:
    """EPIC v2 adds strand, design and replicate to a probe's name: cg00000111_TC21."""
    return probes.str.replace(r"^((?:cg|ch|rs|nv).+)_[TB][CO][12]\d+$", "${1}")


def read_manifest(source: Source) -> pl.DataFrame:
    """`probe, chromosome, position, genes, has_snp`: one row a probe, sorted, without suffixes.

    A chromosome is written `1` or `X`. `has_snp` means a common variant at the CpG or its
    extension base. What the file does not say is null, or an empty list of genes.
    """
    found = read_probe_columns(source, _NAMES)
    absent = (name for name in ("chromosome", "position", "genes") if name not in found.columns)
    found = found.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
    genes = pl.col("genes").str.extract_all(GENE_NAME).fill_null([])
    manifest = found.select(
        without_suffix(found["probe"]),
        plain_chromosome(pl.col("chromosome")),
        _positions(source, found),
        genes.list.unique().list.sort(),
        has_snp=_has_snp(source, found),
    ).sort("probe", "chromosome", "position", nulls_last=True)
    repeated = manifest["probe"].is_duplicated()
    merged = (
        manifest.filter(repeated)
        .group_by("probe", maintain_order=True)
        .agg(
            pl.col("chromosome", "position").first(),
            pl.col("genes").explode().drop_nulls().unique().sort(),
            pl.col("has_snp").max(),
        )
    )
    return manifest.filter(~repeated).merge_sorted(merged, "probe")


def read_probe_columns(
    source: Source, names: dict[str, tuple[str, ...]], controls: list[list[str]] | None = None
) -> pl.DataFrame:
    """As text, those columns that the file has under one of their `names`. Missing cells are null.

    Without a column of a name listed for `probe`, the first is taken. The rows below
    `[Controls]` are added to `controls`.
    """
    with unpacked(source.path) as file:
        is_illumina = b"[Assay]" in file.read(10_000).replace(b"\0", b"")  # or in UTF-16
    parts, count = [], 0
    for part in (
        _illumina_parts(source, names, controls) if is_illumina else _plain_parts(source, names)
    ):
        count += part.height
        limits.require_within(source, count, limits.MAX_FEATURES, "features")
        parts.append(part.select(cells.set(is_missing(cells), None) for cells in part))
    found = pl.concat(parts)
    return found.filter(~is_summary(found["probe"]))  # a null probe goes too


def _locate(header: Collection[str], names: dict[str, tuple[str, ...]], ids: int) -> dict[str, int]:
    plain = [plain_name(name) for name in header]
    return {"probe": ids} | {
        column: plain.index(name)
        for column, spellings in names.items()
        for name in reversed(spellings)
        if name in plain
    }


def _plain_parts(source: Source, names: dict[str, tuple[str, ...]]) -> Iterator[pl.DataFrame]:
    table = open_table(source)
    columns = _locate(table.header, names, table.id_column)
    if re.match(r"cg\d{8}|ch\.\w+\.\d", first := table.header[table.id_column]):  # no header row
        yield pl.DataFrame({"probe": [first]})
    for rows in table.rows():
        yield pl.DataFrame({name: rows.column(index) for name, index in columns.items()})


def _illumina_parts(
    source: Source, names: dict[str, tuple[str, ...]], controls: list[list[str]] | None
) -> Iterator[pl.DataFrame]:
    """The rows between `[Assay]` and `[Controls]`, which run to half a gigabyte."""
    file, above, header = TextFile(source.path), b"", b""
    for block in (blocks := file.blocks()):
        start = 0
        if not header:
            if not (found := _ASSAY.search(above := above + block)):
                continue
            header, start = found[1], found.end() - len(above) + len(block)
        body, ends, below = block[start:].partition(b"[Controls]")
        columns = _locate(next(csv.reader(file.lines(header)), []), names, 0)
        order = sorted(set(columns.values()))
        try:
            frame = pl.read_csv(
                header + b"\n" + body.removesuffix(b'"'),
                columns=order,
                infer_schema=False,
                truncate_ragged_lines=True,
            )
        except pl.exceptions.PolarsError:
            break
        yield pl.DataFrame({name: frame[:, order.index(i)] for name, i in columns.items()})
        if ends:
            if controls is not None:
                controls += csv.reader(file.lines(b"".join([below, *blocks]))[1:])
            return
    raise InputError(
        f"{source}: the rows after [Assay] do not run on to [Controls], so the manifest is "
        "truncated or damaged. Download it again."
    )


def _positions(source: Source, found: pl.DataFrame) -> pl.Series:
    text = found["position"]
    plain = text.str.replace_all(r"\D", "").zip_with(text.str.contains(_GROUPED), text)
    numbers = plain.cast(pl.Float64, strict=False).cast(pl.Int64, strict=False)
    if (odd := found.filter(numbers.is_null() & text.is_not_null())).height:
        probe, cell = odd.select("probe", "position").row(0)
        raise InputError(f"{source}: {probe} has {cell!r} as its position. Write a whole number.")
    return numbers


def _has_snp(source: Source, found: pl.DataFrame) -> pl.Expr | pl.Series:
    if "has_snp" in found.columns:
        flags = found["has_snp"].str.to_lowercase().fill_null("false")
        if (odd := found.filter(~flags.is_in([*_YES, *_NO]))).height:
            probe, flag = odd.select("probe", "has_snp").row(0)
            raise InputError(f"{source}: {probe} has {flag!r} as `has_snp`. Write true or false.")
        return flags.is_in(_YES)
    if named := [name for name in ("snp_at_cpg", "snp_at_extension") if name in found.columns]:
        return pl.any_horizontal(pl.col(named).is_not_null())
    lists = ["snp_distances", "snp_frequencies"]
    if not set(lists) <= set(found.columns):
        return pl.lit(None, pl.Boolean)
    distance, frequency = (pl.col(name).cast(pl.Float64, strict=False) for name in lists)
    rows = (
        found.select(pl.col(lists).str.split(";"))
        .with_row_index()
        .filter(pl.col(lists[0]).list.len() == pl.col(lists[1]).list.len())
        .explode(lists)
        .filter(distance.abs() <= _BASES_TO_EXTENSION, frequency >= _COMMON_VARIANT)
    )
    return pl.row_index().is_in(rows["index"].implode())
