"""Water acts late, so this corrects `damped_level` by how the sensors and probe have just moved."""

import numpy as np

from corrocast.datasets.forecast_preprocessors import LEAD, Levels
from corrocast.domain.arrays import Floats
from corrocast.models import damped_level
from corrocast.models.estimator import Estimator, Fitted, Inputs, TrainingData
from corrocast.models.forms.affine import Affine, least_squares

PENALTIES = (1e9, 3000.0, 1000.0, 300.0, 100.0)  # The first leaves the levels as they are.
TOLL = 0.005  # Each step towards a lighter penalty must save this share of the error.
BLOCKS = 4  # So many stretches of time are held out in turn, and each needs three days.


def _choose_penalty(x: Inputs, missed: Floats) -> float:
    """Chooses for one day ahead, by holding out stretches of time in turn."""
    block = np.arange(len(x)) * BLOCKS // len(x)

    def error(penalty: float) -> float:
        total = 0.0
        for held in block == np.arange(BLOCKS)[:, None]:
            weights = least_squares(x[~held], missed[~held], penalty).weights
            total += np.abs(x[held] @ weights - missed[held]).sum()
        return total

    return min(PENALTIES, key=lambda each: error(each) * (1 + TOLL * PENALTIES.index(each)))


def fit(data: TrainingData) -> Fitted:
    levels = damped_level.fit(data)
    leads, weights = data.family == LEAD, levels.weights.copy()
    for day, missed in enumerate((data.y - levels.predict(data.x)).T):
        if (measured := np.isfinite(missed)).sum() < 3 * BLOCKS:
            continue
        # An upset that nothing foretold must not steer the weights.
        most = 2 * np.abs(missed[measured]).mean()
        x, y = data.x[measured][:, leads], np.clip(missed[measured, None], -most, most)
        weights[leads, day] = least_squares(x, y, _choose_penalty(x, y)).weights[:, 0]
    return Affine(weights, levels.offset)


MODEL = Estimator(fit, {"forecast": Levels})
