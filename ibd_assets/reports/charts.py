"""The Vega-Lite specifications. They hold no data, so `vega_bundle` builds each once.

A page hands a chart its rows and parameters as values. No text from a user can therefore reach a
field name or an expression.
"""

from collections.abc import Callable
from typing import Any

import altair as alt

from ibd_assets.reports.matrix_chart import matrix

INK = "#1d2733"
MUTED = "#566270"
RULE = "#8b95a1"
_FONT = "system-ui, -apple-system, 'Segoe UI', Roboto, 'Liberation Sans', Arial, sans-serif"
_ROWS = alt.NamedData("rows")
_LABEL_WIDTH = alt.ExprRef("clamp(containerSize()[0] - 280, 118, 240)")
_MOST_SERIES = 8
_QUARTERS = alt.Axis(values=[0, 0.25, 0.5, 0.75, 1], format=".2~f")

THEME = {
    "font": _FONT,
    "background": "white",
    "view": {"stroke": None},
    "axis": {
        "labelFontSize": 12,
        "labelColor": MUTED,
        "labelFlush": False,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titleColor": INK,
        "titlePadding": 8,
        "gridColor": "#e9ecef",
        "domainColor": RULE,
        "tickColor": RULE,
    },
    "legend": {
        "orient": "bottom",
        "direction": "vertical",
        "labelFontSize": 12,
        "labelColor": INK,
        "labelLimit": 0,
        "offset": 12,
    },
    "text": {"fontSize": 12, "color": INK},
}


def specification(chart: str) -> dict[str, Any]:
    layers = CHARTS[chart]().properties(
        width="container", autosize=alt.AutoSizeParams(type="fit-x", contains="padding")
    )
    return layers.to_dict(validate=False)


def _by_series(parameter: str) -> alt.Scale:
    # Vega-Lite takes an expression for each item of a range, but not for the whole.
    items = [{"expr": f"{parameter}[{number}]"} for number in range(_MOST_SERIES)]
    return alt.Scale(domain=alt.ExprRef("series"), range=items)


def _series_legend(**symbol: Any) -> alt.Legend:
    return alt.Legend(title=None, labelExpr="labels[datum.value]", symbolOpacity=1, **symbol)


def _curves(x_title: str, y_title: str, *, diagonal: bool, dots: bool = False) -> alt.LayerChart:
    """A row is one curve: `label`, `series`, `width`, `opacity`, `hover` and the lists `x`, `y`."""
    legend = _series_legend(symbolType="stroke", symbolStrokeWidth=2.5, symbolSize=500)
    colour = alt.Color("series:N", scale=_by_series("colours"), legend=legend)
    x = alt.X("x:Q", title=x_title, scale=alt.Scale(domain=[0, 1]), axis=_QUARTERS)
    y = alt.Y(
        "y:Q",
        title=y_title,
        scale=alt.Scale(domain=alt.ExprRef("yDomain"), nice=False),
        axis=_QUARTERS if diagonal else alt.Axis(tickCount=5),
    )
    points = (
        alt.Chart(_ROWS)
        .transform_window(curve="row_number()")
        .transform_flatten(["x", "y"])
        .transform_window(position="row_number()")
    )
    lines = points.mark_line(clip=not diagonal, strokeJoin="round", aria=False).encode(
        x=x,
        y=y,
        detail="curve:N",
        order="position:Q",
        color=colour,
        strokeDash=alt.StrokeDash("series:N", scale=_by_series("dashes"), legend=legend),
        strokeWidth=alt.StrokeWidth("width:Q", scale=None),
        opacity=alt.Opacity("opacity:Q", scale=None),
        tooltip="label:N",
    )
    hover = (
        points.transform_filter("datum.hover && datum.y >= yDomain[0]")
        .mark_circle(size=55 if dots else 160, opacity=int(dots), aria=False)
        .encode(
            x=x,
            y=y,
            color=colour,
            tooltip=[
                alt.Tooltip("label:N", title="Curve"),
                alt.Tooltip("x:Q", title=x_title, format=".2f"),
                alt.Tooltip("y:Q", title=y_title, format=".2f"),
            ],
        )
    )
    reference = (
        alt.Chart(alt.InlineData([{"x": 0, "y": 0}, {"x": 1, "y": 1}] if diagonal else []))
        .mark_line(color=RULE, strokeWidth=1, strokeDash=[2, 3], aria=False)
        .encode(x=x, y=y)
    )
    return alt.LayerChart(layer=[reference, lines, hover])


