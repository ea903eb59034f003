"""Tables in Excel workbooks."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

import fastexcel
import numpy as np
import polars as pl

from ibd_assets.config.cohort import Source
from ibd_assets.core.errors import InputError, listing, suggestion
from ibd_assets.readers import limits
from ibd_assets.readers.layout import find_layout, is_comment
from ibd_assets.readers.table import Rows, Table, cells_by_row
from ibd_assets.readers.text import unpacked


class Worksheet(Table):
    def __init__(self, source: Source) -> None:
        with opened(source) as book:
            self._cells, width = worksheet_cells(book, worksheet_name(source, book))
        head = self._cells.head(width * max(100, 20_000 // width)).to_list()
        layout = find_layout(source, [head[i : i + width] for i in range(0, len(head), width)])
        super().__init__(source, layout, layout.header_row + 1)

    def rows(self) -> Iterator[Rows]:
        width = len(self.header)
        body = self._cells.slice(self.header_line * width)
        used = (body != "").to_numpy().reshape(-1, width).sum(axis=1) > 0
        self.skipped["empty rows"] = int((~used).sum())
        marked = body.gather_every(width).str.starts_with("#").arg_true()
        comments = [i for i in marked if is_comment(body.slice(i * width, width).to_list(), width)]
        self.skipped["comment rows"] = len(comments)
        used[comments] = False
        lines = np.flatnonzero(used) + self.header_line + 1
        yield Rows(lines, body.filter(pl.Series(used.repeat(width))), width)

    def row_bounds(self) -> tuple[int, int]:
        return 0, len(self._cells) // len(self.header)


@contextmanager
def opened(source: Source) -> Iterator[fastexcel.ExcelReader]:
    try:
        with unpacked(source.path) as file:
            limit = limits.MAX_WORKBOOK_BYTES
            content = file.read(limit + 1)
            size = len(content)
            if content.startswith(b"PK"):
                size = max(size, sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
            limits.require_within(source, size, limit, "bytes of workbook")
        yield fastexcel.read_excel(content)
    except fastexcel.FastExcelError, zipfile.BadZipFile:
        raise InputError(
            f"{source}: this is not a readable workbook. It may be truncated, protected by a "
            "password, or another kind of archive. Save it again as xlsx."
        ) from None


def worksheet_cells(book: fastexcel.ExcelReader, name: str) -> tuple[pl.Series, int]:
    """The cells as text, row after row, and the width of a row."""
    frame = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
    if frame.is_empty():
        return pl.Series(dtype=pl.String), 1
    text = cells_by_row(frame)
    # As text, numbers come rounded to nine decimals.
    floats = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    exact = cells_by_row(floats.cast(pl.String))
    rounded = exact.cast(pl.Float64, strict=False) != text.cast(pl.Float64, strict=False)
    return exact.zip_with(rounded.fill_null(False), text), frame.width


def worksheet_name(source: Source, book: fastexcel.ExcelReader) -> str:
    names = book.sheet_names
    if source.worksheet:
        for name in names:
            if name.strip().casefold() == source.worksheet.strip().casefold():
                return name
        raise InputError(
            f"{source.path}: there is no worksheet {source.worksheet!r}. "
            + suggestion(source.worksheet, names)
        )
    if len(names) > 1:
        sheets = (book.load_sheet(name, header_row=None, n_rows=1) for name in names)
        widths = {s.name: min(s.width, 2) for s in sheets if s.visible == "visible"}
        # One column of text beside a table is a note.
        names = [name for name in widths if 0 < widths[name] == max(widths.values())] or names[:1]
    if len(names) > 1:
        raise InputError(
            f"{source.path}: there are several worksheets ({listing(names)}). "
            f"Name one, as in {source.path.name}#{names[0]}."
        )
    return names[0]
