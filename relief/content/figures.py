"""Plotly figures, as plain dictionaries. Series differ by marker and dash as well as by colour."""

from collections.abc import Mapping, Sequence
from datetime import date
from html import escape
from textwrap import shorten
from typing import Any

import pandas as pd

from relief.content.blocks import Chart
from relief.content.columns import FORMAT_OF, PERCENT, label

Trace = dict[str, Any]

BLUE, ORANGE, GREY = "#2f7ed8", "#d9730d", "#8a8f98"
STYLES = [(BLUE, "solid", "circle"), (ORANGE, "dash", "diamond"), (GREY, "dot", "square")]
HEIGHT = 340


def _values(column: pd.Series) -> list[Any]:
    if column.dtype.kind == "M":
        return column.dt.strftime("%Y-%m-%d").tolist()
    return [None if pd.isna(value) else value for value in column.tolist()]


def _errors(frame: pd.DataFrame, name: str) -> dict[str, Any]:
    if f"{name}_low" not in frame:
        return {"visible": False}
    above, below = frame[f"{name}_high"] - frame[name], frame[name] - frame[f"{name}_low"]
    return {"array": _values(above), "arrayminus": _values(below), "thickness": 1.2, "width": 3}


def _axis(name: str, title: str | None = None) -> dict[str, Any]:
    ticks = {"tickformat": ".1~%"} if FORMAT_OF.get(name) == PERCENT else {}
    return {"title": {"text": title or label(name)}, "automargin": True, "rangemode": "tozero", **ticks}


def _chart(title: str, traces: list[Trace], **layout: Any) -> Chart:
    shared = {
        "title": {"text": escape(title, quote=False), "x": 0, "xanchor": "left", "font": {"size": 15}},
        "height": HEIGHT,
        "margin": {"l": 10, "r": 10, "t": 70, "b": 10},
        "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0, "traceorder": "normal"},
        "showlegend": len(traces) > 1,
    }
    return Chart(title, {"data": traces, "layout": shared | layout})


def _series(frame: pd.DataFrame, x: str, y: str, name: str, number: int, mode: str = "lines+markers") -> Trace:
    colour, dash, symbol = STYLES[number]
    return {
        "type": "scatter",
        "mode": mode,
        "name": name,
        "x": _values(frame[x]),
        "y": _values(frame[y]),
        "line": {"color": colour, "dash": dash},
        "marker": {"color": colour, "symbol": symbol},
        "error_y": _errors(frame, y) if "markers" in mode else {"visible": False},
    }


def lines(
    title: str, frame: pd.DataFrame, x: str, series: Mapping[str, str], y_title: str, *, markers: bool = True
) -> Chart:
    """`series` maps each column to its name in the legend."""
    mode = "lines+markers" if markers else "lines"
    traces = [_series(frame, x, y, name, number, mode) for number, (y, name) in enumerate(series.items())]
    return _chart(title, traces, xaxis=_axis(x), yaxis=_axis(next(iter(series)), y_title))


def reliability(bins: pd.DataFrame) -> Chart:
    top = float(max(bins["mean_score"].max(), bins["event_rate_high"].max()))
    ideal = _series(pd.DataFrame({"x": [0, top]}), "x", "x", "Perfect calibration", 2, "lines")
    return _chart(
        "Observed relief rate against mean score, by bin",
        [_series(bins, "mean_score", "event_rate", "Bins, with 95% intervals", 0), ideal],
        xaxis=_axis("mean_score"),
        yaxis=_axis("event_rate", "Observed relief rate"),
    )


def dots(title: str, frame: pd.DataFrame, names: Sequence[str], series: Mapping[str, str], x_title: str) -> Chart:
    """A row for each name, with each series as a dot and its interval."""
    traces = [
        {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "x": _values(frame[column]),
            "y": [row + 0.24 * (number - (len(series) - 1) / 2) for row in range(len(frame))],
            "hoverinfo": "x+name",
            "marker": {"color": STYLES[number][0], "symbol": STYLES[number][2], "size": 9},
            "error_x": _errors(frame, column),
        }
        for number, (column, name) in enumerate(series.items())
    ]
    ticks = {
        "tickvals": list(range(len(frame))),
        "ticktext": [escape(shorten(name, 70), quote=False) for name in names],
    }
    yaxis = ticks | {"range": [len(frame) - 0.5, -0.5], "automargin": True, "zeroline": False}
    return _chart(title, traces, xaxis=_axis(next(iter(series)), x_title), yaxis=yaxis, height=140 + 32 * len(frame))


def tiles(title: str, grid: Sequence[Sequence[str | None]], counts: pd.Series, unit: str) -> Chart:
    """A tile for each name in the grid, shaded by its count and labelled with it."""
    trace = {
        "type": "heatmap",
        "z": [[int(counts.get(name, 0)) if name else None for name in row] for row in grid],
        "text": [[f"<b>{name}</b><br>{counts.get(name, 0):,}" if name else "" for name in row] for row in grid],
        "texttemplate": "%{text}",
        "hoverinfo": "skip",
        "colorscale": [[0, "#e9f1fb"], [1, "#5b9ce0"]],
        "textfont": {"color": "#10151c"},
        "colorbar": {"title": {"text": unit}, "thickness": 12},
        "xgap": 3,
        "ygap": 3,
    }
    return _chart(
        title, [trace], xaxis={"visible": False}, yaxis={"visible": False, "autorange": "reversed"}, height=430
    )


def monthly_volume(title: str, months: pd.DataFrame, kinds: pd.Series, marked: date | None = None) -> Chart:
    """Complaints by month, with a pattern for each kind of month, and maybe the date of a fix."""
    looks = [(BLUE, ""), (GREY, "/"), (ORANGE, "x"), ("#5aa469", ".")]
    traces = [
        {
            "type": "bar",
            "name": kind,
            "x": _values(months.loc[kinds == kind, "month"]),
            "y": _values(months.loc[kinds == kind, "complaints"]),
            "xperiod": "M1",
            "xhoverformat": "%b %Y",
            "marker": {"color": colour, "pattern": {"shape": pattern}},
        }
        for kind, (colour, pattern) in zip(kinds.cat.categories, looks, strict=False)
        if (kinds == kind).any()
    ]
    line = {"type": "line", "x0": str(marked), "x1": str(marked), "yref": "paper", "y0": 0, "y1": 1}
    fix = line | {
        "line": {"color": ORANGE, "dash": "dash"},
        "label": {"text": "Fix", "textposition": "end", "textangle": 0},
    }
    return _chart(
        title,
        traces,
        barmode="stack",
        xaxis=_axis("month", "Month received"),
        yaxis=_axis("complaints"),
        shapes=[fix] if marked else [],
    )
