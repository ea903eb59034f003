"""What was done, in the words of a paper's methods, from the study's settings and counts."""

from ibd_assets.core.errors import listing
from ibd_assets.reports.evidence import BASELINE, NESTED, Evidence, among, query
from ibd_assets.reports.standing import FEWEST_TO_CONFIRM
from ibd_assets.reports.wording import counted, decimal

_MOST_NAMED = 10
_CONFIRMATION = (
    f"An independent cohort with at least {FEWEST_TO_CONFIRM} patients of each outcome confirmed "
    "the model if the lower bound of its AUC was above 0.5."
)


def method_sentences(evidence: Evidence) -> dict[str, str]:
    """By topic, in reading order. A topic that does not apply is an empty string."""
    own = _of_signature(evidence) if evidence.is_signature else _of_training(evidence)
    return {
        "data": _data(evidence),
        "eligibility": _eligibility(evidence),
        "outcome": f"The event was `{evidence.settings['event']}`.",
        "preparation": _preparation(evidence),
        **dict.fromkeys(
            ("scaling", "selection", "model", "resampling", "baseline", "left_out"), ""
        ),
        **own,
        "output": _output(evidence),
        "validation": _validation(evidence),
        "missing": _missing(evidence),
        "measures": _measures(evidence),
        "confirmation": _CONFIRMATION if evidence.tested else "",
        "pooling": _pooling(evidence),
        "software": _software(evidence),
    }


def _data(evidence: Evidence) -> str:
    sentences = []
    if evidence.simulated:
        sentences.append(f"Simulated data were used ({listing(evidence.simulated, 3)}).")
    if counts := evidence.discovery_counts:
        names = listing(evidence.settings["discovery"], _MOST_NAMED)
        sentences.append(
            f"Discovery comprised {counted(counts[0], 'patient')}, {counts[1]:,} with the event, "
            f"from {names}."
        )
    if tested := evidence.tested:
        names = listing((each.label for each in tested), _MOST_NAMED)
        sentences.append(f"Validation used {counted(len(tested), 'cohort')}: {names}.")
    return " ".join(sentences)


def _eligibility(evidence: Evidence) -> str:
    where = evidence.settings.get("where", "true")
    rule = "All samples were eligible" if where == "true" else f"Eligible samples met `{where}`"
    own = [
        f"`{sql}` in {evidence.external[cohort].label}"
        for cohort, sql in (evidence.settings.get("validation_where") or {}).items()
        if cohort in evidence.external
    ]
    instead = f" (instead, {listing(own)})" if own else ""
    return f"{rule}{instead}, and samples of the same patient were averaged."


def _preparation(evidence: Evidence) -> str:
    if model := evidence.settings.get("expression_model"):
        return f"Expression was imputed from genotypes by the expression model {model}."
    used = [*evidence.settings.get("discovery", []), *(each.cohort for each in evidence.tested)]
    sql = f"SELECT DISTINCT preparation FROM cohorts WHERE {among('cohort', used)} ORDER BY 1"
    rows = query(evidence.database, sql)
    return " ".join(filter(None, (row["preparation"] for row in rows)))


def _of_signature(evidence: Evidence) -> dict[str, str]:
    citation, origins = evidence.settings.get("citation"), evidence.settings.get("derived_on")
    return {
        "selection": (
            "The signature was fixed beforehand"
            + (f" ({citation.rstrip('.')})" if citation else "")
            + (f", and derived on {listing(origins, _MOST_NAMED)}." if origins else ".")
        ),
        "model": evidence.wording.get("model", ""),
    }


