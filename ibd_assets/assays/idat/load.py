"""A cohort whose `data` is a folder of IDAT files."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ibd_assets.assays.base import Loaded
from ibd_assets.assays.idat import normalization
from ibd_assets.assays.idat.controls import DETECTION_P, Controls
from ibd_assets.assays.idat.layout import Layout
from ibd_assets.assays.idat.scan import Scan, process
from ibd_assets.assays.methylation_betas import from_betas
from ibd_assets.assays.methylation_qc import failed_arrays
from ibd_assets.assays.tables import read_cohort_sheet
from ibd_assets.config.cohort import Cohort, Source
from ibd_assets.core.checks import note
from ibd_assets.core.errors import InputError, listing
from ibd_assets.readers import limits
from ibd_assets.readers.array_design import read_design
from ibd_assets.readers.formats import open_table
from ibd_assets.readers.idat_folder import (
    find_arrays,
    manifest_key,
    require_one_type,
    same_type,
    type_name,
)
from ibd_assets.readers.idat_sheet import find_sheet, match_arrays
from ibd_assets.readers.matrix import RawMatrix
from ibd_assets.readers.sheet import Sheet, read_sheet
from ibd_assets.stats.cores import map_on_cores

# So many neighbouring columns of the matrix share a cache line.
_ARRAYS_AT_ONCE = 8
# Each holds about 100 MB while it works.
_MOST_THREADS = 8


def load_arrays(cohort: Cohort) -> Loaded:
    """With `like`, no array's betas depend on the other arrays."""
    folder, like = cohort.sources()["data"].path, cohort.like_details
    if cohort.config.scale not in (None, "beta"):
        raise InputError(f"{cohort.place('scale')}: IDAT files always give betas. Remove the key.")
    pairs, sheet = _samples(cohort, folder)
    n_addresses = require_one_type(folder, (path for pair in pairs for path in pair))
    frozen = None if like is None else _frozen_of(cohort, like, n_addresses)
    layout = Layout(read_design(_manifest(cohort, n_addresses)))
    limits.require_matrix_within(folder, len(layout.probes), len(pairs))
    controls, ids = Controls(layout.controls), sheet.frame["sample_id"]

    def scan(pair: tuple[Path, Path]) -> Scan:
        return process(layout, controls, layout.read(*pair))

    scans = dict(zip(ids, map_on_cores(scan, pairs, most=_MOST_THREADS), strict=True))
    signals = pl.DataFrame([{"sample_id": name} | one.quality for name, one in scans.items()])
    for name in failed_arrays(str(folder), signals):
        del scans[name]

    def normalized(without: Collection[str]) -> Loaded:
        used = [one for name, one in scans.items() if name not in without]
        state = frozen or normalization.fit(layout, used) | {"n_addresses": n_addresses}
        raw = _betas(layout, scans, state)
        origin = f"of {cohort.config.like}" if frozen else f"fitted on {len(used):,} arrays"
        message = (
            f"{folder}: read {len(pairs):,} arrays ({type_name(n_addresses)}), with noob and the "
            f"functional normalization {origin}. A value with a detection p over {DETECTION_P} "
            "is missing."
        )
        raw.checks.append(note("idat", message))
        if failed := state["failed_probes"]:
            whose = f"the arrays of {cohort.config.like}" if frozen else "the arrays"
            message = f"left out {len(failed):,} probes that fail on over 5% of {whose}"
            raw.checks.append(note("failed_probes", f"{folder}: {message}: {listing(failed, 3)}."))
        loaded = from_betas(cohort, raw, sheet)
        return replace(loaded, details=loaded.details | {"arrays": state}, signals=signals)

    return replace(normalized(()), refit=None if frozen else normalized)


def _samples(cohort: Cohort, folder: Path) -> tuple[list[tuple[Path, Path]], Sheet]:
    arrays = find_arrays(folder)
    names = [array.name for array in arrays]
    if cohort.config.samples:
        sheet = read_cohort_sheet(cohort, [name.split("_")[0] for name in names])
    elif source := find_sheet(folder):
        sheet = read_sheet(open_table(source, "samples"))
        sheet.checks.append(note("sample_sheet", f"{folder}: took {source} as the sample sheet."))
    else:
        sheet = Sheet(Source(folder), pl.DataFrame({"sample_id": names}), [])
    arrays, sheet = match_arrays(folder, arrays, sheet)
    return [array.pair() for array in arrays], sheet


def _manifest(cohort: Cohort, n_addresses: int) -> Source:
    if source := cohort.sources().get("features"):
        return source
    download = ", or run `ibd add references`" if manifest_key(n_addresses) else ""
    raise InputError(
        f"{cohort.place()}: these IDAT files need the manifest of {type_name(n_addresses)}. Name "
        f"Illumina's CSV file as `features`{download}."
    )


def _frozen_of(cohort: Cohort, like: dict[str, Any], n_addresses: int) -> dict[str, Any]:
    if not (frozen := like.get("arrays")):
        cause = "was loaded from a table, so it has no normalization for IDAT files to take"
    elif same_type(n_addresses, theirs := frozen["n_addresses"]):
        return dict(frozen)
    else:
        cause = f"is on {type_name(theirs)}, and this cohort on {type_name(n_addresses)}"
    raise InputError(
        f"{cohort.place('like')}: {cohort.config.like} {cause}. Name a cohort of IDAT files of "
        "the same array, or remove the key."
    )


def _betas(layout: Layout, scans: dict[str, Scan], frozen: dict[str, Any]) -> RawMatrix:
    failed = layout.probes.is_in(pl.Series(frozen["failed_probes"], dtype=pl.String).implode())
    order = layout.probes.arg_sort()
    rows = order.filter(~failed.gather(order)).to_numpy().astype(np.intp)
    values, arrays = np.empty((len(rows), len(scans)), np.float32), list(scans.values())

    def fill(start: int) -> None:
        columns = slice(start, start + _ARRAYS_AT_ONCE)
        betas = [normalization.betas(layout, scan, frozen).take(rows) for scan in arrays[columns]]
        values[:, columns] = np.array(betas).T

    map_on_cores(fill, range(0, len(arrays), _ARRAYS_AT_ONCE), most=_MOST_THREADS)
    return RawMatrix(layout.probes.gather(rows), list(scans), values, [])
