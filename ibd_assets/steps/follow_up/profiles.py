"""The step that describes the predictors: means by outcome, genes, and associations."""

import json
from dataclasses import replace
from functools import cache, partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ibd_assets.config.cohort import Source
from ibd_assets.core.errors import InputError
from ibd_assets.core.hashing import digest
from ibd_assets.evaluation.scaling import scaling_of
from ibd_assets.interpretation.comparison import compare
from ibd_assets.interpretation.cpg_genes import cpg_genes
from ibd_assets.readers.enhancers import read_enhancers
from ibd_assets.readers.manifest import read_manifest
from ibd_assets.steps import patient_columns
from ibd_assets.steps.follow_up import visits
from ibd_assets.steps.follow_up.findings import Findings, NotAskedFor
from ibd_assets.steps.job import Context, Outcome
from ibd_assets.steps.sheets import require_column


def profile(context: Context) -> Outcome:
    findings, first = Findings(context), visits.baseline(context)
    chosen = visits.measure_corrected(context, first, visits.predictors(context))
    findings.add("predictor_means", group_means(chosen))

    betas, everything = visits.measures_cpgs(context), cache(lambda: visits.measure(context, first))

    def associate(name: str) -> str:
        marker, measured = marker_values(context, first, name), everything()
        known = np.isfinite(marker)
        values = measured.values if known.all() else np.compress(known, measured.values, axis=1)
        per_sd = marker[known] / marker[known].std(ddof=1)
        tested = compare(values, per_sd, measured.batches[known], betas=betas)
        n_known = int(known.sum())
        findings.add_comparison(
            f"association: {name}", measured.features, tested, n_known, only=chosen.features
        )
        return "" if known.all() else f"Left out {len(known) - n_known:,} patients without {name}."

    for name in context.study.config.associations:
        findings.attempt(f"association: {name}", partial(associate, name))
    if not context.study.config.associations:
        findings.attempt("association", _no_associations)

    links = [(feature, feature) for feature in chosen.features]
    if betas:
        findings.attempt("genes", partial(_map_genes, findings, chosen.features))
        mapped = findings.tables.get("predictor_genes", [])
        links = [row for part in mapped for row in part["feature", "gene"].drop_nulls().rows()]
    payloads = {"genes": json.dumps(links).encode()}
    return replace(findings.outcome(genes=digest(links)), payloads=payloads)


def group_means(measured: visits.Measured) -> pl.DataFrame:
    overall, parts = scaling_of(measured.values), []
    for event in (True, False):
        values = measured.values[:, measured.event == event]
        n, mean = np.isfinite(values).sum(axis=1), scaling_of(values).mean
        mean[n == 0] = np.nan
        z = (mean - overall.mean) / np.where(overall.sd > 0, overall.sd, np.nan)
        columns = {"feature": measured.features, "n_patients": n, "mean": mean, "standardized": z}
        parts.append(pl.DataFrame(columns, nan_to_null=True).with_columns(event=event))
    return pl.concat(parts)


def _no_associations() -> None:
    raise NotAskedFor("Name markers such as CRP under `associations` in the study.")


def marker_values(context: Context, first: visits.Visits, name: str) -> NDArray[np.float64]:
    place, parts = context.study.place("associations"), []
    for cohort, admission in first.items():
        require_column(admission.sheet, name, place, cohort)
        column = patient_columns.covariates(admission, [name])[name]
        parts.append(column.cast(pl.Float64, strict=False))
        if len(text := column.filter(parts[-1].is_null()).drop_nulls()):
            raise InputError(
                f"{place}: in {cohort}, {name} holds {text[0]!r}, which is no number. Derive a "
                "numeric column under `columns` in cohort.yaml."
            )
    marker = pl.concat(parts)
    if marker.filter(marker.is_finite()).n_unique() < 2:
        raise InputError(f"{place}: {name} does not vary among the patients. Remove it.")
    return marker.to_numpy()


def _map_genes(findings: Findings, cpgs: list[str]) -> str:
    context = findings.context
    cohorts = [context.project.cohorts[name] for name in sorted(context.study.config.discovery)]
    sources = [source for cohort in cohorts if (source := cohort.sources().get("features"))]
    if not sources:
        raise NotAskedFor(
            "Name the array's manifest as `features` in a discovery cohort's cohort.yaml."
        )
    manifests = (
        read_manifest(s).filter(pl.col("probe").is_in(cpgs)) for s in dict.fromkeys(sources)
    )
    manifest = pl.concat(manifests).unique("probe", keep="first")
    path = cohorts[0].references.file("enhancers")
    enhancers = read_enhancers(Source(path)) if path else None
    findings.add("predictor_genes", cpg_genes(manifest, enhancers))
    if path:
        return "The enhancers are taken to be on the manifest's genome build."
    return "To add the targets of enhancers, name a table as `enhancers` in references.yaml."
