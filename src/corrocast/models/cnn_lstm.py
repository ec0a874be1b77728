"""The casing paper's hybrid network, on the factors as declared."""

from corrocast.datasets.lab_views import Declared
from corrocast.models.base import Model
from corrocast.models.networks.cnn_lstm import fit

MODEL = Model(fit, {"rate": Declared}, network=True)
