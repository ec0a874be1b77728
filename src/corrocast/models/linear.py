"""Ordinary least squares on the inputs as declared."""

from corrocast.models.base import Fitted, Model, Sample
from corrocast.models.forms.affine import least_squares
from corrocast.problems.lab_views import Declared
from corrocast.problems.sensor_views import Daily


def fit(sample: Sample) -> Fitted:
    return least_squares(sample.x, sample.y)


MODEL = Model(fit, {"sensor": Daily, "rate": Declared})
