"""A trend plus bumps around stored rows: the form of kernel machines."""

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
    """Of smoothness 5/2, with the usual factor √5 left to the length scales."""
    distances = np.sqrt(squares)
    return np.asarray((1 + distances + squares / 3) * np.exp(-distances))


@dataclass(frozen=True)
class Radial:
    shape: Literal["matern", "gaussian"]
    stretch: Floats  # per column: one over its length scale
    centres: Floats  # stretched
    heights: Floats  # (centres, 1)
    trend: Affine

    def predict(self, x: Inputs) -> Floats:
        squares = squared_distances(x * self.stretch, self.centres)
        bumps = matern(squares) if self.shape == "matern" else np.exp(-squares)
        return np.asarray(bumps @ self.heights + self.trend.predict(x))

    def export(self) -> bytes:
        # In float64, since the heights are large and cancel.
        graph = Graph([len(self.stretch)])
        add, x = graph.add, graph.doubled(INPUT)
        across = Affine(-2 * (self.centres * self.stretch).T, (self.centres**2).sum(axis=1))
        own = add("MatMul", add("Mul", x, x), self.stretch[:, None] ** 2)
        squares = add("Abs", add("Add", across.draw(graph, x), own))
        if self.shape == "matern":
            distances = add("Sqrt", squares)
            rise = add("Add", add("Add", add("Div", squares, 3.0), distances), 1.0)
            bumps = add("Mul", rise, add("Exp", add("Neg", distances)))
        else:
            bumps = add("Exp", add("Neg", squares))
        total = add("Add", add("MatMul", bumps, self.heights), self.trend.draw(graph, x))
        return graph.finish(total, 1)
