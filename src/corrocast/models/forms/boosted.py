"""XGBoost's boosters."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import xgboost

from corrocast.domain.arrays import Floats
from corrocast.models.estimator import Inputs, Sample
from corrocast.models.forms.trees import Tree, export_trees


@dataclass(frozen=True)
class Boosted:
    booster: Any
    offset: float

    def predict(self, x: Inputs) -> Floats:
        return np.asarray(self.booster.inplace_predict(x), float)[:, None]

    def export(self) -> bytes:
        model = json.loads(self.booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
        trees = []
        for tree in model["trees"]:
            # One array holds thresholds and leaves' values, and XGBoost goes left when below.
            numbers = np.array(tree["split_conditions"], np.float32)
            threshold = np.nextafter(numbers, np.float32(-np.inf))
            left, right = np.array(tree["left_children"]), np.array(tree["right_children"])
            column = np.array(tree["split_indices"])
            trees.append(Tree(left, right, column, threshold, numbers.astype(float)))
        return export_trees(trees, self.booster.num_features(), self.offset)


def matrix(sample: Sample) -> Any:
    return xgboost.DMatrix(sample.x, sample.y[:, 0], nthread=1)


def boost(rows: Any, settings: dict[str, Any]) -> Boosted:
    offset = float(np.median(rows.get_label()))
    fixed = {"nthread": 1, "seed": 0, "verbosity": 0, "base_score": offset, "max_bin": 64}
    settings = fixed | settings
    rounds = settings.pop("n_estimators")
    booster = xgboost.Booster(settings, [rows])
    for turn in range(rounds):
        booster.update(rows, turn)
    return Boosted(booster, offset)
