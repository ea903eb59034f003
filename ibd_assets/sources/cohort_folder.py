"""A new cohort folder, from a GEO accession or from files."""

import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import yaml

from ibd_assets.config.cohort import RESERVED_NAMES, Source, plink_companions
from ibd_assets.config.home import Home
from ibd_assets.core.errors import InputError
from ibd_assets.readers import limits
from ibd_assets.readers.columns import samples_in_rows, value_columns
from ibd_assets.readers.formats import open_table
from ibd_assets.readers.geo import GeoSheet
from ibd_assets.readers.idat_folder import find_arrays, refuse_single_scan
from ibd_assets.readers.idat_sheet import find_sheet
from ibd_assets.readers.sheet import read_sheet
from ibd_assets.readers.soft import GeoFile, is_geo
from ibd_assets.sources import geo
from ibd_assets.sources.cohort_yaml import cohort_yaml, registered

_NAME = re.compile(r"[^\W_][\w.-]{0,99}")
_NO_SHEET = "There is no sample sheet, so no outcome: name one as `samples`."


@dataclass(frozen=True)
class Request:
    """The arguments of `ibd add`, as typed."""

    source: str
    name: str | None = None
    assay: str | None = None
    samples: str | None = None
    features: str | None = None
    platform: str | None = None


@dataclass(frozen=True)
class Added:
    path: Path  # of cohort.yaml
    from_registry: bool
    notes: list[str]


@dataclass
class _Plan:
    files: dict[str, Source]
    assay: str
    platform: str | None
    series: str = ""
    sheet: pl.DataFrame | None = None
    title: str = ""
    notes: list[str] = field(default_factory=list)
    idats: list[Path] = field(default_factory=list)


def add_cohort(home: Home, request: Request) -> Added:
    """Only an accession uses the network."""
    written = {"data": request.source, "samples": request.samples, "features": request.features}
    accession = request.source.strip().upper()
    online = bool(geo.SERIES.fullmatch(accession)) and not _is_data(Path(request.source))
    if online:
        del written["data"]
    platform = request.platform.strip().upper() if request.platform else None
    if platform and not geo.PLATFORM.fullmatch(platform):
        raise InputError(f"--platform: {request.platform!r} is not an accession such as GPL570.")
    files = {key: _local(value, key == "data") for key, value in written.items() if value}
    if online:
        _require_free(home, request.name or accession)
        files = {"data": Source(geo.fetch_series(accession, platform))} | files

    plan = _Plan(files, request.assay or "expression", platform)
    if files["data"].path.is_dir():
        _describe_arrays(plan, request)
    else:
        refuse_single_scan(files["data"].path)
        _describe(plan, request, online)
    stem = re.sub(r"[^\w-]+", "_", files["data"].path.name.split(".")[0]).strip("_-")
    name = request.name or plan.series or stem
    _require_free(home, name)
    # The registry's SQL is written for GEO's own sample sheet.
    ready = registered(plan.series) if _is_geo(files.get("samples", files["data"])) else None
    _write(home.cohorts / name, plan, ready, name)
    return Added(home.cohorts / name / "cohort.yaml", ready is not None, plan.notes)


def _is_data(path: Path) -> bool:
    return path.is_file() or any(".idat" in file.name.lower() for file in path.rglob("*"))


def _is_geo(source: Source) -> bool:
    return not source.path.is_dir() and is_geo(source)


def _local(written: str, may_be_folder: bool = False) -> Source:
    whole = Path(written).expanduser()
    if may_be_folder and whole.is_dir():
        return Source(whole.resolve())
    name, _, worksheet = str(whole).rpartition("#")
    source = Source(Path(name), worksheet) if name and not whole.exists() else Source(whole)
    if not source.path.is_file():
        raise InputError(
            f"{source.path}: there is no such file. Name a table, a workbook or a GEO file; the "
            "source may also be a folder of IDAT files, an accession such as GSE12251, or the word "
            "`references`."
        )
    return source


def _require_free(home: Home, name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{name!r} cannot name a cohort. Choose a --name of letters, digits, '_', '-' and '.'."
        )
    if name in RESERVED_NAMES:
        raise InputError(f"The results use the name {name!r} themselves. Choose another --name.")
    for entry in home.cohorts.glob("*"):
        if entry.name.casefold() == name.casefold():
            raise InputError(f"{entry} already exists, and was left as it is. Choose a --name.")


