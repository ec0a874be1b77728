"""Draws a window as an SVG file, which opens in any browser and pastes into a document."""

from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from corrocast.assessment.cause_words import amount, in_doubt
from corrocast.assessment.window import in_words, round_values
from corrocast.domain.errors import InvalidInput
from corrocast.records.causes import Window
from corrocast.reports import words
from corrocast.reports.pages import templates
from corrocast.storage.layout import write_file

LEFT, RIGHT, TOP, BOTTOM = 70, 690, 70, 390  # The plot lies between these pixels.
TICKS = 10  # An axis has at most so many.


@dataclass(frozen=True)
class _Axis:
    title: str
    ends: tuple[float, float]
    pixels: tuple[int, int]

    def at(self, value: float) -> float:
        return round(float(np.interp(value, self.ends, self.pixels)), 1)

    def holds(self, value: float) -> bool:
        return self.ends[0] <= value <= self.ends[1]

    @property
    def ticks(self) -> list[tuple[float, str]]:
        return [(self.at(value), f"{value:g}") for value in round_values(*self.ends, TICKS)]


def states(found: Window) -> list[list[str]]:
    """Gives each cell of the grid as "under", "over", or "" where there is no evidence."""
    return [
        ["" if high is None else "under" if high < found["limit"] else "over" for high in row]
        for row in found["high"]
    ]


def drawn(found: Window, captioned: bool = True) -> str:
    keys, grids, highs = list(found["axes"]), list(found["axes"].values()), found["high"][0]
    halves = [(grid[1] - grid[0]) / 2 for grid in grids]
    axes = [
        _Axis(words.with_unit(key, found["units"][key]), (grid[0] - half, grid[-1] + half), pixels)
        for key, grid, half, pixels in zip(
            keys, grids, halves, [(LEFT, RIGHT), (BOTTOM, TOP)], strict=False
        )
    ]
    lines, now = [], [found["now"][key] for key in keys]
    if len(keys) == 1:
        top = 1.1 * max(found["limit"], *(high or 0 for high in highs))
        axes.append(_Axis(f"Top of the interval ({found['unit']})", (0, top), (BOTTOM, TOP)))
        runs = groupby(zip(grids[0], highs, strict=True), lambda pair: pair[1] is not None)
        lines = [
            " ".join(f"{axes[0].at(x)},{axes[1].at(high or 0)}" for x, high in run)
            for known, run in runs
            if known
        ]
    across, up = axes

    def box(x: tuple[float, float], y: tuple[float, float] | None) -> dict[str, float]:
        left, right, bottom, top = *map(across.at, x), *map(up.at, y or up.ends)
        size = {"width": round(right - left, 1), "height": round(bottom - top, 1)}
        return {"x": left, "y": top, **size}

    cells = []
    for row, own in enumerate(states(found)):
        y = (grids[1][row] - halves[1], grids[1][row] + halves[1]) if grids[1:] else None
        for state, run in groupby(zip(own, grids[0], strict=True), lambda pair: pair[0]):
            xs = [x for _, x in run]
            cells.append((state, box((xs[0] - halves[0], xs[-1] + halves[0]), y)))
    inside = all(axis.holds(value) for axis, value in zip(axes, now, strict=False))
    picture = templates().get_template("window.svg")
    return picture.render(
        found=found,
        limit=amount(found["limit"], found["unit"]),
        doubted=in_doubt(found),
        sentences=in_words(found) + found["warnings"] if captioned else [],
        across=across,
        up=up,
        cells=cells,
        lines=lines,
        boxes=[box(r[keys[0]], r[keys[1]] if keys[1:] else None) for r in found["ranges"]],
        now=[axis.at(value) for axis, value in zip(axes, now, strict=False)] if inside else [],
    )


def with_picture(found: Window, path: Path) -> Window:
    """Writes the picture, unless the data shows no effect to draw."""
    if path.suffix.lower() != ".svg":
        raise InvalidInput(f"picture: it is an SVG file, so end {path.name} in .svg")
    if not found["axes"]:
        return found
    write_file(path, drawn(found))
    return {**found, "picture": str(path)}
