"""The cooling-water paper's dense network, on daily means."""

from corrocast.models.base import Model
from corrocast.models.networks.dense import fit
from corrocast.problems.sensor_views import Daily

MODEL = Model(fit, {"sensor": Daily}, network=True)
