"""The cooling-water paper's virtual sensor: a dense network from a day's sensors to its rate."""

import numpy as np

from corrocast.models.estimator import Fitted, Sample
from corrocast.models.networks.fitting import train
from corrocast.models.networks.plan import Network, Recipe, Schedule, layer, weighted
from corrocast.models.networks.readout import of_rate
from corrocast.models.networks.sizing import sized_for_rows

# Layers and batch sizes of Tables 4 and 5. The latter prints 7 first units and 10 outputs of them.
PUBLISHED = {
    "paper_primary": (
        (
            weighted("Dense", "RandomUniform", units=7, activation="relu"),
            layer("Dropout", rate=0.2),
            weighted("Dense", l1=0.02, units=30, activation="relu"),
            weighted("Dense", units=7, activation="relu"),
            weighted("Dense", units=1),
        ),
        20,
    ),
    "paper_secondary": (
        (
            weighted("Dense", "RandomUniform", units=10, activation="relu"),
            weighted("Dense", units=20, activation="relu"),
            weighted("Dense", units=1),
        ),
        8,
    ),
}
HIDDEN = weighted("Dense", units=24, activation="tanh")
PULL = 0.1


def recipe(sample: Sample) -> Recipe:
    if sample.preset is None:
        return _sized(sample)
    layers, batch = PUBLISHED[sample.preset]
    # MAPE is the same in any unit, and in this one the outputs start within reach of the rates.
    readout = of_rate(sample.y, 0.0, float(np.exp(np.median(sample.y))))
    network = Network(sample.x.shape[1:], layers, "mape", batch)
    return Recipe(network, Schedule(epochs=300), readout.targets(sample.x, sample.y), readout)


def _sized(sample: Sample) -> Recipe:
    """A probe that keeps resting at its lowest value only says that the rate is no higher, so the
    output is then a ReLU above that value."""
    if np.sum(sample.y < sample.y.min() + 0.01) > max(0.1 * len(sample.y), 2):
        activation, origin = "relu", sample.y.min()
    else:
        activation, origin = "linear", np.median(sample.y)
    output = weighted("Dense", units=1, activation=activation)
    return sized_for_rows(sample, (HIDDEN, output), PULL, float(origin))


def fit(sample: Sample) -> Fitted:
    return train(recipe(sample), sample)
