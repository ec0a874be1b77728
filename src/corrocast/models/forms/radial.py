"""A kernel machine is a trend plus bumps around stored rows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from corrocast.domain.arrays import Floats
from corrocast.models.estimator import Inputs
from corrocast.models.forms.affine import Affine
from corrocast.models.graph import INPUT, Graph


def squared_distances(a: Floats, b: Floats) -> Floats:
    squares = a @ (-2 * b.T)
    squares += (a * a).sum(axis=1)[:, None]
    squares += (b * b).sum(axis=1)
    return np.maximum(squares, 0, out=squares)


def matern(squares: Floats) -> Floats:
    """Gives the Matérn 5/2 kernel, with the usual factor √5 left to the length scales."""
    distances = np.sqrt(squares)
    return np.asarray((1 + distances + squares / 3) * np.exp(-distances))


def draw_squares(graph: Graph, x: str, stretch: Floats, centres: Floats) -> str:
    """Draws the squared distances from the stretched rows to centres that are already stretched."""
    across = Affine(-2 * (centres * stretch).T, (centres**2).sum(axis=1))
    own = graph.add("MatMul", graph.add("Mul", x, x), stretch[:, None] ** 2)
    return graph.add("Abs", graph.add("Add", across.draw(graph, x), own))


def draw_matern(graph: Graph, squares: str) -> str:
    add, distances = graph.add, graph.add("Sqrt", squares)
    rise = add("Add", add("Add", add("Div", squares, 3.0), distances), 1.0)
    return add("Mul", rise, add("Exp", add("Neg", distances)))


@dataclass(frozen=True)
class Radial:
    shape: Literal["matern", "gaussian"]
    stretch: Floats  # This is one over each column's length scale.
    centres: Floats  # They are already stretched.
    heights: Floats  # The shape is (centres, 1).
    trend: Affine

    def predict(self, x: Inputs) -> Floats:
        squares = squared_distances(x * self.stretch, self.centres)
        bumps = matern(squares) if self.shape == "matern" else np.exp(-squares)
        return np.asarray(bumps @ self.heights + self.trend.predict(x))

    def export(self) -> bytes:
        # The heights are large and cancel, so skl2onnx's float32 can fail the export check.
        graph = Graph([len(self.stretch)])
        add, x = graph.add, graph.doubled(INPUT)
        squares = draw_squares(graph, x, self.stretch, self.centres)
        if self.shape == "matern":
            bumps = draw_matern(graph, squares)
        else:
            bumps = add("Exp", add("Neg", squares))
        total = add("Add", add("MatMul", bumps, self.heights), self.trend.draw(graph, x))
        return graph.finish(total, 1)
