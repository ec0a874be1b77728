"""This is `hourly_trees` with the fading past, since rust and deposits remember the last days."""

from corrocast.datasets.sensor_preprocessors import HourlyRoots
from corrocast.models.estimator import Estimator
from corrocast.models.hourly_trees import fit

MODEL = Estimator(fit, {"sensor": HourlyRoots})
