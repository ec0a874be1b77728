"""The casing paper's network passes a test's factors through convolutions and then LSTMs."""

import numpy as np

from corrocast.datasets.lab_preprocessors import Declared
from corrocast.models.estimator import Estimator, Fitted, TrainingData
from corrocast.models.networks.fitting import train
from corrocast.models.networks.plan import (
    AdamSchedule,
    Layer,
    Network,
    TrainingPlan,
    layer,
    weighted,
)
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
WEIGHT_DECAY = 0.05  # It takes the place of early stopping.


def published(columns: int) -> tuple[Layer, ...]:
    """Follows sections 4 and 5, which omit the widths of the kernels (3 here) and pools (2)."""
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


def plan(data: TrainingData) -> TrainingPlan:
    if data.preset is None:
        return sized_for_rows(data, SIZED, WEIGHT_DECAY, float(np.median(data.y)))
    rates = np.exp(data.y)
    readout = of_rate(data.y, float(rates.mean()), spread(rates))
    network = Network(data.x.shape[1:], published(data.x.shape[1]), "mse", 32)
    schedule = AdamSchedule(epochs=10_000, patience=50, halve_after=20)
    return TrainingPlan(network, schedule, readout.targets(data.x, data.y), readout)


def fit(data: TrainingData) -> Fitted:
    return train(plan(data), data)


MODEL = Estimator(fit, {"rate": Declared}, network=True)