def _labelled_rows() -> tuple[alt.Chart, list[alt.Chart]]:
    """A chart with a line for each `row`, and the layers that write its `name` and `note`."""
    rows = alt.Chart(_ROWS).encode(y=alt.Y("row:O", axis=None))
    first = rows.transform_filter("datum.first").encode(x=alt.value(-12))
    name = first.mark_text(
        align="right", limit=_LABEL_WIDTH, fontSize=13, dy=alt.ExprRef("datum.note ? -7 : 0")
    )
    note = first.mark_text(align="right", limit=_LABEL_WIDTH, fontSize=11, dy=8, color=MUTED)
    return rows, [name.encode(text="name:N", tooltip="name:N"), note.encode(text="note:N")]


def _forest() -> alt.LayerChart:
    """A row is one AUC: `value`, `low`, `high`, `series`, `shift` in pixels, and its texts."""
    rows, labels = _labelled_rows()
    title = "AUC with 95% CI"
    shift = alt.ExprRef("datum.shift")
    legend = _series_legend(symbolSize=80)
    colour = alt.Color("series:N", scale=_by_series("colours"), legend=legend)
    marks = rows.encode(
        x=alt.X("value:Q", title=title, scale=alt.Scale(domain=[0, 1]), axis=_QUARTERS),
        tooltip=[
            alt.Tooltip("label:N", title="Estimate"),
            alt.Tooltip("auc:N", title="AUC"),
            alt.Tooltip("patients:N", title="Patients"),
        ],
    )
    chance = alt.Chart(alt.InlineData([{"value": 0.5}])).mark_rule(color=RULE, strokeDash=[3, 3])
    intervals = marks.mark_rule(strokeWidth=2, yOffset=shift, y2Offset=shift).encode(
        x=alt.X("low:Q", title=title),
        x2="high:Q",
        color=colour,
    )
    points = marks.mark_point(filled=True, size=95, opacity=1, yOffset=shift).encode(
        color=colour,
        shape=alt.Shape("series:N", scale=_by_series("shapes"), legend=legend),
    )
    values = marks.mark_text(align="left", dx=12, dy=shift).encode(
        x=alt.value("width"), text="shown:N"
    )
    layers = [chance.encode(x=alt.X("value:Q", title=title)), intervals, points, values, *labels]
    return alt.LayerChart(layer=layers)


def _bars() -> alt.LayerChart:
    """A row is one bar: `value`, `series`, and its texts."""
    rows, labels = _labelled_rows()
    marks = rows.encode(
        x=alt.X("value:Q", title="Importance", axis=alt.Axis(tickCount=4)),
        tooltip=[
            alt.Tooltip("name:N", title="Feature"),
            alt.Tooltip("shown:N", title="Value"),
            alt.Tooltip("note:N", title="With the event"),
        ],
    )
    bars = marks.mark_bar(height=16).encode(
        fill=alt.Fill("series:N", scale=_by_series("colours"), legend=_series_legend())
    )
    values = marks.mark_text(align="left", dx=12).encode(x=alt.value("width"), text="shown:N")
    return alt.LayerChart(layer=[bars, values, *labels])


def _axis(name: str) -> dict[str, Any]:
    """One that takes its title and domain from the parameters xTitle, xDomain, and so on."""
    return {
        "axis": {"title": f"{name}Title", "tickCount": 5, "labelOverlap": True},
        "scale": alt.Scale(domain=alt.ExprRef(f"{name}Domain"), nice=False, zero=False),
    }


def _symbols() -> dict[str, Any]:
    legend = _series_legend(symbolSize=70)
    return {
        "color": alt.Color("series:N", scale=_by_series("colours"), legend=legend),
        "shape": alt.Shape("series:N", scale=_by_series("shapes"), legend=legend),
    }


def _scatter() -> alt.LayerChart:
    """A row is one point: `x`, `y`, `series`, `size`, `name`. `guide` is a line's x, y, x2, y2."""
    place = {"x": alt.X("x:Q", **_axis("x")), "y": alt.Y("y:Q", **_axis("y"))}
    guide = (
        alt.Chart(alt.InlineData([{"line": 0}]))
        .transform_calculate(x="guide[0]", y="guide[1]", x2="guide[2]", y2="guide[3]")
        .mark_rule(color=RULE, strokeDash=[3, 3], aria=False)
        .encode(**place, x2="x2:Q", y2="y2:Q")
    )
    points = (
        alt.Chart(_ROWS)
        .transform_calculate(shown="datum.name + ' (' + datum.x + ', ' + datum.y + ')'")
        .mark_point(filled=True, opacity=0.85, aria=False)
        .encode(**place, **_symbols(), size=alt.Size("size:Q", scale=None), tooltip="shown:N")
    )
    return alt.LayerChart(layer=[guide, points])


