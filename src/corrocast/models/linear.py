"""Ordinary least squares is fitted on the inputs as declared."""

from corrocast.datasets.lab_preprocessors import Declared
from corrocast.datasets.sensor_preprocessors import Daily
from corrocast.models.estimator import Estimator, Fitted, TrainingData
from corrocast.models.forms.affine import least_squares


def fit(data: TrainingData) -> Fitted:
    return least_squares(data.x, data.y)


MODEL = Estimator(fit, {"sensor": Daily, "rate": Declared})
