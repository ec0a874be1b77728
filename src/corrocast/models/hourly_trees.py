"""Extremely randomised trees learn from each hour's readings."""

from sklearn.tree import ExtraTreeRegressor

from corrocast.datasets.sensor_preprocessors import Hourly
from corrocast.models.estimator import Estimator, Fitted, TrainingData
from corrocast.models.forms.forest import grow

MOST_ROWS = 8000  # Neighbouring hours add little, so a draw of them bounds the cost.


def fit(data: TrainingData) -> Fitted:
    data = data.at_most(MOST_ROWS)
    return grow(ExtraTreeRegressor, data, trees=20, max_features=0.5, min_samples_leaf=3)


MODEL = Estimator(fit, {"sensor": Hourly})
