"""An affine model is a weighted sum of the columns, plus an offset."""

from dataclasses import dataclass

import numpy as np

from corrocast.domain.arrays import Floats
from corrocast.models.estimator import Inputs
from corrocast.models.graph import INPUT, Graph


@dataclass(frozen=True)
class Affine:
    weights: Floats  # The shape is (columns, outputs).
    offset: Floats

    def predict(self, x: Inputs) -> Floats:
        return np.asarray(x @ self.weights + self.offset)

    def draw(self, graph: Graph, x: str) -> str:
        return graph.add("Add", graph.add("MatMul", x, self.weights), self.offset)

    def export(self) -> bytes:
        graph = Graph([len(self.weights)])
        return graph.finish(self.draw(graph, graph.doubled(INPUT)), len(self.offset))


def least_squares(
    x: Inputs | Floats, y: Floats, penalty: float = 1e-3, counts: Floats | None = None
) -> Affine:
    """The default penalty only settles columns that repeat each other. `counts` weighs the rows."""
    counts = np.ones(len(x)) if counts is None else counts
    centre, level = counts @ x / counts.sum(), counts @ y / counts.sum()
    centred = x - centre
    weighed = centred.T * counts
    gram = weighed @ centred + penalty * np.eye(len(centre))
    weights = np.linalg.solve(gram, weighed @ (y - level))
    return Affine(weights, level - centre @ weights)
