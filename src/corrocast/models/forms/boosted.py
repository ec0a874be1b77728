"""XGBoost fits boosted trees, and onnxmltools exports them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import xgboost
from onnxmltools import convert_xgboost  # type: ignore[import-untyped]
from onnxmltools.convert.common.data_types import FloatTensorType  # type: ignore[import-untyped]

from corrocast.domain.arrays import Floats
from corrocast.models.estimator import Inputs, TrainingData


@dataclass(frozen=True)
class Boosted:
    booster: xgboost.Booster

    def predict(self, x: Inputs) -> Floats:
        return np.asarray(self.booster.inplace_predict(x), float)[:, None]

    def export(self) -> bytes:
        inputs = [("x", FloatTensorType([None, self.booster.num_features()]))]
        return bytes(convert_xgboost(self.booster, "corrocast", inputs).SerializeToString())


def matrix(data: TrainingData) -> xgboost.DMatrix:
    return xgboost.DMatrix(data.x, data.y[:, 0], nthread=1)


def boost(rows: xgboost.DMatrix, settings: Mapping[str, float]) -> Boosted:
    median = float(np.median(rows.get_label()))
    own = {"nthread": 1, "seed": 0, "verbosity": 0, "base_score": median, "max_bin": 64, **settings}
    rounds = own.pop("n_estimators")
    return Boosted(xgboost.train(own, rows, rounds))
