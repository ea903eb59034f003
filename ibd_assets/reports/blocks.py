"""The parts of which a page is built. They hold plain text, which the templates escape."""

from dataclasses import dataclass
from typing import Any

from ibd_assets.reports.tables import Table


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Caveat:
    lead: str
    text: str


@dataclass(frozen=True)
class Figure:
    """`chart` names a specification in `charts`, which reads `rows` and `parameters` as data."""

    title: str
    caption: str
    chart: str
    rows: list[dict[str, Any]]
    parameters: dict[str, Any]
    height: int


@dataclass(frozen=True)
class SideBySide:
    figures: list[Figure]


@dataclass(frozen=True)
class Fold:
    """Its charts are drawn when it is opened."""

    summary: str
    blocks: list[Block]


Block = Paragraph | Caveat | Figure | SideBySide | Fold | Table


def in_pairs(figures: list[Figure]) -> list[Block]:
    return [SideBySide(figures[at : at + 2]) for at in range(0, len(figures), 2)]


@dataclass(frozen=True)
class Section:
    """One without blocks is left out of the page. A long page groups them by `part`."""

    title: str
    blocks: list[Block]
    part: str = ""
