"""These functions summarise (cases, steps, columns), oldest step first and with NaN in gaps."""

from functools import cache

import numpy as np

from corrocast.domain.arrays import Floats


def forward_filled(values: Floats) -> Floats:
    seen = np.isfinite(values)
    if seen.all():
        return values
    steps = np.arange(values.shape[1])[:, None]
    return np.take_along_axis(values, np.maximum.accumulate(seen * steps, axis=1), axis=1)


@cache
def _weights(steps: int, half_lives: tuple[float, ...], ends: int) -> Floats:
    age = np.arange(steps - ends, steps)[:, None] - np.arange(steps)
    weights = [np.where(age >= 0, 0.5 ** (np.abs(age) / half), 0) for half in half_lives]
    return np.stack(weights, axis=1).reshape(-1, steps)


def fading_means(values: Floats, half_lives: tuple[float, ...], ends: int = 1) -> Floats:
    """Gives exponentially weighted means at the last steps, as (cases, ends, half-lives, columns).

    The weights are shared among the values that are there, so a short past still has a mean.
    """
    seen = np.isfinite(values)
    weights = _weights(values.shape[1], half_lives, ends)
    with np.errstate(invalid="ignore"):
        means = (weights @ np.where(seen, values, 0)) / (weights @ seen.astype(float))
    return np.asarray(means.reshape(len(values), ends, len(half_lives), values.shape[2]))


def fading_medians(values: Floats, half_lives: tuple[float, ...]) -> Floats:
    """Gives exponentially weighted medians of (cases, steps), as (cases, half-lives)."""
    order = np.argsort(values, axis=1)
    ordered = np.take_along_axis(values, order, axis=1)
    weights = _weights(values.shape[1], half_lives, 1)[:, order] * np.isfinite(ordered)
    below = weights.cumsum(axis=2)
    return np.take_along_axis(ordered, (below >= below[:, :, -1:] / 2).argmax(axis=2).T, axis=1)


def medians(values: Floats) -> Floats:
    """Gives `np.nanmedian(values, axis=1)`, which is itself slow and warns of empty rows."""
    ordered, count = np.sort(values, axis=1), np.isfinite(values).sum(axis=1, keepdims=True)
    middle = np.concatenate([np.maximum(count - 1, 0) // 2, count // 2], axis=1)
    return np.asarray(np.take_along_axis(ordered, middle, axis=1).sum(axis=1) / 2)
