"""Reference tables that are downloaded from their owners into a home."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import yaml

from ibd_assets.config.cohort import Source
from ibd_assets.config.home import Home
from ibd_assets.config.references import read_references
from ibd_assets.core.errors import InputError
from ibd_assets.readers.aliases import read_aliases
from ibd_assets.readers.gene_sets import read_gene_sets
from ibd_assets.readers.interactions import read_interactions, read_protein_names
from ibd_assets.readers.methylation_references import read_blood_reference, read_clock
from ibd_assets.sources.download import derive, download
from ibd_assets.sources.manifests import MANIFEST_URLS, fetch_manifest, unneeded_manifests
from ibd_assets.sources.supplements import fetch_supplement

_MSIGDB, _STRING = "2024.1.Hs", "v12.0"
_SPRINGER = "https://static-content.springer.com/esm/art%3A10.1186%2F"
_LIST = "gene_sets"  # the one key that names several files
_ENTRY = rb"(?m)^\s*[^#\s]"


@dataclass(frozen=True)
class ReferenceTable:
    key: str  # in references.yaml
    owner: str
    file: str
    url: str
    fetch: Callable[[str, Path], object]  # from that address; it refuses a damaged download

    @property
    def address(self) -> str:
        return os.environ.get(f"IBD_{self.key.upper()}_URL") or self.url


def _fetch_gene_sets(folder: str, target: Path) -> None:
    download(f"{folder}/{target.name}", target, read_gene_sets)


def _fetch_interactions(folder: str, target: Path) -> None:
    """Keeps only the pairs that can make an edge, so that no study reads millions of others."""

    def write(draft: Path) -> None:
        def fetch(kind: str, read: Callable[[Source], object]) -> Path:
            name = f"9606.protein.{kind}.{_STRING}.txt.gz"
            return download(f"{folder}/protein.{kind}.{_STRING}/{name}", draft.parent / name, read)

        names = Source(fetch("info", read_protein_names))
        fetch("links.detailed", lambda links: read_interactions(links, names).write_csv(draft))

    derive(target, write)


TABLES = [
    ReferenceTable(
        "gene_aliases",
        "HGNC, genenames.org",
        "hgnc_complete_set.txt",
        "https://storage.googleapis.com/public-download-files/hgnc/tsv/tsv/hgnc_complete_set.txt",
        partial(download, read=read_aliases),
    ),
    *(
        ReferenceTable(
            "gene_sets",
            "MSigDB, gsea-msigdb.org",
            f"{collection}.v{_MSIGDB}.symbols.gmt",
            f"https://data.broadinstitute.org/gsea-msigdb/msigdb/release/{_MSIGDB}",
            _fetch_gene_sets,
        )
        for collection in ("h.all", "c5.go.bp", "c5.go.cc", "c5.go.mf")
    ),
    ReferenceTable(
        "interactions",
        "STRING, string-db.org",
        f"string_experimental.{_STRING}.csv",
        "https://stringdb-downloads.org/download",
        _fetch_interactions,
    ),
    *(
        ReferenceTable(key, "Illumina, illumina.com", f"{key}.csv", url, fetch_manifest)
        for key, url in MANIFEST_URLS.items()
    ),
    ReferenceTable(
        "clock",
        "Horvath 2013, Genome Biology 14:R115",
        "horvath2013.csv",
        f"{_SPRINGER}gb-2013-14-10-r115/MediaObjects/13059_2013_3156_MOESM3_ESM.csv",
        partial(
            fetch_supplement,
            columns=["CoefficientTraining", "medianByCpG"],
            n_rows=354,
            read=read_clock,
        ),
    ),
    ReferenceTable(
        "blood_reference",
        "Salas et al. 2018, Genome Biology 19:64",
        "idol_blood.csv",
        f"{_SPRINGER}s13059-018-1448-7/MediaObjects/13059_2018_1448_MOESM4_ESM.csv",
        partial(
            fetch_supplement,
            columns=["CD8T", "CD4T", "NK", "Bcell", "Mono", "Neu"],
            n_rows=450,
            read=read_blood_reference,
        ),
    ),
]


def add_references(home: Home) -> Iterator[str]:
    """Adds each table that references.yaml lacks, and says what became of it.

    What failed is raised at the end, so that it stops no other table.
    """
    failures, unneeded = [], unneeded_manifests(home)
    for table in TABLES:
        if table.key in unneeded:
            continue
        try:
            yield _add(home, table)
        except InputError as error:
            failures.append(str(error))
    if failures:
        raise InputError("\n".join(dict.fromkeys(failures)))


def _add(home: Home, table: ReferenceTable) -> str:
    path, file = home.references, f"references/{table.file}"
    named = read_references(path).files(table.key) if re.search(_ENTRY, _text(path)) else []
    if table.key == _LIST:
        named = [other for other in named if other.name.removesuffix(".gz") == table.file]
    if named and (named[0].exists() or named[0] != home.root / file):
        return f"{table.key}: kept {named[0]}, which {path.name} already names."
    table.fetch(table.address, home.root / file)
    if not named:
        _add_entry(path, table.key, file)
    return f"{table.key}: added {file}, from {table.owner}."


def _text(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _add_entry(path: Path, key: str, file: str) -> None:
    """As text, since a YAML library would drop the comments."""
    text = _text(path)
    before = yaml.safe_load(text) or {}
    listed = before.get(key) or []
    value = [*(listed if isinstance(listed, list) else [listed]), file] if key == _LIST else file
    for changed in _edits(text, key, file):
        with suppress(yaml.YAMLError):
            if yaml.safe_load(changed) == before | {key: value}:
                break
    else:
        raise InputError(
            f"{path}: a line cannot be added to this layout. The table is downloaded; add "
            f"`{file}` under `{key}` by hand."
        )
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    draft.write_bytes(changed)
    draft.replace(target)


def _edits(text: bytes, key: str, file: str) -> Iterator[bytes]:
    """One for each way in which the key may be written, if it is. Not all of them fit."""
    end = b"\r\n" if b"\r\n" in text else b"\n"
    text += end if text and not text.endswith(b"\n") else b""
    name, new = key.encode(), file.encode()
    start, rest = rb"^(?:\xef\xbb\xbf)?%s *:" % name, rb"(?= *(?:#.*)?\r?$)"
    empty = rb"(%s)(?: +(?:null|~|\[ *\]))?%s" % (start, rest)
    edits = [(empty, rb"\1 [%s]" if key == _LIST else rb"\1 %s")]
    if key == _LIST:
        edits += [
            (rb"%s.*\n(?:(?: *(?:#.*)?\r?\n)*( *- +).*\n)+" % start, rb"\g<0>\1%s" + end),
            (rb"(%s\s*\[[^]]*[^],\s])" % start, rb"\1, %s"),
            (rb"(%s +)([^#\s].*?)%s" % (start, rest), rb"\1[\2, %s]"),
        ]
    for pattern, replacement in edits:
        yield re.sub(pattern, replacement % new, text, flags=re.MULTILINE)
    if not re.search(start, text, re.MULTILINE):
        yield text + name + (b":" + end + b"  - " if key == _LIST else b": ") + new + end
