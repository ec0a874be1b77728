"""The cooling-water paper's recurrent forecaster, on the last seven days."""

from corrocast.datasets.forecast_preprocessors import LastWeek
from corrocast.models.estimator import Model
from corrocast.models.networks.lstm import fit

MODEL = Model(fit, {"forecast": LastWeek}, network=True)
