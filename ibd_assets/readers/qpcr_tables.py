"""The tables of wells in a qPCR file, wherever the instrument put them."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from ibd_assets.config.cohort import Source
from ibd_assets.core.errors import InputError, listing
from ibd_assets.core.folders import visible_files
from ibd_assets.readers import limits
from ibd_assets.readers.cells import looks_numeric, plain_name
from ibd_assets.readers.formats import PARQUET_SIGNATURE, WORKBOOK_SIGNATURES, open_table
from ibd_assets.readers.layout import Layout, extent, filled, fitted, is_comment
from ibd_assets.readers.table import Rows, Table
from ibd_assets.readers.text import TextFile, unpacked

MAX_ROWS = 2_000_000
# A column's names in lower case and without punctuation, the most telling first.
_CT = "(c[tqp\u0442]|crt)"  # StepOne writes a Cyrillic letter
_REPLICATE = rf"{_CT}(rep(licate)?)?\d"
_NAMES = {
    "replicate": [_REPLICATE],
    "ct": [f"{_CT}(values?|drn?)?", _REPLICATE, f"{_CT}(mean|avg)|(mean|avg|average){_CT}"],
    "sample": ["sampleid", "sample(name)?s?", "name|id", "(patient|subject)(id)?"],
    "gene": ["gene(name|symbol|id)?s?", "(target|detector|assay|primer)(name|id)?", "fluor|dye"],
    "task": ["task|content|welltype", "(sample)?type"],
    "well": ["well(position)?|pos(ition)?|no"],
    "omit": ["omit(ted)?|excluded?"],
    "include": ["included?"],
}
_MAY_BE_HEADER = re.compile(rf"(?i)(?<![a-z])({_CT}|(mean|avg){_CT})")
_SECTION = re.compile(r"\[.+\]|.* analysis of .*")
_ROTOR_GENE_PAGE = re.compile(r".* analysis of Cycling [^(]*\((?!Page \d+\))(.+)\)")

Line = tuple[int, list[str]]


class Block(Table):
    """Rows in memory under a header. `title` names the gene, should no column do so."""

    def __init__(self, source: Source, header: Line, body: list[Line], title: str = "") -> None:
        self.body, self.title = body, title
        layout = Layout(0, header[1], 0, [cells for _, cells in body[:100]])
        super().__init__(source, layout, header[0])

    def rows(self) -> Iterator[Rows]:
        cells = pl.Series([cell for _, row in self.body for cell in row], dtype=pl.String)
        yield Rows(np.array([line for line, _ in self.body], np.int64), cells, len(self.header))

    def row_bounds(self) -> tuple[int, int]:
        return len(self.body), len(self.body)


def columns_for(role: str, header: list[str]) -> list[int]:
    """The columns that may play a role of `_NAMES`, the likeliest first."""
    names = [plain_name(name) for name in header]
    return [
        i for known in _NAMES[role] for i, name in enumerate(names) if re.fullmatch(known, name)
    ]


def is_long(header: list[str]) -> bool:
    """A row for each well, then, and not for each sample or gene. CP is also a gene."""
    named = columns_for("ct", header) and columns_for("sample", header)
    of_genes = "CP" in header and not (columns_for("gene", header) or columns_for("well", header))
    return bool(named) and not of_genes and not any(map(looks_numeric, header))


def qpcr_files(source: Source) -> list[Source]:
    if not source.path.is_dir():
        return [source]
    # Office and the file managers leave files of their own.
    stray = re.compile(r"~\$|(?i:thumbs\.db|desktop\.ini)")
    files = [p for p in visible_files(source.path) if p.is_file() and not stray.match(p.name)]
    if not files:
        raise InputError(f"{source}: the folder is empty. Put the instrument's exports in it.")
    if any(file.name == "cohort.yaml" for file in files):
        raise InputError(f"{source}: this holds cohort.yaml. Give the exports their own folder.")
    return [Source(file, source.worksheet) for file in files]


def qpcr_tables(source: Source) -> list[Block]:
    """The file's long tables or, if there is none, the one table that it is."""
    with unpacked(source.path) as file:
        signature = file.read(4)
    if signature in WORKBOOK_SIGNATURES:
        blocks = _in_workbook(source)
    else:
        blocks = [] if signature == PARQUET_SIGNATURE or source.worksheet else _in_text(source)
    return blocks or [_whole(open_table(source))]


