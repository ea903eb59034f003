"""A cohort's data table and sample sheet, read together. Every assay of tables starts here."""

import re

import numpy as np
import polars as pl

from ibd_assets.assays.base import Loaded
from ibd_assets.config.cohort import Cohort
from ibd_assets.core.checks import Check, warning
from ibd_assets.core.errors import InputError, listing, suggestion
from ibd_assets.core.matrix import Matrix
from ibd_assets.readers import limits
from ibd_assets.readers.columns import samples_in_rows, value_columns
from ibd_assets.readers.formats import open_table
from ibd_assets.readers.geo import GeoSheet, GeoValues
from ibd_assets.readers.matrix import RawMatrix, read_matrix
from ibd_assets.readers.sheet import Sheet, read_sheet
from ibd_assets.readers.table import Table

_CLINICAL = re.compile(
    r"(.*[\W_])?(age|sex|gender|bmi|weight|height|patient|subject|disease|tissue|drug|dose|baseline"
    r"|(non)?respon(der|se)|remission|outcome|event|status|group|batch|plate|slide|visit|week|time"
    r"|duration|score|mayo|hbi|cdai|calprotectin|albumin|rin)([\W_].*)?|(?-i:crp)|crp[\W_].+",
    re.IGNORECASE,
)


def stated_scale(cohort: Cohort, scales: tuple[str, ...]) -> str | None:
    scale = cohort.config.scale
    if scale is not None and scale not in scales:
        raise InputError(
            f"{cohort.place('scale')}: {scale!r} is not a scale of {cohort.config.assay}, which is "
            f"{' or '.join(scales)}. {suggestion(scale, scales)}"
        )
    return scale


def read_tables(cohort: Cohort) -> tuple[RawMatrix, Sheet]:
    sources = cohort.sources()
    table = open_table(sources["data"], "data", cohort.config.platform)
    if isinstance(table, GeoValues):
        if sources.get("samples", table.source) == table.source:
            sheet = read_sheet(GeoSheet(table.geo, table.platform))
        else:
            sheet = read_cohort_sheet(cohort, table.header)
        return read_matrix(table, sheet, table.other_platforms), sheet
    if sources.get("samples") == sources["data"]:
        return _read_one_table(cohort, table)
    if "samples" in sources:
        sheet = read_cohort_sheet(cohort, table.header)
        _require_header(sheet, table)
        in_rows = samples_in_rows(table, sheet.frame["sample_id"].to_list())
        without = named_as_clinical(cohort, table, sheet.frame.columns) if in_rows else set()
        return read_matrix(table, sheet, without), sheet
    if samples_in_rows(table, None):
        return _read_one_table(cohort, table)
    raw = read_matrix(table, None)
    return raw, Sheet(table.source, pl.DataFrame({"sample_id": raw.samples}), [])


def read_cohort_sheet(cohort: Cohort, names: list[str]) -> Sheet:
    """The file named as `samples`, for data that call their samples by some of `names`."""
    table = open_table(cohort.sources()["samples"], "samples", cohort.config.platform)
    if isinstance(table, GeoSheet):
        table.identify_by(names)
    return read_sheet(table)


def assemble(cohort: Cohort, matrix: Matrix, sheet: Sheet, checks: list[Check]) -> Loaded:
    """The cohort without the features and samples that have no value."""
    source = cohort.source(cohort.config.data)
    features, samples = (~np.isnan(np.fmax.reduce(matrix.values, axis)) for axis in (1, 0))
    if not features.any():
        raise InputError(f"{source}: every value is missing. Export the table again.")
    checks = sheet.checks + [check for check in checks if check not in sheet.checks]
    if not (features.all() and samples.all()):
        kept = []
        for kind, names, present in (
            ("features", pl.Series(matrix.features), features),
            ("samples", pl.Series(matrix.samples), samples),
        ):
            kept.append(names.filter(present).to_list())
            if len(empty := names.filter(~present)):
                message = f"left out {len(empty):,} {kind} with no value: {listing(empty)}."
                checks.append(warning(f"empty_{kind}", f"{source}: {message}"))
        matrix = Matrix(kept[0], kept[1], matrix.values[np.ix_(features, samples)])
    return Loaded(matrix, sheet.frame.filter(pl.col("sample_id").is_in(matrix.samples)), checks)


def _require_header(sheet: Sheet, data: Table) -> None:
    first_name = sheet.frame.columns[1:2]
    names_a_column = first_name and first_name[0] in data.header[data.id_column + 1 :]
    if names_a_column and not samples_in_rows(data, sheet.frame["sample_id"].to_list()):
        raise InputError(
            f"{sheet.source}: the first row is the sample {first_name[0]!r}, not a header. "
            "Add a header row that names the columns."
        )


def _read_one_table(cohort: Cohort, table: Table) -> tuple[RawMatrix, Sheet]:
    """A row for each sample, with both what is known of it and what was measured."""
    clinical = named_as_clinical(cohort, table, [])
    measured = [i for i in value_columns(table) if table.header[i] and i not in clinical]
    coded = _coded(table, measured)
    measured = [i for i in measured if i not in coded]
    # A number may be clinical after all, so a small panel stays in the sheet too.
    small = len(table.header) <= limits.MAX_PANEL_COLUMNS
    repeated = len({name.casefold() for name in table.header}) < len(table.header)
    sheet = read_sheet(table, without=() if small and not repeated else set(measured))
    raw = read_matrix(table, sheet, clinical | coded)
    message = (
        f"{table.source}: took these {len(measured):,} columns as measurements: "
        f"{listing(raw.features.sort(), most=30)}. If any is clinical, name it under `columns` "
        "in cohort.yaml, or give the samples a sheet of their own."
    )
    raw.checks.append(warning("measured_columns", message))
    return raw, sheet


def named_as_clinical(cohort: Cohort, table: Table, sheet_columns: list[str]) -> set[int]:
    """Columns that must not become features: an outcome among them would predict itself."""
    config = cohort.config
    sql = re.sub(r"'[^']*'", "", " ".join(config.columns.values()))
    mentioned = [quoted or bare for quoted, bare in re.findall(r'"([^"]+)"|(\w+)', sql)]
    names = (*sheet_columns, *config.batches, *config.constants, *config.columns, *mentioned)
    known = {name.casefold() for name in names}
    return {
        i
        for i, name in enumerate(table.header)
        if name.casefold() in known or _CLINICAL.fullmatch(name)
    }


def _coded(table: Table, columns: list[int]) -> set[int]:
    """Columns of whole numbers among fractions, or of 0 and 1 among other whole numbers."""
    if not columns:
        return set()
    values = np.concatenate([batch.values for batch in table.numbers(columns)])
    missing = np.isnan(values)
    whole = ((values == values.round()) | missing).all(axis=0)
    binary = (np.isin(values, (0, 1)) | missing).all(axis=0)
    coded = whole if whole.mean() <= 0.5 else binary
    return {column for column, is_coded in zip(columns, coded, strict=True) if is_coded}
