"""cohort.yaml."""

from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import StrictBool, StrictFloat, StrictInt, StrictStr

from ibd_assets.config.references import References
from ibd_assets.config.yaml_file import Keyword, Names, Section, Sql, locate

# They stand for cross-validated and pooled rows in `performance`.
RESERVED_NAMES = ("discovery", "all")
_PLINK_COMPANIONS = {
    ".bed": {"variants": ".bim", "people": ".fam"},
    ".pgen": {"variants": ".pvar", "people": ".psam"},
}


class CohortConfig(Section):
    assay: Keyword
    data: str
    scale: Keyword | None = None
    samples: str | None = None
    features: str | None = None
    platform: str | None = None
    constants: dict[str, StrictBool | StrictInt | StrictFloat | StrictStr | date | None] = {}
    columns: dict[str, Sql] = {}
    batches: Names = []
    reference_genes: Names = []
    like: str | None = None
    overlaps: Names = []
    description: str = ""
    simulated: bool = False


@dataclass(frozen=True)
class Source:
    """A file that a cohort names, with the worksheet after its `#`, if any."""

    path: Path
    worksheet: str | None = None

    def __str__(self) -> str:
        return f"{self.path}#{self.worksheet}" if self.worksheet else str(self.path)


def source_beside(yaml_file: Path, written: str) -> Source:
    whole = yaml_file.parent / written
    if "#" not in written or whole.exists():
        return Source(whole)
    name, _, worksheet = written.partition("#")
    return Source(yaml_file.parent / name, worksheet)


def plink_companions(data: Path) -> dict[str, Source]:
    companions = _PLINK_COMPANIONS.get(data.suffix, {})
    return {key: Source(data.with_suffix(end)) for key, end in companions.items()}


@dataclass(frozen=True)
class Cohort:
    name: str
    path: Path  # of cohort.yaml
    config: CohortConfig
    references: References = field(default_factory=References)
    manifest: Path | None = None  # from references.yaml, in place of `features`
    borrowed: bool = False  # new samples under another cohort's file, whose columns they may lack
    like_details: dict[str, Any] | None = None  # what the load of its `like` found, where needed

    def source(self, written: str) -> Source:
        """The file meant by `written`, a value of `data`, `samples` or `features`."""
        return source_beside(self.path, written)

    def sources(self) -> dict[str, Source]:
        """Every file that the cohort reads, by its key in cohort.yaml, and PLINK's companions."""
        written = {key: getattr(self.config, key) for key in ("data", "samples", "features")}
        sources = {key: self.source(value) for key, value in written.items() if value}
        if self.manifest:
            sources["features"] = Source(self.manifest)
        return sources | plink_companions(self.source(self.config.data).path)

    def place(self, *keys: str) -> str:
        """File, line and key, for the start of a message about cohort.yaml."""
        return locate(self.path, *keys)
