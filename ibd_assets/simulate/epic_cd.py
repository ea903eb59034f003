"""A simulated study in the shape of EPIC-CD, with an input for every follow-up analysis."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ibd_assets.config.home import Home
from ibd_assets.core.matrix import Matrix
from ibd_assets.simulate.cohorts import SimulatedCohort, stream, write_study
from ibd_assets.simulate.expression import Transcriptome
from ibd_assets.simulate.gene_assays import as_counts
from ibd_assets.simulate.methylation import Methylome

_LOG2_PER_BETA = -8
# Patients and non-responders, in discovery and in validation.
SIZES = {"vedolizumab": ((64, 28), (25, 11)), "ustekinumab": ((62, 32), (33, 11))}
RNA = "sim_blood_rna"
_DISCOVERY, _OUTSIDE = "sim_blood_discovery", "sim_blood_years_apart"


def write_blood_cohorts(home: Home, truth: Methylome, drugs: list[str], n_genes: int) -> None:
    """Each cohort holds the patients of all `drugs`, for which the same CpGs predict."""

    def cohort(name: str, sizes: list[tuple[int, int]], **how: Any) -> SimulatedCohort:
        parts = [
            truth.cohort(f"{name}_{drug[:4]}", *size, drug=drug, **how)
            for drug, size in zip(drugs, sizes, strict=True)
        ]
        sheet = pl.concat(part.sheet for part in parts).drop("slide", "position")
        values = np.hstack([part.matrix.values for part in parts])
        matrix = Matrix(truth.cpgs, sheet["sample_id"].to_list(), values)
        return SimulatedCohort(name, parts[0].config, matrix, sheet)

    blood = cohort(_DISCOVERY, [SIZES[drug][0] for drug in drugs], follow_up=True, batch_sd=0)
    folder = _on_plates(blood).write(
        home,
        description="Simulated blood, at baseline and at week 27",
        batches=["plate"],
        features="manifest.csv",
    )
    truth.write_manifest(folder / "manifest.csv", n_genes)
    manifest = f"../{_DISCOVERY}/manifest.csv"
    _paired_counts(truth, blood, n_genes).write(
        home, description="Simulated RNA counts of the discovery patients"
    )
    cohort("sim_blood_validation", [SIZES[drug][1] for drug in drugs]).write(
        home, description="Simulated blood, in a new batch", features=manifest
    )
    cohort("sim_blood_failures", [(26, 26)] * len(drugs), batch_sd=0).write(
        home,
        description="Simulated known failures, measured like discovery",
        like=_DISCOVERY,
        features=manifest,
    )
    people = truth.cohort(_OUTSIDE, 30, 15, follow_up=True, stability=0.7)
    sheet = people.sheet.select("sample_id", "patient", year=7 * ~pl.col("baseline"))
    replace(people, sheet=sheet).write(
        home, description="Simulated, sampled seven years apart", features=manifest
    )


def write_blood_study(home: Home, drug: str, **config: object) -> Path:
    """The study `sim_<drug>` of those cohorts; `config` adds to its file."""
    keys = {
        "title": f"Simulated: non-response to {drug} from blood methylation",
        "recipe": "stability_boosting",
        "discovery": [_DISCOVERY],
        "where": f"drug = '{drug}' AND baseline",
        "covariates": ["age", "sex", "smoking"],
        "subgroups": ["sex"],
        "follow_up": "NOT baseline",
        "associations": ["crp", "calprotectin"],
        "paired_expression": RNA,
        "stability_cohort": {"cohort": _OUTSIDE, "time": "year"},
    }
    return write_study(home, f"sim_{drug}", **keys | config)


def _on_plates(blood: SimulatedCohort) -> SimulatedCohort:
    """Dealt at random onto two plates, which read each CpG a little differently."""
    rng, betas = stream(0, "plates"), blood.matrix.values
    plate = rng.permutation(blood.sheet.height) % 2
    shift = rng.normal(0, 0.05, (len(betas), 1)) * (2 * plate - 1) * betas * (1 - betas)
    matrix = replace(blood.matrix, values=(betas + shift).astype(np.float32))
    return replace(blood, matrix=matrix, sheet=blood.sheet.with_columns(plate=plate + 1))


def _paired_counts(truth: Methylome, blood: SimulatedCohort, n_genes: int) -> SimulatedCohort:
    """RNA of the same samples, in which methylation silences the gene of each planted CpG."""
    rng = stream(truth.seed, "rna")
    genes = Transcriptome(n_genes).genes
    values = rng.normal(rng.normal(8, 1.5, (n_genes, 1)), 0.3, (n_genes, blood.sheet.height))
    planted = truth.manifest(n_genes).filter(pl.col("probe").is_in(list(truth.planted)))
    for cpg, gene in planted.select("probe", "gene").rows():
        betas = blood.matrix.values[truth.cpgs.index(cpg)]
        values[genes.index(gene)] += _LOG2_PER_BETA * (betas - betas.mean())
    sheet = blood.sheet.with_columns(pl.col("sample_id") + "_RNA")
    matrix = Matrix(genes, sheet["sample_id"].to_list(), values.astype(np.float32))
    counts = as_counts(SimulatedCohort(RNA, {}, matrix, sheet))
    steady = [gene for gene in genes if gene not in planted["gene"]][:10]
    return replace(counts, config=counts.config | {"reference_genes": steady})
