"""The casing paper's hybrid network, on the factors as declared."""

from corrocast.datasets.lab_preprocessors import Declared
from corrocast.models.estimator import Model
from corrocast.models.networks.cnn_lstm import fit

MODEL = Model(fit, {"rate": Declared}, network=True)
