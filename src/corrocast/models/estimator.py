"""What every model takes and gives."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from corrocast.config.spec import ProblemKind
from corrocast.datasets.preprocessor import View
from corrocast.domain.arrays import Floats, Ints, Mask

Inputs = NDArray[np.float32]


@dataclass(frozen=True)
class Sample:
    """The training side of one fold. A circuit's rows are in order of time."""

    x: Inputs  # finite and standardised: (rows, columns), or (rows, 7 days, columns) for a window
    y: Floats  # ln(rate): (rows, 1), or (rows, 7) for a forecast with NaN where not measured
    group: Ints  # conditions or blocks of time, which an inner split must keep whole
    preset: str | None = None
    # Windows only. Their columns are the sensors, six calendar columns and, last, the rate.
    future: Inputs | None = None  # the next 7 days' columns, NaN where not measured
    anchor: tuple[float, float] = (0.0, 1.0)  # ln(rate) = anchor[0] + anchor[1] * x[..., -1]
    # What the previous night's fit noted. A fit notes its own settings here, for the card too.
    memory: dict[str, JsonValue] = field(default_factory=dict)
    day: Ints | None = None  # each row's ordinal, in a circuit
    inputs: list[str] = field(default_factory=list)  # the key behind each of the first columns
    family: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # see `View.families`

    def _take(self, rows: Ints | Mask) -> "Sample":
        day = None if self.day is None else self.day[rows]
        return replace(self, x=self.x[rows], y=self.y[rows], group=self.group[rows], day=day)

    def split(self) -> tuple["Sample", "Sample"]:
        """For a search: rows to fit, and a quarter of the groups (a circuit's newest) to judge."""
        groups = np.unique(self.group)
        if len(groups) < 2:
            return self, self
        if self.day is None:
            groups = np.random.default_rng(0).permutation(groups)
        held = np.isin(self.group, groups[len(groups) * 3 // 4 :])
        return self._take(~held), self._take(held)

    def at_most(self, rows: int) -> "Sample":
        """A seeded draw of the rows, in their order, to bound a cost."""
        return self._take(np.sort(np.random.default_rng(0).permutation(len(self.x))[:rows]))


class Fitted(Protocol):
    def predict(self, x: Inputs) -> Floats:
        """ln(rate), shaped as `Sample.y`."""
        ...

    def export(self) -> bytes:
        """An ONNX model with one input and one output, which gives what `predict` does."""
        ...


@dataclass(frozen=True)
class Model:
    """A module of this package that defines `MODEL` is on the leaderboard, under its own name."""

    fit: Callable[[Sample], Fitted]
    views: dict[ProblemKind, type[View[Any]]]  # the problems that it serves
    network: bool = False  # networks share compiled loops, so they are fitted one after another
