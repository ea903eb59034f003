"""The steps that load and normalize one cohort."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from io import BytesIO

import polars as pl

from ibd_assets.assays import ASSAYS
from ibd_assets.core.checks import Check, warning
from ibd_assets.core.errors import InputError, listing, suggestion
from ibd_assets.core.hashing import digest
from ibd_assets.core.matrix import Streamed
from ibd_assets.quality.contracts import check_contract
from ibd_assets.quality.summaries import summarize
from ibd_assets.steps.copies import SamplePairs, copies_within, groups, pack, sketch
from ibd_assets.steps.job import Context, Outcome
from ibd_assets.steps.sample_qc.within import apply_qc, qc_rows
from ibd_assets.steps.sheets import complete_sheet
from ibd_assets.store.matrices import read_matrix, write_matrix


def load(context: Context) -> Outcome:
    cohort = context.cohort
    assay = ASSAYS[cohort.config.assay]
    assay.check_keys(cohort)
    if assay.loads_like(cohort):
        cohort = replace(cohort, like_details=_of_like(context, "raw_cohort", "details"))
    loaded = assay.load(cohort)
    sheet, sheet_checks = complete_sheet(cohort, loaded.sheet)
    if qc := assay.judge_samples(cohort, loaded, sheet):
        dropped = set(qc.samples.drop_nulls("dropped")["sample_id"]) & set(loaded.matrix.samples)
        if dropped and (refit := loaded.refit):
            del loaded  # so that one matrix is held at a time
            loaded = refit(dropped)
            sheet, sheet_checks = complete_sheet(cohort, loaded.sheet)
            qc = assay.judge_samples(cohort, loaded, sheet) or qc
        loaded, sheet = apply_qc(loaded, sheet, qc)
    matrix = loaded.matrix
    with ThreadPoolExecutor(1) as writer:
        written = writer.submit(write_matrix, context.matrices, matrix)
        if isinstance(matrix, Streamed):
            written.result()  # its source serves one reader at a time
        sketched, summaries = sketch(matrix, loaded.loci), summarize(assay.observed(loaded))
        copies = copies_within(sketched, assay.feature_kind)
        place = str(cohort.sources()["data"])
        contract = check_contract("raw_data", place, **summaries)
        if assay.contract:
            contract += check_contract(assay.contract, place, **summaries | loaded.summaries)
    path = written.result()
    patients = json.dumps(sheet["patient"].to_list()).encode()  # as stated
    if qc:
        donors = qc.donor_matches.filter("same_donor").select("patient", "other_patient")
        sheet = _merge_patients(sheet, donors.rows())
    sheet, copy_checks = _merge_copies(sheet, copies)
    details = json.dumps(loaded.details).encode()
    outputs = {
        "matrix": path.stem,
        "sheet": digest(str(sheet.schema), sheet.rows()),
        "details": digest(details),
    }
    payloads = {
        "sheet": sheet.write_ipc(None).getvalue(),
        "sketch": pack(sketched),
        "details": details,
    }
    if qc and qc.snps:
        payloads |= {"snps": pack(qc.snps), "patients": patients}
        snps = digest("snps", qc.snps.features, qc.snps.samples, qc.snps.values.tobytes())
        outputs |= {"snps": snps, "patients": digest(patients)}
    if loaded.annotation is not None:
        loaded.annotation.write_parquet(buffer := BytesIO())
        payloads["annotation"] = buffer.getvalue()
        outputs["annotation"] = digest(loaded.annotation.write_csv().encode())
    counts = {
        "n_samples": len(matrix.samples),
        "n_patients": sheet["patient"].n_unique(),
        "n_features": len(matrix.features),
    }
    return Outcome(
        "{n_samples:,} samples of {n_patients:,} patients, {n_features:,} features".format(
            **counts
        ),
        outputs=outputs,
        rows=qc_rows(cohort.name, qc, summaries["samples"]) if qc else {},
        payloads=payloads,
        files=[path],
        summary=counts,
        checks=loaded.checks + sheet_checks + copy_checks + contract,
    )


def _merge_copies(sheet: pl.DataFrame, copies: SamplePairs) -> tuple[pl.DataFrame, list[Check]]:
    patient = dict(sheet.select("sample_id", "patient").rows())
    across = [(a, b) for a, b in copies if patient[a] != patient[b]]
    if not across:
        return sheet, []
    message = (
        f"{len(across)} pairs of samples have the same values under different patients, who "
        f"therefore count as one: {listing(f'{a} = {b}' for a, b in across)}."
    )
    merged = _merge_patients(sheet, [(patient[a], patient[b]) for a, b in across])
    return merged, [warning("copies", message)]


def _merge_patients(sheet: pl.DataFrame, pairs: list[tuple[str, str]]) -> pl.DataFrame:
    first = {member: min(group) for group in groups(pairs) for member in group}
    return sheet.with_columns(pl.col("patient").replace(first))


def normalize(context: Context) -> Outcome:
    cohort = context.cohort
    like = _of_like(context, "normalized_features", "state") if cohort.config.like else None
    loaded = context.of_cohort("raw_cohort", cohort.name)
    raw_path = context.file(loaded)
    if not ASSAYS[cohort.config.assay].normalizes:
        return Outcome(
            "The values are kept as they were loaded.",
            outputs={"matrix": raw_path.stem, "state": digest({}), "unselectable": digest([])},
            payloads={"state": b"{}", "unselectable": b"[]"},
            files=[raw_path],
            summary={name: loaded.summary[name] for name in ("n_samples", "n_features")},
        )
    details = json.loads(context.catalogue.payload(loaded, "details"))
    raw = read_matrix(raw_path)
    try:
        normalized = ASSAYS[cohort.config.assay].normalize(raw, details, like)
    except InputError as error:
        raise InputError(f"{cohort.place()}: {error}") from None
    matrix = normalized.matrix
    path = raw_path if matrix is raw else write_matrix(context.matrices, matrix)
    place = str(cohort.sources()["data"])
    contract = check_contract("normalized_features", place, samples=summarize(matrix)["samples"])
    state = json.dumps(normalized.state).encode()
    return Outcome(
        " ".join(check.message for check in normalized.checks if check.passed),
        outputs={
            "matrix": path.stem,
            "state": digest(cohort.config.assay, state),
            "unselectable": digest(normalized.unselectable),
        },
        payloads={"state": state, "unselectable": json.dumps(normalized.unselectable).encode()},
        files=[path],
        summary={"n_samples": len(matrix.samples), "n_features": len(matrix.features)},
        checks=normalized.checks + contract,
    )


def require_ready(
    context: Context, name: str, place: str, step: str = "normalized_features"
) -> None:
    """Refuse a reference, written at `place`, to a cohort that is absent or was rejected."""
    names = context.project.cohort_names
    if name not in names:
        raise InputError(f"{place}: there is no folder cohorts/{name}. {suggestion(name, names)}")
    if not context.is_ready(name, step):
        raise InputError(f"{place}: the cohort {name} was rejected. Correct it first.")


def _of_like(context: Context, step: str, payload: str) -> dict[str, object]:
    cohort, like = context.cohort, str(context.cohort.config.like)
    require_ready(context, like, cohort.place("like"), step)
    if (assay := context.project.cohorts[like].config.assay) != cohort.config.assay:
        raise InputError(
            f"{cohort.place('like')}: {like} is {assay} and this cohort {cohort.config.assay}. "
            "Name a cohort that was measured the same way."
        )
    stored = context.catalogue.payload(context.of_cohort(step, like), payload)
    return dict(json.loads(stored))
