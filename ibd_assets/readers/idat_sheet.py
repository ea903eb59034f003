"""Which array of a folder is which row of an Illumina sample sheet."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import polars as pl

from ibd_assets.config.cohort import Source
from ibd_assets.core.checks import warning
from ibd_assets.core.errors import InputError, listing
from ibd_assets.core.folders import visible_files
from ibd_assets.readers.cells import plain_name
from ibd_assets.readers.formats import open_table
from ibd_assets.readers.idat_folder import ArrayFiles
from ibd_assets.readers.identifiers import refuse_rounded
from ibd_assets.readers.sheet import Sheet

# In order of preference, in lower case and without punctuation.
_SLIDE = ("sentrixid", "sentrixbarcode", "sentrixbarcodea", "slide", "chipid", "chip")
_POSITION = ("sentrixposition", "sentrixpositiona", "array", "chipposition", "position")
_BASENAME = ("basename",)
_ON_SLIDE = re.compile(r"R\d\dC\d\d|[A-L]", re.IGNORECASE)
_PLACE = re.compile(rf"(?:^|_)(\d{{8,}})_({_ON_SLIDE.pattern})$", re.IGNORECASE)
_ROUND_SLIDE = re.compile(r"\d{4,}0{6}_")  # 2.04817e+11, once read or saved as a number
_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xls")


def find_sheet(folder: Path) -> Source | None:
    """The one table in the folder that gives slides and positions, or the files' names."""
    found = []
    for path in visible_files(folder):
        if path.suffix.lower() in _TABLES and not path.name.startswith("~$"):
            names_arrays = bool(re.search(r"sample.?sheet", path.name, re.IGNORECASE))
            with suppress(InputError):
                names_arrays = names_arrays or bool(
                    _naming_columns(open_table(Source(path)).header)
                )
            found += [path] if names_arrays else []
    if len(found) > 1:
        raise InputError(
            f"{folder}: there are several sample sheets ({listing(path.name for path in found)}). "
            "Join them, or choose one, and name it as `samples`."
        )
    return Source(found[0]) if found else None


def match_arrays(
    folder: Path, arrays: list[ArrayFiles], sheet: Sheet
) -> tuple[list[ArrayFiles], Sheet]:
    """An array for each row; and the sheet, with the `slide` and `position` of the files' names."""
    by_name: dict[str, list[ArrayFiles]] = defaultdict(list)
    for array in arrays:
        parts = array.name.casefold().split("_")
        cuts = range(1, len(parts))
        ends = {"_".join(end) for cut in cuts for end in (parts[:cut], parts[cut:])}
        for name in ends:
            by_name[name].append(array)
    by_name |= {array.name.casefold(): [array] for array in arrays}

    if not (ids := sheet.frame["sample_id"].to_list()):
        raise InputError(
            f"{sheet.source}: the first column, which holds the sample ids, is empty. Fill it in, "
            "or put another first."
        )
    wanted, *also_named = _names(sheet)
    # GEO may rename files by accession alone, under a sheet that still has the slides.
    found = [
        by_name.get(name.casefold())
        or [a for a in by_name.get(sample.casefold(), []) if not _PLACE.search(a.name)]
        for sample, name in zip(ids, wanted, strict=True)
    ]
    if absent := [(s, n) for s, n, files in zip(ids, wanted, found, strict=True) if not files]:
        rows = listing((s if s == n else f"{s} ({n})" for s, n in absent), most=20)
        fix = "Add the files, or remove those rows."
        if any(_ROUND_SLIDE.match(name) for _, name in absent):
            fix = "A spreadsheet seems to have rounded the slides, so their digits are lost."
        raise InputError(
            f"{sheet.source}: {folder} has no IDAT files for {rows}. {fix} "
            "A row finds its files by `Sentrix_ID` and `Sentrix_Position`, by "
            f"`Basename` or by its id; the files have names such as {arrays[0].name}."
        )
    owners: dict[str, str] = {}
    for sample, candidates in zip(ids, found, strict=True):
        if len(candidates) > 1:
            raise InputError(
                f"{sheet.source}: {sample} fits several arrays in {folder} "
                f"({listing(array.name for array in candidates)}). Keep only one of them."
            )
        if (owner := owners.setdefault(candidates[0].name, sample)) != sample:
            raise InputError(
                f"{sheet.source}: {owner} and {sample} both name the array {candidates[0].name}. "
                "Correct one of the rows."
            )
    matched = [candidates[0] for candidates in found]
    for names in also_named:
        for sample, array, name in zip(ids, matched, names, strict=True):
            named = by_name.get(name.casefold())
            if named and array not in named and not _ON_SLIDE.fullmatch(name):
                raise InputError(
                    f"{sheet.source}: the row of {sample} names two arrays, {array.name} and "
                    f"{named[0].name}. Make its slide, position, `Basename` and id agree."
                )
    checks = list(sheet.checks)
    if others := [array.name for array in arrays if array.name not in owners]:
        message = f"left out {len(others):,} arrays not in {sheet.source}: {listing(others)}."
        checks.append(warning("samples_not_in_sheet", f"{folder}: {message}"))
    return matched, replace(sheet, frame=_with_places(sheet.frame, matched), checks=checks)


def _naming_columns(header: list[str]) -> list[list[str]]:
    """The slide with the position, and `Basename`, as far as the header has them."""
    plain = {plain_name(name): name for name in header}
    ways = (
        [next((plain[name] for name in names if name in plain), "") for names in kinds]
        for kinds in ((_SLIDE, _POSITION), (_BASENAME,))
    )
    return list(filter(all, ways))


def _names(sheet: Sheet) -> list[list[str]]:
    """Each way in which the rows name their files, the best first. The next fills its gaps."""
    ids = sheet.frame["sample_id"]

    def written(columns: list[str]) -> pl.Series:
        cells = sheet.frame.select(pl.col(columns).cast(pl.String))
        refuse_rounded(
            cells[:, 0].fill_null(""), lambda i: f"{sheet.source}, {columns[0]} of {ids[int(i)]}"
        )
        names = cells.select(pl.concat_str(pl.all(), separator="_")).to_series()
        return names.str.replace_all(r"^.*[/\\]|(?i:_(grn|red)\.idat(\.gz)?$)", "")

    ways = [ids]
    for columns in reversed(_naming_columns(sheet.frame.columns)):
        ways.insert(0, written(columns).fill_null(ways[0]))
    return [way.to_list() for way in ways]


def _with_places(frame: pl.DataFrame, arrays: list[ArrayFiles]) -> pl.DataFrame:
    places = [_PLACE.search(array.name) for array in arrays]
    own = {name.lower() for name in frame.columns}
    return frame.with_columns(
        pl.Series(name, [place and place[group].upper() for place in places], pl.String)
        for group, name in ((1, "slide"), (2, "position"))
        if name not in own and any(places)
    )
