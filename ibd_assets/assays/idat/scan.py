"""One array on its own: which values fail detection, and noob with its dye correction.

An intensity is one of 65,536 numbers. So statistics come from counts and corrections from tables,
and no array is sorted.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ibd_assets.assays.idat.controls import Controls
from ibd_assets.assays.idat.layout import ABSENT, AUTOSOMAL, GROUPS, Layout, Signals
from ibd_assets.stats.funnorm import SHARES
from ibd_assets.stats.histograms import quantiles
from ibd_assets.stats.noob import Background

LEVELS = np.arange(ABSENT)
_MIXED = GROUPS[len(AUTOSOMAL) :]


@dataclass(frozen=True)
class Scan:
    """The first index of a signal or of quantiles is M or U."""

    raw: NDArray[np.uint16]  # of the autosomal probes, from 1 up; 0 where the scan has none
    corrected: dict[str, NDArray[np.float32]]  # of each other group, after noob
    quantiles: dict[str, NDArray[np.float64]]  # after noob, of the autosomal groups and X
    control_summaries: NDArray[np.float64]
    packed_failures: NDArray[np.uint8]
    quality: dict[str, float]  # of the raw signals
    y_minus_x: float  # after noob

    def failures(self, layout: Layout) -> NDArray[np.bool_]:
        return np.unpackbits(self.packed_failures, count=len(layout.probes)).view(np.bool_)


def histogram(intensities: NDArray[np.integer]) -> NDArray[np.intp]:
    return np.bincount(intensities.ravel(), minlength=ABSENT)[:ABSENT]


def process(layout: Layout, controls: Controls, signals: Signals) -> Scan:
    raw, groups = signals.in_band, layout.groups
    if (absent := (raw == ABSENT).any(axis=0)).any():
        raw = np.where(absent, ABSENT, raw)
    limits = controls.detection_limits(signals.controls).astype(np.float32)
    failed = absent | (raw[0] + raw[1] <= limits.take(layout.is_red.sum(axis=0, dtype=np.uint8)))

    positive = np.maximum(raw, 1)
    counts = {name: [histogram(row) for row in positive[:, groups[name]]] for name in AUTOSOMAL}
    others = slice(groups["X"].start, layout.cpgs.stop)
    rest, is_red = positive[:, others], layout.is_red[:, others]
    in_band = (
        sum(counts["I green"]) + counts["II"][0] + histogram(rest[~is_red]),
        sum(counts["I red"]) + counts["II"][1] + histogram(rest[is_red]),
    )
    out_of_band = histogram(signals.green_out_of_band), histogram(signals.red_out_of_band)
    green, red = map(Background.fit, out_of_band, in_band, strict=True)
    dye = controls.dye_ratio(
        green.corrected(signals.controls[0]), red.corrected(signals.controls[1])
    )
    failed |= np.isnan(dye)
    tables = np.full((2, ABSENT + 1), np.nan)
    tables[:, :ABSENT] = green.corrected(LEVELS), dye * red.corrected(LEVELS)

    corrected = {
        name: tables[layout.is_red[:, groups[name]].astype(np.intp), positive[:, groups[name]]]
        for name in _MIXED
    }
    found = {
        name: np.array(
            [
                quantiles(count, SHARES, tables[colour])
                for count, colour in zip(counts[name], colours, strict=True)
            ]
        )
        for name, colours in zip(AUTOSOMAL, ((0, 0), (1, 1), (0, 1)), strict=True)
    }
    x = corrected["X"][:, ~absent[groups["X"]]]
    found["X"] = np.quantile(x, SHARES, axis=1).T if x.size else np.full((2, len(SHARES)), np.nan)

    def log2_total(values: NDArray[np.number], name: str) -> float:
        totals = np.maximum(values.sum(axis=0), 1)[~absent[groups[name]]]
        return float(np.median(np.log2(totals))) if len(totals) else np.nan

    medians = (
        quantiles(sum(counts[name][row] for name in AUTOSOMAL) + histogram(rest[row]), 0.5)
        for row in (0, 1)
    )
    on_y = failed[groups["Y"]]  # which a woman has not
    quality = dict(zip(("median_log2_m", "median_log2_u"), map(np.log2, medians), strict=True)) | {
        "failed_share": (np.count_nonzero(failed) - on_y.sum()) / (len(failed) - len(on_y)),
        "x_log2_intensity": log2_total(raw[:, groups["X"]], "X"),
        "y_log2_intensity": log2_total(raw[:, groups["Y"]], "Y"),
    }
    return Scan(
        positive[:, : others.start].astype(np.uint16),  # ABSENT wraps to 0
        {name: values.astype(np.float32) for name, values in corrected.items()},
        found,
        controls.summaries(
            signals.controls,
            quantiles(out_of_band[0], [0.01, 0.5, 0.99]),
            float(quantiles(out_of_band[1], 0.5)),
        ),
        np.packbits(failed),
        {name: float(value) for name, value in quality.items()},
        log2_total(corrected["Y"], "Y") - log2_total(corrected["X"], "X"),
    )
