"""The cooling-water paper's dense network, on daily means."""

from corrocast.datasets.sensor_preprocessors import Daily
from corrocast.models.estimator import Model
from corrocast.models.networks.dense import fit

MODEL = Model(fit, {"sensor": Daily}, network=True)
