"""DNA methylation from tables of beta or M values, or from IDAT files."""

from typing import TYPE_CHECKING, Any

from ibd_assets.assays.base import Assay, Loaded, Normalized, SampleQC

if TYPE_CHECKING:
    import polars as pl

    from ibd_assets.config.cohort import Cohort
    from ibd_assets.core.matrix import Matrix


class Methylation(Assay):
    """Every probe is loaded, as a beta. Normalization only removes probes."""

    load_version = 3
    normalize_version = 2
    feature_kind = "CpG"
    wording = (
        "Methylation was taken as beta values, without control probes and, where annotated, those "
        "on the sex chromosomes or with a SNP at the CpG. Gap probes could not be selected."
    )
    references = ("blood_reference", "clock", "snp_probes")
    contract = "methylation"
    has_sample_qc = True

    def load(self, cohort: Cohort) -> Loaded:
        from ibd_assets.assays.methylation_betas import from_betas
        from ibd_assets.assays.methylation_scale import SCALES, to_betas
        from ibd_assets.assays.tables import read_tables, stated_scale
        from ibd_assets.readers.idat_folder import refuse_single_scan

        if _has_arrays(cohort):
            from ibd_assets.assays.idat.load import load_arrays

            return load_arrays(cohort)
        refuse_single_scan(cohort.source(cohort.config.data).path)
        stated_scale(cohort, SCALES)  # a misspelling is refused before the long read
        raw, sheet = read_tables(cohort)
        raw.checks.extend(to_betas(cohort, raw))
        return from_betas(cohort, raw, sheet)

    def loads_like(self, cohort: Cohort) -> bool:
        return bool(cohort.config.like) and _has_arrays(cohort)

    def judge_samples(self, cohort: Cohort, loaded: Loaded, sheet: pl.DataFrame) -> SampleQC:
        from ibd_assets.assays.methylation_qc import judge

        return judge(cohort, loaded, sheet)

    def normalize(
        self, matrix: Matrix, details: dict[str, Any], like: dict[str, Any] | None
    ) -> Normalized:
        from ibd_assets.assays.methylation_probes import filter_probes

        return filter_probes(matrix, details["unwanted"], like)


def _has_arrays(cohort: Cohort) -> bool:
    return cohort.source(cohort.config.data).path.is_dir()
