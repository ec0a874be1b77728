"""The pictures of an answer. They are laid out in percentages, so text keeps its size on phones."""

from dataclasses import dataclass, field
from itertools import groupby
from typing import ClassVar, NamedTuple, Self

import numpy as np

from corrocast.assessment.window import round_values
from corrocast.reports import words
from corrocast.reports.tables import ReportTable

MOST_TICKS = 6  # A phone has room for so many.
BEYOND = 0.15  # A curve runs on past the trained range by this share of it, to show the doubt grow.
HEADROOM = 2.5  # An interval is cut off at this multiple of the line, which it would else flatten.


class Point(NamedTuple):
    x: float
    y: float | None  # A point without an answer breaks the line.
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: list[tuple[float, str]]

    @classmethod
    def of(cls, title: str, low: float, high: float) -> Self:
        high = high if high > low else low + 1
        ticks = round_values(low, high, MOST_TICKS).tolist()
        return cls(title, low, high, [(tick, f"{tick + 0:.10g}") for tick in ticks])

    def at(self, value: float) -> float:
        """A value far off the scale is drawn nearer, where it is still out of sight."""
        return round(min(max(100 * (value - self.low) / (self.high - self.low), -999), 999), 2)

    def within(self, value: float) -> float:
        return min(max(self.at(value), 0), 100)


@dataclass(frozen=True)
class Line:
    name: str
    points: list[Point]
    look: str = "main"  # This is its class in the style sheet.
    interval: str = "90% interval"

    @property
    def runs(self) -> list[list[Point]]:
        found = groupby(self.points, lambda point: point.y is not None)
        return [list(run) for answered, run in found if answered]

    @property
    def has_interval(self) -> bool:
        return any(point.low != point.high for point in self.points)


@dataclass(frozen=True)
class Plot:
    shape: ClassVar[str] = "plot"
    title: str
    across: Axis
    up_title: str
    lines: list[Line]
    marks: list[tuple[Point, str]] = field(default_factory=list)  # Each is a dot with its label.
    limit: tuple[float, str] | None = None
    trained: tuple[float, float] | None = None
    untrained: str = "Outside the trained range"
    ceiling: float = np.inf

    @property
    def up(self) -> Axis:
        points = [point for line in self.lines for point in line.points]
        highest = max((point.y or 0 for point in points), default=0)
        widest = max((point.high or 0 for point in points), default=0)
        shown = min(max(highest, min(widest, HEADROOM * highest)), self.ceiling)
        marked = (max(point.y or 0, point.high or 0) for point, _ in self.marks)
        limit = self.limit[0] if self.limit else 0
        return Axis.of(self.up_title, 0, 1.1 * max(shown, limit, *marked))

    def _path(self, pairs: list[tuple[float, float | None]]) -> str:
        up = self.up
        return "M" + "L".join(f"{self.across.at(x)} {100 - up.at(y or 0):.2f}" for x, y in pairs)

    def stroke(self, line: Line) -> str:
        return "".join(self._path([(p.x, p.y) for p in run]) + "h0" for run in line.runs)

    def ribbon(self, line: Line) -> str:
        return "".join(
            self._path([(p.x, p.low) for p in run] + [(p.x, p.high) for p in run[::-1]]) + "Z"
            for run in line.runs
        )

    def figures(self, bounds: tuple[str, ...] = ("90% low", "90% high")) -> ReportTable:
        columns = [self.across.title, self.up_title, *bounds]
        rows = [[f"{p.x:.6g}", *p[1 : len(columns)]] for p in self.lines[0].points]
        return ReportTable("The curve's figures", columns, rows)


class Span(NamedTuple):
    label: str
    value: float | None
    low: float | None
    high: float | None
    text: str
    marked: bool = False


@dataclass(frozen=True)
class Spans:
    """Sets things that have names, such as materials or causes, one under another."""

    shape: ClassVar[str] = "spans"
    title: str
    unit: str
    rows: list[Span]
    limit: tuple[float, str] | None = None
    look: str = "limit"  # This is the class of that line in the style sheet.

    @property
    def across(self) -> Axis:
        highest = max((row.value or 0 for row in self.rows), default=0)
        widest = max((row.high or 0 for row in self.rows), default=0)
        limit = self.limit[0] if self.limit else 0
        return Axis.of(self.unit, 0, 1.1 * max(highest, min(widest, HEADROOM * highest), limit))


def with_interval(value: float | None, low: float | None, high: float | None) -> str:
    if value is None or low is None or high is None:
        return "no answer"
    return f"{words.number(value)} ({words.number(low)} to {words.number(high)})"


def sweep(
    value: float | None,
    known: tuple[float, float] | None,
    possible: tuple[float, float],
    most: int = 40,
) -> list[float]:
    """Gives round values over the known range and this value, or else to either side of it."""
    if known and known[0] < known[1]:
        margin = BEYOND * (known[1] - known[0])
        low, high = known[0] - margin, known[1] + margin
    else:
        middle = known[0] if known and value is None else value
        low, high = sorted((0.5 * middle, 1.5 * middle)) if middle else (0, 1)
    own = [] if value is None else [value]
    low, high = max(min([low, *own]), possible[0]), min(max([high, *own]), possible[1])
    return sorted({*round_values(low, high, most).tolist(), *own})


def curve(
    what: str,
    unit: str,
    along: tuple[str, str | None],
    points: list[Point],
    asked: Point | None,
    limit: float | None,
    trained: tuple[float, float] | None,
) -> Plot:
    """Draws a rate along one input, which is given by its name and unit."""
    return Plot(
        f"{what} along {along[0]}",
        Axis.of(words.with_unit(*along), points[0].x, points[-1].x),
        words.with_unit(what, unit),
        [Line(what, points)],
        [(asked, words.number(asked.y))] if asked and asked.y is not None else [],
        limit_line(limit, unit),
        trained,
    )


def limit_line(limit: float | None, unit: str) -> tuple[float, str] | None:
    return (limit, f"Limit, {limit:.4g} {unit}") if limit else None
