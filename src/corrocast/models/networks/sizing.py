"""Training without a preset: a bounded number of steps on the log rate."""

import numpy as np

from corrocast.models.estimator import Sample
from corrocast.models.networks.plan import Layer, Network, Recipe, Schedule
from corrocast.models.networks.readout import Readout, of_log_rate, spread

FEWEST_STEPS, MOST_STEPS = 300, 3000


def sized(
    sample: Sample, layers: tuple[Layer, ...], readout: Readout, steps: int, shrink: float
) -> Recipe:
    """Shrinking the weights takes the place of early stopping, so every row is trained on.

    The steps of all folds together take less time than XLA would spend compiling them.
    """
    network = Network(sample.x.shape[1:], layers, "log_cosh", batch=32, xla=False)
    schedule = Schedule(epochs=1, steps=steps, rate=1e-2, anneal=True, shrink=shrink)
    return Recipe(network, schedule, readout.targets(sample.x, sample.y), readout)


def sized_for_rows(sample: Sample, layers: tuple[Layer, ...], pull: float, origin: float) -> Recipe:
    """An output of zero stands for the log rate `origin`.

    The pull on the weights eases with the groups, since the rows of one repeat each other.
    """
    readout = of_log_rate(sample.y, np.array([origin]), spread(sample.y))
    steps = int(np.clip(25 * np.sqrt(len(sample.x)), FEWEST_STEPS, MOST_STEPS))
    return sized(sample, layers, readout, steps, pull / len(np.unique(sample.group)) ** 0.5)
