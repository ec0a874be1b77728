"""A forest's answer is the mean of its trees, which scikit-learn grows one by one.

Its own forests empty and refill the process's warning filters around every tree. Two training
threads can thus leave the filters empty for good, after which every tree prints a warning.
"""

from dataclasses import dataclass

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from corrocast.domain.arrays import Floats
from corrocast.models.estimator import Inputs, TrainingData
from corrocast.models.forms.trees import Tree, draw_trees
from corrocast.models.graph import Graph

MOST_ROWS = 12_000  # Trees of so few leaves gain little from more rows.
MOST_LEAVES = 400  # Trees of this size keep the artefact near a megabyte or two.


@dataclass(frozen=True)
class Forest:
    trees: list[DecisionTreeRegressor]

    def predict(self, x: Inputs) -> Floats:
        answers = [tree.predict(x, check_input=False) for tree in self.trees]
        return np.asarray(np.mean(answers, axis=0))[:, None]

    def export(self) -> bytes:
        grown = [estimator.tree_ for estimator in self.trees]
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
        graph = Graph([self.trees[0].n_features_in_])
        return graph.finish(draw_trees(graph, trees), 1)


def grow(
    kind: type, data: TrainingData, trees: int, bootstrap: bool = False, **settings: float
) -> Forest:
    """The seeds and the drawn rows are those of scikit-learn's forests with `random_state=0`."""
    data = data.at_most(MOST_ROWS)
    rows, grown = len(data.x), []
    for seed in np.random.RandomState(0).randint(np.iinfo(np.int32).max, size=trees).tolist():
        drawn = np.random.RandomState(seed).randint(0, rows, rows) if bootstrap else None
        counts = None if drawn is None else np.bincount(drawn, minlength=rows)
        tree = kind(max_leaf_nodes=MOST_LEAVES, random_state=seed, **settings)
        grown.append(tree.fit(data.x, data.y[:, 0], counts, check_input=False))
    return Forest(grown)