def _describe(plan: _Plan, request: Request, online: bool) -> None:
    """Reads what the files say of their samples, and refuses those that cannot be read."""
    data, samples = plan.files["data"], plan.files.get("samples")
    if is_geo(data):
        _describe_series(plan, request, online)
    elif plan.assay in ("expression", "counts"):
        table = open_table(data)
        if samples == data or (not samples and samples_in_rows(table, None)):
            wide = len(table.header) > limits.MAX_PANEL_COLUMNS
            plan.sheet = read_sheet(table, set(value_columns(table)) if wide else ()).frame
        elif not samples:
            plan.notes.append(_NO_SHEET)
    if samples and samples != data:
        _describe_sheet(plan, samples)


def _describe_sheet(plan: _Plan, samples: Source) -> None:
    plan.sheet = read_sheet(open_table(samples, "samples", plan.platform)).frame
    if is_geo(samples):
        plan.series = GeoFile(samples).series.accession


def _describe_arrays(plan: _Plan, request: Request) -> None:
    folder = plan.files["data"].path
    plan.idats = [
        path for array in find_arrays(folder) for paths in array.files.values() for path in paths
    ]
    if request.assay not in (None, "methylation"):
        raise InputError(f"{folder}: IDAT files load as methylation. Leave out --assay.")
    plan.assay = "methylation"
    if samples := plan.files.get("samples") or find_sheet(folder):
        plan.files["samples"] = samples
        _describe_sheet(plan, samples)
    else:
        plan.notes.append(_NO_SHEET)


def _describe_series(plan: _Plan, request: Request, online: bool) -> None:
    file = GeoFile(plan.files["data"])
    samples = file.samples_on(plan.platform)
    file.require_values(samples)
    platform = samples[0]["platform_id"]
    plan.series, plan.title = file.series.accession, file.series["title"]
    plan.sheet = read_sheet(GeoSheet(file, platform)).frame
    if not request.assay and file.series["type"].startswith("Methylation"):
        plan.assay = "methylation"
    if "features" in plan.files or plan.assay == "methylation":
        return
    if any(one.accession == platform and one.n_rows for one in file.platforms):
        plan.files["features"] = file.source
    elif geo.PLATFORM.fullmatch(platform):
        if online:
            found = geo.fetch_annotation(request.source.strip().upper(), platform)
        else:
            found = geo.annotation_at_hand(platform, file.source.path.parent)
        if found:
            plan.files["features"] = Source(found)
            plan.notes.append(f"Probes map to genes by {found.name}.")
        else:
            plan.notes.append(
                f"No annotation of {platform} is at hand, so probes are not mapped to genes. Put "
                f"{geo.annotation_url(platform)} or the platform's table from GEO in the cohort's "
                "folder, and name it as `features` in cohort.yaml."
            )


def _write(folder: Path, plan: _Plan, ready: str | None, name: str) -> None:
    copies: dict[Path, str] = {}
    entries: dict[str, object] = {"assay": plan.assay} | dict.fromkeys(("data", "features"))
    for key, source in plan.files.items():
        if source.path.is_dir():
            entries[key] = "idats"
            copies |= {path: f"idats/{path.relative_to(source.path)}" for path in plan.idats}
            continue
        file = source.path.name.replace("#", "_").lstrip(".~")
        clash = file.casefold() in (*map(str.casefold, copies.values()), "cohort.yaml")
        file = copies.setdefault(source.path.resolve(), f"{key}_{file}" if clash else file)
        entries[key] = f"{file}#{source.worksheet}" if source.worksheet else file
    for companion in plink_companions(plan.files["data"].path).values():
        path = _local(str(companion.path)).path
        copies[path.resolve()] = Path(str(entries["data"])).with_suffix(path.suffix).name
    entries["platform"] = plan.platform
    if not _is_geo(plan.files["data"]):
        entries["scale"] = None  # the registry's is that of the series matrix
    overlaps = yaml.safe_load(registered(plan.series) or "{}").get("overlaps", [])
    if geo.SERIES.fullmatch(plan.series) and name != plan.series:
        # Studies and other cohorts know these patients by the accession.
        entries["overlaps"] = [plan.series, *overlaps]
    elif overlaps and not ready:
        entries["overlaps"] = overlaps
    heading = [f"{plan.series}: {plan.title}"] if plan.title else []
    text = cohort_yaml(entries, heading + plan.notes, plan.sheet, ready)

    folder.parent.mkdir(parents=True, exist_ok=True)
    # Hidden, so that neither a run nor the sensor sees half a cohort.
    with TemporaryDirectory(prefix=".adding-", dir=folder.parent) as hidden:
        draft = Path(hidden, "cohort")
        draft.mkdir()
        for path, file in copies.items():
            (draft / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, draft / file)
        (draft / "cohort.yaml").write_text(text, "utf-8")
        try:
            draft.rename(folder)  # fails if a cohort took the name meanwhile
        except OSError:
            _require_free(Home(folder.parent.parent), name)
            raise
