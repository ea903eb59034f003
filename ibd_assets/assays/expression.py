"""Gene expression from arrays, or from sequencing once scaled (TPM, log CPM)."""

from typing import TYPE_CHECKING, Any

from ibd_assets.assays.base import Assay, Loaded, Normalized
from ibd_assets.core.checks import note
from ibd_assets.core.errors import InputError

if TYPE_CHECKING:
    from ibd_assets.config.cohort import Cohort
    from ibd_assets.core.matrix import Matrix

# Quantile normalization assumes that most features do not change, which a panel belies.
MIN_FEATURES_TO_NORMALIZE = 1_000
# A rank means the same in two cohorts only among much the same features.
_LIKE_TOLERANCE = 0.05


class Expression(Assay):
    load_version = 1
    normalize_version = 1
    feature_kind = "gene"
    wording = (
        "Log2 expression was quantile normalized in each cohort with at least "
        f"{MIN_FEATURES_TO_NORMALIZE:,} features."
    )
    references = ("gene_aliases",)

    def load(self, cohort: Cohort) -> Loaded:
        from ibd_assets.assays.expression_scale import SCALES, find_scale, log2_in_place
        from ibd_assets.assays.genes import gene_matrix
        from ibd_assets.assays.tables import assemble, read_tables, stated_scale

        stated_scale(cohort, SCALES)  # a misspelling is refused before the long read
        raw, sheet = read_tables(cohort)
        scale, scale_checks = find_scale(cohort, raw)
        matrix, gene_checks = gene_matrix(cohort, raw)
        checks = raw.checks + scale_checks + gene_checks
        if scale == "linear":
            checks += log2_in_place(cohort.source(cohort.config.data), matrix.values)
        return assemble(cohort, matrix, sheet, checks)

    def normalize(
        self, matrix: Matrix, details: dict[str, Any], like: dict[str, Any] | None
    ) -> Normalized:
        import numpy as np

        from ibd_assets.core.matrix import Matrix

        count = len(matrix.features)
        if like is not None and like["target"] is None:
            return _skipped(matrix, "the cohort named in `like` was not normalized either")
        if like is None and count < MIN_FEATURES_TO_NORMALIZE:
            return _skipped(matrix, f"{count:,} features are under {MIN_FEATURES_TO_NORMALIZE:,}")

        from ibd_assets.stats.quantile import quantile_normalize, quantile_target

        target = quantile_target(matrix.values) if like is None else np.array(like["target"])
        if abs(count - len(target)) > _LIKE_TOLERANCE * len(target):
            raise InputError(
                f"This cohort has {count:,} features, but the one named in `like` was quantile "
                f"normalized on {len(target):,}, so their ranks cannot be compared. Supply the "
                "same features, or remove `like` from cohort.yaml."
            )
        values = quantile_normalize(matrix.values, target).astype(np.float32, copy=False)
        origin = "its own mean" if like is None else "the `like` cohort's"
        return Normalized(
            Matrix(matrix.features, matrix.samples, values),
            {"target": target.tolist()},
            [note("normalization", f"Quantile normalized to {origin} distribution.")],
        )


def _skipped(matrix: Matrix, reason: str) -> Normalized:
    message = f"Quantile normalization was skipped: {reason}."
    return Normalized(matrix, {"target": None}, [note("normalization", message)])
