"""What a circuit's probe says on each day, and how far it can be believed."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import numpy as np

from corrocast.assessment.stops_and_cleanings import by_cleaning, by_unproven_stop, flow_states
from corrocast.config.circuit import ProbedCircuit
from corrocast.domain.arrays import Floats, Mask
from corrocast.domain.history import RATE, History, flag_key
from corrocast.domain.readings import LAST_KEPT, Flag

LAST_HOURS = 6  # The probe's state on a day is that of most of these.
FEWEST_HOURS = 4  # A mean of fewer hours says little of a day.
_BOUND_HOURS = 12  # It takes half a day of readings to vouch for a low rate.
# A pegged probe has repeated its highest value in so many of its last hours. A probe that is read
# once a day holds each reading for 24.
_PEGGED_HOURS, _PEGGED_OF = 26, 48
_PEGGED_RISE, _PEGGED_SHARE = 1.4, 0.75  # These are of the usual rate, and of the limit.
# A frozen probe's hours scatter by under this share of its rate, and so many times less than on
# the quietest tenth of its last live days.
_FROZEN_SHARE, _FROZEN_FALL, _LIVE_DAYS, _FEWEST_LIVE_DAYS = 0.005, 5, 60, 7
_USUAL_SHARE = 0.4  # Without a limit, a reading is high if the usual rate is this share of it.
_GAP_HOURS = 24  # A bad status that lasts longer is a fault, and no mere gap.
_FAULTS = (
    Flag.NEGATIVE,
    Flag.IMPOSSIBLE,
    Flag.STUCK,
    Flag.SPIKE,
    Flag.DEAD,
    Flag.EXCLUDED,
    Flag.UNIT_CHANGE,
)


def daily_mean(hourly: Floats, fewest: int) -> Floats:
    known = np.isfinite(by_day := hourly.reshape(-1, 24))
    hours = known.sum(axis=1)
    return np.where(hours >= fewest, np.nansum(by_day, axis=1) / np.maximum(hours, 1), np.nan)


def _run_lengths(holds: Mask) -> Floats:
    """Gives, for each hour, for how many hours up to it the condition has held."""
    hours = np.arange(len(holds))
    return (hours - np.maximum.accumulate(np.where(holds, -1, hours))).astype(float)


@dataclass(frozen=True)
class ProbeRecord:
    """The two histories cover the same days. Arrays have a place for each day, or each hour."""

    circuit: ProbedCircuit
    screened: History
    as_read: History

    def day(self, place: int) -> date:
        return self.screened.first_day + timedelta(int(place))

    def hourly(self, key: str) -> Floats:
        return self.as_read.hourly[:, :, self.as_read.keys.index(key)].ravel()

    @cached_property
    def flags(self) -> Floats:
        return self.hourly(flag_key(RATE))

    @cached_property
    def measured(self) -> Floats:
        """Gives the daily means of the readings that screening kept."""
        return self.screened.column(RATE)

    @cached_property
    def usual(self) -> float:
        known = self.measured[np.isfinite(self.measured)]
        return float(np.median(known[-365:])) if len(known) else np.nan

    @cached_property
    def _limit(self) -> float:
        return self.circuit.alarm_limit or self.usual / _USUAL_SHARE

    @cached_property
    def _rate(self) -> Floats:
        kept = self.screened.hourly[:, :, self.screened.keys.index(RATE)].ravel()
        return np.where((self.flags <= LAST_KEPT) & np.isfinite(kept), kept, self.hourly(RATE))

    def _of_kind(self, *kinds: str) -> list[str]:
        return [key for key, sensor in self.circuit.sensors.items() if sensor.kind in kinds]

    @cached_property
    def _flow_states(self) -> tuple[Mask, Mask]:
        meters = [self.hourly(key) for key in self._of_kind("flow", "velocity")]
        still, flowing = flow_states(np.array(meters).reshape(len(meters), len(self.flags)).T)
        # A daily reading stands for its whole day, even the hours before the stop that it fell in.
        early = (self.flags == Flag.STOPPED.value) & ~self._tagged_off & still[23::24].repeat(24)
        return still | early, flowing & ~early

    @cached_property
    def _tagged_off(self) -> Mask:
        off = [self.hourly(key) < 1 for key in self._of_kind("running")]
        return np.asarray(np.any([np.zeros(len(self.flags), bool), *off], axis=0))

    @cached_property
    def halted(self) -> Mask:
        """Marks the hours in which a tag says that the circuit stood, and no meter denies it."""
        return self._tagged_off & ~self._flow_states[1]

    @cached_property
    def standing(self) -> Mask:
        """Marks the hours in which the meters bear such a tag out."""
        return self._tagged_off & self._flow_states[0]

    @cached_property
    def recovering(self) -> Mask:
        """Marks the hours in which a high probe was coming down from a cleaning."""
        return by_cleaning(self._rate, self.flags == Flag.CLEANING.value, self._limit)

    @cached_property
    def _unproven(self) -> Mask:
        still, flowing = self._flow_states
        stopped = (self.flags == Flag.STOPPED.value) & ~still & ~flowing
        return by_unproven_stop(self._rate, stopped, self._limit)

    @cached_property
    def unexplained(self) -> Floats:
        """Gives each hour's rate, whatever its flag, unless the evidence explains it."""
        stopped = (self.flags == Flag.STOPPED.value) & self._flow_states[0]
        return np.where(stopped | self._unproven | self.recovering, np.nan, self._rate)

    @cached_property
    def read(self) -> Floats:
        """Gives the daily means of the unexplained hours. A probe's death does not dilute them."""
        alive = ~np.isin(self.flags, (Flag.DEAD, Flag.STUCK))
        hours = self.unexplained, np.where(alive, self.unexplained, np.nan)
        return np.asarray(np.fmax(*(daily_mean(some, FEWEST_HOURS) for some in hours)))

    @cached_property
    def closing(self) -> Floats:
        """Gives the lowest of each day's last hours, which shows a rise before the mean does."""
        return np.asarray(self.unexplained.reshape(-1, 24)[:, -LAST_HOURS:].min(axis=1))

    def _at_close(self, hours: Mask) -> Mask:
        """Gives the days whose last hours were mostly such hours. A stop changes no state."""
        running = (self.flags != Flag.STOPPED.value) | self._flow_states[1] | self._unproven
        so_far = np.append(0, np.cumsum(hours[running]))
        ends = np.cumsum(running)[23::24]
        count = so_far[ends] - so_far[np.maximum(ends - LAST_HOURS, 0)]
        return np.asarray(2 * count > LAST_HOURS)

    @cached_property
    def _usually_moves(self) -> bool:
        """A coarse probe lies flat at every level, so lying flat at its highest shows nothing."""
        top = np.nanmax(self.unexplained, initial=0)
        lower = self.measured[(self.measured < top) & ~np.isclose(self.measured, top)]
        return bool(2 * np.isclose(lower[1:], lower[:-1]).sum() <= len(lower))

    @cached_property
    def frozen(self) -> Mask:
        """Marks the days on which only the last digits moved, in a probe that used to move more."""
        if self.circuit.probe.cumulative:  # Its slope is smooth by nature, so its loss is judged.
            return self._at_close(self.flags == Flag.DEAD.value) & np.isfinite(self.measured)
        hours = self.hourly(RATE).reshape(-1, 24)
        # Screening judges a day that is quite flat.
        whole = np.flatnonzero(hours.max(axis=1) > hours.min(axis=1) * (1 + 1e-9))
        scatter, frozen = hours[whole].std(axis=1), np.zeros(len(hours), bool)
        for place in np.flatnonzero(scatter < _FROZEN_SHARE * hours[whole].mean(axis=1)):
            live = scatter[:place][~frozen[whole[:place]]][-_LIVE_DAYS:]
            if len(live) >= _FEWEST_LIVE_DAYS:
                frozen[whole[place]] = scatter[place] * _FROZEN_FALL < np.quantile(live, 0.1)
        # One such day may be calm water. A flat day, or one with a gap, shows no recovery.
        frozen[whole] &= np.convolve(np.append(frozen[whole], False), (1, 0, 1))[1:-2] > 0
        last_whole = whole.searchsorted(np.arange(len(hours)), "right")
        return np.asarray(np.append(False, frozen[whole])[last_whole] & np.isfinite(self.measured))

    @cached_property
    def lifeless(self) -> Mask:
        """Marks the days of a probe that has only ever read zero, as an unwired one does."""
        return np.asarray((self.measured == 0) & (np.nancumsum(self.measured) == 0))

    @cached_property
    def pegged(self) -> Mask:
        """Marks the days that end with the probe at the top of its scale, declared or not."""
        rate = self.unexplained
        heard = np.flatnonzero(np.isfinite(rate))
        read, at_top = rate[heard], np.zeros(len(rate), bool)
        highest = np.isclose(read, np.maximum.accumulate(read))
        repeats = np.cumsum(highest & np.isclose(read, np.roll(read, 1)))
        lately = repeats - np.append(np.zeros(_PEGGED_OF), repeats)[: len(read)]
        # A cumulative probe's rate is a slope, which has no top of scale.
        if self._usually_moves and not self.circuit.probe.cumulative:
            at_top[heard] = highest & (lately >= _PEGGED_HOURS)
        # A probe that sticks at its usual level, far under the limit, has not run into its top.
        risen = rate > _PEGGED_RISE * self.usual
        near = (rate > _PEGGED_SHARE * self._limit) & (rate > read.min(initial=np.inf))
        stuck = (self.flags == Flag.STUCK.value) & risen
        saturated = (self.flags == Flag.SATURATED.value) & np.isfinite(rate)
        return self._at_close(saturated | stuck | at_top & (risen | near))

    def tag_hours(self, key: str) -> Floats:
        """Gives, for each hour, for how long a state tag has set the probe's readings aside."""
        is_on = self.hourly(key) >= 0.5
        idle = is_on if self.circuit.sensors[key].kind == "maintenance" else self.hourly(key) < 0.5
        return _run_lengths(idle | np.isnan(self.hourly(key))) * idle

    @cached_property
    def _serviced(self) -> Floats:
        hours = [self.tag_hours(key) for key in self._of_kind("maintenance")]
        return np.asarray(np.max([np.zeros(len(self.flags)), *hours], axis=0))

    @cached_property
    def in_doubt(self) -> Mask:
        """Marks the days that end with a probe whose low reading would prove nothing."""
        denied = (self.flags == Flag.STOPPED.value) & self._flow_states[1]
        left_on = self._serviced > 24
        # A few hours of bad status are a gap in the readings, and say nothing against the rest.
        unheard = self.flags == Flag.STATUS.value
        faulty = np.isin(self.flags, _FAULTS) | (_run_lengths(unheard) > _GAP_HOURS)
        return self._at_close(faulty | denied | left_on | self._unproven) | self.pegged

    @cached_property
    def trusted(self) -> Floats:
        """Gives the daily rates that count as evidence of a low rate.

        A probe that recovers from a cleaning reads high, so its reading is an upper bound.
        """
        back_in_the_water = (self.flags <= LAST_KEPT) | (self.flags == Flag.CLEANING.value)
        counted = np.where(back_in_the_water & (self._serviced == 0), self._rate, np.nan)
        bound = daily_mean(counted, _BOUND_HOURS)
        # Screening does not look for a dead or stuck probe while it recovers.
        alive = (bound >= self.usual / 2) & ~np.isclose(bound, np.roll(bound, 1))
        bound[~(alive & (bound <= self._limit))] = np.nan
        rate = np.where(np.isfinite(self.measured), self.measured, bound)
        return np.where(self.in_doubt, np.nan, rate)

    def flag_on(self, place: int) -> Flag:
        """Gives the commonest reason for which that day's readings were set aside, if any was."""
        flags = self.flags[24 * place : 24 * place + 24]
        aside = flags[flags > LAST_KEPT].astype(int)
        return Flag(int(np.bincount(aside).argmax())) if len(aside) else Flag.GOOD
