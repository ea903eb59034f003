"""Unrelated people from one simulated population, whose variants are linked in blocks."""

import gzip
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ibd_assets.config.home import Home
from ibd_assets.core.matrix import Matrix
from ibd_assets.simulate.cohorts import patient_sheet, stream, write_yaml

BLOCK = 20  # variants that are inherited together
_HAPLOTYPES = 32  # of each block
_BLOCKS_AT_ONCE = 25
_FEWEST_ON_A_CHROMOSOME = 200
_ALLELES = ["AG", "GA", "CT", "TC"] * 4 + ["AC", "CA", "GT", "TG", "AT", "CG"]
_VCF_HEADER = (
    "##fileformat=VCFv4.2\n##source=simulated\n"
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n'
    "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t"
)
_VCF_CALLS = np.array([b"\t0/0", b"\t0/1", b"\t1/1"])


@dataclass(frozen=True)
class Population:
    n_variants: int = 2000
    seed: int = 0
    spacing: int = 20_000  # base pairs between variants, at most, on average

    @cached_property
    def variants(self) -> pl.DataFrame:
        """feature, id, chromosome, position, ref and alt, in the order of the genome."""
        rng, index = stream(self.seed, "variants"), np.arange(self.n_variants)
        each = max(_FEWEST_ON_A_CHROMOSOME, -(-self.n_variants // (22 * BLOCK)) * BLOCK)
        step = min(self.spacing, 200_000_000 // each)
        alleles = pl.Series(_ALLELES).gather(rng.integers(len(_ALLELES), size=len(index)))
        frame = pl.select(
            id="rs" + pl.Series(index + 1).cast(pl.String),
            chromosome=pl.Series(index // each + 1).cast(pl.String),
            position=1_000_000 + index % each * step + rng.integers(step, size=len(index)),
            ref=alleles.str.head(1),
            alt=alleles.str.tail(1),
        )
        return frame.select(
            pl.format("chr{}_{}_{}_{}", *frame.columns[1:]).alias("feature"), pl.all()
        )

    def cohort(self, name: str, n_people: int) -> GenotypedCohort:
        """Its sheet has the usual columns, with an outcome that no variant bears on."""
        sheet = patient_sheet(name, n_people, n_people // 2, stream(self.seed, name, "sheet"))
        return GenotypedCohort(self, name, sheet)

    def calls(self, name: str, n_people: int, part: int) -> NDArray[np.int8]:
        """One run of blocks. Each person draws two of a block's haplotypes."""
        rng, shape = stream(self.seed, "haplotypes", str(part)), (_BLOCKS_AT_ONCE, BLOCK)
        # A block's variants cut much the same ranking of its haplotypes, which links them.
        liability = rng.normal(size=(shape[0], 1, _HAPLOTYPES))
        liability = liability + 0.7 * rng.normal(size=(*shape, _HAPLOTYPES))
        carriers = 1 + (rng.beta(0.8, 1.8, (*shape, 1)) * (_HAPLOTYPES - 2)).astype(int)
        alleles = (liability.argsort().argsort() < carriers).astype(np.int8)
        drawn = stream(self.seed, name, str(part)).integers(
            _HAPLOTYPES, size=(shape[0], 2, n_people)
        )
        calls = [
            block.take(pair, 1).sum(1, np.int8) for block, pair in zip(alleles, drawn, strict=True)
        ]
        return np.concatenate(calls)[: self.n_variants - part * _BLOCKS_AT_ONCE * BLOCK]


@dataclass(frozen=True)
class GenotypedCohort:
    """Its calls are drawn anew, and alike, each time that they are read."""

    population: Population
    name: str
    sheet: pl.DataFrame
    copied: tuple[GenotypedCohort, int] | None = None

    def with_copies_of(self, other: GenotypedCohort, n_people: int) -> Self:
        """Its first people have the genotypes of those of `other`."""
        return replace(self, copied=(other, n_people))

    def batches(self) -> Iterator[tuple[pl.DataFrame, NDArray[np.int8]]]:
        for part, variants in enumerate(
            self.population.variants.iter_slices(_BLOCKS_AT_ONCE * BLOCK)
        ):
            calls = self.population.calls(self.name, len(self.sheet), part)
            if self.copied:
                other, n = self.copied
                calls[:, :n] = self.population.calls(other.name, len(other.sheet), part)[:, :n]
            yield variants, calls

    @cached_property
    def matrix(self) -> Matrix:
        """All ALT dosages in memory, in the order of `population.variants` and of the sheet."""
        values = np.concatenate([calls for _, calls in self.batches()], dtype=np.float32)
        features = self.population.variants["feature"].to_list()
        return Matrix(features, self.sheet["sample_id"].to_list(), values)

    def write(
        self, home: Home, form: Literal["vcf", "bed", "pgen"] = "vcf", **config: object
    ) -> Path:
        """Make its folder; `config` adds to cohort.yaml."""
        folder = home.cohorts / self.name
        folder.mkdir(parents=True, exist_ok=True)
        data = folder / ("genotypes.vcf.gz" if form == "vcf" else f"genotypes.{form}")
        {"vcf": self._write_vcf, "bed": self._write_bed, "pgen": self._write_pgen}[form](data)
        self.sheet.write_csv(folder / "samples.csv")
        files = {"data": data.name, "samples": "samples.csv", "simulated": True}
        write_yaml(folder / "cohort.yaml", {"assay": "genotype"} | files | config)
        return folder

    def _write_vcf(self, path: Path) -> None:
        with gzip.GzipFile(path, "wb", compresslevel=1, mtime=0) as file:
            file.write((_VCF_HEADER + "\t".join(self.sheet["sample_id"]) + "\n").encode())
            for variants, calls in self.batches():
                line = pl.format(
                    "{}\t{}\t{}\t{}\t{}\t.\t.\t.\tGT", "chromosome", "position", "id", "ref", "alt"
                )
                rows = zip(variants.select(line).to_series(), _VCF_CALLS[calls], strict=True)
                file.write(b"".join(start.encode() + row.tobytes() + b"\n" for start, row in rows))

    def _write_bed(self, path: Path) -> None:
        self._write_companions(path.with_suffix(".bim"), path.with_suffix(".fam"))
        # Two bits a call, the first person lowest: 11 is no ALT allele, 10 one and 00 two.
        bits = np.array([3, 2, 0], np.uint8)
        with path.open("wb") as file:
            file.write(b"\x6c\x1b\x01")
            for _, calls in self.batches():
                codes = np.pad(bits[calls], ((0, 0), (0, -calls.shape[1] % 4)))
                file.write(
                    np.bitwise_or.reduce([codes[:, i::4] << 2 * i for i in range(4)]).tobytes()
                )

    def _write_pgen(self, path: Path) -> None:
        from pgenlib import PgenWriter

        self._write_companions(path.with_suffix(".pvar"), path.with_suffix(".psam"))
        with PgenWriter(bytes(path), len(self.sheet), self.population.n_variants, False) as file:
            for _, calls in self.batches():
                file.append_biallelic_batch(calls)

    def _write_companions(self, variants: Path, people: Path) -> None:
        """In the columns of PLINK 1, which PLINK 2 reads too."""
        self.population.variants.select(
            "chromosome", "id", pl.lit(0).alias("cm"), "position", "alt", "ref"
        ).write_csv(variants, separator="\t", include_header=False)
        sex = {"male": 1, "female": 2}
        rows = self.sheet.select("sample_id", "sex").rows()
        people.write_text("".join(f"0 {name} 0 0 {sex[s]} -9\n" for name, s in rows), "utf-8")
