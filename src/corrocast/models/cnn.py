"""The cooling-water paper's convolutional forecaster, on the last seven days."""

from corrocast.datasets.forecast_preprocessors import LastWeek
from corrocast.models.estimator import Model
from corrocast.models.networks.cnn import fit

MODEL = Model(fit, {"forecast": LastWeek}, network=True)