def _whole(table: Table) -> Block:
    body: list[Line] = []
    for rows in table.rows():
        limits.require_within(table.source, len(body) * rows.width, MAX_ROWS, "cells")
        cells = rows.cells.reshape((-1, rows.width)).to_list() if len(rows.lines) else []
        body += zip(rows.lines.tolist(), cells, strict=True)
    block = Block(table.source, (table.header_line, table.header), body, _stem(table.source.path))
    block.id_column, block.unit, block.skipped = table.id_column, table.unit, table.skipped
    return block


def _in_text(source: Source) -> list[Block]:
    file, lines = TextFile(source.path), list[str]()
    for block in file.blocks():
        lines += file.lines(block)
        limits.require_within(source, len(lines), MAX_ROWS, "lines")
    try:
        for line in filter(_MAY_BE_HEADER.search, lines):
            separator = max("\t;|,", key=line.count)
            if is_long(next(csv.reader([line], delimiter=separator))):
                reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
                rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
                return _blocks(source, rows, _stem(source.path), "line")
    except csv.Error:
        pass  # the general reader names the line
    return []


def _in_workbook(source: Source) -> list[Block]:
    from ibd_assets.readers.workbook import opened, worksheet_cells, worksheet_name

    found = {}
    with opened(source) as book:
        for name in [worksheet_name(source, book)] if source.worksheet else book.sheet_names:
            cells, width = worksheet_cells(book, name)
            rows = list(enumerate(cells.reshape((-1, width)).to_list(), 1)) if len(cells) else []
            title = name if source.worksheet else _stem(source.path)
            found[name] = _blocks(Source(source.path, name), rows, title, "row")
    names = [name for name in found if found[name]]
    # Beside the instrument's own table of wells, the others are summaries of it.
    names = [name for name in names if columns_for("well", found[name][0].header)] or names
    names = ["Results"] if "Results" in names else names
    if len(names) > 1:
        raise InputError(
            f"{source}: several worksheets hold Ct values ({listing(names)}). Name one, as in "
            f"{source.path.name}#{names[0]}, or save each as a file and name their folder."
        )
    return found[names[0]] if names else []


def _blocks(source: Source, rows: list[Line], title: str, unit: str) -> list[Block]:
    """Each header of wells, with its rows up to the next header, section or footer."""
    found: list[tuple[Line, list[Line], str]] = []
    page, width, after_gap = title, 0, False
    for line, cells in rows:
        if not any(cells) or is_comment(cells, width):
            after_gap = True
            continue
        if filled(cells) == 1 and _SECTION.fullmatch(cells[0]):
            named = _ROTOR_GENE_PAGE.fullmatch(cells[0])
            page, width = named[1] if named else title, 0
        elif _MAY_BE_HEADER.search("\t".join(cells)) and is_long(cells):
            found.append(((line, cells), [], page))
            width = len(cells)
        elif width and not (after_gap and _is_footer(cells, found[-1][0][1])):
            header, body, _ = found[-1]
            if not body and extent(cells) == len(cells) == width + 1 and cells[0].isdecimal():
                header[1].insert(0, "")  # R writes no field above the row names
                width += 1
            _require_whole(f"{source}, {unit} {line}", cells, header[1])
            body.append((line, fitted(cells, width)))
            after_gap = False
    blocks = [Block(source, *parts) for parts in found if parts[1]]
    for block in blocks:
        block.unit = unit
    return blocks


def _is_footer(cells: list[str], header: list[str]) -> bool:
    """A note, or a setting with its value, that stops short of the Ct and is no well."""
    longest = 2 if columns_for("well", header) else 1
    return extent(cells) <= min(longest, columns_for("ct", header)[0])


def _require_whole(place: str, cells: list[str], header: list[str]) -> None:
    if len(cells) <= columns_for("ct", header)[0] or extent(cells) > len(header):
        raise InputError(
            f"{place}: the header has {extent(header):,} cells, but this row has {len(cells):,}. "
            "The file may be truncated: export it again, or correct the row."
        )


def _stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem
