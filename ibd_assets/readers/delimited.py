"""Tables in delimited text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from ibd_assets.config.cohort import Source
from ibd_assets.core.checks import Check, warning
from ibd_assets.core.errors import InputError
from ibd_assets.readers.cells import NumberStyle, tidy
from ibd_assets.readers.layout import TABLE_START, extent, find_layout, fitted, is_comment
from ibd_assets.readers.table import Numbers, Rows, Table
from ibd_assets.readers.text import TextFile

_HEAD_BYTES = 1_000_000
# Polars pays for every column in every block, which grows with the square of the width.
_WIDEST_FOR_POLARS = 5_000
_MOST_COMPRESSION = 1_032  # of the deflate format
_SEPARATORS = "\t;|,"  # on a tie the first wins, since commas also stand inside cells


class Delimited(Table):
    unit = "line"

    def __init__(self, source: Source, part: TextFile | None = None, above: int = 0) -> None:
        """`part` gives the table's text, where it stands `above` lines down in a larger file."""
        self.source = source
        self._file, self._above = part or TextFile(source.path), above
        preamble, head = self._head()
        self._separator = _separator(head)
        records = list(self._records(head, above + preamble + 1))
        layout = find_layout(source, [cells for _, _, cells in records])
        header_line, self._header_end, self._written_header = records[layout.header_row]
        self._characters_a_row = max(map(len, head))
        self._unended_line = ""
        self._guessed_missing: set[str] = set()
        super().__init__(source, layout, header_line)

    def rows(self) -> Iterator[Rows]:
        self.skipped.clear()
        line = self._header_end + 1
        for block in self._body():
            yield self._split_regular(block, line) or self._split(block, line)
            line += block.count(b"\n")

    def numbers(self, columns: list[int]) -> Iterator[Numbers]:
        return _ahead(self._numbers(columns))

    def _numbers(self, columns: list[int]) -> Iterator[Numbers]:
        # A look at the first rows lets the first block take the fast way too.
        first = NumberStyle()
        first.parse(pl.Series([row[i] for row in self.first_rows for i in columns]))
        self.style.missing |= first.missing
        if first.mark == ",":
            self.style.mark = ","
        self.skipped.clear()
        line = self._header_end + 1
        for block in self._body():
            numbers = self._parse_regular(block, line, columns)
            yield numbers or self._parse(self._split(block, line), columns)
            line += len(numbers.lines) if numbers else block.count(b"\n")

    def row_bounds(self) -> tuple[int, int]:
        # A UTF-16 character takes two bytes; later rows may be longer than the first.
        longest = max(self._characters_a_row, 10 * len(self.header))
        size = self.source.path.stat().st_size
        unpacked = size * _MOST_COMPRESSION if self._file.gzipped else size
        return size // (2 * longest), unpacked // max(1, extent(self.header) - 1)

    def check_end(self) -> list[Check]:
        *others, last = self._unended_line.split(self._separator)
        if not others or last.endswith('"'):
            return []
        cause = f"{self.source}: the last line stops at {last!r} with no line break"
        lengths = [len(cell) for row in self.first_rows[:-1] for cell in row[1:]]
        if len(lengths) >= 100 and len(last) < min(lengths):
            raise InputError(
                f"{cause}, so the file looks truncated. Copy it again or, if it is whole, end it "
                "with a line break."
            )
        return [warning("file_end", f"{cause}. Check that the file was copied whole.")]

    def _head(self) -> tuple[int, list[str]]:
        """The length of a marked preamble, and enough of the next lines to show the layout."""
        head = b""
        for block in self._file.blocks(_HEAD_BYTES):
            head += block
            if head.count(b"\n") > 12 or len(head) > 20 * _HEAD_BYTES:
                break
        lines = self._file.lines(head)[:1_000]
        marks = [i for i, line in enumerate(lines) if re.match(rf'"?{TABLE_START}', line)]
        preamble = marks[0] + 1 if marks else 0
        sizes = np.cumsum([len(line) for line in lines[preamble:]])
        count = max(12, int(np.searchsorted(sizes, 50_000)))
        return preamble, lines[preamble : preamble + count]

    def _body(self) -> Iterator[bytes]:
        above = self._header_end - self._above
        for block in _ahead(self._file.blocks()):
            start = 0
            while above and start < len(block):
                start = block.find(b"\n", start) + 1 or len(block)
                above -= 1
            if start < len(block):
                self._unended_line = block[block.rfind(b"\n") + 1 :].decode(errors="replace")
                yield block[start:]

    def _records(self, lines: list[str], first: int) -> Iterator[tuple[int, int, list[str]]]:
        """The first line, last line and stripped cells of each row."""
        reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True)
        start = first
        try:
            for cells in reader:
                end = first + reader.line_num - 1
                if end > start and self._swallows_rows(cells):
                    raise self._open_quote(start)
                yield start, end, [cell.strip() for cell in cells]
                start = end + 1
        except csv.Error:
            raise self._open_quote(start) from None

    def _swallows_rows(self, cells: list[str]) -> bool:
        inner = [line for cell in cells for line in cell.split("\n")[1:]]
        return any(line.count(self._separator) >= max(1, len(cells) - 1) for line in inner)

    def _open_quote(self, line: int) -> InputError:
        return InputError(
            f"{self.source}, line {line}: a quotation mark opens and is not closed, or a cell is "
            "far too long. Correct the line."
        )

    def _split(self, block: bytes, first: int) -> Rows:
        width, named = len(self.header), extent(self.header)
        lines, flat = [], []
        for line, _, cells in self._records(self._file.lines(block), first):
            if not any(cells):
                self.skipped["empty rows"] += 1
            elif is_comment(cells, width):
                self.skipped["comment rows"] += 1
            elif cells == self._written_header:
                self.skipped["repeats of the header"] += 1
            elif len(cells) < named or any(cells[width:]):
                raise self._ragged(line, len(cells), named)
            else:
                lines.append(line)
                flat += fitted(cells, width)
        return Rows(np.array(lines, np.int64), pl.Series(flat, dtype=pl.String), width)

    def _split_regular(self, block: bytes, first: int) -> Rows | None:
        """The fast way. It gives None for a block with anything that `_split` must judge."""
        if b'"' in block or self._separator == " ":
            return None
        rows = pl.Series(self._file.lines(block)).str.split(self._separator)
        ids, width = rows.list.first().str.strip_chars(), len(self.header)
        odd = ids.is_in(["", self._written_header[0]]) | ids.str.starts_with("#")
        if (odd | (rows.list.len() != width)).any():
            return None
        return Rows(np.arange(first, first + len(rows)), rows.explode().str.strip_chars(), width)

    def _ragged(self, line: int, found: int, named: int) -> InputError:
        fix = f"Quote any cell that holds {self._separator!r}, or remove the extra cells."
        if found < named:
            fix = "The file may be truncated: copy it again, or complete or remove the row."
        cause = f"the header has {named:,} cells, but this row has {found:,}"
        return InputError(f"{self.place(line)}: {cause}. {fix}")

    def _parse_regular(self, block: bytes, first: int, columns: list[int]) -> Numbers | None:
        """The fast way. It gives None for a block with anything that `_split` must judge."""
        if self.style.mark == "," and (self._separator == "," or b"." in block):
            return None
        if len(self.header) > _WIDEST_FOR_POLARS:
            return None
        width, wanted = len(self.header), set(columns)
        try:
            frame = pl.read_csv(
                block,
                has_header=False,
                separator=self._separator,
                schema={str(i): pl.Float32 if i in wanted else pl.String for i in range(width)},
                # Looking for either takes a fifth longer.
                null_values=sorted((self.style.missing | self._guessed_missing) - {""}) or None,
                quote_char='"' if b'"' in block else None,
                decimal_comma=self.style.mark == ",",
            )
        except pl.exceptions.PolarsError:
            if self._guessed_missing:
                return None
            self._guessed_missing = {"NA"}  # for the later blocks too
            return self._parse_regular(block, first, columns)
        ids = tidy(frame.to_series(self.id_column))
        odd = ids.is_null() | ids.is_in(["", self._written_header[0]]) | ids.str.contains('^#|"')
        if odd.any() or (b'"' in block and block.count(b"\n", 0, -1) + 1 != frame.height):
            return None
        # Polars fills a short row with nulls.
        maybe_short = frame.to_series(width - 1).has_nulls()
        if maybe_short and block.count(self._separator.encode()) != frame.height * (width - 1):
            return None
        if self.style.mark is None and b"." in block:
            self.style.mark = "."
        lines = np.arange(first, first + frame.height)
        labels = [tidy(frame.to_series(i).fill_null("")) for i in self.label_columns]
        return Numbers(lines, ids, frame[:, columns].to_numpy(order="c"), labels)


def _ahead[Block](blocks: Iterator[Block]) -> Iterator[Block]:
    """Makes the next block while this one is used."""
    with ThreadPoolExecutor(1) as maker:
        following = maker.submit(lambda: next(blocks, None))
        while (block := following.result()) is not None:
            following = maker.submit(lambda: next(blocks, None))
            yield block


def _separator(lines: list[str]) -> str:
    """The one that splits the most lines into the same number of cells."""
    lines = [re.sub(r'"[^"]*"', '""', line).strip(" \n") for line in lines]
    lines = [line for line in lines if line and not line.startswith("#")]

    def agreeing(separator: str, least: int = 1) -> int:
        counts = Counter(line.count(separator) for line in lines)
        return max((n for count, n in counts.items() if count >= least), default=0)

    best = max(_SEPARATORS, key=agreeing)
    if agreeing(best) >= len(lines) / 2:
        return best
    # R's default is spaces, but one space may as well be part of an id.
    lines = [re.sub(" +", " ", line) for line in lines]
    spaced = agreeing(" ", least=1 if '"' in lines[-1] else 2)
    return " " if spaced > len(lines) / 2 and spaced > agreeing(best) else best
