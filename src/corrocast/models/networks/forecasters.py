"""The two forecasting networks share all but their middle layers."""

from dataclasses import replace

import numpy as np

from corrocast.domain.arrays import Floats
from corrocast.models.estimator import TrainingData
from corrocast.models.networks.plan import (
    AdamSchedule,
    Layer,
    Network,
    TrainingPlan,
    layer,
    weighted,
)
from corrocast.models.networks.readout import of_log_rate, spread
from corrocast.models.networks.sizing import sized

# The paper gives its CNN and its LSTM the same batch size and schedule.
TRAINING = {
    "paper_primary": (8, AdamSchedule(epochs=500, patience=20)),
    "paper_secondary": (1, AdamSchedule(epochs=300, patience=4)),
}
FADES = (0.1, 0.4, 0.7, 1.0)  # A day may weigh this share of the next in the recent level.
# Windows overlap and rates wander, so a row says little, and both corrections are held back hard.
TRUST = 400.0  # This is the ridge penalty on leaving that level.
PRIOR = 8.0  # This is the decay of the network's weights, in rows' worth of evidence.
STEPS = 150

Body = tuple[Layer, ...]


def forecaster(data: TrainingData, small: Body, published: dict[str, Body]) -> TrainingPlan:
    if data.preset is None:
        return _sized(data, small)
    return _published(data, published[data.preset], *TRAINING[data.preset])


def _published(data: TrainingData, body: Body, batch: int, schedule: AdamSchedule) -> TrainingPlan:
    """Every column of the next days is an output.

    Table 7 prints 112 units for 7 x 17 outputs, and a ReLU behind which zeros would never learn.
    """
    assert data.future is not None and data.rate_column
    place, centre, scale = data.rate_column
    days, columns = data.future.shape[1:]
    head = (
        weighted("Dense", "Zeros", units=days * columns),
        layer("Reshape", target_shape=(days, columns)),
    )
    network = Network(data.x.shape[1:], body + head, "mse", batch)
    readout = replace(of_log_rate(data.y, np.full(days, centre), scale), column=place)
    return TrainingPlan(network, schedule, data.future.astype(np.float64), readout)


def _sized(data: TrainingData, body: Body) -> TrainingPlan:
    """The network starts at zero, and learns the change from the recent level."""
    rows, horizons = data.y.shape
    shift, trend = _recent_level(data)
    change = data.y - shift - data.x.reshape(rows, -1) @ trend
    readout = of_log_rate(data.y, shift, spread(change), trend)
    layers = (*body, weighted("Dense", "Zeros", units=horizons))
    return sized(data, layers, readout, STEPS, PRIOR / rows)


def _recent_level(data: TrainingData) -> tuple[Floats, Floats]:
    """Gives the fading mean of the log rates that forecasts best, with a ridge correction for each
    day ahead, as an intercept and weights for the flattened row."""
    assert data.rate_column
    (place, centre, unit), (rows, days, columns) = data.rate_column, data.x.shape
    past = np.column_stack([data.x[..., place], np.ones(rows)])
    ahead = (data.y - centre) / unit
    fadings = [fade ** np.arange(days)[::-1] for fade in FADES]
    means = [np.append(fading / fading.sum(), 0.0)[:, None] for fading in fadings]
    mean = min(means, key=lambda weights: float(np.nanmean(np.abs(ahead - past @ weights))))
    corrections = [_ridge(past, miss, TRUST) for miss in (ahead - past @ mean).T]
    weights = unit * (mean + np.column_stack(corrections))
    trend = np.zeros((days, columns, len(corrections)))
    trend[:, place] = weights[:-1]
    return centre + weights[-1], trend.reshape(days * columns, -1)


def _ridge(x: Floats, y: Floats, penalty: float) -> Floats:
    x, y = x[np.isfinite(y)], y[np.isfinite(y)]
    return np.asarray(np.linalg.solve(x.T @ x + penalty * np.eye(x.shape[1]), x.T @ y))
