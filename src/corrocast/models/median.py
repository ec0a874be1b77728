"""The median is the baseline of virtual sensors, and each material's own is that of studies."""

import numpy as np

from corrocast.datasets.lab_preprocessors import ByMaterial
from corrocast.datasets.sensor_preprocessors import Daily
from corrocast.models.estimator import Estimator, Fitted, TrainingData
from corrocast.models.forms.affine import Affine


def fit(data: TrainingData) -> Fitted:
    return Affine(np.zeros((data.x.shape[1], 1)), np.median(data.y, axis=0))


MODEL = Estimator(fit, {"sensor": Daily, "rate": ByMaterial})
