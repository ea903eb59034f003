"""The wells of a qPCR cohort's files, joined to its sample sheet."""

import re

import polars as pl

from ibd_assets.assays.tables import named_as_clinical, read_cohort_sheet
from ibd_assets.config.cohort import Cohort
from ibd_assets.core.checks import Check, note, warning
from ibd_assets.core.errors import InputError, listing
from ibd_assets.readers.cells import is_missing, plain_name
from ibd_assets.readers.columns import samples_in_rows
from ibd_assets.readers.join import match_samples
from ibd_assets.readers.qpcr_tables import Block, columns_for, is_long, qpcr_files, qpcr_tables
from ibd_assets.readers.qpcr_wells import ct_columns, id_column, long_wells, wide_wells
from ibd_assets.readers.sheet import Sheet, read_sheet

_LEFT_OUT = {
    "standard": "of standards and positive controls",
    "blank": "of no-template and other negative controls",
    "omitted": "marked as omitted",
    "unnamed": "with no sample or no gene",
}
_WELL_COLUMNS = ("ct", "gene", "well")
_FEWEST_TO_TELL_CODES = 6
_VISIT = re.compile(r"(visit|weeks?|time(point)?|tissue|baseline)(id|no|number|name)?")


def read_wells(cohort: Cohort) -> tuple[pl.DataFrame, Sheet, list[Check]]:
    """`sample`, `gene`, `ct` and `undetected` for each well of the sheet's samples."""
    sources = cohort.sources()
    data, described = sources["data"], sources.get("samples")
    sheet = read_cohort_sheet(cohort, []) if described and described != data else None
    tables = [table for file in qpcr_files(data) for table in qpcr_tables(file)]
    parts, measured, checks = [], list[int](), list[Check]()
    for table in tables:
        if is_long(table.header):
            parts.append(long_wells(table))
            measured = [i for role in _WELL_COLUMNS for i in columns_for(role, table.header)]
            table.id_column = columns_for("sample", table.header)[0]
            genes = listing(parts[-1]["gene"].unique().sort())
            checks.append(note("wells", f"{table.source}: {parts[-1].height:,} wells of {genes}."))
        else:
            wells, measured = _wide(cohort, table, sheet)
            parts.append(wells)
            checks += table.checks()
            if measured and (others := set(table.other_columns()) - set(measured)):
                shown = listing((table.header[i] for i in sorted(others)), 30)
                checks.append(note("other_columns", f"{table.source}: not taken as Ct: {shown}."))
        if measured:
            _refuse_visits_as_replicates(table, parts[-1])
    wells = pl.concat(parts)
    checks += _left_out(data, wells)
    wells = wells.filter(kind="sample").drop("kind")
    if wells.is_empty():
        raise InputError(f"{data}: no well belongs to a sample. Name the samples in the export.")
    ids = wells["sample"].unique().sort().to_list()

    if sheet:
        matched, join_checks = match_samples(
            data, ids, sheet.source, sheet.frame["sample_id"].to_list()
        )
        wells = wells.with_columns(pl.col("sample").replace_strict(matched, default=None))
        return wells.drop_nulls("sample"), sheet, checks + join_checks
    if len(tables) == 1 and measured and (described or not is_long(tables[0].header)):
        return wells, _own_sheet(tables[0], set(measured), set(ids)), checks
    if described:
        raise InputError(f"{cohort.place('samples')}: give the samples a sheet of their own.")
    return wells, Sheet(data, pl.DataFrame({"sample_id": ids}), []), checks


