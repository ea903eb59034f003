"""What the text in a cell means: missing, a number, or neither."""

import re

import polars as pl

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "n.a", "nan", "-nan", "null", "<na>", "missing", "\\n"}
    | {".", "-", "--", "---", "?", "\u2013", "\u2014"}
    | {"#n/a", "#na", "#nv", "#null!", "#num!", "#div/0!", "#value!", "#ref!"}
)
# Among numbers these can only mean missing; among words `None` may be an answer.
MISSING_NUMBER = MISSING | {"none", "nd", "n.d.", "unknown", "not available", "not applicable"}

_NUMBER = re.compile(r"[-+\u2212]?(\d[\d.,' \u00a0\u202f]*|[.,]\d+)([eE][-+]?\d+)?")
_SPACED = r"^[-+]?\d{1,3}([ '\u2019\u00a0\u202f\u2009]\d{3})+([.,]\d*)?$"
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_OTHER = {".": ",", ",": "."}


def looks_numeric(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_words(cell: str) -> bool:
    """Neither a number nor a spelling of missing."""
    return not looks_numeric(cell) and cell.lower() not in MISSING_NUMBER


def mostly_fractions(cells: list[str]) -> bool:
    """Measurements, then, and not names."""
    return sum(bool(re.fullmatch(r"-?\d+[.,]\d+", cell)) for cell in cells) > len(cells) / 2


def tidy(cells: pl.Series) -> pl.Series:
    """Without the differences that cannot be seen, which pasting leaves in names."""
    spaced = cells.str.replace_all(r"[\u00a0\u202f\n]", " ")
    return spaced.str.replace_all(r"[\u200b\ufeff\u00ad]", "").str.strip_chars()


def plain_name(name: str) -> str:
    """A column's name in lower case and without punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def is_missing(cells: pl.Series, spellings: frozenset[str] = MISSING) -> pl.Series:
    return cells.str.to_lowercase().is_in(list(spellings))


def is_ambiguous(cell: str) -> bool:
    """Like 1,234, which is either a thousand and more or one and a bit."""
    return re.match(_EITHER, cell) is not None


def _plain(mark: str) -> str:
    return rf"^[-+]?(\d+[{mark}]\d*|[{mark}]\d+)([eE][-+]?\d+)?$"


def _grouped(mark: str) -> str:
    return rf"^[-+]?[1-9]\d{{0,2}}([{_OTHER[mark]}]\d{{3}})+([{mark}]\d*)?$"


class NumberStyle:
    """How one table writes numbers, learned from the first cells that leave no doubt."""

    def __init__(self) -> None:
        self.mark: str | None = None
        self.grouped = False  # thousands are set off by the other mark
        self.missing: set[str] = set()  # the spellings met

    def parse(self, cells: pl.Series) -> tuple[pl.Series, pl.Series]:
        """The numbers in stripped `cells`, and which cells are neither numbers nor missing."""
        numbers = cells.cast(pl.Float64, strict=False)
        rest = cells.filter(numbers.is_null()).unique()
        missing = rest.filter(is_missing(rest, MISSING_NUMBER))
        self.missing.update(missing)
        if len(missing) < len(rest) or self.mark == ",":
            numbers = self._parse_styled(cells)
        elif self.mark is None and cells.str.contains(".", literal=True).any():
            self.mark = "."
        unread = numbers.is_null() & ~cells.is_in(missing.to_list())
        return numbers.fill_nan(None), unread

    def _parse_styled(self, cells: pl.Series) -> pl.Series:
        cells = cells.str.replace_all("\u2212", "-", literal=True)
        unspaced = cells.str.replace_all(r"[^-+\d.,]", "")
        cells = unspaced.zip_with(cells.str.contains(_SPACED), cells)
        clear = cells.filter(~cells.str.contains(_EITHER))
        if self.mark is None:
            votes = {m: clear.str.contains(f"{_plain(m)}|{_grouped(m)}").sum() for m in ".,"}
            self.mark = "," if votes[","] > votes["."] else "."
        other, grouped = _OTHER[self.mark], _grouped(self.mark)
        self.grouped = self.grouped or clear.str.contains(grouped).any()
        if self.grouped:
            ungrouped = cells.str.replace_all(other, "", literal=True)
            cells = ungrouped.zip_with(cells.str.contains(grouped), cells)
        cells = cells.set(cells.str.contains(other, literal=True), None)
        return cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
