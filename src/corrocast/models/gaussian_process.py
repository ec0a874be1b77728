"""`log_linear` plus a Matérn term with a length scale for each column."""

from functools import partial

from corrocast.models.base import Model
from corrocast.models.forms.process import regress
from corrocast.problems.lab_views import Physical
from corrocast.problems.sensor_views import Lagged

MODEL = Model(partial(regress, curved=True), {"sensor": Lagged, "rate": Physical})
