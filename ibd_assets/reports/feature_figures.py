"""Figures and tables about features: volcanoes, dots on labelled lines, and paired plots."""

from collections.abc import Iterable
from typing import NamedTuple

from ibd_assets.reports.blocks import Figure
from ibd_assets.reports.evidence import Evidence, Row, among, query
from ibd_assets.reports.figures import BLUE, GREY, ORANGE, SKY, VERMILION, Series, legend
from ibd_assets.reports.wording import counted, p_value
from ibd_assets.store.connection import literal

MOST_CHARTED = 15
SIGNIFICANT = 0.05
EFFECT = "coalesce(beta_difference, log2fc)"
OUTCOMES = {
    True: Series("With the event", VERMILION, shape="triangle-up"),
    False: Series("Without the event", BLUE),
}
_KINDS = (
    Series("Other features", GREY),
    Series("P under 0.05", SKY),
    Series("FDR under 0.05", BLUE),
)
_GRID = 60  # cells each way; a volcano shows one feature of each


class Dot(NamedTuple):
    name: str
    series: Series
    value: float
    low: float
    high: float
    shown: str
    note: str = ""


class Spot(NamedTuple):
    name: str
    series: Series
    x: float
    y: float
    size: int = 55


def effect_name(evidence: Evidence) -> str:
    if evidence.settings.get("expression_model"):
        return "Difference in imputed expression"
    return "Beta difference" if evidence.measures_cpgs else "Log2 fold change"


def is_significant(p: float | None) -> bool:
    return p is not None and p < SIGNIFICANT


def counts_sentence(analysis: Row) -> str:
    n = analysis["n_features"]
    return (
        f"Among {counted(n, 'feature')} in {counted(analysis['n_patients'], 'patient')}, "
        f"the P value is under 0.05 for {analysis['n_nominal']:,} (chance alone gives about "
        f"{n * SIGNIFICANT:,.0f}) and the FDR for {analysis['n_fdr']:,}."
    )


def span(values: Iterable[float]) -> tuple[float, float]:
    """Their range, with a margin."""
    ordered = sorted(values)
    margin = (ordered[-1] - ordered[0]) / 20 or 0.5
    return ordered[0] - margin, ordered[-1] + margin


def scatter(title: str, caption: str, spots: list[Spot], **axes: object) -> Figure:
    """`axes` are xTitle, yTitle, xDomain, yDomain and guide. Later spots lie on top."""
    numbers, parameters = legend(spot.series for spot in spots)
    rows = [
        spot._asdict() | {"series": numbers[spot.series], "x": _short(spot.x), "y": _short(spot.y)}
        for spot in spots
    ]
    return Figure(title, caption, "scatter", rows, parameters | axes, height=290)


def volcano(
    evidence: Evidence, analysis: str, title: str, x_title: str, marked: Iterable[str], mark: str
) -> list[Figure]:
    """Every `marked` feature, and of the others one for each spot of the picture."""
    rows = query(
        evidence.database,
        f"""WITH tested AS (
            SELECT feature, p_value, {EFFECT} AS x, -log10(greatest(p_value, 1e-300)) AS y,
                CASE WHEN {among("feature", marked)} THEN 3 WHEN fdr < {SIGNIFICANT} THEN 2
                    WHEN p_value < {SIGNIFICANT} THEN 1 ELSE 0 END AS kind
            FROM differential WHERE isfinite(p_value)
                AND study = {literal(evidence.name)} AND analysis = {literal(analysis)}
        ), cell AS (
            SELECT 2 * max(abs(x)) / {_GRID} + 1e-12 AS width, max(y) / {_GRID} + 1e-12 AS height
            FROM tested
        ), shown AS (
            SELECT min(feature) AS feature FROM tested, cell
            GROUP BY kind, floor(x / width), floor(y / height), CASE WHEN kind = 3 THEN feature END
        )
        FROM tested SEMI JOIN shown USING (feature) ORDER BY kind, feature""",
    )
    if not rows:
        return []
    kinds = (*_KINDS, Series(mark, ORANGE, shape="diamond"))
    spots = [
        Spot(
            f"{row['feature']}, P {p_value(row['p_value'])}",
            kinds[row["kind"]],
            row["x"],
            row["y"],
            70 if row["kind"] == 3 else 18,
        )
        for row in rows
    ]
    across, line = span(side * spot.x for spot in spots for side in (-1, 1)), 1.301
    figure = scatter(
        title,
        "The dashed line is P = 0.05. Where points would cover each other, one stands for all.",
        spots,
        xTitle=x_title,
        yTitle="−log10 P",
        xDomain=across,
        yDomain=(0, span([0, line, *(spot.y for spot in spots)])[1]),
        guide=(across[0], line, across[1], line),
    )
    return [figure]


def dots(
    title: str, caption: str, x_title: str, points: list[Dot], guides: list[float], *, stagger: bool
) -> Figure:
    """One line for each of the first names. With `stagger`, each series has its own height."""
    names = list(dict.fromkeys(point.name for point in points))
    if len(names) > MOST_CHARTED:
        caption += f" These are the first {MOST_CHARTED} of {len(names):,}."
    shown = [point for point in points if point.name in names[:MOST_CHARTED]]
    numbers, parameters = legend(point.series for point in shown)
    first = {point.name: point for point in reversed(shown)}
    rows = [
        point._asdict()
        | {
            "row": names.index(point.name),
            "first": point is first[point.name],
            "series": numbers[point.series],
            "shift": stagger * 10 * (numbers[point.series] - (len(numbers) - 1) / 2),
            "shown": f"{point.series.label}: {point.shown}",
        }
        for point in shown
    ]
    domain = span([*guides, *(end for point in shown for end in (point.low, point.high))])
    parameters |= {"xTitle": x_title, "xDomain": domain, "guides": guides}
    return Figure(title, caption, "dots", rows, parameters, (32 if stagger else 24) * len(first))


def slopes(title: str, caption: str, y_title: str, patients: list[Row]) -> Figure:
    """`patients` have `event`, `baseline` and `follow_up`."""
    numbers, parameters = legend(OUTCOMES.values())
    pairs = [[_short(row["baseline"]), _short(row["follow_up"])] for row in patients]
    rows = [
        {"series": numbers[OUTCOMES[row["event"]]], "y": pair}
        for row, pair in zip(patients, pairs, strict=True)
    ]
    parameters |= {"yTitle": y_title, "yDomain": span(y for pair in pairs for y in pair)}
    return Figure(title, caption, "slopes", rows, parameters, height=190)


def _short(value: float) -> float:
    return float(f"{value:.4g}")
