"""The baseline of lab rates and virtual sensors: the median, in a study each material's own."""

import numpy as np

from corrocast.datasets.lab_preprocessors import ByMaterial
from corrocast.datasets.sensor_preprocessors import Daily
from corrocast.models.estimator import Fitted, Model, Sample
from corrocast.models.forms.affine import Affine


def fit(sample: Sample) -> Fitted:
    return Affine(np.zeros((sample.x.shape[1], 1)), np.median(sample.y, axis=0))


MODEL = Model(fit, {"sensor": Daily, "rate": ByMaterial})
