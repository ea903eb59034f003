"""Reference tables that are a paper's supplementary CSV file, with a title above the header."""

import csv
import re
from collections.abc import Callable
from pathlib import Path

from ibd_assets.config.cohort import Source
from ibd_assets.core.errors import InputError
from ibd_assets.sources.download import derive, download

_ROW = re.compile(r"cg\d{8}|\(Intercept\)")


def fetch_supplement(
    url: str, target: Path, *, columns: list[str], n_rows: int, read: Callable[[Source], object]
) -> None:
    """Keeps the CpGs of the first column, with their `columns`."""

    def write(draft: Path) -> None:
        def extract(source: Source) -> None:
            rows = list(csv.reader(source.path.read_text("latin-1").split("\n")))
            header = next((row for row in rows if set(columns) <= set(row)), [])
            found = [row for row in rows if len(row) == len(header) > 0 and _ROW.fullmatch(row[0])]
            if len(found) != n_rows:
                raise InputError(f"it lacks the {n_rows} rows of {', '.join(columns)}")
            kept = ([row[0], *(row[header.index(name)] for name in columns)] for row in found)
            with draft.open("w", newline="") as file:
                csv.writer(file).writerows([["cpg", *columns], *kept])
            read(Source(draft))

        download(url, draft.with_name("supplement"), extract)

    derive(target, write)
