"""One sensor's lane in the chart of a finding.

The service draws it as SVG. That needs no charting library, so it opens at once, and its time runs
evenly through a change of the clocks.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from corrocast.config.variable import Variable
from corrocast.domain.arrays import Floats, Mask
from corrocast.domain.readings import LAST_KEPT, Flag, Flags, Readings
from corrocast.domain.unit_spellings import IN_UNIT
from corrocast.reports.attention import flag_name
from corrocast.reports.finding_tables import tone
from corrocast.reports.sensors import scale
from corrocast.reports.time_axis import TimeAxis
from corrocast.screening.thinning import thinned

_STEPS = 300  # Each keeps four readings of a flag, which makes about one for a pixel.
_MOST_DOTS = 200  # More readings than this run together, and the line alone shows them.
_EDGE = 6  # This many pixels above and below the scale hold the marks that are not on it.
_TICK_PIXELS = 24  # The labels of the scale are at least this far apart.
# These say nothing of the process, so they never stretch a scale that is to show it.
_NONSENSE = (Flag.STATUS, Flag.NEGATIVE, Flag.IMPOSSIBLE)


class Marks(NamedTuple):
    name: str
    tone: str
    shape: str  # It is "dot", "above" or "below" the scale, or "blank" for no number.
    points: list[tuple[float, float]]


def flag_words(flag: int) -> tuple[str, str]:
    """Gives a reading's flag as a page names it, and its tone."""
    name = Flag(flag).name.lower()
    told = "after an outage" if flag == Flag.GAP else flag_name(name)
    return told, tone(name, Flag(flag).kept)


def as_written(value: float, note: str | None) -> str:
    if note:
        return note.replace(IN_UNIT, " ")
    return "no value" if math.isnan(value) else f"{value:.10g}"


@dataclass(frozen=True)
class Lane:
    key: str
    variable: Variable
    readings: Readings
    flags: Flags
    axis: TimeAxis
    height: int  # This is in pixels.
    fits_flagged: bool  # The scale then takes in the flagged readings that might be real.
    is_thinned: bool

    @classmethod
    def of(
        cls,
        key: str,
        variable: Variable,
        flagged: tuple[Readings, Flags],
        axis: TimeAxis,
        height: int,
        fits_flagged: bool,
    ) -> "Lane":
        readings, flags = flagged
        shown = thinned(readings.time, readings.value, flags, axis.span // _STEPS, few=4 * _STEPS)
        drawn, is_thinned = readings.take(shown), len(shown) < len(flags)
        return cls(key, variable, drawn, flags[shown], axis, height, fits_flagged, is_thinned)

    @cached_property
    def _kept(self) -> Mask:
        return (self.flags <= LAST_KEPT) & np.isfinite(self.readings.value)

    @cached_property
    def scale(self) -> tuple[float, float]:
        held = ~np.isin(self.flags, _NONSENSE) if self.fits_flagged else self._kept
        value = self.readings.value
        return scale(value[held], value[~held], [0, 1] if self.variable.nature.state else [])

    def _pixels(self, values: Floats) -> Floats:
        low, high = self.scale
        share = (high - np.clip(np.nan_to_num(values, nan=low), low, high)) / (high - low)
        return np.asarray(np.round(_EDGE + share * (self.height - 2 * _EDGE), 1))

    @cached_property
    def _points(self) -> Floats:
        """Gives each reading's place across, as a percentage, and down, in pixels."""
        across = self.axis.percent(self.readings.time)
        return np.column_stack((across, self._pixels(self.readings.value)))

    @cached_property
    def _joined(self) -> Mask:
        """Marks the readings that the line reaches from the one before."""
        follows_kept = np.append(False, self._kept)[:-1]
        return np.asarray(self._kept & follows_kept & (self.flags != Flag.GAP))

    @property
    def line(self) -> str:
        """Gives the path through the kept readings. A state holds until its next reading."""
        is_state = self.variable.nature.state
        on = "H{} V{}" if is_state else "L{} {}"
        points, joined = self._points[self._kept].tolist(), self._joined[self._kept]
        moves = [(on if j else "M{} {}").format(*p) for p, j in zip(points, joined, strict=True)]
        return "".join(moves) + ("H100" if is_state and self._kept[-1:].any() else "")

    @property
    def dots(self) -> list[list[float]]:
        """Gives the good readings when they are few, and else those that the line cannot show."""
        good = self._kept & (self.flags == Flag.GOOD) & (self.readings.time >= self.axis.start)
        lonely = ~self._joined & ~np.append(self._joined, False)[1:]
        return list(self._points[good if good.sum() <= _MOST_DOTS else good & lonely].tolist())

    @property
    def marks(self) -> list[Marks]:
        value, (low, high) = self.readings.value, self.scale
        off_scale = [np.isnan(value), value > high, value < low]
        shapes = np.select(off_scale, ["blank", "above", "below"], "dot")
        marks = []
        for flag in np.unique(self.flags[self.flags != Flag.GOOD]).tolist():
            for shape in np.unique(shapes[self.flags == flag]).tolist():
                points = self._points[(self.flags == flag) & (shapes == shape)].tolist()
                marks.append(Marks(*flag_words(flag), shape, points))
        return marks

    @property
    def ticks(self) -> list[tuple[float, str]]:
        low, high = self.scale
        least = 1 if self.variable.nature.state else (high - low) * _TICK_PIXELS / self.height
        power = 10.0 ** math.floor(math.log10(least))
        step = next(n * power for n in (1, 2, 2.5, 5, 10) if n * power >= least)
        values = (
            np.arange(math.ceil(low / step), math.floor(high / step) + 1, dtype=np.float64) * step
        )
        return [(y, f"{x:,.8g}") for y, x in zip(self._pixels(values), values, strict=True)]

    @property
    def control_limits(self) -> Floats:
        """Gives the heights of the control range's ends, where those are on the scale."""
        (low, high), target = self.scale, self.variable.target
        ends = np.array(target.closed_ends if target else [], float)
        return self._pixels(ends[(low <= ends) & (ends <= high)])

    @property
    def readout(self) -> dict[str, object]:
        """Gives what the page tells of the reading under the pointer."""
        origin, values = self.readings.origin, self.readings.value.tolist()
        assert origin
        used, file = np.unique(origin.file, return_inverse=True)
        names = {flag: flag_words(flag)[0] for flag in np.unique(self.flags).tolist() if flag}
        return {
            "time": self.readings.time.tolist(),
            "y": self._points[:, 1].tolist(),
            "value": [
                as_written(value, origin.notes[note])
                for value, note in zip(values, origin.note.tolist(), strict=True)
            ],
            "flag": [names.get(flag, "") for flag in self.flags.tolist()],
            "files": [origin.files[place] for place in used],
            "file": file.tolist(),
            "line": origin.line.tolist(),
        }
