"""Genotypes, as the dosage of each variant's ALT allele."""

from typing import TYPE_CHECKING, Any

from ibd_assets.assays.base import Assay, Loaded, Normalized

if TYPE_CHECKING:
    from ibd_assets.config.cohort import Cohort
    from ibd_assets.core.matrix import Matrix


class Genotype(Assay):
    load_version = 1
    normalize_version = 1
    feature_kind = "variant"
    wording = "Genotypes were taken as dosages of the alternative allele."
    normalizes = False
    contract = "genotype"
    refused_keys = ("reference_genes", "scale", "features", "platform", "batches")

    def load(self, cohort: Cohort) -> Loaded:
        from ibd_assets.assays.genotype_dosages import load_dosages

        return load_dosages(cohort)

    def normalize(
        self, matrix: Matrix, details: dict[str, Any], like: dict[str, Any] | None
    ) -> Normalized:
        return Normalized(matrix, {}, [])
