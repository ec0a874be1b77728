"""Projects a series a week ahead with many linear filters, weighted by how well each fits its past.

Each filter is the best forecast for one mix of noise, a swing of some days, a slow drift and a
weekly cycle. The window of 28 days weighs them, so a change of behaviour needs no new fit. Stored
models answer through these constants, so other values need a new preprocessor.
"""

from functools import cache
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from corrocast.config.spec import HORIZON_DAYS
from corrocast.datasets.cases import WEEK, spread_out
from corrocast.datasets.lags import fading_medians, forward_filled
from corrocast.domain.arrays import Floats, Mask
from corrocast.domain.history import WINDOW_DAYS

# These variances are relative to that of the swing.
NOISES, DRIFTS, CYCLES = (0.01, 0.25, 1.5), (0.05, 0.5, 4.0), (0.0, 0.5)
SWING_DAYS = (1.0, 2.5, 7.0)
DRIFT_DAYS, CYCLE_DAYS = 50.0, 100.0
# A season may move the level too, by these shares of the swing's and the drift's variance.
SEASONS, SEASON_DAYS = (0.02, 2.0), 200.0
CYCLE_ODDS = 0.4  # Most series have no weekly cycle beyond their trained profile.
# A day counts up to so many mean deviations from the recent median. The newest day may be the start
# of something, so it keeps a share of the rest.
WILD, TYPICAL_HALF_LIFE_DAYS, NEWEST_KEEPS = 1.7, 12.0, 0.6
# Behaviour changes, so a window of training counts for a fifth of today's, and only so many count.
FOR_FIT, MOST_WINDOWS = 0.2, 6
TRAINING_WINDOWS = 100  # Windows overlap, so these tell as much as all.
# Each day takes this share of a weight from the first day's, and the rest from the seventh day's.
NEARNESS = np.array([1, 0.6, 0.36, 0.2, 0.11, 0.04, 0])


@cache
def _filters() -> tuple[Floats, Floats, Floats, Floats]:
    """Gives each filter's weights by day and day ahead, the matrix that turns a window into its
    daily surprises, their logged spreads, and the filter's prior log odds."""
    days = np.arange(WINDOW_DAYS + HORIZON_DAYS)
    apart = np.abs(days[:, None] - days)
    mixes = np.array(list(product(NOISES, SWING_DAYS, DRIFTS, SEASONS, CYCLES)))
    noise, swing_days, drift, season, cycle = mixes.T[:, :, None, None]
    covariance = noise * (apart == 0) + np.exp(-apart / swing_days)
    covariance += drift * np.exp(-apart / DRIFT_DAYS)
    covariance += season * (1 + drift) * np.exp(-apart / SEASON_DAYS)
    covariance += cycle * ((apart % WEEK == 0) - 1 / WEEK) * np.exp(-apart / CYCLE_DAYS)
    past = covariance[:, :WINDOW_DAYS, :WINDOW_DAYS]
    factor = np.linalg.cholesky(past)
    return (
        np.linalg.solve(past, covariance[:, :WINDOW_DAYS, WINDOW_DAYS:]),
        np.linalg.inv(factor).reshape(-1, WINDOW_DAYS).T,
        np.log(factor.diagonal(axis1=1, axis2=2)).T,
        np.where(cycle.ravel() > 0, np.log(CYCLE_ODDS), 0),
    )


def _tamed(departures: Floats, read: Mask) -> Floats:
    """Fills the gaps and cuts spikes back. A day that was estimated, and not `read`, has none."""
    seen = np.isfinite(departures)
    typical = np.nan_to_num(fading_medians(departures, (TYPICAL_HALF_LIFE_DAYS,)))
    filled = forward_filled((departures - typical)[:, :, None])
    filled = np.nan_to_num(forward_filled(filled[:, ::-1])[:, ::-1, 0])
    count = np.maximum(seen.sum(axis=1, keepdims=True), 1)
    most = WILD * (np.abs(filled) * seen).sum(axis=1, keepdims=True) / count
    tamed = np.where(seen & ~read, filled, np.clip(filled, -most, most))
    tamed[:, -1] += NEWEST_KEEPS * (filled - tamed)[:, -1]
    return np.asarray(tamed + typical)


def standing_rise(logs: Floats) -> float:
    """Gives the ln(rate) that a window's two newest readings both reached, if the filters take
    them for spikes. Otherwise, or if the last week has no reading, it gives minus infinity."""
    read = logs[np.isfinite(logs)]
    if len(read) < 2 or np.isnan(logs[-WEEK:]).all():
        return -np.inf
    level, typical = read[-2:].min(), fading_medians(logs[None], (TYPICAL_HALF_LIFE_DAYS,)).item()
    return float(level) if level - typical > WILD * np.abs(read - typical).mean() else -np.inf


def _evidence(tamed: Floats, seen: Mask) -> Floats:
    """Gives the log likelihood by case and filter, whatever the scale. Gaps are no evidence."""
    _, whitening, spreads, _ = _filters()
    surprises = (tamed @ whitening).reshape(len(tamed), -1, WINDOW_DAYS)
    squares = (surprises**2 @ seen[:, :, None].astype(float))[:, :, 0]
    days = seen.sum(axis=1, keepdims=True)
    return np.asarray(-days / 2 * np.log(squares + 1e-12) - seen @ spreads)


def trained_odds(departures: Floats, read: Mask, ahead: Floats) -> Floats:
    """Gives each filter's log odds from the training windows, and the weeks that followed them.

    One window cannot tell whether the rate returns to its long run, but a history can.
    """
    count, some = len(departures), spread_out(len(departures), TRAINING_WINDOWS)
    tamed, ahead = _tamed(departures[some], read[some]), ahead[some]
    fit = _evidence(tamed, np.isfinite(departures[some])).mean(axis=0)
    errors = np.nanmean(np.abs(tamed @ _filters()[0] - ahead), axis=(1, 2)) + 1e-9
    odds = FOR_FIT * min(count / WINDOW_DAYS, MOST_WINDOWS) * fit - np.sqrt(count) * np.log(errors)
    return np.asarray(odds - odds.max())


def project(departures: Floats, read: Mask, odds: ArrayLike = 0) -> tuple[Floats, Floats]:
    """Takes (cases, 28 days) of departures from the long run, with NaN in gaps.

    Gives those of the week ahead, and the share of a change today that each day would keep.
    """
    (weights, *_, usual), tamed = _filters(), _tamed(departures, read)
    evidence = _evidence(tamed, np.isfinite(departures)) + usual + np.asarray(odds)
    shares = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)
    mixed = (shares @ weights.reshape(len(weights), -1)).reshape(len(tamed), WINDOW_DAYS, -1)
    return (tamed[:, None] @ mixed)[:, 0], mixed[:, -1]
