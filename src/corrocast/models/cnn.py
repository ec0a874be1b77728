"""The cooling-water paper's convolutional forecaster, on the last seven days."""

from corrocast.models.base import Model
from corrocast.models.networks.cnn import fit
from corrocast.problems.forecast_views import LastWeek

MODEL = Model(fit, {"forecast": LastWeek}, network=True)
