"""Where things are in a home."""

import os
from dataclasses import dataclass
from pathlib import Path

from ibd_assets.core.errors import InputError

HOME_VARIABLE = "IBD_HOME"


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def at(cls, given: Path | None = None, default: str = ".") -> Home:
        """The folder given, else $IBD_HOME, else `default`."""
        return cls(Path(given or os.environ.get(HOME_VARIABLE) or default).expanduser().resolve())

    @property
    def cohorts(self) -> Path:
        return self.root / "cohorts"

    @property
    def studies(self) -> Path:
        return self.root / "studies"

    @property
    def expression_models(self) -> Path:
        return self.root / "expression_models"

    @property
    def references(self) -> Path:
        return self.root / "references.yaml"

    @property
    def results(self) -> Path:
        return self.root / "results.duckdb"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def state(self) -> Path:
        return self.root / ".ibd"

    def require(self) -> None:
        if not any(folder.is_dir() for folder in (self.cohorts, self.studies, self.state)):
            raise InputError(
                f"{self.root} is not a home: it has no folder cohorts/ or studies/. Name a home "
                f"with --home or ${HOME_VARIABLE}, or see one made by `ibd demo`."
            )

    def cohort_files(self) -> dict[str, Path]:
        """Each cohort folder's cohort.yaml, present or not."""
        return {
            folder.name: folder / "cohort.yaml"
            for folder in _visible(self.cohorts)
            if folder.is_dir()
        }

    def study_files(self) -> dict[str, Path]:
        return _yaml_files(self.studies)

    def expression_model_files(self) -> dict[str, Path]:
        return _yaml_files(self.expression_models)

    def relative(self, text: object) -> str:
        """`text` with its paths relative to the home, so that it still holds after a move."""
        return str(text).replace(f"{self.root}{os.sep}", "")


def _yaml_files(folder: Path) -> dict[str, Path]:
    files = [path for path in _visible(folder) if path.suffix.lower() in (".yaml", ".yml")]
    # Of two files with one stem, the other keeps its suffix in its name, and is not lost.
    named: dict[str, Path] = {}
    for path in files:
        taken = path.stem in named or path.stem.lower() == "index.html"  # in reports/
        named[path.name if taken else path.stem] = path
    return named


def _visible(folder: Path) -> list[Path]:
    """The entries that are not hidden, or left by editors and archivers."""
    entries = sorted(folder.iterdir()) if folder.is_dir() else []
    return [path for path in entries if not path.name.startswith((".", "~", "__"))]
