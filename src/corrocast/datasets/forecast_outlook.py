"""A plan seldom names every sensor on every day, so the outlook expects values for the rest."""

from functools import cached_property
from typing import Self

import numpy as np

from corrocast.config.spec import HORIZON_DAYS
from corrocast.datasets.cases import CircuitCases
from corrocast.datasets.forecast_weekdays import by_weekday, weekday_profile
from corrocast.datasets.lags import fading_means, forward_filled
from corrocast.domain.arrays import Floats
from corrocast.records.card import Record

LEVEL_HALF_LIFE_DAYS = 9.0  # A sensor returns to its mean of the last weeks.
SHRINKAGE = 0.1  # Correlations are shrunk, so that they can be inverted and do not follow luck.
MOST_KEPT = 0.95  # A sensor that is held for days still wanders in the end.
TINY = 1e-12  # Where no sensor has an effect, a plan then settles nothing.
AHEAD = np.arange(1, HORIZON_DAYS + 1)


def _level_and_departure(profile: Floats, cases: CircuitCases) -> tuple[Floats, Floats]:
    """Gives the level of each day ahead, and how far the newest value stands from its own."""
    past, ahead = by_weekday(profile, cases.day)
    daily = cases.daily - past
    level = fading_means(daily, (LEVEL_HALF_LIFE_DAYS,))[:, 0]
    return level + ahead, forward_filled(daily)[:, -1:] - level


class Outlook(Record):
    """Each sensor's departure from its level fades daily, and the daily surprises are correlated.

    Cases hold the sensors alone, and a week has the shape (cases, 7 days, sensors).
    """

    profile: list[list[float]]  # The shape is (weekdays, sensors).
    kept: list[float]  # This share of a departure is left on the next day.
    spread: list[float]  # This is the size of a day's surprise, or 0 if there never was one.
    correlation: list[list[float]]
    slopes: list[float]  # A surprise of the usual size moves ln(rate) by this much.
    low: list[float]
    high: list[float]

    @classmethod
    def fit(cls, cases: CircuitCases, weeks: Floats, moves: Floats) -> Self:
        """`weeks` followed the cases, and `moves` is the next day's change in ln(rate)."""
        columns = cases.daily.transpose(2, 0, 1)
        profile = np.array([weekday_profile(column, cases.day) for column in columns]).T
        level, today = _level_and_departure(profile, cases)
        tomorrow = weeks[:, 0] - level[:, 0]
        seen = np.isfinite(tomorrow)
        today, tomorrow = np.where(seen, today[:, 0], 0), np.where(seen, tomorrow, 0)
        squares = (today**2).sum(axis=0)
        kept = np.clip((today * tomorrow).sum(axis=0) / np.where(squares, squares, 1), 0, MOST_KEPT)
        surprises = tomorrow - kept * today
        spread = np.sqrt((surprises**2).sum(axis=0) / np.maximum(seen.sum(axis=0), 1))
        spread[spread < 1e-9 * np.fmax.reduce(np.abs(columns), axis=(1, 2), initial=0)] = 0
        surprises = np.divide(surprises, spread, out=np.zeros(seen.shape), where=spread > 0)
        correlation = (1 - SHRINKAGE) * surprises.T @ surprises / len(surprises)
        np.fill_diagonal(correlation, 1)
        slopes = np.linalg.solve(correlation, surprises.T @ np.nan_to_num(moves) / len(moves))
        return cls(
            profile=profile.tolist(),
            kept=kept.tolist(),
            spread=spread.tolist(),
            correlation=correlation.round(4).tolist(),
            slopes=slopes.tolist(),
            low=np.nan_to_num(np.fmin.reduce(columns, axis=(1, 2))).tolist(),
            high=np.nan_to_num(np.fmax.reduce(columns, axis=(1, 2))).tolist(),
        )

    @cached_property
    def _arrays(self) -> tuple[Floats, ...]:
        parts = (self.profile, self.kept, self.spread, self.correlation, self.slopes)
        return tuple(np.array(part) for part in parts)

    def _bounded(self, week: Floats, *also: Floats) -> Floats:
        """Keeps expected values within those that were seen in training or in `also`."""
        shown = np.concatenate(also, axis=1)
        low = np.fmin(np.fmin.reduce(shown, axis=1, keepdims=True), self.low)
        high = np.fmax(np.fmax.reduce(shown, axis=1, keepdims=True), self.high)
        return np.asarray(np.clip(week, low, high))

    def expected(self, cases: CircuitCases) -> Floats:
        """Gives the week without a plan. A sensor with no value in the window stays empty."""
        profile, kept, *_ = self._arrays
        level, departure = _level_and_departure(profile, cases)
        return self._bounded(level + departure * kept ** AHEAD[:, None], cases.daily)

    def completed(self, expected: Floats, plan: Floats) -> tuple[Floats, Floats]:
        """Fills a plan's gaps with a Kalman filter, so a planned day tells nothing of earlier ones.

        Also gives, by case and day, the share of the sensors' unknown effect that the plan settles.
        """
        _, kept, spread, correlation, slopes = self._arrays
        gaps = np.divide(plan - expected, spread, out=np.full(plan.shape, np.nan), where=spread > 0)
        moved, settled = np.zeros(plan.shape), np.zeros(plan.shape[:2])
        alike: dict[bytes, list[int]] = {}
        for case, given in enumerate(np.isfinite(gaps)):
            alike.setdefault(given.tobytes(), []).append(case)
        for rows in alike.values():
            state = np.zeros((len(rows), len(kept)))
            doubt = unplanned = np.zeros(correlation.shape)
            for day, given in enumerate(np.isfinite(gaps[rows[0]])):
                doubt, unplanned = (
                    own * np.outer(kept, kept) + correlation for own in (doubt, unplanned)
                )
                gain = np.linalg.solve(doubt[given][:, given], doubt[given])
                state = state * kept
                state += (gaps[rows, day] - state)[:, given] @ gain
                doubt = doubt - doubt[:, given] @ gain
                moved[rows, day] = state
                left = (slopes @ doubt @ slopes + TINY) / (slopes @ unplanned @ slopes + TINY)
                settled[rows, day] = np.clip(1 - left, 0, 1)
        # A sensor that only follows a planned one is never taken further than it has been seen.
        ends = np.where(np.isnan(plan), expected, plan)
        week = np.where(np.isnan(plan), self._bounded(expected + moved * spread, ends), plan)
        return week, settled
