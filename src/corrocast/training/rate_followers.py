"""Finds the inputs of no declared kind that follow the rate, as dissolved iron does.

Left in, such an input would take the credit from the true causes. A cause is related to the rate
through its own effect, while a follower answers to the effects of all the other inputs too.
"""

import numpy as np

from corrocast.domain.arrays import Floats
from corrocast.inference.effects import LAGS, SURE
from corrocast.training.effects_regression import LEAST_SPREAD, background, likeliest_errors, ridge
from corrocast.training.input_groups import LEAST_PAIRS, Column, correlation
from corrocast.training.observations import Observations

# Only water carries the products of corrosion to a sensor. In the open air, humidity would pass
# for a follower, since it drives both the rate and the other sensors.
WATER_KINDS = ("ph", "orp", "conductivity", "chlorine", "inhibitor")
# A follower answers to each part of the rate by at least this share of its strongest answer. A
# lab's samples make the answers rougher.
ALIKE, ALIKE_SAMPLED = 0.3, 0.15


def _answers(own: Floats, parts: list[Floats]) -> tuple[Floats, Floats]:
    """Regresses changes on changes, which leaves out what only shares a season.

    It gives the slopes, and how many standard errors each is.
    """
    known = np.isfinite(own)
    y, x = np.diff(own[known]), np.diff(np.column_stack(parts)[known], axis=0)
    inverse = np.linalg.pinv(x.T @ x)
    slopes = inverse @ x.T @ y
    errors = np.std(y - x @ slopes) * np.sqrt(np.abs(np.diag(inverse)))
    return slopes, slopes / np.maximum(errors, 1e-9)


def _follows(column: Column, own: Floats, y: Floats, parts: list[Floats]) -> bool:
    """`parts` are the other inputs' effects."""
    explained = np.sum(parts, axis=0)
    if column.sampled:  # Few samples cannot tell the parts apart.
        slopes, sure = _answers(own, [explained, y - explained])
        nearer = correlation(own, y) > max(correlation(own, part) for part in parts)
        return bool(nearer and sure[0] > SURE and slopes[0] > ALIKE_SAMPLED * slopes[1])
    # The part that it shares most with is kept apart, since a cause may move with one other.
    closest = max(parts, key=lambda part: np.nansum(np.diff(own) * np.diff(part)))
    slopes, sure = _answers(own, [closest, explained - closest, y - explained])
    return bool(min(sure[:2]) > SURE and slopes[2] > 0 and min(slopes[:2]) > ALIKE * max(slopes))


def rate_followers(data: Observations) -> list[str]:
    rows, found = data.labelled, list[str]()
    y = data.log_rates[rows] - data.log_rates[rows].mean()
    close = {c.key: correlation(c.values, data.log_rates) for c in data.columns}
    suspects = [c for c in data.columns if c.variable.kind == "number" and close[c.key] > 0]
    in_water = any(column.variable.kind in WATER_KINDS for column in data.columns)
    if not (suspects and in_water and data.in_time and y.std() > LEAST_SPREAD):
        return found
    y, fixed = y / y.std(), background(rows)
    lines = {
        c.key: data.design(c.scale.score(data.filled[c.key])[:, None], LAGS[::2])[:, :, 0]
        for c in data.columns
    }
    errors, size = likeliest_errors(rows, np.hstack([fixed, *lines.values()]), y)
    for column in sorted(suspects, key=lambda column: -close[column.key]):
        others = [line for key, line in lines.items() if key not in (column.key, *found)]
        if not others or column.measured[rows].sum() < LEAST_PAIRS:
            continue
        x = errors.whitened(np.hstack([fixed, *others])) / size
        weights = ridge(x, errors.whitened(y) / size)[fixed.shape[1] :].reshape(len(others), -1)
        parts = [line @ own for line, own in zip(others, weights, strict=True)]
        if _follows(column, column.scores[rows], y, parts):
            found.append(column.key)
    return found
