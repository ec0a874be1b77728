"""`hourly_trees` with the fading past: rust and deposits remember the last days."""

from corrocast.models.base import Model
from corrocast.models.hourly_trees import fit
from corrocast.problems.sensor_views import HourlyRoots

MODEL = Model(fit, {"sensor": HourlyRoots})
