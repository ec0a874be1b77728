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
    return (ranked[:, count // 2, None] + ranked[:, (count - 1) // 2, None]) / 2


def step_weights(length: int, memory: float) -> Floats:
    """Weights the value before a step and those after, to size it by least squares in AR(1) noise.

    A plain mean of 12 days cannot tell a 3-sigma step from wander; the jump at its edge can.
    """
    surprise = np.append(1, np.full(length - 1, 1 - memory))
    weights = np.append(0, surprise) - memory * np.append(surprise, 0)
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


@dataclass(frozen=True)
class Rolling:
    """Holds a window for each night of a series, and the distance that counts as drift.

    Most nights are far from any threshold, so the reference's windows are made only when needed.
    """

    usual: Reference
    kind: Window
    days: Ints
    ordinary: Mask
    reference: Mask
    columns: int

    @property
    def _before(self) -> int:
        return 1 if self.usual.expectation.seasonal else BASELINE

    @property
    def _span(self) -> int:
        return self._before + self.kind.length

    def _samples(self, start: int, stop: int) -> tuple[Floats, Floats]:
        """Gives a window for each of those nights, and the value just before each window."""
        before, span = self._before, self._span
        rows = sliding_window_view(self.usual.deviations[start + 1 - span : stop], span)
        if not self.usual.expectation.seasonal:
            rows = rows - _medians(rows[:, :before])
        # An upset that fills less than half of a window counts for little, however large.
        middle = _medians(rows[:, before:])
        samples = np.clip(rows[:, before:], middle - UPSET_CLIP, middle + UPSET_CLIP)
        if self.kind.sudden:
            level, step = samples.mean(axis=1), rows[:, before - 1 :] @ self._weights
            # A jump counts little further than it leads from the usual level.
            step = np.clip(step, np.minimum(level - 1, 0), np.maximum(level + 1, 0))
            samples = samples + (step - level)[:, None]
        return samples, rows[:, before - 1]

    @cached_property
    def _weights(self) -> Floats:
        return step_weights(self.kind.length, self.usual.memory)

    def _throughout(self, mask: Mask, start: int, stop: int) -> Mask:
        misses = np.cumsum(np.append(0, ~mask[start + 1 - self._span : stop]))
        return np.asarray(misses[self._span :] == misses[: -self._span])

    @cached_property
    def _usable(self) -> Mask:
        if self.usual.expectation.seasonal and not self.kind.sudden:
            return self.ordinary
        # The other kinds lean on the days just before the window, so these may have no long gap.
        gaps = np.diff(self.days, prepend=self.days[0])
        return np.asarray(self.ordinary & (gaps <= max(7, 3 * np.median(gaps[self.reference]))))

    def _testable(self, eves: Floats, start: int, stop: int) -> Mask:
        testable = self._throughout(self._usable, start, stop)
        # The way back from an upset is no step.
        return testable & (np.abs(eves) < ORDINARY_DAY) if self.kind.sudden else testable

    @cached_property
    def _past(self) -> tuple[Floats, Mask]:
        """Gives the windows within the reference's span, and marks those that calibrate."""
        known = np.flatnonzero(self.reference)
        nights = int(known[0]) + self._span - 1, int(known[-1]) + 1
        samples, eves = self._samples(*nights)
        return samples, self._testable(eves, *nights) & self._throughout(self.reference, *nights)

    @property
    def calibrated(self) -> bool:
        return bool(self._past[1].sum() >= FEWEST_WINDOWS)

    @cached_property
    def least_threshold(self) -> float:
        """Gives what the reference's windows could reach by chance, by their spread and tails."""
        past, calibrating = self._past
        shifts = past[calibrating].mean(axis=1)
        variance = max(np.mean(shifts**2), 1e-12)
        tails = np.mean((shifts**2) ** 2) / variance**2 - 4  # This is the excess kurtosis past 1.
        if self.usual.expectation.seasonal:
            # The fitted season's own error is missing from the reference and added to new days.
            lasting = (1 + self.usual.memory) / (1 - self.usual.memory)
            gain = self._weights.sum() if self.kind.sudden else 1.0
            variance += 2 * self.usual.expectation.leverage * lasting * gain**2
        chance = FALSE_ALARMS * self.kind.share / (self.columns * self.kind.looks)
        freedom = min(len(shifts) * independent_share(shifts), 4 + 6 / max(tails, 1e-9))
        reach = stdtrit(max(freedom, 4), 1 - chance / 2) * np.sqrt(variance)
        if not self.usual.expectation.seasonal:
            reach *= SEASON_UNKNOWN
        return max(float(np.clip(reach, SMALLEST_SHIFT, LARGEST_WANDER)), self.usual.known_reach)

    @cached_property
    def threshold(self) -> float:
        """It is raised past what the history did twice, so that one upset blinds nothing."""
        past, _ = self._past
        size = np.abs(past).mean(axis=1)
        worst = int(size.argmax())
        size[max(worst - UPSET_REACH, 0) : worst + UPSET_REACH] = -1
        again = distance(self.usual.sample, past[size.argmax()]) if size.max() >= 0 else 0
        seen = min(PAST_WORST * distance(self.usual.sample, past[worst]), PAST_SECOND * again)
        return float(np.clip(seen, self.least_threshold, MOST_RAISED * self.least_threshold))

    def sample(self, night: int) -> Floats | None:
        samples, eves = self._samples(night, night + 1)
        return samples[0] if self._testable(eves, night, night + 1)[0] else None

    def drifted(self, start: int, stop: int) -> list[int]:
        """Gives those of the nights on which Evidently's distance reaches the threshold."""
        samples, eves = self._samples(start, stop)
        # No sample is further than this from a standardised reference, which spares most calls.
        bound = np.sqrt((samples - self.usual.sample.mean()) ** 2 + 1).mean(axis=1)
        if bound.max() < SMALLEST_SHIFT or not self.calibrated:
            return []
        possible = self._testable(eves, start, stop) & (bound >= self.least_threshold)
        return [
            start + int(place)
            for place in np.flatnonzero(possible)
            if distance(self.usual.sample, samples[place]) >= self.threshold
        ]
