"""The cooling-water paper's virtual sensor is a dense network from a day's sensors to its rate."""

import numpy as np

from corrocast.datasets.preprocessor import RESTING_SHARE, RESTING_WITHIN
from corrocast.datasets.sensor_preprocessors import Daily
from corrocast.models.estimator import Estimator, Fitted, TrainingData
from corrocast.models.networks.fitting import train
from corrocast.models.networks.plan import AdamSchedule, Network, TrainingPlan, layer, weighted
from corrocast.models.networks.readout import of_rate
from corrocast.models.networks.sizing import sized_for_rows

# Tables 4 and 5 give these layers and batch sizes. Table 5 prints 7 first units with 10 outputs.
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
WEIGHT_DECAY = 0.1  # It takes the place of early stopping.


def plan(data: TrainingData) -> TrainingPlan:
    if data.preset is None:
        return _sized(data)
    layers, batch = PUBLISHED[data.preset]
    # MAPE is the same in any unit, and in this one the outputs start within reach of the rates.
    readout = of_rate(data.y, 0.0, float(np.exp(np.median(data.y))))
    network = Network(data.x.shape[1:], layers, "mape", batch)
    return TrainingPlan(network, AdamSchedule(epochs=300), readout.targets(data.x, data.y), readout)


def _sized(data: TrainingData) -> TrainingPlan:
    """A probe that keeps resting at its lowest value only says that the rate is no higher, so the
    output is then a ReLU above that value."""
    if np.sum(data.y < data.y.min() + RESTING_WITHIN) > max(RESTING_SHARE * len(data.y), 2):
        activation, origin = "relu", data.y.min()
    else:
        activation, origin = "linear", np.median(data.y)
    output = weighted("Dense", units=1, activation=activation)
    return sized_for_rows(data, (HIDDEN, output), WEIGHT_DECAY, float(origin))


def fit(data: TrainingData) -> Fitted:
    return train(plan(data), data)


MODEL = Estimator(fit, {"sensor": Daily}, network=True)
