"""scikit-learn grows forests, whose answer is the mean of their trees."""

from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

from corrocast.domain.arrays import Floats
from corrocast.models.estimator import Inputs, TrainingData
from corrocast.models.forms.trees import Tree, draw_trees
from corrocast.models.graph import Graph

MOST_ROWS = 12_000  # Trees of so few leaves gain little from more rows.
MOST_LEAVES = 400  # Trees of this size keep the artefact near a megabyte or two.


@dataclass(frozen=True)
class Forest:
    forest: ExtraTreesRegressor | RandomForestRegressor

    def predict(self, x: Inputs) -> Floats:
        return np.asarray(self.forest.predict(x))[:, None]

    def export(self) -> bytes:
        grown = [estimator.tree_ for estimator in self.forest.estimators_]
        trees = [
            Tree(
                t.children_left,
                t.children_right,
                t.feature,
                t.threshold,
                t.value[:, 0, 0] / len(grown),
            )
            for t in grown
        ]
        graph = Graph([self.forest.n_features_in_])
        return graph.finish(draw_trees(graph, trees), 1)


def grow(kind: type, data: TrainingData, **settings: float) -> Forest:
    data = data.at_most(MOST_ROWS)
    forest = kind(max_leaf_nodes=MOST_LEAVES, random_state=0, **settings)
    return Forest(forest.fit(data.x, data.y[:, 0]))
