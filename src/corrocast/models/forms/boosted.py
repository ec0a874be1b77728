"""XGBoost fits boosted trees, whose answer is a base plus their sum."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import xgboost

from corrocast.domain.arrays import Floats
from corrocast.models.estimator import Inputs, TrainingData
from corrocast.models.forms.trees import Tree, draw_trees
from corrocast.models.graph import Graph


@dataclass(frozen=True)
class Boosted:
    booster: xgboost.Booster
    base: float

    def predict(self, x: Inputs) -> Floats:
        return np.asarray(self.booster.inplace_predict(x), float)[:, None]

    def draw(self, graph: Graph) -> str:
        model, trees = json.loads(self.booster.save_raw("json"))["learner"], []
        for tree in model["gradient_booster"]["model"]["trees"]:
            # One array holds a leaf's value, or the threshold that a row must be under to go left.
            values = np.array(tree["split_conditions"], np.float32)
            at_most = np.nextafter(values, np.float32(-np.inf))
            links = (tree[part] for part in ("left_children", "right_children", "split_indices"))
            left, right, column = map(np.array, links)
            trees.append(Tree(left, right, column, at_most.astype(float), values.astype(float)))
        return draw_trees(graph, trees, self.base)

    def export(self) -> bytes:
        graph = Graph([self.booster.num_features()])
        return graph.finish(self.draw(graph), 1)


def matrix(data: TrainingData) -> xgboost.DMatrix:
    return xgboost.DMatrix(data.x, data.y[:, 0], nthread=1)


def boost(rows: xgboost.DMatrix, settings: Mapping[str, float]) -> Boosted:
    median = float(np.median(rows.get_label()))
    own = {"nthread": 1, "seed": 0, "verbosity": 0, "base_score": median, "max_bin": 64, **settings}
    rounds = own.pop("n_estimators")
    return Boosted(xgboost.train(own, rows, rounds), median)
