"""Judges methylation samples: their signal, their sex, their age and their donor.

A reader of raw arrays gives `signals`, with a row for every array that it read, failed or not:

    sample_id, median_log2_m, median_log2_u, failed_share, x_log2_intensity, y_log2_intensity

The last two are medians of log2(M + U), null or NaN without such probes. It then does this:

    failed = failed_arrays(place, signals)   # leave these out before fitting a normalization
    loaded = replace(from_betas(cohort, raw, sheet), signals=signals)

The betas keep their `rs` probes, and may hold the failed arrays or not. The step that loads a
cohort calls `judge` once the sheet has its derived columns, runs the contract, and drops and
names samples. It fits the normalization again without those of the wrong sex.
"""

from bisect import bisect_left

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ibd_assets.assays.base import Loaded, SampleQC
from ibd_assets.assays.methylation_columns import AGE_COLUMN
from ibd_assets.assays.stated import stated_age, stated_sex
from ibd_assets.config.cohort import Cohort
from ibd_assets.core.checks import Check, note, warning
from ibd_assets.core.errors import InputError, listing
from ibd_assets.core.matrix import Matrix, rows_in_block
from ibd_assets.quality.bounds import bound
from ibd_assets.stats.donors import FEWEST_SNPS, SAME_DONOR, Genotypes, agreement, call_genotypes
from ibd_assets.stats.sex import FEMALE_BELOW

_SIGNALS = (
    "median_log2_m",
    "median_log2_u",
    "failed_share",
    "x_log2_intensity",
    "y_log2_intensity",
)


def failed_arrays(place: str, signals: pl.DataFrame) -> list[str]:
    """The arrays on which too many probes fail detection. Refuses a cohort in which all do."""
    most = bound("methylation", "detection")
    failed = signals.filter(pl.col("failed_share") > most)["sample_id"].to_list()
    if len(failed) == signals.height:
        raise InputError(
            f"{place}: over {most:.0%} of the probes fail detection on every array, so none is "
            "left. Check that the manifest is that of these arrays."
        )
    return failed


def judge(cohort: Cohort, loaded: Loaded, sheet: pl.DataFrame) -> SampleQC:
    """`sheet` is complete, with `patient`. `loaded.signals` is None for a table of betas."""
    place, signals = cohort.place(), loaded.signals
    failed = [] if signals is None else failed_arrays(place, signals)
    samples, checks = _measure(place, sheet, signals, failed)
    samples = samples.with_columns(
        dropped=pl.when(pl.col("sample_id").is_in(failed))
        .then(pl.lit("failed probes"))
        .when(pl.col("stated_sex") != pl.col("predicted_sex"))
        .then(pl.lit("sex mismatch"))
    )
    kept = samples.filter(pl.col("dropped").is_null())
    if not kept.height:
        raise InputError(
            f"{place}: no sample is left, as every sound array contradicts the sheet's `sex`. "
            "Correct that column."
        )
    for (cause,), gone in samples.drop_nulls("dropped").group_by("dropped", maintain_order=True):
        names = listing(gone["sample_id"], most=gone.height)
        checks.append(warning("dropped_samples", f"{place}: dropped for {cause}: {names}."))

    snps = _snp_probes(loaded.matrix, kept["sample_id"])
    donors, pairs = _donors(snps, kept["patient"])
    samples = samples.join(donors, "sample_id", "left", maintain_order="left")
    tables = _contract_tables(samples, pairs)
    checks += _unchecked(samples, tables, raw=signals is not None)
    typed = (donors["n_snps"] >= FEWEST_SNPS).any()
    return SampleQC(samples, pairs, snps if typed else None, tables, checks)


def _measure(
    place: str, sheet: pl.DataFrame, signals: pl.DataFrame | None, failed: list[str]
) -> tuple[pl.DataFrame, list[Check]]:
    def column(*names: str) -> pl.Expr:
        found = [own for name in names for own in sheet.columns if own.lower() == name]
        return pl.col(found[0]) if found else pl.lit(None, pl.String)

    stated = sheet.select(
        "sample_id",
        "patient",
        stated_sex=column("sex", "gender"),  # the second is GenomeStudio's
        stated_age=column("age"),
        epigenetic_age=column(AGE_COLUMN).cast(pl.Float64, strict=False),
    )
    if signals is None:
        signals = sheet.select("sample_id", **dict.fromkeys(_SIGNALS, pl.lit(None)))
    measured = signals.select("sample_id", pl.col(_SIGNALS).cast(pl.Float64).fill_nan(None))
    samples = stated.join(measured, "sample_id", "full", coalesce=True).sort("sample_id")
    is_female = pl.col("y_log2_intensity") - pl.col("x_log2_intensity") < FEMALE_BELOW
    samples = samples.with_columns(
        stated_age(samples["stated_age"]),
        log2_intensity=(pl.col("median_log2_m") + pl.col("median_log2_u")) / 2,
        # On a failed array X and Y both lie at the background, which looks male.
        predicted_sex=pl.when(~pl.col("sample_id").is_in(failed)).then(
            pl.when(is_female).then(pl.lit("F")).when(~is_female).then(pl.lit("M"))
        ),
    )
    sex, checks = stated_sex(place, samples["stated_sex"], samples["predicted_sex"])
    return samples.with_columns(sex), checks if samples["predicted_sex"].count() else []


