"""scikit-learn's forests are exported here, since skl2onnx takes about as long as a fit."""

from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

from corrocast.domain.arrays import Floats
from corrocast.models.estimator import Inputs, TrainingData
from corrocast.models.graph import INPUT, Graph

MOST_ROWS = 12_000  # Trees of so few leaves gain little from more rows.
MOST_LEAVES = 400  # Trees of this size keep the artefact near a megabyte or two.


@dataclass(frozen=True)
class Forest:
    forest: ExtraTreesRegressor | RandomForestRegressor

    def predict(self, x: Inputs) -> Floats:
        return np.asarray(self.forest.predict(x))[:, None]

    def export(self) -> bytes:
        trees = [estimator.tree_ for estimator in self.forest.estimators_]
        left, right, column, exact, value = (
            np.concatenate([getattr(tree, part) for tree in trees])
            for part in ("children_left", "children_right", "feature", "threshold", "value")
        )
        # Rounding a threshold up to float32 would send some rows the other way.
        rounded = exact.astype(np.float32)
        threshold = np.where(rounded > exact, np.nextafter(rounded, np.float32(-np.inf)), rounded)
        sizes, leaf = [tree.node_count for tree in trees], left < 0
        tree = np.repeat(np.arange(len(trees)), sizes)
        node = np.concatenate([np.arange(size) for size in sizes])
        graph = Graph([self.forest.n_features_in_])
        total = graph.add(
            "TreeEnsembleRegressor", INPUT, domain="ai.onnx.ml", n_targets=1, base_values=[0.0]
        )
        for name, values in {
            "nodes_treeids": tree,
            "nodes_nodeids": node,
            "nodes_featureids": np.where(leaf, 0, column),
            "nodes_values": threshold,
            "nodes_modes": np.where(leaf, b"LEAF", b"BRANCH_LEQ"),
            "nodes_truenodeids": np.where(leaf, 0, left),
            "nodes_falsenodeids": np.where(leaf, 0, right),
            "target_treeids": tree[leaf],
            "target_nodeids": node[leaf],
            "target_ids": np.zeros(leaf.sum(), int),
            "target_weights": value[leaf, 0, 0] / len(trees),
        }.items():
            graph.attach(name, values)
        return graph.finish(total, 1)


def grow(kind: type, data: TrainingData, **settings: float) -> Forest:
    data = data.at_most(MOST_ROWS)
    forest = kind(max_leaf_nodes=MOST_LEAVES, random_state=0, **settings)
    return Forest(forest.fit(data.x, data.y[:, 0]))
