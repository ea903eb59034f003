"""Tables in Parquet."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from ibd_assets.config.cohort import Source
from ibd_assets.core.errors import InputError
from ibd_assets.readers.layout import Layout
from ibd_assets.readers.table import Numbers, Rows, Table, cells_by_row
from ibd_assets.readers.text import unpacked

_BATCH_CELLS = 4_000_000


class Parquet(Table):
    def __init__(self, source: Source) -> None:
        self.source = source
        with self._open() as file:
            names, self._height = file.schema_arrow.names, file.metadata.num_rows
            index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
        if not self._height:
            raise InputError(f"{source}: the table has no rows. Export it again.")
        # pandas stores its index last; an unnamed one of integers is only row numbers.
        with self._open() as file:
            first = _frame(next(file.iter_batches(max(12, 20_000 // len(names)))))
            cells = cells_by_row(first.cast(pl.String)).to_list()
        ids = [names.index(name) for name in index if name in names]
        ids = [i for i in ids if not (names[i].startswith("__") and first.dtypes[i].is_integer())]
        header = ["" if name.startswith("__index_level_") else name.strip() for name in names]
        rows = [cells[i : i + len(names)] for i in range(0, len(cells), len(names))]
        super().__init__(source, Layout(0, header, ids[0] if ids else 0, rows), header_line=0)

    def rows(self) -> Iterator[Rows]:
        return (_as_text(first, frame) for first, frame in self._frames())

    def numbers(self, columns: list[int]) -> Iterator[Numbers]:
        for first, frame in self._frames():
            values = frame[:, columns]
            if all(dtype.is_numeric() for dtype in values.dtypes):
                text = [
                    _as_text(first, frame[:, [i]]) for i in (self.id_column, *self.label_columns)
                ]
                ids, *labels = (rows.column(0) for rows in text)
                yield Numbers(text[0].lines, ids, values.cast(pl.Float32).to_numpy(), labels)
            else:
                yield self._parse(_as_text(first, frame), columns)

    def row_bounds(self) -> tuple[int, int]:
        return self._height, self._height

    @contextmanager
    def _open(self) -> Iterator[pq.ParquetFile]:
        with unpacked(self.source.path) as file:
            try:
                yield pq.ParquetFile(file)
            except pa.ArrowException, OSError, pl.exceptions.PolarsError:
                raise InputError(
                    f"{self.source}: the Parquet file is truncated or damaged, or has nested "
                    "columns. Export it again as a flat table."
                ) from None

    def _frames(self) -> Iterator[tuple[int, pl.DataFrame]]:
        first = 1
        with self._open() as file:
            for batch in file.iter_batches(max(256, _BATCH_CELLS // len(self.header))):
                yield first, _frame(batch)
                first += len(batch)


def _frame(batch: pa.RecordBatch) -> pl.DataFrame:
    return pl.DataFrame(batch.rename_columns([str(i) for i in range(batch.num_columns)]))


def _as_text(first: int, frame: pl.DataFrame) -> Rows:
    # R keeps whole numbers, ids among them, as doubles.
    text = frame.with_columns(pl.selectors.float().cast(pl.String).str.strip_suffix(".0"))
    lines = np.arange(first, first + frame.height)
    return Rows(lines, cells_by_row(text.cast(pl.String)), frame.width)
