"""Support-vector regression has a Gaussian kernel, whose width and penalty come from a grid."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from sklearn.svm import SVR

from corrocast.datasets.lab_preprocessors import Declared
from corrocast.domain.arrays import Floats
from corrocast.models.estimator import Estimator, Fitted, Inputs, TrainingData
from corrocast.models.forms.affine import Affine
from corrocast.models.forms.radial import Radial

SEARCH_ROWS, MOST_ROWS = 800, 2500  # The cost grows with the square of the rows.
PENALTIES, WIDTHS = (1.0, 10.0), (0.03, 0.2, 1.0)


@dataclass(frozen=True)
class Machine:
    machine: SVR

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


def _fit(data: TrainingData, penalty: float, width: float) -> Machine:
    x, y, spread = data.x, data.y, data.y.std() or 1.0
    machine = SVR(C=penalty * spread, epsilon=0.03 * spread, gamma=width / x.shape[1])
    return Machine(machine.fit(x, y[:, 0]))


def fit(data: TrainingData) -> Fitted:
    train, validation = data.at_most(SEARCH_ROWS).split()

    def error(settings: tuple[float, float]) -> float:
        predicted = _fit(train, *settings).predict(validation.x)
        return float(np.abs(predicted - validation.y).mean())

    penalty, width = min(product(PENALTIES, WIDTHS), key=error)
    data.notes.update(penalty=penalty, width=width)
    return _fit(data.at_most(MOST_ROWS), penalty, width)


MODEL = Estimator(fit, {"rate": Declared})
