"""Illumina's manifests. They are large, so a home gets only those that its IDAT files need."""

import shutil
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from ibd_assets.config.cohort import Cohort, CohortConfig, Source
from ibd_assets.config.home import Home
from ibd_assets.config.yaml_file import read_yaml
from ibd_assets.core.errors import InputError
from ibd_assets.readers.array_design import read_design
from ibd_assets.readers.idat_folder import wanted_manifest
from ibd_assets.sources.download import derive, download

_WEBDATA = "https://webdata.illumina.com/downloads/productfiles"
_SUPPORT = "https://support.illumina.com/content/dam/illumina-support/documents/downloads"
MANIFEST_URLS = {
    "manifest_450k": f"{_WEBDATA}/humanmethylation450/humanmethylation450_15017482_v1-2.csv",
    "manifest_epic": (
        f"{_WEBDATA}/methylationEPIC/infinium-methylationepic-v-1-0-b5-manifest-file-csv.zip"
    ),
    "manifest_epic_v2": (
        f"{_SUPPORT}/productfiles/methylationepic/"
        "InfiniumMethylationEPICv2.0ProductFiles(ZIPFormat).zip"
    ),
}


def unneeded_manifests(home: Home) -> set[str]:
    wanted = set()
    for name, path in home.cohort_files().items():
        with suppress(InputError):  # `ibd check` says what is wrong with it
            wanted.add(wanted_manifest(Cohort(name, path, read_yaml(path, CohortConfig))))
    return MANIFEST_URLS.keys() - wanted


def fetch_manifest(url: str, target: Path) -> None:
    def write(draft: Path) -> None:
        download(url, draft.with_name("download"), lambda fetched: _unpack(fetched, draft))

    derive(target, write)


def _unpack(fetched: Source, draft: Path) -> None:
    """In an archive, the manifest is the largest CSV file."""
    try:
        with fetched.path.open("rb") as file, draft.open("wb") as copy:
            if not file.peek(2).startswith(b"PK"):
                shutil.copyfileobj(file, copy)
            else:
                archive = zipfile.ZipFile(file)
                tables = [one for one in archive.infolist() if one.filename.endswith(".csv")]
                shutil.copyfileobj(archive.open(max(tables, key=lambda t: t.file_size)), copy)
        read_design(Source(draft))
    except zipfile.BadZipFile, zlib.error, ValueError, InputError:
        raise InputError("it is not a whole manifest") from None
