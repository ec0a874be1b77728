"""This is `log_linear` on single hours, whose swings tell the sensors' effects apart."""

from corrocast.datasets.sensor_preprocessors import HourlyLagged
from corrocast.models.estimator import Estimator, Fitted, TrainingData
from corrocast.models.forms.bayesian import regress

MOST_ROWS = 800  # Neighbouring hours add little, and the cost grows with the cube.


def fit(data: TrainingData) -> Fitted:
    return regress(data.at_most(MOST_ROWS), curved=False)


MODEL = Estimator(fit, {"sensor": HourlyLagged})
