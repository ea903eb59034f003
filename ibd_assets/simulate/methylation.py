"""Simulated blood methylation: beta values with planted CpGs, slides and a second time point."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ibd_assets.core.matrix import Matrix
from ibd_assets.simulate.cohorts import SimulatedCohort, patient_sheet, stream

ARRAYS_ON_A_SLIDE = 8
_BLOCK_CELLS = 2**19
# Near a beta of one half, where CpGs are planted, a step in beta is four steps in its logit.
_LOGITS_PER_BETA = 4


@dataclass(frozen=True)
class Methylome:
    """The truth that cohorts share. With no planted CpG, or no effect, it is pure noise.

    A planted CpG differs by about `effect` in beta in non-responders (every other one downward),
    with an SD of 0.05 between patients. The planted CpGs also share a factor with SD `shared_sd`,
    so the best possible AUC is about Φ(effect / (shared_sd √2)). Every sheet column but
    `responder` is noise.
    """

    n_cpgs: int = 2000
    n_planted: int = 25
    effect: float = 0.12
    seed: int = 0
    shared_sd: float = 0.04

    @cached_property
    def cpgs(self) -> list[str]:
        """Numbered beyond the ids of real probes."""
        return [f"cg{90_000_000 + number}" for number in range(1, self.n_cpgs + 1)]

    @cached_property
    def _planted_rows(self) -> NDArray[np.int64]:
        return stream(self.seed, "planted").choice(self.n_cpgs, self.n_planted, replace=False)

    @property
    def planted(self) -> dict[str, int]:
        """The planted CpGs with their direction."""
        return {self.cpgs[row]: (-1) ** number for number, row in enumerate(self._planted_rows)}

    def cohort(
        self,
        name: str,
        n_patients: int,
        n_events: int,
        *,
        drug: str = "vedolizumab",
        effect_share: float = 1.0,
        batch_sd: float = 0.1,
        slide_sd: float = 0.0,
        follow_up: bool = False,
        stability: float = 0.85,
    ) -> SimulatedCohort:
        """Measured in a batch of its own, with `effect_share` of the planted effect.

        `batch_sd` and `slide_sd` are in logits. With `follow_up` each patient has a second sample,
        after all the first ones and on other slides; `stability` is the correlation of the two.
        """
        truth, rng = stream(self.seed, "cpgs"), stream(self.seed, "cohort", name)
        state = truth.choice(3, self.n_cpgs, p=[0.33, 0.17, 0.5])  # low, intermediate, high
        level = truth.normal(np.array([-2.8, 0, 2])[state], 0.55)
        noise_sd = 0.17 * truth.lognormal(0, 0.3, self.n_cpgs)
        level[self._planted_rows] = truth.uniform(-0.4, 0.4, self.n_planted)
        noise_sd[self._planted_rows] = 0.05 * _LOGITS_PER_BETA
        level += rng.normal(0, batch_sd, self.n_cpgs)

        patients = patient_sheet(name, n_patients, n_events, rng).with_columns(
            disease=pl.lit("CD"),
            tissue=pl.lit("blood"),
            drug=pl.lit(drug),
            smoking=rng.random(n_patients) < 0.25,
        )
        event = ~patients["responder"].to_numpy()
        axis = self.effect * effect_share * (event - 0.5)
        axis += rng.normal(0, self.shared_sd, n_patients)
        sheet = pl.concat(_visit(name, patients, visit, rng) for visit in range(1 + follow_up))
        _, slide = np.unique(sheet["slide"].to_numpy(), return_inverse=True)
        shift = np.zeros(self.n_cpgs, np.float32)
        shift[self._planted_rows] = _LOGITS_PER_BETA * np.array(list(self.planted.values()))

        first, second, slides = (stream(self.seed, part, name) for part in ("T1", "T2", "slides"))
        values = np.empty((self.n_cpgs, sheet.height), np.float32)
        size = max(_BLOCK_CELLS // sheet.height, 1)
        for start in range(0, self.n_cpgs, size):
            rows = slice(start, start + size)
            block = values[rows]
            block[:, :n_patients] = own = first.standard_normal((len(block), n_patients), "f")
            if follow_up:
                drift = second.standard_normal(own.shape, "f")
                block[:, n_patients:] = stability * own + (1 - stability**2) ** 0.5 * drift
            block *= noise_sd[rows, None].astype(np.float32)
            block += level[rows, None].astype(np.float32)
            if slide_sd:
                effects = slides.standard_normal((len(block), slide.max() + 1), "f")
                block += (slide_sd * effects)[:, slide]
            planted = shift[rows] != 0
            block[planted] += np.outer(shift[rows][planted], np.tile(axis, 1 + follow_up))
            block[:] = 1 / (1 + np.exp(-block))
        matrix = Matrix(self.cpgs, sheet["sample_id"].to_list(), values)
        return SimulatedCohort(name, {"assay": "methylation", "scale": "beta"}, matrix, sheet)

    def manifest(self, n_genes: int = 2000) -> pl.DataFrame:
        """Planted CpGs are autosomal, free of SNPs and in a gene, named as in `Transcriptome`."""
        rng = stream(self.seed, "manifest")
        names = np.array([*map(str, range(1, 23)), "X", "Y"])
        chromosome = rng.choice(24, self.n_cpgs, p=[0.975 / 22] * 22 + [0.022, 0.003])
        has_snp, in_gene = rng.random(self.n_cpgs) < 0.03, rng.random(self.n_cpgs) < 0.75
        chromosome[self._planted_rows] %= 22
        has_snp[self._planted_rows], in_gene[self._planted_rows] = False, True
        gene = pl.Series(rng.integers(1, n_genes + 1, self.n_cpgs)).cast(pl.String).str.zfill(6)
        return pl.DataFrame(
            {
                "probe": self.cpgs,
                "chromosome": names[chromosome],
                "position": rng.integers(1, 45_000_000, self.n_cpgs),
                "gene": ("SIM" + gene).set(pl.Series(~in_gene), None),
                "has_snp": has_snp,
            }
        )

    def write_manifest(self, path: Path, n_genes: int = 2000) -> Path:
        """A table for a cohort to name as its `features`."""
        path.parent.mkdir(parents=True, exist_ok=True)
        self.manifest(n_genes).write_csv(path)
        return path


def _visit(name: str, patients: pl.DataFrame, visit: int, rng: np.random.Generator) -> pl.DataFrame:
    """One sample a patient, dealt onto slides so that each has the same mix of outcomes."""
    count = patients.height
    n_slides = -(-count // ARRAYS_ON_A_SLIDE)
    dealt = np.argsort(np.lexsort((rng.random(count), patients["responder"].to_numpy())))
    row, slide = np.divmod(dealt, n_slides)
    rows = rng.permuted(np.tile(np.arange(ARRAYS_ON_A_SLIDE), (n_slides, 1)), axis=1)
    return patients.with_columns(
        pl.col("sample_id") + ("_T2" if visit else ""),
        baseline=not visit,
        week=27 * visit,
        slide=pl.Series([f"{name}_slide{number:03d}" for number in slide + visit * n_slides + 1]),
        position=pl.Series([f"R{number:02d}C01" for number in rows[slide, row] + 1]),
        crp=rng.lognormal(1.8, 1, count).round(1),
        calprotectin=rng.lognormal(6.3, 0.9, count).round(),
    )
