"""Boosted trees learn from each hour's readings and their fading past."""

from corrocast.datasets.sensor_preprocessors import HourlyRecent
from corrocast.models.estimator import Estimator, Fitted, TrainingData
from corrocast.models.forms.boosted import boost, matrix

MOST_ROWS = 16_000  # Neighbouring hours add little, so a draw of them bounds the cost.
SETTINGS = {
    "n_estimators": 150,
    "learning_rate": 0.06,
    "max_depth": 4,
    "min_child_weight": 10,
    "subsample": 0.7,
    "colsample_bynode": 0.4,
}


def fit(data: TrainingData) -> Fitted:
    return boost(matrix(data.at_most(MOST_ROWS)), SETTINGS)


MODEL = Estimator(fit, {"sensor": HourlyRecent})
