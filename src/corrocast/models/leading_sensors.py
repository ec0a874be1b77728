"""`damped_level`, corrected by how the sensors and the probe have just moved: water acts late."""

import numpy as np

from corrocast.datasets.forecast_preprocessors import LEAD, Levels
from corrocast.domain.arrays import Floats
from corrocast.models import damped_level
from corrocast.models.estimator import Fitted, Inputs, Model, Sample
from corrocast.models.forms.affine import Affine, least_squares

PENALTIES = (1e9, 3000.0, 1000.0, 300.0, 100.0)  # the first leaves the levels as they are
TOLL = 0.005  # the share of the error that each step towards a lighter penalty must save
BLOCKS = 4


def _choose_penalty(x: Inputs, missed: Floats) -> float:
    """For one day ahead, by holding out stretches of time in turn."""
    block = np.arange(len(x)) * BLOCKS // len(x)

    def error(penalty: float) -> float:
        total = 0.0
        for held in block == np.arange(BLOCKS)[:, None]:
            weights = least_squares(x[~held], missed[~held], penalty).weights
            total += np.abs(x[held] @ weights - missed[held]).sum()
        return total

    return min(PENALTIES, key=lambda each: error(each) * (1 + TOLL * PENALTIES.index(each)))


def fit(sample: Sample) -> Fitted:
    levels = damped_level.fit(sample)
    leads, weights = sample.family == LEAD, levels.weights.copy()
    for day, missed in enumerate((sample.y - levels.predict(sample.x)).T):
        if (measured := np.isfinite(missed)).sum() < 3 * BLOCKS:
            continue
        # An upset that nothing foretold must not steer the weights.
        most = 2 * np.abs(missed[measured]).mean()
        x, y = sample.x[measured][:, leads], np.clip(missed[measured, None], -most, most)
        weights[leads, day] = least_squares(x, y, _choose_penalty(x, y)).weights[:, 0]
    return Affine(weights, levels.offset)


MODEL = Model(fit, {"forecast": Levels})
