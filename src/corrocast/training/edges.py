"""Measures how a fit goes wrong beyond its data, by holding out each input's outer fifths.

Fitting the champion again for every edge would multiply the cost of training. A kernel ridge with
a linear trend stands in for it, since one inverse gives its errors on any rows that are left out.
"""

import numpy as np

from corrocast.datasets.cases import spread_out
from corrocast.datasets.folds import FOLDS
from corrocast.datasets.preprocessor import log_rate
from corrocast.datasets.problem import ProblemData
from corrocast.datasets.scaler import Scaler, spans_decades
from corrocast.domain.arrays import Floats, Mask

MOST_ROWS = 300  # The cost grows with the cube of the rows.
HELD_OUT = 0.2
PENALTIES = (0.003, 0.03, 0.3, 3.0)  # These run from nearly exact data to nearly pure noise.
OWN_SHARE = 0.75  # An edge has few rows, so the input's other edge counts for the rest.


def _kernel(numbers: list[Floats], texts: list[Mask]) -> Floats:
    """`texts` tells, for each category, which pairs of rows have the same level."""
    table = np.stack(numbers, axis=1)
    x = Scaler.fit(table, np.array([spans_decades(own) for own in numbers]), 1).apply(table)
    trend = (x @ x.T + sum(texts)) / max(x.shape[1] + len(texts), 1)
    squares = np.diag(trend)[:, None] + np.diag(trend) - 2 * trend
    return np.asarray(1 + trend + np.exp(-squares / 2))


def _errors(inverse: Floats, truth: Floats, out: Mask) -> Floats:
    """Gives the errors on those rows of a fit to all the others."""
    return np.asarray(np.linalg.solve(inverse[np.ix_(out, out)], inverse[out] @ truth), float)


def _growth(inverse: Floats, truth: Floats, usual: Floats, values: Floats) -> float:
    """Holds out the highest values. Gives NaN if the rest span no range to measure from."""
    cut = np.nanquantile(values, 1 - HELD_OUT)
    out = values > cut if (values > cut).any() else values >= cut
    rest = values[~out & np.isfinite(values)]
    if not len(rest) or not np.ptp(rest):
        return np.nan
    away = np.log1p((values[out] - rest.max()) / np.ptp(rest))
    excess = np.mean(_errors(inverse, truth, out) ** 2 - usual[out] ** 2)
    return float(max(excess, 0) / np.sqrt(np.mean(away**2)))


def edge_errors(problem: ProblemData, floor: float) -> dict[str, tuple[float, float]]:
    """Gives the variance of ln(rate) that leaving each input's range adds, below it and above.

    Like a random walk's, it grows in step with the distance, which is ln(1 + widths of the range).
    """
    rows = problem.whole.take(spread_out(len(problem.whole), MOST_ROWS))
    numbers, texts = {}, []
    for key, variable in problem.spec.inputs.items():
        column = rows.cases.column(key)
        if variable.nature.text:
            texts.append(column[:, None] == column)
        elif np.isfinite(column).any():
            numbers[key] = column
    if not numbers:
        return {}
    truth = np.nanmean(log_rate(rows.measured, floor), axis=1)
    truth -= truth.mean()
    kernel = _kernel(list(numbers.values()), texts)
    fold = np.unique(rows.group, return_inverse=True)[1] % FOLDS
    fits: list[tuple[Floats, Floats]] = []
    for penalty in PENALTIES:
        inverse = np.asarray(np.linalg.inv(kernel + penalty * np.eye(len(rows))), np.float64)
        usual = np.empty(len(rows))
        for out in fold == np.unique(fold)[:, None]:
            usual[out] = _errors(inverse, truth, out)
        fits.append((inverse, usual))
    inverse, usual = min(fits, key=lambda fit: np.abs(fit[1]).mean())
    growth = np.array(
        [[_growth(inverse, truth, usual, way * own) for way in (-1, 1)] for own in numbers.values()]
    )
    # An input with two values cannot be tried, and is taken to be like the others.
    tried = np.isfinite(growth)
    growth[~tried] = growth[tried].mean() if tried.any() else 0
    growth = OWN_SHARE * growth + (1 - OWN_SHARE) * growth[:, ::-1]
    return {key: (low, high) for key, (low, high) in zip(numbers, growth.tolist(), strict=True)}
