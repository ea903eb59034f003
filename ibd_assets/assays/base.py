"""What an assay does: read a cohort onto its own scale, and normalize it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from ibd_assets.core.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Callable, Collection

    import numpy as np
    import polars as pl
    from numpy.typing import NDArray

    from ibd_assets.config.cohort import Cohort
    from ibd_assets.core.checks import Check
    from ibd_assets.core.matrix import Matrix


@dataclass(frozen=True)
class Loaded:
    """A cohort as loaded. Features and samples are unique and sorted by name.

    `sheet` has one row for each of `matrix.samples`, in that order. Its first column is the text
    column `sample_id`. `checks` reports whatever was inferred, repaired or dropped. `details` is
    JSON data for `normalize`: what it needs to know that the matrix cannot hold. `summaries` are
    further tables for the assay's own `contract`. `annotation` describes the features, in order.
    A matrix that may not fit in memory is `Streamed`.
    """

    matrix: Matrix
    sheet: pl.DataFrame
    checks: list[Check]
    details: dict[str, Any] = field(default_factory=dict)
    summaries: dict[str, pl.DataFrame] = field(default_factory=dict)
    annotation: pl.DataFrame | None = None
    # For the search for copies: one feature of each locus is used, and none whose locus is -1.
    loci: NDArray[np.int64] | None = None
    # What the raw files tell of each sample, for `Assay.judge_samples`.
    signals: pl.DataFrame | None = None
    # Where the samples shape each other's values: the cohort again, as if these had no part in it.
    refit: Callable[[Collection[str]], Loaded] | None = None


@dataclass(frozen=True)
class SampleQC:
    """`samples` and `donor_matches` are rows of those public tables. A sample with a cause in
    `dropped` leaves the cohort.

    `snps` are the genotyping probes of the others. `summaries` are tables for the `contract`.
    """

    samples: pl.DataFrame
    donor_matches: pl.DataFrame
    snps: Matrix | None
    summaries: dict[str, pl.DataFrame]
    checks: list[Check]


@dataclass(frozen=True)
class Normalized:
    """`state` is what the normalization learned, as JSON data, for cohorts that say `like`.

    A study that learns from the cohort leaves out its `unselectable` features, unless its `panel`
    names them. Models from elsewhere still read them.
    """

    matrix: Matrix
    state: dict[str, Any]
    checks: list[Check]
    unselectable: list[str] = field(default_factory=list)


class Assay(ABC):
    """One kind of measurement.

    An assay's module is imported to plan a run, so its methods import readers and numerics when
    called. Bad input raises `InputError`.
    """

    # Each is raised only when that step's results change.
    load_version: ClassVar[int]
    normalize_version: ClassVar[int]
    # A model is validated on every cohort whose assay gives the same kind of feature.
    feature_kind: ClassVar[str]
    # What is done to the values, as a sentence for a report's methods.
    wording: ClassVar[str] = ""
    # If not, the stored matrix serves as it is, and is not read for `normalize`.
    normalizes: ClassVar[bool] = True
    # The keys of references.yaml that `load` reads from `cohort.references`.
    references: ClassVar[tuple[str, ...]] = ()
    # A suite in data_contracts/ on the samples, the features and `Loaded.summaries`.
    contract: ClassVar[str | None] = None
    # Whether it has `judge_samples`, and its cohorts a QC page.
    has_sample_qc: ClassVar[bool] = False
    # Keys of cohort.yaml that mean nothing to this assay, and would otherwise be ignored.
    refused_keys: ClassVar[tuple[str, ...]] = ("reference_genes",)

    def check_keys(self, cohort: Cohort) -> None:
        for key in self.refused_keys:
            if getattr(cohort.config, key):
                raise InputError(
                    f"{cohort.place(key)}: the assay {cohort.config.assay} takes no `{key}`. "
                    "Remove the key, or correct `assay`."
                )

    def observed(self, loaded: Loaded) -> Matrix:
        """What the contract on raw data judges, in which only true gaps are missing."""
        return loaded.matrix

    def judge_samples(self, cohort: Cohort, loaded: Loaded, sheet: pl.DataFrame) -> SampleQC | None:
        """`sheet` has its derived columns, and `patient`."""
        return None

    def loads_like(self, cohort: Cohort) -> bool:
        """Whether the cohort takes from its `like` as it loads, and so gets `like_details`."""
        return False

    @abstractmethod
    def load(self, cohort: Cohort) -> Loaded: ...

    @abstractmethod
    def normalize(
        self, matrix: Matrix, details: dict[str, Any], like: dict[str, Any] | None
    ) -> Normalized:
        """With `like`, another cohort's `state`, no sample's result depends on the others.

        The result may take over the memory of `matrix`.
        """
