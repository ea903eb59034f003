"""Simulated methylation arrays: IDAT files with their manifest and an Illumina sample sheet."""

import struct
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from isal import igzip
from numpy.typing import NDArray

from ibd_assets.config.home import Home
from ibd_assets.simulate.chip import Chip
from ibd_assets.simulate.cohorts import patient_sheet, stream, write_yaml
from ibd_assets.simulate.methylation import ARRAYS_ON_A_SLIDE
from ibd_assets.stats.cores import map_on_cores


@dataclass(frozen=True)
class Scans:
    """`sheet` is what the lab states. `truth` is what each of its rows' arrays really holds.

    Its columns are `donor`, `sex`, `responder`, `brightness` (1 is usual, 0 a dead array) and
    `technical`: the planted artefact, in SDs. That dims the array, raises its background, shifts
    its dyes and leaves DNA unconverted, and the control probes show it.
    """

    name: str
    chip: Chip
    sheet: pl.DataFrame
    truth: pl.DataFrame

    @classmethod
    def of(cls, chip: Chip, name: str, n_patients: int, n_events: int, *, visits: int = 1) -> Scans:
        """A patient's visits are neighbours in the sheet. The artefact mostly goes by slide."""
        rng = stream(chip.seed, "scans", name)
        rows = np.arange(n_patients * visits)
        slide, position = np.divmod(rows, ARRAYS_ON_A_SLIDE)
        sheet = patient_sheet(name, n_patients, n_events, rng)[rows // visits].with_columns(
            sample_id=pl.Series([f"{name}_S{row + 1:04d}" for row in rows]),
            baseline=rows % visits == 0,
            Sentrix_ID=990_000_000_000 + 1000 * rng.integers(10**6) + slide,
            Sentrix_Position=pl.Series([f"R{row + 1:02d}C01" for row in position]),
        )
        technical = rng.normal(0, 0.8, slide[-1] + 1)[slide] + rng.normal(0, 0.6, len(rows))
        truth = sheet.select(
            "sample_id", "sex", "responder", donor="patient", technical=technical, brightness=1.0
        )
        return cls(name, chip, sheet, truth)

    def with_truth(self, row: int, **values: object) -> Self:
        """That array holds something else, such as another `donor`. The sheet does not know."""
        truth = self.truth.clone()
        for column, value in values.items():
            truth[row, column] = value
        return replace(self, truth=truth)

    def with_swap(self, a: int, b: int) -> Self:
        """The DNA of these two rows went onto each other's array."""
        dna = self.truth.select("donor", "sex", "responder").rows(named=True)
        return self.with_truth(a, **dna[b]).with_truth(b, **dna[a])

    def true_betas(self, row: int) -> NDArray[np.float32]:
        """In the order of `chip.probes`."""
        array = self.truth.row(row, named=True)
        return self.chip.betas(array["donor"], array["sex"], array["responder"])

    def scan(self, row: int) -> tuple[NDArray[np.uint16], NDArray[np.uint16]]:
        """Green and red, in the order of `chip.addresses`."""
        array = self.truth.row(row, named=True)
        rng, t = stream(self.chip.seed, "scan", array["sample_id"]), float(array["technical"])
        unconverted = 0.05 * float(np.exp(0.5 * t))
        light = self.chip.light(self.true_betas(row), array["sex"], unconverted)
        gains = array["brightness"] * np.exp(rng.normal([-0.1 * t, 0.25 - 0.25 * t], 0.02))
        backgrounds = np.array([250, 400]) * np.exp(0.2 * t)
        channels = []
        for signal, gain, background in zip(
            light, gains.tolist(), backgrounds.tolist(), strict=True
        ):
            spread, noise = rng.standard_normal((2, len(signal)), np.float32)
            seen = gain * signal * (1 + 0.04 * spread) + background * (1 + 0.25 * noise)
            channels.append(np.clip(seen, 0, 65535).astype(np.uint16))
        return channels[0], channels[1]

    def write(self, home: Home, *, gzipped: bool = True, **config: Any) -> Path:
        """Make its folder, with a subfolder for each slide; `config` adds to cohort.yaml."""
        folder = home.cohorts / self.name
        folder.mkdir(parents=True, exist_ok=True)
        self.chip.write_manifest(folder / "manifest.csv")
        table = self.sheet.rename({"sample_id": "Sample_Name"}).write_csv()
        heading = "[Header]\nProject Name,Simulated\n\n[Data]\n"
        (folder / "samples.csv").write_text(heading + table, "utf-8")

        def write_array(row: int) -> None:
            slide, position = self.sheet.select("Sentrix_ID", "Sentrix_Position").row(row)
            (parent := folder / "idats" / str(slide)).mkdir(parents=True, exist_ok=True)
            for colour, means in zip(("Grn", "Red"), self.scan(row), strict=True):
                data = idat_bytes(self.chip.addresses, means, str(slide), position, self._beads)
                name = f"{slide}_{position}_{colour}.idat{'.gz' * gzipped}"
                (parent / name).write_bytes(igzip.compress(data, 2, mtime=0) if gzipped else data)

        map_on_cores(write_array, range(self.sheet.height))
        files = {"data": "idats", "samples": "samples.csv", "features": "manifest.csv"}
        entries = {"assay": "methylation", **files, "simulated": True} | config
        write_yaml(folder / "cohort.yaml", {k: v for k, v in entries.items() if v is not None})
        return folder

    @cached_property
    def _beads(self) -> NDArray[np.uint8]:
        return stream(self.chip.seed, "beads").poisson(14, len(self.chip.addresses)).astype("u1")


def idat_bytes(
    addresses: NDArray[np.int32],
    means: NDArray[np.uint16],
    slide: str = "",
    position: str = "",
    beads: NDArray[np.uint8] | None = None,
) -> bytes:
    """An IDAT file of version 3. It has a scanner's unused fields too, and so its size."""
    count, listed = struct.pack("<i", len(means)), addresses.astype("<i4").tobytes()
    beads = np.full(len(means), 14, np.uint8) if beads is None else beads

    def text(words: str) -> bytes:
        return bytes([len(words)]) + words.encode()

    fields = {
        1000: count,
        102: listed,
        103: (means // (beads // 2 + 1)).astype("<u2").tobytes(),
        104: means.astype("<u2").tobytes(),
        107: beads.tobytes(),
        200: count + listed,
        402: text(slide),
        403: text("Simulated"),
        404: text(position),
        300: struct.pack("<i", 1) + text("Simulated") * 5,
    }
    head, offset = b"IDAT" + struct.pack("<qi", 3, len(fields)), 16 + 10 * len(fields)
    for code, content in fields.items():
        head += struct.pack("<Hq", code, offset)
        offset += len(content)
    return b"".join([head, *fields.values()])
