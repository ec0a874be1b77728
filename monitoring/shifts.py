"""Lasting shifts of a daily series, found by going through its nights in order.

Nothing is carried from run to run: a first run, a run after missed nights and an unbroken chain of
nights all reach the same verdict from the same history.
"""

from dataclasses import dataclass, field
from datetime import date

import numpy as np

from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.monitoring.distance import distance
from corrocast.monitoring.expectation import SETTLING, YEAR, settled
from corrocast.monitoring.windows import SEASONAL_VIEWS, SHORT_VIEWS, Usual, Windows, step_weights

FEWEST_VALUES = 56  # in a reference
MOST_VALUES = 1100
HELD_WINDOW = SHORT_VIEWS[-1].length
VALUES_NEEDED = FEWEST_VALUES + HELD_WINDOW + SETTLING + 1
FEWEST_SHIFTED = 6
LEAST_UNSEASONED = 2.0  # standard deviations, on half of its days; less may be the season's doing
BACK_TO_NORMAL = 1.0  # the distance under which a shift has ended
ACCEPTED_AFTER_DAYS = 60


@dataclass(frozen=True)
class Shift:
    found: int  # the night, as a place among the values
    onset: int
    usual: Usual  # stays as it was while the shift holds

    def window(self, night: int) -> slice:
        return slice(max(self.onset, night + 1 - HELD_WINDOW), night + 1)

    def sample(self, night: int) -> Floats:
        return self.usual.deviations[self.window(night)] - self.usual.baseline(self.onset)

    def holds(self, night: int) -> bool:
        return distance(self.usual.sample, self.sample(night)) >= BACK_TO_NORMAL

    @property
    def lasting(self) -> bool:
        """Whether it had gone on for some days when it was found, and was not already fading."""
        sample = self.sample(self.found)
        level, newest = sample.mean(), np.median(sample[-3:])
        stays = len(sample) >= FEWEST_SHIFTED and newest * level > level**2 / 4
        if not self.usual.expectation.seasonal:
            stays &= abs(np.median(sample)) >= LEAST_UNSEASONED and not self._turn(level)
        return bool(stays and self.holds(self.found))

    def _turn(self, level: float) -> bool:
        """A glide among values that the series has had is the turn of a cycle, not yet learned."""
        deviations, window = self.usual.deviations, self.window(self.found)
        known, now = deviations[: self.onset], np.median(deviations[window])
        around = deviations[self.onset - 2 : window.stop]
        edge = np.max(np.sign(level) * (around[2:] - around[:-2]))
        return bool(known.min() <= now <= known.max() and edge < 0.7 * abs(level))

    def expected(self, night: int) -> Floats:
        """What the window should have read, in the series' own unit."""
        expectation = self.usual.expectation
        level = self.usual.baseline(self.onset) * self.usual.spread
        return expectation.scale.undo(expectation.expected[self.window(night)] + level)


@dataclass
class Course:
    """A series, and the shifts that it has been through."""

    days: Ints  # ordinals
    values: Floats
    columns: int  # how many series share the circuit's false alarms
    trained_until: int
    ended: list[tuple[Shift, int]] = field(default_factory=list)  # and where it was over
    accepted: list[Shift] = field(default_factory=list)  # as the new normal
    shift: Shift | None = None  # the one that holds on the last night
    windows: list[Windows] = field(default_factory=list)  # the last night's, if none does

    @property
    def last(self) -> int:
        return len(self.values) - 1

    def _ordinary(self) -> Mask:
        ordinary = np.ones(len(self.values), bool)
        for shift, end in self.ended:
            ordinary[shift.onset : end] = False
        return ordinary

    def _calibrate(self, night: int) -> list[Windows]:
        """On days that the champion trained on, up to the start of the night's longest window."""
        ordinary, places = self._ordinary(), np.arange(len(self.values))
        a_year_old = self.days[night] - self.days[0] >= YEAR
        longest = (SEASONAL_VIEWS if a_year_old else SHORT_VIEWS)[-1].length
        reference = ordinary & (places < night - longest) & (self.days <= self.trained_until)
        reference[np.flatnonzero(reference)[:-MOST_VALUES]] = False
        if reference.sum() < FEWEST_VALUES:
            return []
        steps = [shift.onset for shift in self.accepted]
        if not (usual := Usual.fit(self.days, self.values, reference, steps)):
            return []
        every = (
            Windows(usual, view, self.days, ordinary, reference, self.columns)
            for view in usual.views
        )
        return [windows for windows in every if windows.calibrated]

    def _onset(self, usual: Usual, night: int) -> int:
        """Where one step best explains the days up to the night."""
        reach = 60 if usual.expectation.seasonal else HELD_WINDOW
        settled_by = [end for _, end in self.ended] + [shift.found for shift in self.accepted]
        earliest = max([night - reach, *settled_by]) + 1

        def evidence(onset: int) -> float:
            count = night + 1 - onset
            deviations = usual.deviations[onset - 1 : night + 1] - usual.baseline(onset)
            size = deviations @ step_weights(count, usual.memory)
            # A jump back to normal is no onset.
            agrees = np.sign(deviations[-3:].sum())
            return float(agrees * size * np.sqrt(1 + (count - 1) * (1 - usual.memory) ** 2))

        return max(range(min(earliest, night - 2), night - 1), key=evidence)

    def _find(self, start: int, stop: int, reported: int | None) -> Shift | None:
        if not self.windows:
            return None
        usual = self.windows[0].usual
        nights = {night for windows in self.windows for night in windows.drifted(start, stop)}
        candidates = (Shift(night, self._onset(usual, night), usual) for night in sorted(nights))
        if found := next((shift for shift in candidates if shift.lasting), None):
            return found
        if reported is not None and start <= (night := min(reported + 28, self.last)) < stop:
            shift = Shift(night, reported, usual)
            return shift if shift.holds(night) else None
        return None

    def _outlast(self, shift: Shift) -> int | None:
        """The night on which the shift ends or becomes the new normal; None if it still holds."""
        learned = shift.onset + 2 * SEASONAL_VIEWS[-1].length  # by then a reference has the level
        for night in range(shift.found + 1, self.last + 1):
            if not shift.holds(night):
                self.ended.append((shift, shift.window(night).start))
                return night
            overdue = self.days[night] - self.days[shift.found] >= ACCEPTED_AFTER_DAYS
            if overdue and night >= learned and self.days[learned] <= self.trained_until:
                self.accepted.append(shift)
                return night
        return None

    def replay(self, reported: int | None) -> None:
        """`reported` is the onset of an open alert, which a change of model must not close."""
        night = FEWEST_VALUES + HELD_WINDOW
        while night <= self.last:
            stop = min(night + (14 if night < 180 else 28), self.last + 1)  # one reference's nights
            self.windows = self._calibrate(night)
            if not (shift := self._find(night, stop, reported)):
                night = stop
            elif (end := self._outlast(shift)) is None:
                self.shift = shift
                return
            else:
                night = end
                reported = None if reported is None or reported < end else reported


def follow(
    first_day: date,
    daily: Floats,
    columns: int,
    trained_until: date = date.max,
    open_since: date | None = None,
) -> Course:
    present = np.flatnonzero(np.isfinite(daily))
    values = settled(daily[present])
    days = first_day.toordinal() + present[: len(values)]
    course = Course(days, values, columns, trained_until.toordinal())
    reported = int(np.searchsorted(days, open_since.toordinal())) if open_since else 0
    course.replay(reported if 0 < reported < len(days) else None)
    return course
