"""A caliper or thickness log, reduced to what a life needs.

Depths are in metres. A reading is a bore in mm, or a wall in mm with a minus sign, so that the
greater reading is always the worse.
"""

import json
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal, Self

import numpy as np

from corrocast.domain.arrays import Floats

Method = Literal["bore", "wall"]
STRETCH_METRES = 5  # A stretch is about half a joint, and one place for a survey.
# These are the columns of `stretches` and of `pits`. READING is the level of the worst curve, or
# the bottom of the pit. MEAN is the general level there, and PEAK is the worst that it might be.
DEPTH, READING, MEAN, PEAK = range(4)
SHALLOWEST_PIT_MM = 0.2  # Few tools resolve less.
HIDES_PITS = "which can hide a pit."  # This ends each doubt about a mean that stands alone.


@dataclass(frozen=True, eq=False)
class Log:
    method: Method
    readings: int
    noise: float  # This is the standard deviation of a reading.
    stretches: Floats  # Each has a row, at the depth of its worst level. Pits are left out.
    pits: Floats
    collars: Floats  # These are depths.
    has_mean: bool = False  # Without a curve of means, the worst curve's level stands in.
    well: str = ""  # This is the name that the file gives.
    day: date | None = None
    undated: str = ""  # It says why the day is not known, or is only that of the file's arrival.
    depth_unit: str = "m"
    file: str = ""
    remarks: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # Each says why it cannot clear its well.
    # Its usual collar reads worse than the pipe around it by this much, which may be wear.
    recess: float = 0
    worst_collar: list[float] = field(default_factory=list)  # This is a row like a pit's.
    sound_collars: bool = False  # site.toml says that the connections were made with that recess.

    @property
    def only_means(self) -> str:
        """Gives the doubt, if it has one, that much of it lacks a largest bore or a least wall."""
        return next((doubt for doubt in self.doubts if doubt.endswith(HIDES_PITS)), "")

    def to_json(self) -> str:
        tables = {key: getattr(self, key).round(4).tolist() for key in _TABLES}
        return json.dumps(vars(self) | tables, default=str, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = json.loads(text)
        tables = {key: np.reshape(stored[key], shape) for key, shape in _TABLES.items()}
        if (mean := f"It has only the mean {stored['method']}, {HIDES_PITS}") in stored["remarks"]:
            stored["remarks"].remove(mean)  # A log that was stored earlier has it as a remark.
            stored["doubts"] = [*stored.get("doubts", ()), mean]
        return cls(**stored | tables | {"day": stored["day"] and date.fromisoformat(stored["day"])})

    def between(self, top: float, bottom: float) -> Self:
        stretches, pits = (
            rows[(rows[:, DEPTH] >= top) & (rows[:, DEPTH] <= bottom)]
            for rows in (self.stretches, self.pits)
        )
        return replace(self, stretches=stretches, pits=pits)

    def losses(self, rows: Floats, new: float) -> tuple[Floats, Floats]:
        """Gives the rows' general loss, and their loss at the reading, since the pipe was new.

        Scale or a heavier pipe around a pit takes nothing from its depth.
        """
        general = (rows[..., MEAN] - new) / (2 if self.method == "bore" else 1)
        return general, np.maximum(general, 0) + rows[..., READING] - rows[..., MEAN]


_TABLES = {"stretches": (-1, 4), "pits": (-1, 4), "collars": (-1,)}


@dataclass(frozen=True, eq=False)
class AlignedLog:
    """A log on the depths of its well's latest one."""

    log: Log
    new: float  # The new pipe would give this reading.
    shift: float = 0
    slope: float = 0  # A cable stretches, so the shift may grow by this much with each metre.
    matched: bool = True  # It is False if the two logs have no feature in common.
    collar_growth: float | None = None  # It is None without an earlier log that shows a recess.
    steady_collars: bool = False  # Wear would have shown since that log, and has not.

    def aligned(self, own: Floats) -> Floats:
        return np.maximum(own * (1 + self.slope) + self.shift, 0)

    def own(self, aligned: Floats) -> Floats:
        return (aligned - self.shift) / (1 + self.slope)
