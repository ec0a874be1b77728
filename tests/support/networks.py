"""Made-up samples with a known answer, for each network."""

from dataclasses import replace

import numpy as np

from corrocast.datasets.training_data import RateColumn
from corrocast.models import cnn, cnn_lstm, dense, lstm
from corrocast.models.estimator import TrainingData
from corrocast.models.networks.fitting import train

FAMILIES = {"dense": dense, "cnn": cnn, "lstm": lstm, "cnn_lstm": cnn_lstm}


def table(rows, columns=3, seed=0, preset=None):
    """A log rate that bends with the first column."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns)).astype(np.float32)
    y = -3 + np.tanh(2 * x[:, :1]) + 0.02 * random.normal(size=(rows, 1))
    return TrainingData(x, y, np.arange(rows) // 2, preset)


def windows(rows, columns=3, seed=0, preset=None):
    """A log rate that leaves its last value as the first column foretells. Some days are NaN."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 7, columns)).astype(np.float32)
    future = random.normal(size=x.shape).astype(np.float32)
    future[..., -1] = x[:, -1:, -1] + x[:, -1:, 0] + 0.02 * random.normal(size=(rows, 7))
    future[random.random((rows, 7)) < 0.2] = np.nan
    y = 1 + 0.5 * future[..., -1].astype(float)
    return TrainingData(
        x, y, np.arange(rows) // 7, preset, future, RateColumn(columns - 1, 1.0, 0.5)
    )


def sample_for(name, *args, **options):
    return (windows if name in ("cnn", "lstm") else table)(*args, **options)


def error(fitted, data):
    return np.nanmean(np.abs(fitted.predict(data.x) - data.y))


def briefly(name, data, epochs):
    """A published network, cut short."""
    plan = FAMILIES[name].plan(data)
    return train(replace(plan, schedule=replace(plan.schedule, epochs=epochs)), data)
