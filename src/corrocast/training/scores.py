"""Scores errors, and tests whether one model's are smaller than another's beyond noise."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit
from scipy.stats import rankdata

from corrocast.datasets.preprocessor import log_rate
from corrocast.domain.arrays import Floats, Ints
from corrocast.records.card import Score

FEWEST_CHANGES = 8  # A correlation of fewer daily changes says nothing.


def score(predicted: Floats, measured: Floats, floor: float) -> Score:
    """Scores rates, leaving out those that were not measured."""
    seen = np.isfinite(measured)
    predicted, measured = predicted[seen], measured[seen]
    misses = np.abs(predicted - measured)
    mse = float(np.mean(misses**2))
    return Score(
        error=np.abs(log_rate(predicted, floor) - log_rate(measured, floor)).mean(),
        mape=100 * np.mean(misses / np.maximum(measured, floor)),
        mse=mse,
        rmse=mse**0.5,
        mae=misses.mean(),
        r2=1 - mse / measured.var() if np.ptp(measured) else None,
        rows=len(measured),
    )


@dataclass(frozen=True)
class Gain:
    """A gain says by how much one model's error is smaller than another's, on the same cases."""

    size: float
    noise: float  # This is the standard error of `size`.
    samples: float  # Only independent samples count.
    tracking: float | None = None  # A virtual sensor has the better model's `tracking`.
    explains: bool = True  # A study has the better model's `explains_variation`.

    def beyond_noise(self, confidence: float) -> bool:
        if self.samples <= 1:
            return False
        return bool(self.size > max(stdtrit(self.samples - 1, confidence) * self.noise, 1e-9))


def gain_by_group(gains: Floats, group: Ints) -> Gain:
    """Rows of one condition rise and fall together, so the condition is the sample."""
    sums = np.bincount(np.unique(group, return_inverse=True)[1], gains - gains.mean())
    noise = np.sqrt((sums**2).sum() * len(sums) / max(len(sums) - 1, 1)) / len(gains)
    return Gain(float(gains.mean()), float(noise), len(sums))


def explains_variation(misses: Floats, truth: Floats, materials: list[Ints], group: Ints) -> bool:
    """Tells whether a model misses by less than coupons differ from their material's median.

    Out of fold the median of a few coupons is noisy, and a mere average may beat it. A material
    that was tested under one condition cannot be held out, and does not count.
    """
    varied = [rows for rows in materials if np.ptp(group[rows])]
    spread = sum(np.abs(truth[rows] - np.median(truth[rows])).sum() for rows in varied)
    return bool(sum(misses[rows].sum() for rows in varied) < spread)


def gain_in_time(gains: Floats) -> Gain:
    """Days count for less the longer their gains stay alike (Geyer's initial positive sequence)."""
    count, centred = len(gains), gains - gains.mean()
    if not (total := centred @ centred):
        return Gain(float(gains.mean()), 0.0, count)
    alike = np.correlate(centred, centred, "full")[count - 1 :] / total
    pairs = alike[: count // 2 * 2].reshape(-1, 2).sum(axis=1)
    samples = count / max(2 * pairs[np.cumprod(pairs > 0) > 0].sum() - 1, 1)
    noise = np.sqrt(total / count / max(samples - 1, 1e-9))
    return Gain(float(gains.mean()), float(noise), float(samples))


def _normal_scores(values: Floats) -> Floats:
    """Works from ranks, so that one upset cannot decide."""
    scores = ndtri((rankdata(values) - 0.5) / len(values))
    return np.asarray((scores - scores.mean()) / (scores.std() or 1))


def tracking(predicted: Floats, truth: Floats, fold: Ints) -> float:
    """Gives how closely the estimate's daily changes follow the rate's, in standard errors.

    Two slow series often agree in level by chance, and months hold few independent levels. Their
    changes are nearly independent each day, and agree only if the series are related.
    """
    within = np.diff(fold) == 0
    if within.sum() < FEWEST_CHANGES:
        return 0.0
    own, true = (_normal_scores(np.diff(series)[within]) for series in (predicted, truth))
    alike = np.mean(own[1:] * own[:-1]) * np.mean(true[1:] * true[:-1])
    # Bartlett's formula gives the number of independent changes.
    return float(np.mean(own * true) * np.sqrt(len(own) / max(1 + 2 * alike, 1)))
