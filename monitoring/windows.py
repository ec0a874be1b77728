"""The windows that are compared with a reference, and the thresholds that it gives them.

Windows count values, not days, so that gaps and weekly samples need no filling.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import stdtrit

from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.monitoring.distance import distance
from corrocast.monitoring.expectation import Expectation

FALSE_ALARMS = 0.03  # of a circuit's months; shared among its columns, their views and the nights
BASELINE = 14  # without a season to go by, a window is set against this many values before it
SMALLEST_SHIFT, ORDINARY_DAY, LARGEST_WANDER = 1.75, 4.0, 6.0  # standard deviations
SEASON_UNKNOWN = 1.2  # a margin for the turns of a season that has not been seen yet
FEWEST_WINDOWS = 20


@dataclass(frozen=True)
class View:
    length: int
    sudden: bool  # discounts the wander that the day before the window foretold
    share: float  # of the false alarms
    looks: int = 30  # independent ones, in a month of nights


SHORT_VIEWS = (View(10, True, 0.08), View(12, True, 0.72), View(12, False, 0.06, 8))
SEASONAL_VIEWS = (*SHORT_VIEWS, View(28, False, 0.14, 5))


def _medians(rows: Floats) -> Floats:
    """As a column. For short rows, sorting is several times faster than `np.median`."""
    ranked, count = np.sort(rows, axis=1), rows.shape[1]
    return (ranked[:, [count // 2]] + ranked[:, [(count - 1) // 2]]) / 2


def step_weights(length: int, memory: float) -> Floats:
    """The least-squares size of a step in AR(1) noise, over the value before it and those after.

    A plain mean of 12 days cannot tell a 3-sigma step from wander; the jump at its edge can.
    """
    surprise = np.r_[1, np.full(length - 1, 1 - memory)]
    weights = np.r_[0, surprise] - memory * np.r_[surprise, 0]
    return np.asarray(weights / (surprise @ surprise))


def independent_share(series: Floats, lags: int = 30) -> float:
    """The share of an autocorrelated series that counts when its variance is estimated."""
    lagged = np.correlate(series, series[: len(series) - min(lags, len(series) // 3)])
    return float(1 / (2 * np.sum((lagged / lagged[0]) ** 2) - 1)) if lagged[0] else 1.0


@dataclass(frozen=True)
class Usual:
    """A series as its reference sees it. Deviations are in standard deviations."""

    expectation: Expectation
    spread: float
    deviations: Floats
    sample: Floats  # the reference, as Evidently gets it
    memory: float  # autocorrelation from one value to the next
    known_reach: float  # a column that rests may stay at any value it has had; 0 for others

    @classmethod
    def fit(cls, days: Ints, values: Floats, reference: Mask, steps: list[int]) -> "Usual | None":
        """None when the reference does not vary."""
        if np.ptp(values[reference]) == 0:
            return None
        expectation = Expectation.fit(days, values, reference, steps)
        deviations = expectation.deviations
        sample = known = expectation.known_deviations
        if not expectation.seasonal:
            later = known[BASELINE + SHORT_VIEWS[-1].length // 2 :]
            sample = later - _medians(sliding_window_view(known, BASELINE))[: len(later), 0]
        if (spread := float(sample.std())) <= 1e-9 * np.abs(expectation.expected).max():
            return None
        memory = float(np.clip(known[1:] @ known[:-1] / (known @ known), 0, 0.98))
        reach = 1.1 * np.abs(sample).max() / spread if expectation.rests else 0.0
        return cls(expectation, spread, deviations / spread, sample / spread, memory, reach)

    @property
    def views(self) -> tuple[View, ...]:
        return SEASONAL_VIEWS if self.expectation.seasonal else SHORT_VIEWS

    def baseline(self, onset: int) -> float:
        before = self.deviations[max(onset - BASELINE, 0) : onset]
        return 0.0 if self.expectation.seasonal else float(np.median(before))


class Windows:
    """One view of every night of a series, and the distance at which a night counts as drifted."""

    def __init__(
        self, usual: Usual, view: View, days: Ints, ordinary: Mask, reference: Mask, columns: int
    ) -> None:
        self.usual, self.view, self.columns = usual, view, columns
        seasonal = usual.expectation.seasonal
        before = 1 if seasonal else BASELINE
        span = before + view.length
        self.first = span - 1  # the night of the first row

        rows = sliding_window_view(usual.deviations, span)
        if not seasonal:
            rows = rows - _medians(rows[:, :before])
        # An upset that fills less than half of a window counts for little, however large.
        middle = _medians(rows[:, before:])
        self.samples, self.gain = np.clip(rows[:, before:], middle - 1.5, middle + 1.5), 1.0
        if view.sudden:
            weights = step_weights(view.length, usual.memory)
            level, step = self.samples.mean(axis=1), rows[:, before - 1 :] @ weights
            # A jump counts little further than it leads from the usual level.
            step = np.clip(step, np.minimum(level - 1, 0), np.maximum(level + 1, 0))
            self.samples = self.samples + (step - level)[:, None]
            self.gain = float(weights.sum())

        def throughout(mask: Mask) -> Mask:
            misses = np.r_[0, np.cumsum(~mask)]
            return np.asarray(misses[span:] == misses[:-span])

        self.testable = throughout(ordinary)
        if view.sudden or not seasonal:  # these lean on the days just before the window
            gaps = np.diff(days, prepend=days[0])
            self.testable &= throughout(gaps <= max(7, 3 * np.median(gaps[reference])))
        if view.sudden:  # the way back from an upset is no step
            self.testable &= np.abs(rows[:, before - 1]) < ORDINARY_DAY
        self.calibrating = self.testable & throughout(reference)
        known = np.flatnonzero(reference)
        self.past = slice(known[0], known[-1] - self.first + 1)

    @property
    def calibrated(self) -> bool:
        return bool(self.calibrating.sum() >= FEWEST_WINDOWS)

    @cached_property
    def least_threshold(self) -> float:
        """What the reference's windows could reach by chance, going by their spread and tails."""
        shifts = self.samples[self.calibrating].mean(axis=1)
        variance = max(np.mean(shifts**2), 1e-12)
        tails = np.mean((shifts**2) ** 2) / variance**2 - 4  # excess kurtosis past 1
        if self.usual.expectation.seasonal:
            # The fitted season's own error is missing from the reference and added to new days.
            lasting = (1 + self.usual.memory) / (1 - self.usual.memory)
            variance += 2 * self.usual.expectation.leverage * lasting * self.gain**2
        chance = FALSE_ALARMS * self.view.share / (self.columns * self.view.looks)
        freedom = min(len(shifts) * independent_share(shifts), 4 + 6 / max(tails, 1e-9))
        reach = stdtrit(max(freedom, 4), 1 - chance / 2) * np.sqrt(variance)
        if not self.usual.expectation.seasonal:
            reach *= SEASON_UNKNOWN
        return max(float(np.clip(reach, SMALLEST_SHIFT, LARGEST_WANDER)), self.usual.known_reach)

    @cached_property
    def threshold(self) -> float:
        """Raised for heavy tails, past what the history did twice: one upset blinds nothing."""
        past = self.samples[self.past]
        size = np.abs(past).mean(axis=1)
        worst = int(size.argmax())
        size[max(worst - 45, 0) : worst + 45] = -1
        again = distance(self.usual.sample, past[size.argmax()]) if size.max() >= 0 else 0
        seen = min(1.15 * distance(self.usual.sample, past[worst]), 1.5 * again)
        return float(np.clip(seen, self.least_threshold, 2.5 * self.least_threshold))

    def sample(self, night: int) -> Floats | None:
        row = night - self.first
        return self.samples[row] if self.testable[row] else None

    def drifted(self, start: int, stop: int) -> list[int]:
        """Those of the nights on which Evidently's distance reaches the threshold."""
        rows = slice(start - self.first, stop - self.first)
        # No sample is further than this from a standardised reference, which spares most calls.
        bound = np.sqrt((self.samples[rows] - self.usual.sample.mean()) ** 2 + 1).mean(axis=1)
        possible = np.flatnonzero(self.testable[rows] & (bound >= self.least_threshold))
        return [
            int(place) + self.first
            for place in possible + rows.start
            if distance(self.usual.sample, self.samples[place]) >= self.threshold
        ]
