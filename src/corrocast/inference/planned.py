"""A plan moves a forecast by what the forecast's own virtual sensor makes of the planned week."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from corrocast.config.spec import HORIZON_DAYS
from corrocast.datasets.cases import CircuitCases
from corrocast.datasets.forecast_filter import NEARNESS, project
from corrocast.datasets.forecast_outlook import Outlook
from corrocast.datasets.forecast_weekdays import by_weekday
from corrocast.datasets.preprocessor import log_rate
from corrocast.domain.arrays import Floats
from corrocast.domain.history import WINDOW_DAYS
from corrocast.inference.intervals import Calibration, PointPrediction
from corrocast.inference.pipeline import Pipeline
from corrocast.records.card import Record

# The probe may have followed the virtual sensor more or less than in training. The window's daily
# changes tell, against a prior of so many days, and never enough to silence a plan.
RESPONSE_HALF_LIFE_DAYS, RESPONSE_PRIOR_DAYS, RESPONSES = 14.0, 10.0, (0.5, 1.2)
LEVEL_DAYS = 14  # The response turns about the virtual sensor's mean of so many days.


def _response(estimates: Floats, offsets: Floats) -> Floats:
    """Gives, by case, how much of the virtual sensor's changes the probe has lately shown."""
    seen = np.isfinite(missed := np.diff(offsets))
    moves, missed = np.diff(estimates) * seen, np.nan_to_num(missed)
    weights = 0.5 ** (np.arange(WINDOW_DAYS - 1)[::-1, None] / RESPONSE_HALF_LIFE_DAYS)
    doubt = RESPONSE_PRIOR_DAYS * missed**2 @ weights / weights.sum()
    slope = (moves * missed) @ weights / (moves**2 @ weights + doubt + 1e-12)
    return np.asarray(np.clip(1 + slope, *RESPONSES))


@dataclass(frozen=True)
class PlannedWeek:
    """Each array begins with the axes (cases, 7 days)."""

    sensors: Floats  # These are the planned values, and the expected ones in the plan's gaps.
    settled: Floats  # The plan settles this share of what the sensors may do to the rate.
    # The terms are the plan's effect on the virtual sensor, and how far the virtual sensor with the
    # probe's offset stands from the plain forecast, on the near days and the far ones.
    terms: Floats
    effect: Floats  # This is the plan's effect on the virtual sensor, before any weight.
    plain: Floats
    lowest: Floats

    def log_rates(self, weights: Floats) -> Floats:
        return np.asarray(np.maximum(self.plain + self.terms @ weights, self.lowest))

    @classmethod
    def of(
        cls, basis: "PlanBasis", sensor: Pipeline, cases: CircuitCases, plan: Floats, plain: Floats
    ) -> Self:
        """`plan` has a column for each of the sensor's keys, and `plain` is in ln(rate)."""
        past = cases.select(sensor.preprocessor.keys)
        expected = basis.outlook.expected(past)
        week, settled = basis.outlook.completed(expected, plan)

        def estimates(ahead: Floats, days: int) -> Floats:
            return sensor.predict(past.followed_by(ahead).last_days(days)).reshape(-1, days)

        unplanned = estimates(expected, WINDOW_DAYS + HORIZON_DAYS)
        effect = estimates(week, HORIZON_DAYS) - unplanned[:, WINDOW_DAYS:]
        weekdays, weekdays_ahead = by_weekday(np.array(basis.weekdays), cases.day)
        read = log_rate(cases.probe, sensor.preprocessor.floor) - weekdays
        window = unplanned[:, :WINDOW_DAYS]
        response = _response(window, read - window)
        level = window[:, -LEVEL_DAYS:].mean(axis=1, keepdims=True)
        window, ahead = np.hsplit(level + response * (unplanned - level), [WINDOW_DAYS])
        offset = weekdays_ahead + project(read - window, np.isfinite(read))[0]
        # What a plan leaves open is only expected, and the plain forecast is the safer guide there.
        gap = settled**2 * (ahead + offset - plain)
        terms = np.stack([response * effect, gap * NEARNESS, gap * (1 - NEARNESS)], axis=2)
        lowest = np.minimum(plain, sensor.preprocessor.bounds[0])
        return cls(week, settled, terms, effect, plain, lowest)


class PlanBasis(Record):
    """This is learnt from the days that the virtual sensor was fitted on."""

    outlook: Outlook
    weekdays: list[float]  # The probe reads this much above the virtual sensor on each weekday.


class PlanModel(PlanBasis):
    """The rest is learnt out of fold, with the sensors' true daily means as the plan."""

    weights: list[float]  # These weigh the terms of `PlannedWeek`.
    calibration: Calibration
    gain: float  # This is the error with a whole plan over the error without one.

    def around(self, week: PlannedWeek, point: PointPrediction, plain: Floats) -> Floats:
        """Narrows a plain forecast's interval as far as the plan settles the week.

        The rate answers to earlier days too, so a day counts for no more than those up to it. A
        rise that the weights held back may come in full, so the top allows for it.
        """
        so_far = week.settled.cumsum(axis=1) / np.arange(1, HORIZON_DAYS + 1)
        settled, whole = np.minimum(week.settled, so_far), np.array(self.calibration.around(point))
        below, above, lift = np.sqrt(settled * whole**2 + (1 - settled) * plain**2)
        held_back = week.effect - week.terms[:, :, 0] * self.weights[0]
        return np.array([below, np.hypot(above, np.maximum(held_back, 0)), lift])
