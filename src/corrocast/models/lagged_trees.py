"""`hourly_trees` with the fading past: rust and deposits remember the last days."""

from corrocast.datasets.sensor_preprocessors import HourlyRoots
from corrocast.models.estimator import Model
from corrocast.models.hourly_trees import fit

MODEL = Model(fit, {"sensor": HourlyRoots})
