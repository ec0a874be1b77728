"""Plotly figures as plain JSON. The look that they share is a template in static/report.js."""

import html
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from corrocast.domain.readings import DAY_MS

Json = dict[str, Any]

INK, GREY, BLUE, ORANGE, RED = "#1b2733", "#66737f", "#1667a8", "#c25a00", "#b3261e"
BLUE_WASH, ORANGE_WASH = "rgba(22,103,168,.16)", "rgba(194,90,0,.2)"
# Told apart with any colour vision, and by their shapes in grey print.
_COLOURS = (BLUE, ORANGE, "#00876c", "#a8498b", INK, "#b08a00", "#4aa3d8")
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "triangle-down", "star", "cross")
DATES = {
    "type": "date",
    "showgrid": False,
    "hoverformat": "%-d %b %Y",
    "tickformatstops": [{"dtickrange": [DAY_MS, 15 * DAY_MS], "value": "%-d %b\n%Y"}],
}


@dataclass(frozen=True)
class Chart:
    description: str  # for those who cannot see it
    data: list[Json]
    layout: Json
    views: dict[str, Json] = field(default_factory=dict)  # changes of layout, a button each
    view: str | None = None  # the one that it opens with
    height: int = 320  # pixels


def label(text: str) -> str:
    """Plotly draws tags and links that it finds in labels, so users' text is escaped for it."""
    return html.escape(text, quote=False)


def axis(title: str, **settings: Any) -> Json:
    return {"title": {"text": label(title)}, **settings}


def logarithmic(low: float, high: float) -> Json:
    """An axis with whole numbers for ticks: Plotly's own write 0.2 as a small "2"."""
    ends = [math.log10(low), math.log10(high)]
    steps = (1, 1.5, 2, 3, 5, 7) if high / low < 10 else (1, 2, 5) if high / low < 2000 else (1,)
    powers = range(math.floor(ends[0]), math.ceil(ends[1]) + 1)
    ticks = [step * 10.0**power for power in powers for step in steps]
    texts = [f"{tick:,g}" for tick in ticks]
    return {"type": "log", "range": ends, "tickvals": ticks, "ticktext": texts}


def rounded(values: Iterable[float | None]) -> list[float | None]:
    """Five digits: more than a screen shows, and a third of the bytes."""
    return [None if x is None or x - x != 0 else float(f"{x:.5g}") for x in values]


def daily(first: date, values: Iterable[float | None]) -> Json:
    """A value a day, without spelling out the days."""
    return {"x0": first.isoformat(), "dx": DAY_MS, "y": rounded(values)}


def marker(place: int, size: int = 8) -> Json:
    colour, symbol = _COLOURS[place % len(_COLOURS)], _SYMBOLS[place % len(_SYMBOLS)]
    return {"color": colour, "symbol": symbol, "size": size}


def ribbon(x: list[Any], low: list[Any], high: list[Any], wash: str, **settings: Any) -> Json:
    """An interval as closed shapes, one per unbroken run: a plain fill would bridge the gaps."""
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
    """A rate along one input: a line for numbers, and for names bars that leave room to read."""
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
