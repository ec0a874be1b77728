"""`log_linear` plus a Matérn term with a length scale for each column."""

from functools import partial

from corrocast.datasets.lab_views import Physical
from corrocast.datasets.sensor_views import Lagged
from corrocast.models.base import Model
from corrocast.models.forms.process import regress

MODEL = Model(partial(regress, curved=True), {"sensor": Lagged, "rate": Physical})
