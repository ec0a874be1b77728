"""`log_linear` on single hours, whose swings within a day tell the sensors' effects apart."""

from corrocast.datasets.sensor_preprocessors import HourlyLagged
from corrocast.models.estimator import Fitted, Model, Sample
from corrocast.models.forms.bayesian import regress

MOST_ROWS = 1200  # neighbouring hours add little, and the cost grows with the cube


def fit(sample: Sample) -> Fitted:
    return regress(sample.at_most(MOST_ROWS), curved=False)


MODEL = Model(fit, {"sensor": HourlyLagged})
