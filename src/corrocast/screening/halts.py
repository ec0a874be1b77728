"""A resistance probe that stops counting. Its slope would read as no corrosion: the unsafe side.

A probe counts when its loss rises by more than its noise band, which is nothing for a probe that
never falls. A halt is a wait for that which is far longer than the probe's earlier waits.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.readings import DAY_MS, EVER
from corrocast.screening.cumulative import MetalLoss, trailing_sum
from corrocast.screening.episodes import USUAL_SPAN, Episode, Subset, during, periods, ranked, where

_SHORTEST = 2 * DAY_MS  # The daily swing with temperature can hide the loss of a single day.
_PROVEN_WITHIN = 35 * DAY_MS  # A halt is judged by its start, so that old flags stay as they are.
_PAST = 60 * DAY_MS  # Even a slow probe has waited several times in this span.
_TIMES_LONGEST, _FEWEST_WAITS = 4, 4  # A halt far outlasts the longest of several earlier waits.
# A probe with few or long waits is given three weeks, or this multiple of its longest.
_PATIENCE, _TIMES_SLOW = 21 * DAY_MS, 1.5
_ORDINARY_STEPS = 3  # A greater step is a leap, which makes up for loss that went uncounted.
_TWITCH = 2  # A dead probe may stray for this many readings and come back.
_NOISY_SHARE = 0.1  # When a smaller share of the readings fall, those are glitches and not noise.
# Metal does not grow back, so falls measure the noise. The band is about five standard errors of
# the change in a 24-hour mean, or more than the deepest fall of that mean if the noise wanders.
_TIMES_FALL, _TIMES_DEEPEST = 9, 1.5
_BANDS_TO_LIVE = 2  # This is more than it takes to prevent a halt, so noise cannot end one.
_SCATTER = 4  # Nearly all single readings lie within this many typical falls.


def _without_twitches(time: Ints, value: Floats) -> Floats:
    """Takes a running median, which leaves a rising series as it is but for its very end."""
    calm, width = value.copy(), 2 * _TWITCH + 1
    if len(value) >= width:
        turns = sliding_window_view(np.diff(value) < 0, width - 1).any(axis=1)
        odd = where(turns & (time[width - 1 :] - time[: 1 - width] < DAY_MS))
        calm[odd + _TWITCH] = np.median(sliding_window_view(value, width)[odd], axis=1)
        if time[-1] - time[-width] < DAY_MS:  # A rise in the newest readings has yet to last.
            calm[-_TWITCH:] = np.minimum(calm[-_TWITCH:], np.median(value[-width:]))
    return calm


class _DailyLoss:
    """A probe's readings, judged at the last one of each day. A `day` is a place among those."""

    def __init__(self, series: Subset) -> None:
        self.time = time = series.time
        self.value = _without_twitches(time, series.value)
        self.loss = MetalLoss.of(time, self.value)
        self.last = np.append(where(np.diff(time // DAY_MS) > 0), len(time) - 1)
        self.stamp, self.level = time[self.last], self.loss.level[self.last]
        self.born = self.loss.born[self.last]
        self.rounding = 1e-9 * float(np.abs(self.level).max())
        self.fall = self._typical_fall(np.diff(series.value, prepend=series.value[0]))
        white = _TIMES_FALL * self.fall / np.sqrt(self.loss.readings[self.last])
        self.band = np.maximum(white, _TIMES_DEEPEST * self._deepest_fall())

    def _typical_fall(self, step: Floats) -> Floats:
        """Gives the geometric mean over the past weeks, which a glitch hardly moves."""
        falls = (step < 0) & (self.loss.born < np.arange(len(step)))
        first = self.time.searchsorted(self.time - USUAL_SPAN)
        logs = trailing_sum(np.log(np.where(falls, -step, 1)), first)[self.last]
        count = trailing_sum(falls.astype(float), first)[self.last]
        noisy = count > _NOISY_SHARE * (self.last - first[self.last])
        return np.where(noisy, np.exp(logs / np.maximum(count, 1)), 0)

    def _deepest_fall(self) -> Floats:
        """Gives the deepest fall of the 24-hour mean in the past weeks of one element's life."""
        days = np.arange(len(self.last))
        earlier = np.maximum(days[:, None] - np.arange(USUAL_SPAN // DAY_MS // 2 + 1), 0)
        recent = self.stamp[:, None] - self.stamp[earlier] <= USUAL_SPAN // 2
        same = recent & (self.born[earlier] == self.born[:, None])
        falls = np.where(same, self.level[earlier] - self.level[:, None], 0).max(axis=1)
        falls[falls <= self.rounding] = 0
        return np.asarray(np.where(recent, falls[earlier], 0).max(axis=1))

    def day_at(self, stamp: Ints | int) -> Ints:
        """Gives the last day that is over by then."""
        return np.asarray(np.maximum(self.stamp.searchsorted(stamp, "right") - 1, 0))

    def noise_after(self, stamp: int) -> tuple[float, float]:
        """Gives the band and the typical fall, from the weeks that follow."""
        days = self.day_at(stamp + np.array([USUAL_SPAN // 2, USUAL_SPAN]))
        return float(self.band[days].max()), float(self.fall[days].max())

    def still_days(self) -> Ints:
        """Gives the days after which the probe may have counted nothing for the shortest halt."""
        later = np.minimum(self.stamp.searchsorted(self.stamp + DAY_MS // 2), len(self.last) - 1)
        ahead = [self.day_at(self.stamp + span) for span in (USUAL_SPAN // 2, USUAL_SPAN)]
        band = self.band[ahead].max(axis=0)
        reading = self.value[self.last]
        rise = np.where(band > 0, self.level[later] - self.level, reading[later] - reading)
        return where(rise <= band + self.rounding)

    def halt_at(self, day: int, earlier: list[Episode]) -> Episode | None:
        """Gives the halt that holds from this day on, if one does."""
        at, time = int(self.last[day]), self.time
        band, fall = self.noise_after(int(time[at]))
        signal = self.loss.level if band else self.value
        level = float(signal[at])
        ahead = slice(at, time.searchsorted(time[at] + _PROVEN_WITHIN))
        moved = signal[ahead] > level + band + self.rounding
        moved |= self.loss.born[ahead] != self.born[day]
        stop = at + int(np.append(moved, True).argmax())
        # The halt began when the readings first reached its level.
        first = max(time.searchsorted(time[at] - _SHORTEST), self.born[day])
        reached = self.value[first : at + 1] >= level - fall - self.rounding
        start = min(first + int(np.append(reached, True).argmax()), at)
        if time[stop - 1] - time[start] < _SHORTEST:
            return None
        # A wait is counted in readings, so that a stop or a gap in the feed does not lengthen it.
        spacing = ranked(np.diff(time[start:stop]), 0.5)
        if stop - start <= self._patience(start, band, spacing, earlier):
            return None
        return Episode("frozen", int(time[start]), level=level)

    def _patience(self, start: int, band: float, spacing: float, earlier: list[Episode]) -> float:
        """Gives the number of readings for which a live probe might wait, by its earlier waits."""
        past = slice(self.time.searchsorted(self.time[start] - _PAST), start + 1)
        across_elements = np.cumsum(self.loss.step[past])
        if band:
            across_elements += self.loss.level[past] - self.value[past]
        most = np.maximum.accumulate(across_elements)
        ends = most.searchsorted(most + band + self.rounding, "right")
        waits = np.where(ends < len(most), ends - np.arange(len(most)), 0)
        waits[during(self.time[past], periods(e for e in earlier if e.cause == "frozen"))] = 0
        longest = int(waits.max())
        patience = max(_PATIENCE / spacing, _TIMES_SLOW * longest)
        if len(np.unique(ends)) > _FEWEST_WAITS and most[-1] - most[0] > _FEWEST_WAITS * band:
            patience = min(patience, _TIMES_LONGEST * max(longest, 1))
        return min(patience, (_PROVEN_WITHIN - _SHORTEST) / spacing)

    def outcome(self, halt: Episode) -> Episode:
        """A probe that goes on by ordinary steps had lost nothing. A leap or reset is a fault."""
        days = np.arange(self.stamp.searchsorted(halt.start), len(self.last))
        if not len(days):
            return halt
        first_band, first_fall = self.noise_after(halt.start)
        noise = self.day_at(self.stamp[days] + _SHORTEST)
        young = self.stamp[days] < halt.start + USUAL_SPAN
        bands = np.maximum(self.band[noise], first_band * young)
        signal = np.where(bands > 0, self.level[days], self.value[self.last[days]])
        replaced = self.time[self.born[days]] > max(halt.start, self.time[0])
        counting = signal > halt.level + _BANDS_TO_LIVE * bands + self.rounding
        counting &= (bands == 0) | (self.stamp[days] >= halt.start + DAY_MS)
        if not len(over := where(replaced | counting)):
            return halt
        day, band = int(days[over[0]]), float(bands[over[0]])
        if replaced[over[0]]:
            return halt._replace(cause="frozen", end=int(self.time[self.born[day]]))

        fall = max(self.fall[noise[over[0]]], first_fall * young[over[0]])
        top = halt.level + _BANDS_TO_LIVE * band + _SCATTER * fall + self.rounding
        first = int(max(self.last[max(day - 2, 0)], self.time.searchsorted(halt.start)))
        end = first + int(np.append(self.value[first : self.last[day]] > top, True).argmax())
        paused = self._is_ordinary(end) and (not band or self._goes_on(day, halt.level, band))
        return halt._replace(cause="paused" if paused else "frozen", end=int(self.time[end]))

    def _is_ordinary(self, at: int) -> bool:
        """Tells whether the step to this reading is like the next ones, or else the last."""
        first, stop = self.time.searchsorted(self.time[at] + np.array([-_PAST, _PROVEN_WITHIN]))
        for steps in (self.loss.step[at + 1 : stop], self.loss.step[first:at][::-1]):
            if len(steps := np.abs(steps[steps != 0][:50])):
                step = abs(self.value[at] - self.value[max(at - 1, 0)])
                return bool(step <= _ORDINARY_STEPS * ranked(steps, 0.9))
        return False

    def _goes_on(self, day: int, level: float, band: float) -> bool:
        """A live probe crept up to that day or rises after it. A dead one may shift just once."""
        after = self.level[day + 1 : self.day_at(self.stamp[day] + _PROVEN_WITHIN) + 1]
        crept = self.level[max(day - 2, 0)] > level + band
        return bool(crept or (after - after[:1] > _BANDS_TO_LIVE * band).any())


def halts(series: Subset) -> list[Episode]:
    found: list[Episode] = []
    if len(series.time) < 2:
        return found
    probe = _DailyLoss(series)
    for day in probe.still_days().tolist():
        free = found[-1].end if found else -EVER
        if probe.stamp[day] < free or not (halt := probe.halt_at(day, found)):
            continue
        found.append(probe.outcome(halt._replace(start=max(halt.start, free))))
    return found
