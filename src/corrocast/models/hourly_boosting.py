"""Boosted trees learn what a robust trend leaves of each hour's rate.

Trees alone stay flat beyond the trained range, while the trend goes on into a hotter season.
"""

from dataclasses import dataclass, replace

import numpy as np

from corrocast.datasets.sensor_preprocessors import HourlyClocked
from corrocast.domain.arrays import Floats
from corrocast.models.estimator import Estimator, Fitted, Inputs, TrainingData
from corrocast.models.forms.affine import Affine, least_squares
from corrocast.models.forms.boosted import Boosted, boost, matrix
from corrocast.models.graph import INPUT, Graph

MOST_ROWS = 8000  # Neighbouring hours add little, so a draw of them bounds the cost.
HALF_LIFE_DAYS = 120  # Sensors and surfaces age, so an hour this old counts half.
LEAST_RECENCY = 0.1  # Last year's season and an old upset must still be learnt.
# The trend is shrunk as if by this share of its rows, and so many days more, that showed no effect.
SHRINKAGE, SHRINKAGE_DAYS = 0.03, 8
STEPS = 5  # Reweighted least squares come close to Huber's loss in so many.
SETTINGS = {
    "n_estimators": 100,
    "learning_rate": 0.08,
    "max_depth": 4,
    "min_child_weight": 10,
    "subsample": 0.7,
    "colsample_bynode": 0.4,
}


@dataclass(frozen=True)
class BoostedTrend:
    trend: Affine
    trees: Boosted

    def predict(self, x: Inputs) -> Floats:
        return self.trend.predict(x) + self.trees.predict(x)

    def export(self) -> bytes:
        graph = Graph([len(self.trend.weights)])
        trend = self.trend.draw(graph, graph.doubled(INPUT))
        trees = graph.doubled(self.trees.draw(graph))
        return graph.finish(graph.add("Add", trend, trees), 1)


def _trend(data: TrainingData, recency: Floats, rows_a_day: float) -> Affine:
    weights = recency
    for _ in range(STEPS):
        penalty = SHRINKAGE * weights.sum() + SHRINKAGE_DAYS * rows_a_day
        trend = least_squares(data.x, data.y, penalty, weights)
        misses = np.abs(data.y - trend.predict(data.x))[:, 0] + 1e-9
        weights = recency * np.minimum(np.median(misses) / misses, 1)
    return trend


def fit(data: TrainingData) -> Fitted:
    data = data.at_most(MOST_ROWS)
    assert data.day is not None
    recency = np.maximum(0.5 ** ((data.day[-1] - data.day) / HALF_LIFE_DAYS), LEAST_RECENCY)
    trend = _trend(data, recency, len(data.day) / len(np.unique(data.day)))
    rows = matrix(replace(data, y=data.y - trend.predict(data.x)))
    rows.set_weight(recency / recency.mean())
    return BoostedTrend(trend, boost(rows, SETTINGS))


MODEL = Estimator(fit, {"sensor": HourlyClocked})
