"""Plotly figures as plain JSON. The look that they share is a template in static/report.js."""

import html
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from corrocast.domain.readings import DAY_MS

Json = dict[str, Any]
Values = Sequence[float | None]

INK, GREY, BLUE, ORANGE, RED = "#1b2733", "#66737f", "#1667a8", "#c25a00", "#b3261e"
GREEN, PURPLE = "#00876c", "#a8498b"
BLUE_WASH, ORANGE_WASH = "rgba(22,103,168,.16)", "rgba(194,90,0,.2)"
# These can be told apart with any colour vision, and by their shapes in grey print.
_COLOURS = (BLUE, ORANGE, GREEN, PURPLE, INK, "#b08a00", "#4aa3d8")
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "triangle-down", "star", "cross")
LIMIT_LINE = {"color": RED, "width": 1.2, "dash": "dash"}
GUIDE_LINE = {"color": GREY, "width": 1, "dash": "dot"}
DATES = {
    "type": "date",
    "showgrid": False,
    "hoverformat": "%-d %b %Y",
    "tickformatstops": [{"dtickrange": [DAY_MS, 15 * DAY_MS], "value": "%-d %b\n%Y"}],
}


@dataclass(frozen=True)
class Chart:
    description: str  # This is read out to those who cannot see the chart.
    data: list[Json]
    layout: Json
    views: dict[str, Json] = field(default_factory=dict)  # Each change of layout gets a button.
    view: str | None = None  # The chart opens with this view.
    height: int = 320  # This is in pixels.


def label(text: str) -> str:
    """Plotly draws tags and links that it finds in labels, so users' text is escaped for it."""
    return html.escape(text, quote=False)


def axis(title: str, **settings: object) -> Json:
    return {"title": {"text": label(title)}, **settings}


def logarithmic(low: float, high: float) -> Json:
    """Gives an axis with its ticks written out, since Plotly writes 0.2 as a small "2"."""
    ends = [math.log10(low), math.log10(high)]
    # A wider range gets fewer ticks in each decade, so that their labels do not touch.
    steps = (1, 1.5, 2, 3, 5, 7) if high / low < 10 else (1, 2, 5) if high / low < 2000 else (1,)
    powers = range(math.floor(ends[0]), math.ceil(ends[1]) + 1)
    ticks = [step * 10.0**power for power in powers for step in steps]
    texts = [f"{tick:,g}" for tick in ticks]
    return {"type": "log", "range": ends, "tickvals": ticks, "ticktext": texts}


def rounded(values: Iterable[float | None]) -> list[float | None]:
    """Keeps five digits, which is more than a screen shows and a third of the bytes."""
    return [float(f"{x:.5g}") if x is not None and math.isfinite(x) else None for x in values]


def daily(first: date, values: Iterable[float | None]) -> Json:
    """Gives a value for each day, without spelling out the days."""
    return {"x0": first.isoformat(), "dx": DAY_MS, "y": rounded(values)}


def marker(place: int, size: int = 8) -> Json:
    colour, symbol = _COLOURS[place % len(_COLOURS)], _SYMBOLS[place % len(_SYMBOLS)]
    return {"color": colour, "symbol": symbol, "size": size}


def ribbon(x: Sequence[object], low: Values, high: Values, wash: str, **settings: object) -> Json:
    """Draws an interval as a shape for each unbroken run, since a plain fill would bridge gaps."""
    runs: list[list[int]] = [[]]
    for place, bounds in enumerate(zip(low, high, strict=True)):
        if None not in bounds:
            runs[-1].append(place)
        elif runs[-1]:
            runs.append([])
    xs, ys = [], []
    for run in filter(None, runs):
        xs += [*(x[place] for place in run + run[::-1]), None]
        ys += [*(low[place] for place in run), *(high[place] for place in run[::-1]), None]
    look = {"mode": "none", "fill": "toself", "fillcolor": wash, "hoverinfo": "skip"}
    return {"x": xs, "y": ys, **look, **settings}


def response(
    along: str, x: list[float] | list[str], rates: list[float], unit: str, highest: float
) -> Chart:
    """Draws the rate along one input, as a line for numbers and as bars for names."""
    rate = axis(unit, range=[0, 1.1 * highest or 1], hoverformat=".3r", nticks=5, showgrid=True)
    if levels := [label(level) for level in x if isinstance(level, str)]:
        trace = {"type": "bar", "orientation": "h", "x": rounded(rates), "y": levels}
        names = axis(along, type="category", autorange="reversed")
        layout: Json = {"xaxis": rate, "yaxis": names, "bargap": 0.4}
    else:
        trace = {"mode": "lines", "x": x, "y": rounded(rates)}
        layout = {"xaxis": axis(along, showgrid=False, nticks=5), "yaxis": rate}
    data, height = [{**trace, "marker": {"color": BLUE}}], max(170, 60 + 18 * len(levels))
    return Chart(f"Rate along {along}", data, layout, height=height)
