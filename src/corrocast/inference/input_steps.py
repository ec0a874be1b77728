"""Cuts a circuit's history into the steps that the effects model reads."""

import numpy as np

from corrocast.datasets.lags import forward_filled
from corrocast.domain.arrays import Floats
from corrocast.domain.history import History
from corrocast.inference.effects import STEPS_A_DAY


def steps_of(history: History, key: str) -> Floats:
    """Gives a column's mean in each step. One without a value has that of its day, or NaN."""
    hours = history.hourly[:, :, history.keys.index(key)].reshape(len(history), STEPS_A_DAY, -1)
    seen = np.isfinite(hours)
    with np.errstate(invalid="ignore"):
        means = np.where(seen, hours, 0).sum(axis=2) / seen.sum(axis=2)
    return np.where(seen.any(axis=2), means, history.column(key)[:, None]).ravel()


def carried(values: Floats, otherwise: float) -> Floats:
    """Fills each gap with the value before it, and the start with the first value."""
    known = values[np.isfinite(values)]
    filled = forward_filled(values[None, :, None])[0, :, 0]
    return np.nan_to_num(filled, nan=known[0] if len(known) else otherwise)
