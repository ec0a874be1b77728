"""In this autoregression, the rate's departure from its long run fades by a share each day."""

import numpy as np
from scipy.optimize import nnls

from corrocast.config.spec import HORIZON_DAYS
from corrocast.datasets.forecast_preprocessors import Levels
from corrocast.domain.arrays import Floats
from corrocast.models.estimator import Estimator, Fitted, TrainingData
from corrocast.models.forms.affine import Affine

KEPT_EACH_DAY = (0.2, 0.4, 0.6, 0.75, 0.85, 0.92, 0.97)
NEWEST = 2  # `Levels` starts with the last value, and a short mean against its noise.


def fit(data: TrainingData) -> Fitted:
    row, day = np.nonzero(np.isfinite(data.y))
    rates = data.y[row, day]
    long_run = (rates.mean() + np.median(rates)) / 2
    departures = data.x[row, :NEWEST] - long_run

    def regress(kept: float) -> tuple[float, Floats]:
        shares, missed = nnls(departures * kept ** day[:, None], rates - long_run)
        return missed, np.outer(shares / max(shares.sum(), 1), kept ** np.arange(HORIZON_DAYS))

    weights = np.zeros((data.x.shape[1], HORIZON_DAYS))
    weights[:NEWEST] = min(map(regress, KEPT_EACH_DAY), key=lambda tried: tried[0])[1]
    return Affine(weights, long_run * (1 - weights.sum(axis=0)))


MODEL = Estimator(fit, {"forecast": Levels})
