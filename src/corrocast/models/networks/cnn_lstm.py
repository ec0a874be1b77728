"""The casing paper's network: convolutions, then LSTMs, from a test's factors to its rate."""

import numpy as np

from corrocast.models.estimator import Fitted, Sample
from corrocast.models.networks.fitting import train
from corrocast.models.networks.plan import Layer, Network, Recipe, Schedule, layer, weighted
from corrocast.models.networks.readout import of_rate, spread
from corrocast.models.networks.sizing import sized_for_rows

L2, DROPOUT = 0.001, layer("Dropout", rate=0.3)

# The first layer turns a row into a short sequence, so the cost hardly depends on its columns.
SIZED = (
    weighted("Dense", units=48),
    layer("Reshape", target_shape=(3, 16)),
    weighted("Conv1D", filters=32, kernel_size=2, activation="silu"),
    weighted("LSTM", units=24),
    weighted("Dense", units=1),
)
PULL = 0.05


def published(columns: int) -> tuple[Layer, ...]:
    """Sections 4 and 5, which do not give the widths of the kernels (3 here) or the pools (2)."""
    layers = [layer("Reshape", target_shape=(columns, 1))]
    for filters in (128, 256):
        layers += [
            weighted(
                "Conv1D", l2=L2, filters=filters, kernel_size=3, padding="same", activation="relu"
            ),
            layer("BatchNormalization"),
            layer("MaxPooling1D", pool_size=2, padding="same"),
            DROPOUT,
        ]
    for units in (256, 128, 64):
        layers += [weighted("LSTM", l2=L2, units=units, return_sequences=units > 64), DROPOUT]
    return (*layers, weighted("Dense", units=1))


def recipe(sample: Sample) -> Recipe:
    if sample.preset is None:
        return sized_for_rows(sample, SIZED, PULL, float(np.median(sample.y)))
    rates = np.exp(sample.y)
    readout = of_rate(sample.y, float(rates.mean()), spread(rates))
    network = Network(sample.x.shape[1:], published(sample.x.shape[1]), "mse", 32)
    schedule = Schedule(epochs=10_000, patience=50, halve_after=20)
    return Recipe(network, schedule, readout.targets(sample.x, sample.y), readout)


def fit(sample: Sample) -> Fitted:
    return train(recipe(sample), sample)
