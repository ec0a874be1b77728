"""The cooling-water paper's virtual sensor: a dense network from a day's sensors to its rate."""

import numpy as np

from corrocast.models.base import Fitted, Sample
from corrocast.models.networks.readout import of_rate
from corrocast.models.networks.recipe import Network, Recipe, Schedule, layer, weighted
from corrocast.models.networks.sizing import sized_for_rows
from corrocast.models.networks.training import train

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
SIZED = (weighted("Dense", units=24, activation="tanh"), weighted("Dense", units=1))
PULL = 0.3  # firm, since neighbouring days repeat each other


def recipe(sample: Sample) -> Recipe:
    if sample.preset is None:
        return sized_for_rows(sample, SIZED, PULL)
    layers, batch = PUBLISHED[sample.preset]
    # MAPE is the same in any unit, and in this one the outputs start within reach of the rates.
    readout = of_rate(sample.y, 0.0, float(np.exp(np.median(sample.y))))
    network = Network(sample.x.shape[1:], layers, "mape", batch)
    return Recipe(network, Schedule(epochs=300), readout.targets(sample.x, sample.y), readout)


def fit(sample: Sample) -> Fitted:
    return train(recipe(sample), sample)