def _of_training(evidence: Evidence) -> dict[str, str]:
    settings, wording = evidence.settings, evidence.wording
    between = "between cohorts and " if len(settings["discovery"]) > 1 else ""
    selection = wording.get("selection", "")
    if panel := settings.get("panel"):
        selection = f"The predictors were fixed beforehand: {listing(panel, 20)}."
    if source := wording.get("source"):
        selection = f"The protocol was adapted from {source}. {selection}"
    found = {
        "scaling": (
            f"Differences {between}between any declared batches were removed by ComBat, gaps took "
            "the feature's mean, and predictors were z-scored."
        ),
        "selection": selection,
    }
    nested = evidence.metrics(NESTED)
    if not nested.n_patients:
        return found | {"model": "Nothing passed selection, so no model was fitted."}
    rarer = min(nested.n_events, nested.n_patients - nested.n_events)
    folds, repeats = settings["settings.outer_folds"], settings["settings.outer_repeats"]
    found["model"] = wording.get("model", "")
    found["resampling"] = (
        f"Performance in discovery was estimated by {repeats} × {min(folds, rarer)}-fold nested "
        "cross-validation, stratified by outcome and cohort. Every step from batch correction on "
        "was repeated in each training part, never with more folds than its rarer outcome had "
        "patients. The nested AUC counted only pairs of patients from the same fold, and its "
        "variance was inflated for the overlap of the training parts (Nadeau and Bengio). "
        f"An unnested estimate, with predictors fixed on all patients, shows the optimism. "
        f"{wording.get('unnested', '')}"
    ).strip()
    if evidence.metrics(NESTED, BASELINE).n_patients:
        found["baseline"] = (
            f"A ridge logistic regression on the covariates ({listing(settings['covariates'], 20)}"
            "), in the same folds, served as the baseline for a paired comparison of AUCs."
        )
    if evidence.rows("left_out_cohorts", "cohort"):
        found["left_out"] = (
            "Each discovery cohort was also left out in turn, and scored by a model built afresh "
            "on the others."
        )
    return found


def _output(evidence: Evidence) -> str:
    if evidence.study["status"] != "ready":
        return ""
    if evidence.cutoff is None:
        return "The score only ranked patients: it was no probability and had no cut-off."
    if evidence.is_signature:
        return f"The score was no probability. From {evidence.cutoff:g} up it predicted the event."
    return (
        "The score was a probability of the event. Its cut-off, "
        f"{decimal(evidence.cutoff)}, maximized Youden's index of the nested scores."
    )


def _validation(evidence: Evidence) -> str:
    if not evidence.tested:
        return ""
    scale = "A validation cohort was z-scored on its own patients or on a named reference cohort"
    if not evidence.standardizes:
        scale = "Validation cohorts were not z-scored on themselves"
    return (
        f"{scale}, and the frozen model was applied without refitting or recalibration. Patients "
        f"with a sample that was also in {evidence.origin} were excluded."
    )


def _missing(evidence: Evidence) -> str:
    if not evidence.tested:
        return "Patients without a known outcome were left out."
    return (
        "Patients without a known outcome entered no estimate. In validation, missing predictors "
        "took their mean, and a cohort or patient lacking over a fifth of them was not scored."
    )


def _measures(evidence: Evidence) -> str:
    if not evidence.tested and not evidence.metrics(NESTED).n_patients:
        return ""
    measures = ["the AUC with DeLong's 95% interval"]
    if evidence.cutoff is not None:
        measures.append("sensitivity and specificity with Wilson intervals, and likelihood ratios")
    if not evidence.is_signature:
        measures.append("the Brier score, calibration slope and intercept, and net benefit")
    return f"Performance was measured by {'; '.join(measures)}."


def _pooling(evidence: Evidence) -> str:
    if not evidence.n_pooled:
        return ""
    return (
        f"The logit AUCs of {evidence.n_pooled:,} independent cohorts were pooled by random "
        "effects (DerSimonian and Laird), with I² and τ² for heterogeneity."
    )


def _software(evidence: Evidence) -> str:
    rows = evidence.rows("lineage", "DISTINCT package_version AS version", "ORDER BY 1")
    name = f"ibd-assets {' and '.join(row['version'] for row in rows)}".strip()
    seed = "" if evidence.is_signature else f" and seed {evidence.settings['seed']}"
    return f"The analysis used {name}, with the recipe `{evidence.study['recipe']}`{seed}."