def _snp_probes(betas: Matrix, samples: pl.Series) -> Matrix:
    # Features are sorted, and ":" follows the digits.
    rows = slice(bisect_left(betas.features, "rs0"), bisect_left(betas.features, "rs:"))
    names, columns = betas.features[rows], np.isin(betas.samples, samples.to_list())
    values = betas.take(rows) if names else np.empty((0, len(columns)), np.float32)
    return Matrix(names, samples.to_list(), values[:, columns])


def _donors(snps: Matrix, patients: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each sample's closest other patient; and the pairs of one donor or of one patient."""
    genotypes, ids = call_genotypes(snps.values), pl.Series(snps.samples)
    codes, size = patients.rank("dense").to_numpy(), rows_in_block(len(ids))
    blocks = (_compare(genotypes, codes, slice(at, at + size)) for at in range(0, len(ids), size))
    own, others, a, b, scores = map(np.concatenate, zip(*blocks, strict=True))
    samples = {
        "sample_id": ids,
        "n_snps": genotypes.weights.sum(axis=0).astype(np.int32),
        "agreement_own_patient": own,
        "agreement_other_patients": others,
    }
    pairs = {
        "sample_id": ids.gather(a),
        "patient": patients.gather(a),
        "other_sample_id": ids.gather(b),
        "other_patient": patients.gather(b),
        "agreement": scores,
        "same_donor": scores > SAME_DONOR,
        "conflict": (scores > SAME_DONOR) != (codes[a] == codes[b]),
    }
    return pl.DataFrame(samples, nan_to_null=True), pl.DataFrame(pairs)


def _compare(
    genotypes: Genotypes, patients: NDArray[np.integer], rows: slice
) -> tuple[NDArray[np.generic], ...]:
    """Some samples against all, since all against all may not fit in memory.

    Each one's lowest score with its own patient and highest with another; and, of its pairs with
    later samples of its donor or patient, both indexes and the score.
    """
    scores = agreement(Genotypes(genotypes.calls[:, :, rows]), genotypes)
    np.fill_diagonal(scores[:, rows], np.nan)
    same_patient = patients[rows, None] == patients
    paired = (scores > SAME_DONOR) | same_patient & ~np.isnan(scores)
    a, b = np.nonzero(np.triu(paired, rows.start))
    own = np.fmin.reduce(np.where(same_patient, scores, np.nan), axis=1)
    others = np.fmax.reduce(np.where(same_patient, np.nan, scores), axis=1)
    return own, others, a + rows.start, b, scores[a, b]


def _contract_tables(samples: pl.DataFrame, pairs: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Only what could be measured, so that no check passes for want of data."""
    kept = samples.filter(pl.col("dropped").is_null())
    stated, predicted = pl.col("stated_sex"), pl.col("predicted_sex")
    named = pl.format("{} (stated {}, predicted {})", "sample_id", stated, predicted)
    ages = pl.col("stated_age", "epigenetic_age").round().cast(pl.Int64)
    tables = {
        "signals": samples.select("sample_id", "log2_intensity", "failed_share"),
        "sexes": samples.select(named, agrees=stated == predicted),
        "ages": kept.with_columns(gap=(pl.col("epigenetic_age") - pl.col("stated_age")).abs())
        .with_columns(ages)
        .select(
            pl.format("{} (stated {}, epigenetic {})", "sample_id", "stated_age", "epigenetic_age"),
            "gap",
        ),
        "donors": kept.select(
            "sample_id", one_patient=pl.col("agreement_other_patients") <= SAME_DONOR
        ),
        "patients": pairs.filter(pl.col("patient") == pl.col("other_patient")).select(
            pl.format("{} and {} of {}", "sample_id", "other_sample_id", "patient"), "same_donor"
        ),
    }
    known = {name: table.drop_nulls() for name, table in tables.items()}
    return {name: table for name, table in known.items() if table.height}


def _unchecked(samples: pl.DataFrame, tables: dict[str, pl.DataFrame], *, raw: bool) -> list[Check]:
    fix = "Derive it under `columns` if the sheet calls it otherwise."
    causes = {}
    if not raw:
        causes["sex"] = "Intensity, detection and sex are not checked: they need IDAT files."
    elif "sexes" not in tables:
        causes["sex"] = f"Sex is not checked: it needs probes on X and Y, and a column `sex`. {fix}"
    if "ages" not in tables:
        causes["age"] = (
            f"Age is not checked: it needs a `clock`, and a column `age` in years. {fix}"
        )
    untyped = samples.filter(pl.col("n_snps") < FEWEST_SNPS)["sample_id"]
    if len(untyped):
        which = "" if len(untyped) == samples["n_snps"].count() else f" for {listing(untyped)}"
        causes["donors"] = (
            f"Donors are not checked{which}: that needs clear genotypes at {FEWEST_SNPS} of the "
            "`rs` probes."
        )
    return [note(f"{name}_unchecked", cause) for name, cause in causes.items()]
