"""Support-vector regression with a Gaussian kernel, its width and penalty chosen on a grid."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from sklearn.svm import SVR

from corrocast.datasets.lab_preprocessors import Declared
from corrocast.domain.arrays import Floats
from corrocast.models.estimator import Fitted, Inputs, Model, Sample
from corrocast.models.forms.affine import Affine
from corrocast.models.forms.radial import Radial

SEARCH_ROWS, MOST_ROWS = 800, 2500  # the cost grows with the square of the rows
PENALTIES, WIDTHS = (1.0, 10.0), (0.03, 0.2, 1.0)


@dataclass(frozen=True)
class Machine:
    machine: Any

    def predict(self, x: Inputs) -> Floats:
        return np.asarray(self.machine.predict(x))[:, None]

    def export(self) -> bytes:
        machine, columns = self.machine, self.machine.n_features_in_
        trend = Affine(np.zeros((columns, 1)), machine.intercept_)
        if not len(machine.support_):
            return trend.export()
        stretch = np.full(columns, np.sqrt(machine.gamma))
        centres = machine.support_vectors_ * stretch
        return Radial("gaussian", stretch, centres, machine.dual_coef_.T, trend).export()


def _fit(sample: Sample, penalty: float, width: float) -> Machine:
    x, y, spread = sample.x, sample.y, sample.y.std() or 1.0
    machine = SVR(C=penalty * spread, epsilon=0.03 * spread, gamma=width / x.shape[1])
    return Machine(machine.fit(x, y[:, 0]))


def fit(sample: Sample) -> Fitted:
    taught, judged = sample.at_most(SEARCH_ROWS).split()

    def error(settings: tuple[float, float]) -> float:
        predicted = _fit(taught, *settings).predict(judged.x)
        return float(np.abs(predicted - judged.y).mean())

    penalty, width = min(product(PENALTIES, WIDTHS), key=error)
    sample.memory.update(penalty=penalty, width=width)
    return _fit(sample.at_most(MOST_ROWS), penalty, width)


MODEL = Model(fit, {"rate": Declared})
