"""This is `log_linear` plus curved terms with a length scale for each input."""

from corrocast.datasets.lab_preprocessors import Tamed
from corrocast.datasets.sensor_preprocessors import Recent
from corrocast.models.estimator import Estimator, Fitted, TrainingData
from corrocast.models.forms.circuit_process import regress_circuit
from corrocast.models.forms.study_process import regress_study


def fit(data: TrainingData) -> Fitted:
    return regress_study(data) if data.day is None else regress_circuit(data)


MODEL = Estimator(fit, {"sensor": Recent, "rate": Tamed})
