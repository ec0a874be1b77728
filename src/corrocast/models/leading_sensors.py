"""Water acts late, so this corrects `damped_level` by how the sensors and probe have just moved."""

import numpy as np
from scipy.special import softmax

from corrocast.datasets.forecast_preprocessors import LEAD, Projections
from corrocast.models import damped_level
from corrocast.models.estimator import Estimator, Fitted, TrainingData
from corrocast.models.forms.affine import Affine

PENALTIES = np.array([1e9, 3000, 1000, 300, 100, 30])  # The first leaves the levels as they are.
WILD = 2  # An upset that nothing foretold counts up to so many mean errors.
# Forecasts overlap, so the evidence counts by this share, and each further day needs more of it.
TRUST, TOLL_PER_DAY = 0.5, 0.15


def fit(data: TrainingData) -> Fitted:
    """Averages ridge regressions of the misses, each weighted by its marginal likelihood."""
    levels, leads = damped_level.fit(data), data.family == LEAD
    missed, weights = data.y - levels.predict(data.x), levels.weights.copy()
    most = WILD * np.nanmean(np.abs(missed))
    missed = np.nan_to_num(np.clip(missed, -most, most))
    centre = data.x[:, leads].mean(axis=0, dtype=float)
    x, missed = data.x[:, leads] - centre, missed - missed.mean(axis=0)
    variances, axes = np.linalg.eigh(x.T @ x)
    pulls, damped = axes.T @ (x.T @ missed), variances + PENALTIES[:, None]
    left = (missed**2).sum(axis=0) - (1 / damped) @ pulls**2
    freedom = np.log(damped / PENALTIES[:, None]).sum(axis=1, keepdims=True)
    toll = 1 + TOLL_PER_DAY * np.arange(missed.shape[1])
    shares = softmax(-TRUST / 2 * (len(x) * np.log(left + 1e-12) + toll * freedom), axis=0)
    weights[leads] = axes @ (pulls * ((1 / damped).T @ shares))
    return Affine(weights, -centre @ weights[leads])


MODEL = Estimator(fit, {"forecast": Projections})
