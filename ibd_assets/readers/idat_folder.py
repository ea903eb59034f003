"""The arrays in a folder of IDAT files, and their type. Planning imports this."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ibd_assets.config.cohort import Cohort
from ibd_assets.core.errors import InputError, listing
from ibd_assets.core.folders import visible_files

COLOURS = ("Grn", "Red")
_NAME = re.compile(r"(.+)_(grn|red)\.idat(\.gz)?", re.IGNORECASE)
# The usual number of addresses, and the key in references.yaml.
_TYPES = {
    "27K": (55_300, None),
    "450K": (622_399, "manifest_450k"),
    "EPIC": (1_051_815, "manifest_epic"),
    "EPIC v2": (1_105_209, "manifest_epic_v2"),
}
# Early EPIC arrays have 1.9% fewer addresses than later ones, and EPIC v2 has 5% more.
_SAME_TYPE = 0.024


@dataclass(frozen=True)
class ArrayFiles:
    """`name` is what precedes the colour, such as GSM1051533_7800246024_R03C02."""

    name: str
    files: dict[str, list[Path]]  # by colour

    def pair(self) -> tuple[Path, Path]:
        for colour, other in (COLOURS, COLOURS[::-1]):
            if colour not in self.files:
                raise InputError(
                    f"{self.files[other][0]}: its other channel, {self.name}_{colour}.idat, is "
                    "missing. Add that file, or remove the array from the folder and the sheet."
                )
            if len(copies := self.files[colour]) > 1:
                raise InputError(f"{listing(copies)}: these name the same scan. Keep only one.")
        return self.files["Grn"][0], self.files["Red"][0]


def refuse_single_scan(path: Path) -> None:
    if _NAME.fullmatch(path.name):
        raise InputError(
            f"{path}: this is one colour of an array. Name a folder that holds both of its IDAT "
            "files."
        )


def find_arrays(folder: Path) -> list[ArrayFiles]:
    """At any depth, sorted by name."""
    if not (arrays := _arrays_among(visible_files(folder))):
        raise InputError(
            f"{folder}: this folder has no IDAT files, whose names end in _Grn.idat and _Red.idat, "
            "with or without .gz. Unpack any archive, or name a table instead."
        )
    return arrays


def has_both_colours(files: Iterable[Path]) -> bool:
    """Whether these files hold some array, and none that lacks a colour."""
    return {len(array.files) for array in _arrays_among(files)} == {len(COLOURS)}


def _arrays_among(files: Iterable[Path]) -> list[ArrayFiles]:
    found: dict[str, dict[str, list[Path]]] = defaultdict(dict)
    for path in files:
        if named := _NAME.fullmatch(path.name):
            found[named[1]].setdefault(named[2].capitalize(), []).append(path)
    return [ArrayFiles(name, found[name]) for name in sorted(found)]


def same_type(a: int, b: int) -> bool:
    """Of arrays with so many addresses."""
    return _near(a, b) or type_name(a) == type_name(b)


def _near(a: int, b: int) -> bool:
    return abs(a - b) <= _SAME_TYPE * b


def type_name(n_addresses: int) -> str:
    known = (name for name, (usual, _) in _TYPES.items() if _near(n_addresses, usual))
    return next(known, f"an array of {n_addresses:,} addresses")


def manifest_key(n_addresses: int) -> str | None:
    return _TYPES.get(type_name(n_addresses), (0, None))[1]


def require_one_type(folder: Path, files: Iterable[Path]) -> int:
    """Their number of addresses, which may differ a little between scans."""
    from ibd_assets.readers.idat import count_addresses

    by_count: dict[int, list[str]] = {}
    for path in files:
        count = count_addresses(path)
        alike = (n for n in by_count if same_type(count, n))
        by_count.setdefault(next(alike, count), []).append(path.name)
    if len(by_count) > 1:
        kinds = "; ".join(f"{type_name(n)}: {listing(names, 10)}" for n, names in by_count.items())
        raise InputError(
            f"{folder}: the files are of different array types, which cannot be normalized "
            f"together. {kinds}. Make a cohort of each type."
        )
    return next(iter(by_count))


def wanted_manifest(cohort: Cohort) -> str | None:
    """The key of references.yaml that serves IDAT files for which `features` names no manifest."""
    folder = cohort.source(cohort.config.data).path
    if cohort.config.features or not folder.is_dir():
        return None
    from ibd_assets.readers.idat import count_addresses

    with suppress(InputError):  # loading says what is wrong
        [first, *_], *_ = find_arrays(folder)[0].files.values()
        return manifest_key(count_addresses(first))
    return None


def with_manifest(cohort: Cohort) -> Cohort:
    key = wanted_manifest(cohort)
    return replace(cohort, manifest=cohort.references.file(key)) if key else cohort
