"""The windows that are compared with a reference, and the thresholds that it gives them.

Windows count values, not days, so that gaps and weekly samples need no filling.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import stdtrit

from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.monitoring.distance import distance
from corrocast.monitoring.expected_level import ExpectedLevel

FALSE_ALARMS = 0.03  # This share of a circuit's months may have one, over all columns and windows.
BASELINE = 14  # Without a season to go by, a window is set against this many values before it.
# A threshold stays within these standard deviations, so that no trifle drifts and no noisy series
# is blind. A day beyond the third is an upset.
SMALLEST_SHIFT, LARGEST_WANDER, ORDINARY_DAY = 1.75, 6.0, 4.0
SEASON_UNKNOWN = 1.2  # This is a margin for the turns of a season that has not been seen yet.
FEWEST_WINDOWS = 20  # Fewer cannot show how far a window strays by chance.
UPSET_REACH = 45  # Windows that lie within this many values of each other may show one upset.
UPSET_CLIP = 1.5  # No value counts for more standard deviations from its window's median.
MOST_MEMORY = 0.98  # An autocorrelation of 1 would make the variance of a mean infinite.
# A threshold clears the history's worst window by the first factor, or its second worst by the
# second. It is raised by no more than the third, so that a stormy history cannot blind it.
PAST_WORST, PAST_SECOND, MOST_RAISED = 1.15, 1.5, 2.5


@dataclass(frozen=True)
class Window:
    length: int
    sudden: bool  # It then discounts the wander that the day before the window foretold.
    share: float  # It may raise this share of the false alarms.
    looks: int = 30  # A month of nights gives it this many independent tests.


SHORT_KINDS = (Window(10, True, 0.08), Window(12, True, 0.72), Window(12, False, 0.06, 8))
ALL_KINDS = (*SHORT_KINDS, Window(28, False, 0.14, 5))


def _medians(rows: Floats) -> Floats:
    """Gives them as a column. For short rows, sorting is several times faster than `np.median`."""
    ranked, count = np.sort(rows, axis=1), rows.shape[1]
    return (ranked[:, [count // 2]] + ranked[:, [(count - 1) // 2]]) / 2


def step_weights(length: int, memory: float) -> Floats:
    """Weights the value before a step and those after, to size it by least squares in AR(1) noise.

    A plain mean of 12 days cannot tell a 3-sigma step from wander; the jump at its edge can.
    """
    surprise = np.r_[1, np.full(length - 1, 1 - memory)]
    weights = np.r_[0, surprise] - memory * np.r_[surprise, 0]
    return np.asarray(weights / (surprise @ surprise))


def independent_share(series: Floats, lags: int = 30) -> float:
    """Gives the share of an autocorrelated series that counts when its variance is estimated."""
    lagged = np.correlate(series, series[: len(series) - min(lags, len(series) // 3)])
    return float(1 / (2 * np.sum((lagged / lagged[0]) ** 2) - 1)) if lagged[0] else 1.0


@dataclass(frozen=True)
class Reference:
    """A series as its reference sees it. Deviations are in standard deviations."""

    expectation: ExpectedLevel
    spread: float
    deviations: Floats
    sample: Floats  # This is the reference, as Evidently gets it.
    memory: float  # This is the autocorrelation from one value to the next.
    known_reach: float  # A series that rests may stay at any value it has had. Others have 0.

    @classmethod
    def fit(cls, days: Ints, values: Floats, reference: Mask, steps: list[int]) -> Self | None:
        """Gives None when the reference does not vary."""
        if np.ptp(values[reference]) == 0:
            return None
        expectation = ExpectedLevel.fit(days, values, reference, steps)
        deviations = expectation.deviations
        sample = known = expectation.known_deviations
        if not expectation.seasonal:
            later = known[BASELINE + SHORT_KINDS[-1].length // 2 :]
            sample = later - _medians(sliding_window_view(known, BASELINE))[: len(later), 0]
        if (spread := float(sample.std())) <= 1e-9 * np.abs(expectation.expected).max():
            return None
        memory = float(np.clip(known[1:] @ known[:-1] / (known @ known), 0, MOST_MEMORY))
        reach = 1.1 * np.abs(sample).max() / spread if expectation.rests else 0.0
        return cls(expectation, spread, deviations / spread, sample / spread, memory, reach)

    @property
    def kinds(self) -> tuple[Window, ...]:
        return ALL_KINDS if self.expectation.seasonal else SHORT_KINDS

    def baseline(self, onset: int) -> float:
        before = self.deviations[max(onset - BASELINE, 0) : onset]
        return 0.0 if self.expectation.seasonal else float(np.median(before))


class Rolling:
    """Holds a window for each night of a series, and the distance that counts as drift."""

    def __init__(
        self,
        usual: Reference,
        kind: Window,
        days: Ints,
        ordinary: Mask,
        reference: Mask,
        columns: int,
    ) -> None:
        self.usual, self.kind, self.columns = usual, kind, columns
        seasonal = usual.expectation.seasonal
        before = 1 if seasonal else BASELINE
        span = before + kind.length
        self.first = span - 1  # This is the night of the first row.

        rows = sliding_window_view(usual.deviations, span)
        if not seasonal:
            rows = rows - _medians(rows[:, :before])
        # An upset that fills less than half of a window counts for little, however large.
        middle = _medians(rows[:, before:])
        self.samples = np.clip(rows[:, before:], middle - UPSET_CLIP, middle + UPSET_CLIP)
        self.gain = 1.0
        if kind.sudden:
            weights = step_weights(kind.length, usual.memory)
            level, step = self.samples.mean(axis=1), rows[:, before - 1 :] @ weights
            # A jump counts little further than it leads from the usual level.
            step = np.clip(step, np.minimum(level - 1, 0), np.maximum(level + 1, 0))
            self.samples = self.samples + (step - level)[:, None]
            self.gain = float(weights.sum())

        def throughout(mask: Mask) -> Mask:
            misses = np.r_[0, np.cumsum(~mask)]
            return np.asarray(misses[span:] == misses[:-span])

        self.testable = throughout(ordinary)
        if kind.sudden or not seasonal:  # These lean on the days just before the window.
            gaps = np.diff(days, prepend=days[0])
            self.testable &= throughout(gaps <= max(7, 3 * np.median(gaps[reference])))
        if kind.sudden:  # The way back from an upset is no step.
            self.testable &= np.abs(rows[:, before - 1]) < ORDINARY_DAY
        self.calibrating = self.testable & throughout(reference)
        known = np.flatnonzero(reference)
        self.past = slice(known[0], known[-1] - self.first + 1)

    @property
    def calibrated(self) -> bool:
        return bool(self.calibrating.sum() >= FEWEST_WINDOWS)

    @cached_property
    def least_threshold(self) -> float:
        """Gives what the reference's windows could reach by chance, by their spread and tails."""
        shifts = self.samples[self.calibrating].mean(axis=1)
        variance = max(np.mean(shifts**2), 1e-12)
        tails = np.mean((shifts**2) ** 2) / variance**2 - 4  # This is the excess kurtosis past 1.
        if self.usual.expectation.seasonal:
            # The fitted season's own error is missing from the reference and added to new days.
            lasting = (1 + self.usual.memory) / (1 - self.usual.memory)
            variance += 2 * self.usual.expectation.leverage * lasting * self.gain**2
        chance = FALSE_ALARMS * self.kind.share / (self.columns * self.kind.looks)
        freedom = min(len(shifts) * independent_share(shifts), 4 + 6 / max(tails, 1e-9))
        reach = stdtrit(max(freedom, 4), 1 - chance / 2) * np.sqrt(variance)
        if not self.usual.expectation.seasonal:
            reach *= SEASON_UNKNOWN
        return max(float(np.clip(reach, SMALLEST_SHIFT, LARGEST_WANDER)), self.usual.known_reach)

    @cached_property
    def threshold(self) -> float:
        """It is raised past what the history did twice, so that one upset blinds nothing."""
        past = self.samples[self.past]
        size = np.abs(past).mean(axis=1)
        worst = int(size.argmax())
        size[max(worst - UPSET_REACH, 0) : worst + UPSET_REACH] = -1
        again = distance(self.usual.sample, past[size.argmax()]) if size.max() >= 0 else 0
        seen = min(PAST_WORST * distance(self.usual.sample, past[worst]), PAST_SECOND * again)
        return float(np.clip(seen, self.least_threshold, MOST_RAISED * self.least_threshold))

    def sample(self, night: int) -> Floats | None:
        row = night - self.first
        return self.samples[row] if self.testable[row] else None

    def drifted(self, start: int, stop: int) -> list[int]:
        """Gives those of the nights on which Evidently's distance reaches the threshold."""
        rows = slice(start - self.first, stop - self.first)
        # No sample is further than this from a standardised reference, which spares most calls.
        bound = np.sqrt((self.samples[rows] - self.usual.sample.mean()) ** 2 + 1).mean(axis=1)
        possible = np.flatnonzero(self.testable[rows] & (bound >= self.least_threshold))
        return [
            int(place) + self.first
            for place in possible + rows.start
            if distance(self.usual.sample, self.samples[place]) >= self.threshold
        ]
