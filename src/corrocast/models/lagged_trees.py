"""`hourly_trees` with the fading past: rust and deposits remember the last days."""

from corrocast.datasets.sensor_views import HourlyRoots
from corrocast.models.base import Model
from corrocast.models.hourly_trees import fit

MODEL = Model(fit, {"sensor": HourlyRoots})