def _dots() -> alt.LayerChart:
    """A row is a point on a labelled line: `value`, `low`, `high`, `series`, `shift`, `shown`."""
    rows, labels = _labelled_rows()
    shift, symbols = alt.ExprRef("datum.shift"), _symbols()
    guides = (
        alt.Chart(alt.InlineData([{"line": 0}]))
        .transform_calculate(value="guides")
        .transform_flatten(["value"])
        .mark_rule(color=RULE, strokeDash=[3, 3], aria=False)
        .encode(x=alt.X("value:Q", **_axis("x")))
    )
    ranges = rows.mark_rule(strokeWidth=2, opacity=0.6, yOffset=shift, y2Offset=shift).encode(
        x=alt.X("low:Q", **_axis("x")), x2="high:Q", color=symbols["color"]
    )
    points = rows.mark_point(filled=True, size=70, opacity=1, yOffset=shift).encode(
        x=alt.X("value:Q", **_axis("x")), **symbols, tooltip="shown:N"
    )
    return alt.LayerChart(layer=[guides, ranges, points, *labels])


def _slopes() -> alt.LayerChart:
    """A row is one patient: `series`, and `y`, the values at baseline and at follow-up."""
    ends = (
        alt.Chart(_ROWS)
        .transform_window(patient="row_number()")
        .transform_calculate(x="['Baseline', 'Follow-up']")
        .transform_flatten(["x", "y"])
        .encode(
            x=alt.X("x:N", axis=alt.Axis(title=None, labelAngle=0), scale=alt.Scale(padding=0.25)),
            y=alt.Y("y:Q", **_axis("y")),
        )
    )
    symbols = _symbols()
    lines = ends.mark_line(strokeWidth=1, opacity=0.45, aria=False).encode(
        detail="patient:N", color=symbols["color"]
    )
    points = ends.mark_point(filled=True, size=24, opacity=0.8, aria=False).encode(
        **symbols, tooltip="y:Q"
    )
    return alt.LayerChart(layer=[lines, points])


def _network() -> alt.LayerChart:
    """A row is a gene at `x`, `y`, with a `name`; or an edge from there to `x2`, `y2`."""
    unit = alt.Scale(domain=[0, 1])
    rows = alt.Chart(_ROWS).encode(
        x=alt.X("x:Q", scale=unit, axis=None), y=alt.Y("y:Q", scale=unit, axis=None)
    )
    edges = rows.transform_filter("!datum.name").mark_rule(
        color=alt.ExprRef(f"datum.known ? '{INK}' : '{RULE}'"),
        opacity=alt.ExprRef("datum.known ? 0.7 : faint"),
        aria=False,
    )
    genes = rows.transform_filter("datum.name")
    points = genes.mark_point(filled=True, opacity=1, aria=False).encode(
        **_symbols(), size=alt.Size("size:Q", scale=None), tooltip="shown:N"
    )
    text: dict[str, Any] = {
        "dy": 19,
        "fontSize": alt.ExprRef("containerSize()[0] < 520 ? 8 : 12"),
        "fontWeight": alt.ExprRef("datum.hub ? 'bold' : 'normal'"),
    }
    named = genes.encode(text="name:N")
    halo = named.mark_text(stroke="white", strokeWidth=4, strokeJoin="round", aria=False, **text)
    lines = edges.encode(x2="x2:Q", y2="y2:Q")
    return alt.LayerChart(layer=[lines, halo, points, named.mark_text(**text)])


def _heatmap() -> alt.LayerChart:
    """A row is a `tile`, with its `share` of events and its `r` to each `other`. See `names`."""
    rows = alt.Chart(_ROWS).encode(x=alt.X("tile:O", axis=None))
    scale = alt.Scale(domain=[-1, 1], scheme="redblue", reverse=True)
    legend = alt.Legend(title=None, direction="horizontal", values=[-1, 0, 1])
    cells = (
        rows.transform_flatten(["other", "r"])
        .transform_calculate(shown="names[datum.tile] + ', ' + names[datum.other] + ': ' + datum.r")
        .mark_rect(aria=False)
        .encode(
            y=alt.Y("other:O", axis=None),
            color=alt.Color("r:Q", scale=scale, legend=legend),
            tooltip="shown:N",
        )
    )
    strip = rows.mark_rect(color=INK, aria=False).encode(
        y=alt.value(-16),
        y2=alt.value(-4),
        opacity=alt.Opacity("share:Q", scale=alt.Scale(domain=[0, 1], range=[0.1, 1]), legend=None),
        tooltip=alt.Tooltip("share:Q", title="With the event", format=".0%"),
    )
    return alt.LayerChart(layer=[cells, strip])


CHARTS: dict[str, Callable[[], alt.LayerChart]] = {
    "roc": lambda: _curves("1 − specificity", "Sensitivity", diagonal=True),
    "calibration": lambda: _curves("Mean score", "Share with the event", diagonal=True, dots=True),
    "net_benefit": lambda: _curves("Threshold probability", "Net benefit", diagonal=False),
    "forest": _forest,
    "bars": _bars,
    "scatter": _scatter,
    "dots": _dots,
    "slopes": _slopes,
    "heatmap": _heatmap,
    "network": _network,
    "matrix": matrix,
}