def _wide(cohort: Cohort, table: Block, sheet: Sheet | None) -> tuple[pl.DataFrame, list[int]]:
    """The wells and, where each row is a sample, the columns that hold them."""
    table.id_column = id_column(table)
    references = {gene.casefold() for gene in cohort.config.reference_genes}
    in_header = {i for i, name in enumerate(table.header) if name.casefold() in references}
    in_rows = bool(in_header)
    if in_rows == any(row[table.id_column].casefold() in references for _, row in table.body):
        in_rows = samples_in_rows(table, sheet.frame["sample_id"].to_list() if sheet else None)
    clinical = set[int]()
    if in_rows:
        clinical = named_as_clinical(cohort, table, sheet.frame.columns if sheet else [])
        clinical = (clinical | _whole_among_fractions(table)) - in_header
    if not (columns := ct_columns(table, clinical)):
        raise InputError(
            f"{table.source}: found no Ct values. The table needs the columns `sample`, `gene` and "
            "`ct`, or else a row for each sample and a column for each gene."
        )
    return wide_wells(table, columns, in_rows), columns if in_rows else []


def _refuse_visits_as_replicates(table: Block, wells: pl.DataFrame) -> None:
    """A biopsy after treatment, averaged into the baseline, would give the outcome away."""
    rows, used = next(table.rows()), wells.filter(kind="sample")["sample"].implode()
    for i in table.other_columns():
        if _VISIT.fullmatch(plain_name(table.header[i])):
            visit = rows.column(i).str.to_lowercase()
            pairs = pl.DataFrame({"id": rows.column(table.id_column), "visit": visit})
            ids = pairs.filter(~is_missing(visit), pl.col("id").is_in(used)).unique()["id"]
            if len(mixed := ids.filter(ids.is_duplicated()).unique().sort()):
                raise InputError(
                    f"{table.place(table.header_line, i)}: it differs between the rows of "
                    f"{listing(mixed)}, which would be averaged as replicates. Give each biopsy "
                    "an id of its own, in a first column `sample_id`."
                )


def _whole_among_fractions(table: Block) -> set[int]:
    """Columns of codes, scores or replicate numbers. All 40 is a gene that was never detected."""
    rows, whole, fractions = next(table.rows()), set(), False
    for i in table.other_columns():
        values = rows.column(i).str.replace(",", ".").cast(pl.Float64, strict=False).drop_nulls()
        fractions |= (values != values.floor()).any()
        few = len(values) < _FEWEST_TO_TELL_CODES and not values.is_in([0.0, 1.0, 2.0, 3.0]).all()
        if not few and (values == values.floor()).all() and (values < 40).any():
            whole.add(i)
    return whole if fractions else set()


def _own_sheet(table: Block, measured: set[int], ids: set[str]) -> Sheet:
    """The table's other columns, where a sample's rows agree on them."""
    rows = next(table.rows())
    samples = rows.column(table.id_column)
    kept, varying = [table.id_column], list[int]()
    for i in table.other_columns():
        if i not in measured and table.header[i] not in table.header[:i]:
            pairs = pl.DataFrame({"id": samples, "value": rows.column(i)})
            agree = pairs.filter(pl.col("id").is_in(ids)).n_unique() == len(ids)
            (kept if agree else varying).append(i)
    firsts = (samples.is_first_distinct() & samples.is_in(ids)).arg_true()
    body = [(line, [row[i] for i in kept]) for line, row in (table.body[at] for at in firsts)]
    sheet = read_sheet(Block(table.source, (1, [table.header[i] for i in kept]), body))
    if varying:
        shown = listing(table.header[i] for i in varying)
        message = f"{table.source}: left out columns that differ within a sample: {shown}."
        sheet.checks.append(warning("columns_left_out", message))
    return sheet


def _left_out(source: object, wells: pl.DataFrame) -> list[Check]:
    checks = []
    for kind, cause in _LEFT_OUT.items():
        if (found := wells.filter(kind=kind)).height:
            names = listing(map(repr, found["sample"].unique().sort()))
            report = warning if kind == "unnamed" and found["ct"].count() else note
            message = f"{source}: left out {found.height:,} wells {cause}: {names}."
            checks.append(report(f"{kind}_wells", message))
    if (amplified := wells.filter(kind="blank").drop_nulls("ct").sort("ct", "gene")).height:
        shown = listing(f"{gene} at Ct {ct:.1f}" for gene, ct in amplified["gene", "ct"].rows())
        message = f"{source}: negative controls amplified ({shown}). Check for contamination."
        checks.append(warning("contamination", message))
    return checks
