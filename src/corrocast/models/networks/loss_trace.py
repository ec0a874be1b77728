"""Notes a network's loss as it trains. It only reads the weights, so it changes no fit."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pydantic import JsonValue

from corrocast.datasets.cases import spread_out
from corrocast.domain.arrays import Ints
from corrocast.models.estimator import Inputs
from corrocast.records.card import LossCurve

if TYPE_CHECKING:
    from corrocast.models.networks.compiled_loop import CompiledLoop, Weights

LOSS_CURVE = "loss_curve"  # A fit leaves its curve under this name among its notes.
STRETCHES = 15  # A fit that is one long epoch stops this often to be looked at.
SPACING = 1.1  # Each point is this much later than the last, so 10,000 epochs give under 90.
MOST_ROWS = 256  # These give a steady loss, at the cost of a few steps.


@dataclass
class LossTrace:
    loop: "CompiledLoop"
    x: Inputs
    y: Inputs
    fitted: Ints
    held: Ints
    _points: dict[int, list[float]] = field(default_factory=dict)

    def note(self, step: int, weights: "Weights", last: bool = False) -> None:
        if last or step >= SPACING * max(self._points, default=0):
            parts = (rows for rows in (self.fitted, self.held) if len(rows))
            self._points[step] = [self._loss(weights, rows) for rows in parts]

    def _loss(self, weights: "Weights", rows: Ints) -> float:
        rows = rows[spread_out(len(rows), MOST_ROWS)]
        loss = self.loop.loss(weights, self.x[rows], self.y[rows]) - self.loop.least_loss
        return float(f"{max(loss, 0):.4g}")

    def curve(self) -> JsonValue:
        points = self._points.values()
        return LossCurve(
            loss=self.loop.network.loss,
            steps=list(self._points),
            training=[point[0] for point in points],
            held_out=[point[1] for point in points] if len(self.held) else [],
        ).model_dump()
