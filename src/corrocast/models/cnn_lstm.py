"""The casing paper's hybrid network, on the factors as declared."""

from corrocast.models.base import Model
from corrocast.models.networks.cnn_lstm import fit
from corrocast.problems.lab_views import Declared

MODEL = Model(fit, {"rate": Declared}, network=True)
