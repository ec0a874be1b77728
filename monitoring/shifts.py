"""Lasting shifts of a daily series, found by going through its nights in order.

Nothing is carried from run to run: a first run, a run after missed nights and an unbroken chain of
nights all reach the same verdict from the same history.
"""

from dataclasses import dataclass, field
from datetime import date

import numpy as np

from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.monitoring.distance import distance
from corrocast.monitoring.expected_level import SETTLING, settled
from corrocast.monitoring.windows import ALL_KINDS, SHORT_KINDS, Reference, Rolling, step_weights
from corrocast.physics.wall import YEAR

FEWEST_VALUES, MOST_VALUES = 56, 1100  # A reference holds eight weeks to three years of values.
HELD_WINDOW = SHORT_KINDS[-1].length
VALUES_NEEDED = FEWEST_VALUES + HELD_WINDOW + SETTLING + 1
FEWEST_SHIFTED = 6  # Fewer values than this are an upset.
LEAST_UNSEASONED = 2.0  # A shift of fewer standard deviations may be an unlearned season's doing.
BACK_TO_NORMAL = 1.0  # A shift has ended once its distance is within one standard deviation.
ACCEPTED_AFTER_DAYS = 60  # A shift that has held this long is the new normal.
ABRUPT = 0.7  # A step makes this share of its move within two values, and a cycle's turn less.
ONSET_REACH = 60  # Against a known season, a slow shift may have begun this many values ago.


@dataclass(frozen=True)
class Shift:
    found: int  # This is the night, as a place among the values.
    onset: int
    usual: Reference  # This stays as it was while the shift holds.

    def window(self, night: int) -> slice:
        return slice(max(self.onset, night + 1 - HELD_WINDOW), night + 1)

    def sample(self, night: int) -> Floats:
        return self.usual.deviations[self.window(night)] - self.usual.baseline(self.onset)

    def holds(self, night: int) -> bool:
        return distance(self.usual.sample, self.sample(night)) >= BACK_TO_NORMAL

    @property
    def lasting(self) -> bool:
        """A lasting shift had gone on for some days when it was found, and was not fading."""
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
        return bool(known.min() <= now <= known.max() and edge < ABRUPT * abs(level))

    def expected(self, night: int) -> Floats:
        """Gives what the window should have read, in the series' own unit."""
        expectation = self.usual.expectation
        level = self.usual.baseline(self.onset) * self.usual.spread
        return expectation.scale.undo(expectation.expected[self.window(night)] + level)


@dataclass
class ShiftHistory:
    """A series, and the shifts that it has been through."""

    days: Ints  # These are ordinals.
    values: Floats
    columns: int  # This many series share the circuit's false alarms.
    trained_until: int
    ended: list[tuple[Shift, int]] = field(default_factory=list)  # Each has the place of its end.
    accepted: list[Shift] = field(default_factory=list)  # These became the new normal.
    shift: Shift | None = None  # This one holds on the last night.
    rolling: list[Rolling] = field(default_factory=list)  # These are the last night's.

    @property
    def windows(self) -> list[Rolling]:
        return [windows for windows in self.rolling if windows.calibrated]

    @property
    def last(self) -> int:
        return len(self.values) - 1

    def _ordinary(self) -> Mask:
        ordinary = np.ones(len(self.values), bool)
        for shift, end in self.ended:
            ordinary[shift.onset : end] = False
        return ordinary

    def _calibrate(self, night: int) -> list[Rolling]:
        """Fits on days that the champion trained on, up to the night's longest window."""
        ordinary, places = self._ordinary(), np.arange(len(self.values))
        a_year_old = self.days[night] - self.days[0] >= YEAR
        longest = (ALL_KINDS if a_year_old else SHORT_KINDS)[-1].length
        reference = ordinary & (places < night - longest) & (self.days <= self.trained_until)
        reference[np.flatnonzero(reference)[:-MOST_VALUES]] = False
        if reference.sum() < FEWEST_VALUES:
            return []
        steps = [shift.onset for shift in self.accepted]
        if not (usual := Reference.fit(self.days, self.values, reference, steps)):
            return []
        return [
            Rolling(usual, kind, self.days, ordinary, reference, self.columns)
            for kind in usual.kinds
        ]

    def _onset(self, usual: Reference, night: int) -> int:
        """Gives the place where one step best explains the days up to the night."""
        reach = ONSET_REACH if usual.expectation.seasonal else HELD_WINDOW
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
        if not self.rolling:
            return None
        usual = self.rolling[0].usual
        nights = {night for windows in self.rolling for night in windows.drifted(start, stop)}
        candidates = (Shift(night, self._onset(usual, night), usual) for night in sorted(nights))
        if found := next((shift for shift in candidates if shift.lasting), None):
            return found
        if reported is not None and start <= (night := min(reported + 28, self.last)) < stop:
            shift = Shift(night, reported, usual)
            return shift if self.windows and shift.holds(night) else None
        return None

    def _outlast(self, shift: Shift) -> int | None:
        """Gives the night on which the shift ends or becomes normal, or None while it holds."""
        learned = shift.onset + 2 * ALL_KINDS[-1].length  # A reference then has the level.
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
            # A young reference changes quickly, so it serves fewer nights before it is refitted.
            stop = min(night + (14 if night < 180 else 28), self.last + 1)
            self.rolling = self._calibrate(night)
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
) -> ShiftHistory:
    present = np.flatnonzero(np.isfinite(daily))
    values = settled(daily[present])
    days = first_day.toordinal() + present[: len(values)]
    shifts = ShiftHistory(days, values, columns, trained_until.toordinal())
    reported = int(np.searchsorted(days, open_since.toordinal())) if open_since else 0
    shifts.replay(reported if 0 < reported < len(days) else None)
    return shifts
