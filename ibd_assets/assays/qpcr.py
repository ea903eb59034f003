"""Quantitative PCR: threshold cycles (Ct), relative to housekeeping genes."""

from typing import TYPE_CHECKING, Any

from ibd_assets.assays.base import Assay, Loaded, Normalized

if TYPE_CHECKING:
    from ibd_assets.config.cohort import Cohort
    from ibd_assets.core.matrix import Matrix


class Qpcr(Assay):
    """The matrix has a gap where no well gave a Ct. `details` lists those that are non-detects."""

    load_version = 3
    normalize_version = 1
    feature_kind = "gene"
    wording = "qPCR replicates were averaged, and taken as −ΔCt against the reference genes."
    references = ("gene_aliases",)
    refused_keys = ("scale",)

    def load(self, cohort: Cohort) -> Loaded:
        from ibd_assets.assays.qpcr_replicates import average_replicates
        from ibd_assets.assays.qpcr_samples import read_wells

        return average_replicates(cohort, *read_wells(cohort))

    def observed(self, loaded: Loaded) -> Matrix:
        from ibd_assets.assays.qpcr_delta import fill_undetected

        undetected = loaded.details["undetected"]
        return fill_undetected(loaded.matrix, undetected, dict.fromkeys(undetected, 0))

    def normalize(
        self, matrix: Matrix, details: dict[str, Any], like: dict[str, Any] | None
    ) -> Normalized:
        from ibd_assets.assays.qpcr_delta import negative_delta_ct

        return negative_delta_ct(matrix, details["reference_genes"], details["undetected"], like)
