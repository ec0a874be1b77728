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
ALIKE = (
    0.3  # A follower answers to others' effects by at least this share of its answer to the rest.
)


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
    closeness = [correlation(own, part) for part in parts]
    explained, closest = np.sum(parts, axis=0), parts[int(np.argmax(closeness))]
    if column.sampled:  # Few samples cannot tell the parts apart.
        slopes, sure = _answers(own, [explained, y - explained])
        nearer = correlation(own, y) > max(closeness)
        return bool(nearer and sure[0] > SURE and slopes[0] > ALIKE * slopes[1])
    # The closest input is kept apart, since a true cause may well move with one other.
    slopes, sure = _answers(own, [explained - closest, y - explained, closest])
    return bool(min(sure) > SURE and min(slopes[0], slopes[2]) > ALIKE * slopes[1])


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
