"""Sets what a well's surveys measured beside what its model predicted."""

from collections.abc import Hashable
from dataclasses import dataclass
from datetime import date
from math import hypot, sqrt
from typing import NamedTuple

import numpy as np

from corrocast.config.survey import Survey
from corrocast.config.well import Well
from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.domain.units import convert
from corrocast.integrity.surveys import general_loss, initial_wall
from corrocast.integrity.trend import FADED_DAYS, HELD_DAYS, ONE_SURVEY_DAYS
from corrocast.integrity.well_prediction import WellPrediction
from corrocast.physics.wall import YEAR

Z90 = 1.645  # A 90% interval reaches so many standard deviations to either side.
LEAST_ERROR = 0.002  # No survey finds a loss more closely than this share of the wall.
LEAST_PREDICTED = 1e-3  # A smaller share of the error counts as this much, so a ratio is finite.


class _Loss(NamedTuple):
    since: int
    until: int
    loss: float
    error: float  # This is a standard deviation.
    current: bool = True  # It was lost in the present service.


@dataclass(frozen=True)
class Checks:
    """A well has a check for each depth whose general loss was measured. Losses are in its unit."""

    places: Ints  # These are places among the well's depths.
    measured: Floats
    error: Floats
    predicted: Floats  # The rows are the losses by the mean, the low and the high rate.
    position: Floats  # These are the conditions, weighed by the loss predicted in each period.
    kin: list[Hashable]
    # For each row of the prediction, this is its share of the loss predicted over its depth's
    # check. A depth without one takes the time up to the well's last.
    shares: Floats
    pitted: bool
    fastest_mm: float  # This is the highest of the measured rates, in mm/y.

    @property
    def is_bound(self) -> Mask:
        """A loss within the error says only that the true one is no larger."""
        return self.measured < self.error

    @property
    def log_ratio(self) -> Floats:
        return np.asarray(np.log(np.maximum(self.measured, self.error) / self.predicted[0]))

    @property
    def log_error(self) -> Floats:
        return np.asarray(np.log1p(self.error / np.maximum(self.measured, self.error)))

    @property
    def spread(self) -> Floats:
        """Gives the model's own standard deviation, in ln(rate)."""
        return np.asarray(np.log(self.predicted[2] / self.predicted[0]) / Z90)

    @property
    def refutes(self) -> Floats:
        """Gives 1 where the loss is surely above the model's interval, and -1 where below."""
        mean, low, high = self.predicted
        # An interval that was widened by rule may reach zero, and nothing could refute that.
        low = np.maximum(low, mean / 10)
        above = self.measured - 2 * self.error > high
        return np.asarray(1.0 * above - (self.measured + 2 * self.error < low))


def _loss(well: Well, surveys: list[Survey], today: date) -> _Loss | None:
    """Gives the general loss at one place. Metal does not come back, so a gain is left out."""
    assert well.installed
    nominal, tolerance = well.length(well.wall), well.length(well.gauge_tolerance)
    gauge = max(tolerance / 2, LEAST_ERROR * nominal)
    # The new wall lay anywhere within the mill tolerance, unless the new bore was measured.
    known = well.bore and all(row.bore for row in surveys)
    mill = 0 if known else (nominal - initial_wall(well)) / sqrt(12)
    read = [(well.installed.toordinal(), 0.0)]
    for row in surveys:
        loss = general_loss(well, row) if row.date <= today else None
        if loss is not None and loss >= read[-1][1] - tolerance - 1e-9 * nominal:
            read.append((row.date.toordinal(), max(loss, read[-1][1])))
    (installed, _), (until, loss), starts = read[0], read[-1], read[:-1]
    change = well.service_changed.toordinal() if well.service_changed else None
    followed = change is not None and until - change >= FADED_DAYS
    if change and followed:
        # Unless a survey marks the change, all loss since the one before is the new service's.
        starts = starts[sum(day <= change + ONE_SURVEY_DAYS for day, _ in starts) - 1 :]
    elif len(starts) > 1 and starts[1][0] - installed <= HELD_DAYS:
        starts = starts[1:]  # What a survey of the new pipe found missing is how it came.
    if not starts or until - starts[0][0] < HELD_DAYS:
        return None
    (since, before), current = starts[0], followed or change is None
    error = hypot(gauge, mill if since == installed else gauge)
    whole = _Loss(max(since, change or 0) if followed else since, until, loss - before, error)
    # Loss that has quickened beyond the gauge's error says more of what is to come.
    for day, earlier in reversed(starts[1:]):
        if until - day >= FADED_DAYS:
            usual = whole.loss * (until - day) / (until - whole.since)
            if loss - earlier - usual > tolerance:
                return _Loss(day, until, loss - earlier, hypot(gauge, gauge), current)
            break
    return whole._replace(current=current)


def checks_of(well: Well, prediction: WellPrediction, today: date) -> Checks | None:
    losses = {
        place: loss
        for place, depth in enumerate(prediction.periods)
        if (rows := well.surveys_by_depth.get(depth)) and (loss := _loss(well, rows, today))
    }
    if not losses:
        return None
    latest = max(losses.values(), key=lambda loss: loss.until)
    table = np.array([losses.get(place, latest) for place in range(len(prediction.periods))])
    since, until, _, _, current = table[prediction.depth_places].T
    places, firsts = np.array(list(losses)), prediction.firsts
    _, _, measured, error, _ = table[places].T

    days = prediction.days_within(since, until)
    lost = np.maximum(prediction.rates, 1e-300) * days / YEAR
    predicted = np.add.reduceat(lost, firsts, axis=1)
    shares = lost[0] / predicted[0, prediction.depth_places]
    position = np.add.reduceat(prediction.position * shares[:, None], firsts)
    own = list(prediction.rows.values())
    main = [own[place].start + int(shares[own[place]].argmax()) for place in losses]
    fastest = max(each.loss / (each.until - each.since) * YEAR for each in losses.values())
    return Checks(
        places,
        measured,
        error,
        np.maximum(predicted[:, places], LEAST_PREDICTED * error),
        position[places],
        [prediction.kin[row] for row in main],
        shares * current * (days >= HELD_DAYS),
        any(row.pit and row.date <= today for row in well.surveys),
        convert(fastest, well.wall_unit, "mm"),
    )
