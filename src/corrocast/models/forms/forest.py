"""scikit-learn's forests."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from corrocast.domain.arrays import Floats
from corrocast.models.estimator import Inputs, Sample
from corrocast.models.forms.trees import Tree, export_trees

MOST_ROWS = 12_000
MOST_LEAVES = 400  # a tree; keeps the artefact near a megabyte or two


@dataclass(frozen=True)
class Forest:
    forest: Any

    def predict(self, x: Inputs) -> Floats:
        return np.asarray(self.forest.predict(x))[:, None]

    def export(self) -> bytes:
        trees = []
        for estimator in self.forest.estimators_:
            tree = estimator.tree_
            # Rounding a threshold up to float32 would send some rows the other way.
            threshold = tree.threshold.astype(np.float32)
            lower = np.nextafter(threshold, np.float32(-np.inf))
            threshold = np.where(threshold > tree.threshold, lower, threshold)
            share = tree.value[:, 0, 0] / len(self.forest.estimators_)
            left, right = tree.children_left, tree.children_right
            trees.append(Tree(left, right, tree.feature, threshold, share))
        return export_trees(trees, self.forest.n_features_in_)


def grow(kind: Any, sample: Sample, **settings: float) -> Forest:
    sample = sample.at_most(MOST_ROWS)
    forest = kind(max_leaf_nodes=MOST_LEAVES, random_state=0, **settings)
    return Forest(forest.fit(sample.x, sample.y[:, 0]))
