"""Without a preset, a network takes a bounded number of steps on the log rate."""

import numpy as np

from corrocast.models.estimator import TrainingData
from corrocast.models.networks.plan import AdamSchedule, Layer, Network, TrainingPlan
from corrocast.models.networks.readout import Readout, of_log_rate, spread

FEWEST_STEPS, MOST_STEPS = 300, 3000  # Small data still converges, and large data stays quick.


def sized(
    data: TrainingData, layers: tuple[Layer, ...], readout: Readout, steps: int, shrink: float
) -> TrainingPlan:
    """Shrinking the weights takes the place of early stopping, so every row is trained on.

    The steps of all folds together take less time than XLA would spend compiling them.
    """
    network = Network(data.x.shape[1:], layers, "log_cosh", batch=32, xla=False)
    schedule = AdamSchedule(epochs=1, steps=steps, rate=1e-2, anneal=True, shrink=shrink)
    return TrainingPlan(network, schedule, readout.targets(data.x, data.y), readout)


def sized_for_rows(
    data: TrainingData, layers: tuple[Layer, ...], pull: float, origin: float
) -> TrainingPlan:
    """An output of zero stands for the log rate `origin`.

    The pull on the weights eases with the groups, since the rows of one repeat each other.
    """
    readout = of_log_rate(data.y, np.array([origin]), spread(data.y))
    steps = int(np.clip(25 * np.sqrt(len(data.x)), FEWEST_STEPS, MOST_STEPS))
    return sized(data, layers, readout, steps, pull / len(np.unique(data.group)) ** 0.5)
