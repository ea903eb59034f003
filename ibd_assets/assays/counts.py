"""Read counts from RNA sequencing."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ibd_assets.assays.base import Assay, Loaded, Normalized

if TYPE_CHECKING:
    from ibd_assets.config.cohort import Cohort
    from ibd_assets.core.matrix import Matrix


class Counts(Assay):
    load_version = 1
    normalize_version = 1
    feature_kind = "gene"
    wording = (
        "Read counts were divided by DESeq2's size factors (except in a panel without reference "
        "genes) and taken as log2(x + 1)."
    )
    references = ("gene_aliases",)
    refused_keys = ("scale",)

    def load(self, cohort: Cohort) -> Loaded:
        from ibd_assets.assays.counts_table import count_matrix
        from ibd_assets.assays.reference_genes import reference_genes
        from ibd_assets.assays.tables import assemble, read_tables

        raw, sheet = read_tables(cohort)
        matrix, checks = count_matrix(cohort, raw)
        loaded = assemble(cohort, matrix, sheet, checks)
        references = reference_genes(cohort, loaded.matrix.features)
        return replace(loaded, details={"reference_genes": references})

    def normalize(
        self, matrix: Matrix, details: dict[str, Any], like: dict[str, Any] | None
    ) -> Normalized:
        from ibd_assets.assays.counts_depth import normalize_depth

        return normalize_depth(matrix, details["reference_genes"], like)
