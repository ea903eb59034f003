"""What a study found, in sentences that follow from its numbers."""

from dataclasses import dataclass, replace

from ibd_assets.core.errors import listing
from ibd_assets.reports.evidence import BASELINE, NESTED, POOLED, UNNESTED, Evaluation, Evidence
from ibd_assets.reports.standing import FEWEST_TO_CONFIRM, RULE, verdict_label
from ibd_assets.reports.tables import Tone
from ibd_assets.reports.wording import CHANCE, auc, auc_with_interval, counted, decimal

MOST_NAMED = 3
# Holm's P value changes with the other studies, for which this page is not written again.
_UNADJUSTED = "The leaderboard in “All studies” also adjusts for the number of models tested."


@dataclass(frozen=True)
class Finding:
    answer: str
    reason: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Verdict:
    """`summary` holds the findings whose answers make the headline."""

    summary: list[Finding]
    findings: list[Finding]


def verdict(evidence: Evidence) -> Verdict:
    status, message = evidence.study["status"], evidence.study["message"] or ""
    if status == "ready" and evidence.is_signature:
        confirmed = _confirmation(evidence)
        return Verdict([confirmed], [confirmed, *_incomplete(evidence), *_of_signature(evidence)])
    if status == "ready":
        chance, confirmed = _against_chance(evidence), _confirmation(evidence)
        details = [_against_covariates(evidence), *_optimism(evidence), *_incomplete(evidence)]
        return Verdict([chance, confirmed], [chance, *details, confirmed])
    if status == "no_signal":
        consequence = (
            "There is no model to validate. This is a result, not a fault: thresholds never "
            "relax themselves, and a small study can miss a real but modest effect."
        )
        ending = Finding("No signal", message or "Nothing passed selection.", "caution")
        closest = replace(ending, answer="How close it came")
        return Verdict([ending], [closest, Finding("No model", consequence)])
    ending = Finding("The study failed", message or "The failed checks say why.", "bad")
    consequence = "Nothing can be concluded. Mend the cause, then run `ibd run` again."
    return Verdict(
        [ending], [replace(ending, answer="The cause"), Finding("No model", consequence)]
    )


def _of_signature(evidence: Evidence) -> list[Finding]:
    origins = evidence.settings.get("derived_on")
    source = (
        f"It was derived on {listing(origins)}, where it cannot be confirmed."
        if origins
        else "The study names no cohort in `derived_on`, so none is set aside as its origin."
    )
    fixed = f"Nothing was fitted here, so there is no nested estimate and no optimism. {source}"
    rival = "Without discovery patients there is no baseline of clinical data to set against it."
    return [Finding("Fixed beforehand", fixed), Finding("Not compared with covariates", rival)]


def _against_chance(evidence: Evidence) -> Finding:
    metrics = evidence.metrics(NESTED)
    area = metrics["auc"]
    if area.value is None:
        return Finding("No cross-validated estimate", "The study has no nested AUC.")
    found = (
        f"In {counted(metrics.n_patients, 'discovery patient')}, {metrics.n_events:,} with the "
        f"event, the nested AUC is {auc_with_interval(area)}."
    )
    fixed = (
        " The panel was fixed beforehand: if it was chosen on these patients, even this figure "
        "is optimistic."
        if evidence.settings.get("panel")
        else ""
    )
    if area.above(CHANCE):
        reason = f"{found} The whole interval lies above 0.5, the AUC of a coin toss.{fixed}"
        return Finding("Better than chance", reason, "good")
    reason = f"{found} The lower bound is not above 0.5, the AUC of a coin toss.{fixed}"
    return Finding("Not shown to beat chance", reason, "bad")


def _against_covariates(evidence: Evidence) -> Finding:
    nested = evidence.metrics(NESTED)
    gain, baseline = nested["auc_gain"], evidence.metrics(NESTED, BASELINE)["auc"]
    names = evidence.settings.get("covariates")
    if baseline.value is None or gain.value is None:
        cause = "The covariates gave no baseline" if names else "The study names no covariates"
        reason = f"{cause}, so it cannot say whether clinical data alone would do as well."
        return Finding("Not compared with covariates", reason)
    interval = (
        f"95% CI {decimal(gain.low)} to {decimal(gain.high)}"
        if gain.low is not None and gain.high is not None
        else "no interval"
    )
    reason = (
        f"The covariates alone{f' ({listing(names)})' if names else ''} reach "
        f"{auc(baseline.value)}. On the same patients the model's AUC differs from theirs by "
        f"{decimal(gain.value)} ({interval})."
    )
    if baseline.value < CHANCE:
        reason += " They fall below 0.5, as useless ones can by chance, which widens the gap."
    # To beat a baseline that is worse than a coin toss shows nothing by itself.
    if gain.above(0) and (baseline.value >= CHANCE or nested["auc"].above(CHANCE)):
        return Finding("Better than the covariates", reason, "good")
    if gain.below(0):
        return Finding("Worse than the covariates", reason, "bad")
    return Finding("Not shown to beat the covariates", reason, "caution")


