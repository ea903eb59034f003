"""The step that compares named genes between the outcomes, in every cohort.

An asset for each cohort would slow every arrival. So this one keeps each cohort's part under a hash
of its inputs, and computes only the parts that its last result lacks.
"""

import json
from collections import defaultdict
from dataclasses import replace
from typing import Any

import polars as pl

from ibd_assets.core.checks import warning
from ibd_assets.core.errors import InputError, listing
from ibd_assets.core.hashing import digest
from ibd_assets.interpretation.groups import by_outcome, fold_changes
from ibd_assets.steps.admission import Admission, admit
from ibd_assets.steps.biology.jobs import GENE_LEVELS_VERSION, has_genes
from ibd_assets.steps.follow_up import visits
from ibd_assets.steps.follow_up.findings import Findings, NotAskedFor
from ibd_assets.steps.job import Context, Outcome
from ibd_assets.steps.pathways.symbols import Symbols
from ibd_assets.steps.roster import Roster
from ibd_assets.steps.rows import frame
from ibd_assets.steps.validation import patients_in_discovery
from ibd_assets.store.matrices import read_features

Rows = list[dict[str, Any]]


def compare_cohorts(context: Context) -> Outcome:
    findings, parts = Findings(context), {}

    def levels() -> str:
        wanted, genes = _genes(context)
        cohorts = {
            name: own
            for name, own in context.job.settings["cohorts"].items()
            if context.is_ready(name)
        }
        earlier, rows = _earlier_parts(context), []
        keys, discovery = _fingerprints(context, genes), visits.baseline(context)
        for name, own in cohorts.items():
            key = keys[name]
            parts[key] = earlier[key] if key in earlier else _part(context, name, genes, discovery)
            rows += [row | {"cohort": name, "role": own["role"]} for row in parts[key]]
        findings.add(
            "by_outcome", frame(row | {"of_interest": row["name"] in wanted} for row in rows)
        )
        if not genes:
            raise NotAskedFor(
                "There is no predictor. Name genes as `genes_of_interest` in the study."
            )
        message = ""
        if absent := sorted(wanted - {row["name"] for row in rows}):
            message = f"No cohort measures {listing(absent, 20)}. "
            place = context.study.place("genes_of_interest")
            fix = "Check the spelling, or add `gene_aliases` to references.yaml."
            findings.checks.append(warning("genes_of_interest", f"{place}: {message}{fix}"))
        if empty := sorted(cohorts.keys() - {row["cohort"] for row in rows}):
            message += (
                f"Nothing is compared in {listing(empty)}: no eligible patient has an outcome and "
                "these genes, or the batches cannot be corrected."
            )
        return message.strip()

    if has_genes(context.project, context.study) or context.study.config.genes_of_interest:
        findings.attempt("gene_levels", levels)
    return replace(findings.outcome(), payloads={"parts": json.dumps(parts).encode()})


def _genes(context: Context) -> tuple[set[str], list[str]]:
    """Those of interest, and all that are compared."""
    if wanted := context.study.config.genes_of_interest:
        symbols, names = Symbols(context.references), pl.Series(wanted)
        measured = pl.Series(sorted(Roster.of(context).shared_features(context)))
        found = symbols.among(measured, names)
        if context.study.config.expression_model:
            named = symbols.of_imputed(context, measured)
            ids = dict(zip(named, measured, strict=True))
            found = found.fill_null(symbols.among(named, names).replace(ids))
        wanted = found.fill_null(symbols.approved(names)).to_list()
    chosen = visits.predictors(context) if context.of_study("predictors").ok else []
    return set(wanted), sorted({*wanted, *chosen})


def _earlier_parts(context: Context) -> dict[str, Rows]:
    last = context.previous
    return json.loads(context.catalogue.payload(last, "parts")) if last and last.ok else {}


def _fingerprints(context: Context, genes: list[str]) -> dict[str, str]:
    config, settings, inputs = context.study.config, context.job.settings, defaultdict(list)
    for key, names in context.job.uses.items():
        if result := context.results[key]:
            inputs[key.cohort].append([str(key), [result.outputs.get(name) for name in names]])
    origins = [inputs[name] for name in sorted({"", *config.discovery, *config.derived_on})]
    shared = digest(GENE_LEVELS_VERSION, genes, settings | {"cohorts": None}, origins)
    return {
        cohort: digest(shared, cohort, own, inputs[cohort])
        for cohort, own in settings["cohorts"].items()
    }


def _part(context: Context, cohort: str, genes: list[str], discovery: visits.Visits) -> Rows:
    is_qpcr = context.project.assay_of(cohort) == "qpcr"
    if not genes and not is_qpcr:
        return []
    try:
        admission = discovery.get(cohort) or _new_patients(context, cohort)
        path = context.file(context.study_matrix(cohort))
        if not admission.samples.height:
            return []
        features = read_features(path) if is_qpcr else genes
        measured = visits.measure_corrected(context, {cohort: admission}, features)
    except InputError:  # such as a column of `where` that it lacks, or batches that are the outcome
        return []
    names, values, event = measured.features, measured.values, measured.event
    named = [row for row, name in enumerate(names) if name in genes]
    found = {"gene_levels": by_outcome([names[row] for row in named], values[named], event)}
    if is_qpcr:
        found["fold_changes"] = by_outcome(names, fold_changes(values, event), event)
    return [row | {"analysis": analysis} for analysis, rows in found.items() for row in rows]


def _new_patients(context: Context, cohort: str) -> Admission:
    """Those with an outcome, and without a sample in discovery."""
    study = context.study
    eligible = admit(study, cohort, context.sheet(cohort), study.config.where_for(cohort))
    unknown = eligible.patients.filter(pl.col("event").is_null())["patient"]
    seen = patients_in_discovery(
        replace(context, key=context.key._replace(cohort=cohort)), eligible
    )
    kept = eligible.without("left out", {*unknown, *seen})
    return replace(kept, samples=kept.samples.with_columns(pl.lit(False).alias(visits.LATER)))
