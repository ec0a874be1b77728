"""Ordinary least squares on the inputs as declared."""

from corrocast.datasets.lab_preprocessors import Declared
from corrocast.datasets.sensor_preprocessors import Daily
from corrocast.models.estimator import Fitted, Model, Sample
from corrocast.models.forms.affine import least_squares


def fit(sample: Sample) -> Fitted:
    return least_squares(sample.x, sample.y)


MODEL = Model(fit, {"sensor": Daily, "rate": Declared})