def _optimism(evidence: Evidence) -> list[Finding]:
    nested, unnested = (evidence.metrics(each)["auc"].value for each in (NESTED, UNNESTED))
    if nested is None or unnested is None:
        return []
    # The difference of the figures as printed, so that the sentence adds up.
    optimism = round(round(unnested, 2) - round(nested, 2), 2)
    found = (
        "The unnested protocol of many papers, which makes its choices on all patients before "
        f"it cross-validates, gives {auc(unnested)}"
    )
    if optimism > 0:
        reason = f"{found}. That overstates the model: quote the nested figure."
        return [Finding(f"Optimism of {decimal(optimism)}", reason)]
    return [Finding("No optimism seen", f"{found}, which is no higher than the nested figure.")]


def _incomplete(evidence: Evidence) -> list[Finding]:
    failed = evidence.rows("checks", "cohort", "AND check_name = 'missing_features' AND NOT passed")
    lacking = {row["cohort"] for row in failed}
    if not (cohorts := [each for each in evidence.tested if each.cohort in lacking]):
        return []
    reason = (
        f"{_subject(cohorts)} missing some predictors, so not quite the whole model was tested "
        "there. “Validation” names them."
    )
    return [Finding("Predictors missing", reason, "caution")]


def _confirmation(evidence: Evidence) -> Finding:
    """Only the words are chosen here. The views decide, so that the leaderboard agrees."""
    kinds = "confirms", "not shown to beat chance", "no new test", "too small to tell"
    confirming, refusing, repeats, small, dependent = (
        [each for each in evidence.tested if evidence.readings[each.cohort] == kind]
        for kind in (*kinds, "not independent")
    )
    sentences = []
    if confirming:
        sentences.append(f"The model beats chance in {_cohorts(evidence, confirming)}.")
    if refusing:
        subject = "It" if confirming else "The model"
        sentences.append(
            f"{subject} is not shown to beat chance in {_cohorts(evidence, refusing)}."
        )
    if repeats:
        sentences.append(f"Sharing patients with another cohort, {_subject(repeats)} no new test.")
    if small:
        sentences.append(
            f"With fewer than {FEWEST_TO_CONFIRM} patients of one outcome, {_subject(small)} "
            "too small to tell."
        )
    if dependent:
        sentences.append(f"{_subject(dependent)} not independent, and cannot confirm the model.")
    pooled = evidence.metrics(POOLED)["auc"]
    pool_doubts = evidence.n_pooled and not pooled.above(CHANCE)
    if evidence.n_pooled:
        sentences.append(
            f"Pooled over {evidence.n_pooled:,} cohorts, the AUC is {auc_with_interval(pooled)}"
            + (", whose lower bound is not above 0.5." if pool_doubts else ".")
        )

    if not sentences:
        sentences.append("No other cohort with both outcomes has been scored.")
    if 0 < len(confirming) <= len(refusing):
        sentences.append("The more cohorts are tried, the likelier it is that one passes by luck.")
    if evidence.standing["verdict"] == "not when pooled" and not evidence.n_pooled:
        sentences.append("The larger cohort that is pooled in its place does not bear that out.")
    label = verdict_label(evidence.standing)
    sentences.append(_UNADJUSTED if confirming else RULE)
    return Finding(label.text, " ".join(sentences), label.tone or "plain")


def _cohorts(evidence: Evidence, validations: list[Evaluation]) -> str:
    if len(validations) > MOST_NAMED:
        return counted(len(validations), "independent cohort")
    return ", and in ".join(
        f"{each.name}, with an AUC of {auc_with_interval(evidence.metrics(each)['auc'])}"
        for each in validations
    )


def _subject(validations: list[Evaluation]) -> str:
    if len(validations) > MOST_NAMED:
        return f"{len(validations):,} cohorts are"
    *others, last = (each.name for each in validations)
    return f"{', '.join(others)} and {last} are" if others else f"{last} is"
