"""What the two forecasters have in common: all but their middle layers."""

import numpy as np

from corrocast.domain.arrays import Floats
from corrocast.models.estimator import Sample
from corrocast.models.networks.plan import Layer, Network, Recipe, Schedule, layer, weighted
from corrocast.models.networks.readout import of_log_rate, spread
from corrocast.models.networks.sizing import sized

# Batch size and schedule, which the paper gives its CNN and its LSTM alike.
TRAINING = {
    "paper_primary": (8, Schedule(epochs=500, patience=20)),
    "paper_secondary": (1, Schedule(epochs=300, patience=4)),
}
FADES = (0.1, 0.4, 0.7, 1.0)  # a day's weight in the recent level, against the day after it
# Windows overlap and rates wander, so a row says little, and both corrections are held back hard.
TRUST = 400.0  # the ridge penalty on leaving that level
PRIOR = 8.0  # the pull on the network's weights, in rows' worth of evidence
STEPS = 150

Body = tuple[Layer, ...]


def forecaster(sample: Sample, small: Body, published: dict[str, Body]) -> Recipe:
    if sample.preset is None:
        return _sized(sample, small)
    return _published(sample, published[sample.preset], *TRAINING[sample.preset])


def _published(sample: Sample, body: Body, batch: int, schedule: Schedule) -> Recipe:
    """Every column of the next days is an output.

    Table 7 prints 112 units for 7 x 17 outputs, and a ReLU behind which zeros would never learn.
    """
    assert sample.future is not None
    days, columns = sample.future.shape[1:]
    head = (
        weighted("Dense", "Zeros", units=days * columns),
        layer("Reshape", target_shape=(days, columns)),
    )
    network = Network(sample.x.shape[1:], body + head, "mse", batch)
    readout = of_log_rate(sample.y, np.full(days, sample.anchor[0]), sample.anchor[1])
    return Recipe(network, schedule, sample.future.astype(np.float64), readout)


def _sized(sample: Sample, body: Body) -> Recipe:
    """The network starts at zero, and learns the change from the recent level."""
    rows, horizons = sample.y.shape
    shift, trend = _recent_level(sample)
    change = sample.y - shift - sample.x.reshape(rows, -1) @ trend
    readout = of_log_rate(sample.y, shift, spread(change), trend)
    layers = (*body, weighted("Dense", "Zeros", units=horizons))
    return sized(sample, layers, readout, STEPS, PRIOR / rows)


def _recent_level(sample: Sample) -> tuple[Floats, Floats]:
    """The fading mean of the window's log rates that forecasts best, and for each horizon a ridge
    regression's correction to it. Returns an intercept and weights for the flattened window."""
    (centre, unit), (rows, days, columns) = sample.anchor, sample.x.shape
    past = np.column_stack([sample.x[..., -1], np.ones(rows)])
    ahead = (sample.y - centre) / unit
    fadings = [fade ** np.arange(days)[::-1] for fade in FADES]
    means = [np.append(fading / fading.sum(), 0.0)[:, None] for fading in fadings]
    mean = min(means, key=lambda weights: float(np.nanmean(np.abs(ahead - past @ weights))))
    corrections = [_ridge(past, miss, TRUST) for miss in (ahead - past @ mean).T]
    weights = unit * (mean + np.column_stack(corrections))
    trend = np.zeros((days, columns, len(corrections)))
    trend[:, -1] = weights[:-1]
    return centre + weights[-1], trend.reshape(days * columns, -1)


def _ridge(x: Floats, y: Floats, penalty: float) -> Floats:
    x, y = x[np.isfinite(y)], y[np.isfinite(y)]
    return np.asarray(np.linalg.solve(x.T @ x + penalty * np.eye(x.shape[1]), x.T @ y))
