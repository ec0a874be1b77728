"""Water that is far out on the corrosive side, judged with no model.

A model cannot be believed outside the conditions that it was trained on, and trees stay flat there.
So each sensor is held against the days on which the probe was seen to be within its limit.
"""

from dataclasses import dataclass

import numpy as np

from corrocast.assessment.probe_record import ProbeRecord
from corrocast.config.variable import Variable
from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.domain.units import convert

# The change that is taken to double the rate of steel in water. These are rules of thumb from the
# steep end of what plants see, since they decide only whether a person should look.
_DOUBLING_STEP = {"ph": -0.6, "temperature": 15.0, "orp": 250.0}  # The units are the kinds' own.
_DOUBLING_RATIO = {"inhibitor": 0.6, "conductivity": 2.5, "chloride": 2.5, "chlorine": 5.0}
_DOUBLING_RATIO |= dict.fromkeys(("sulfate", "tds", "makeup_conductivity"), 2.5)
_DOUBLING_RATIO |= dict.fromkeys(("calcium_hardness", "alkalinity"), 0.4)  # These protect steel.
# A live probe always answers these, so one that does not is put in doubt by them.
_UNMISTAKABLE = ("ph", "temperature", "inhibitor")

_FAR_FACTOR = 4  # This is an upset even where the usual rate is far under the limit.
_UNANSWERED_FACTOR = 2.5  # A live probe cannot miss water that is this much more corrosive.
_LEAST_ANSWER = 1 / 3  # A live probe shows at least this power of the factor.
_GROSS_DOUBLINGS, _FORTNIGHT = 3.0, 14  # No season moves the water so far in that time.
_PLAIN_ANSWER = 1.5  # A failed probe does not rise to this multiple of its usual rate.
_USUAL_SPREADS = 3  # A value within this many standard deviations is ordinary scatter.
_STEADY = 1.6  # A positive sensor that stays within this ratio may be a dose, which acts by ratios.
_FEWEST_DAYS, _REFERENCE_DAYS = 5, 365  # A few days show a level, and a year shows every season.
_MAD_TO_SIGMA = 1.48  # This turns a median absolute deviation into a standard deviation.
_FEWEST_HOURS = 6  # The median of fewer hours may be that of a shock dose.
_LEAST_RATIO = 0.01  # A dose of zero has no logarithm, so it counts as this share of the usual.


@dataclass(frozen=True)
class Upsets:
    """Holds, for each day, the sensor that is furthest out and what that implies."""

    keys: list[str]
    sensor: Ints  # This indexes `keys`.
    values: Floats  # This has a row for each key.
    usual: Floats  # This has a place for each key.
    factor: Floats  # That sensor implies this many times the usual rate.
    far: Mask  # The day's water implies a rate over the limit.
    unanswered: Mask  # It has done so for two days, and the probe has hardly moved.


def _daily_median(hourly: Floats) -> Floats:
    """Unlike a mean, it passes over a shock dose of some hours."""
    ordered = np.sort(hourly.reshape(-1, 24))
    hours = np.isfinite(ordered).sum(axis=1)
    return np.where(hours >= _FEWEST_HOURS, ordered[np.arange(len(hours)), hours // 2], np.nan)


def _doublings_by_kind(sensor: Variable, values: Floats, reference: Floats) -> Floats:
    usual = np.median(reference)
    spread = _MAD_TO_SIGMA * np.median(np.abs(reference - usual))
    if sensor.kind in _DOUBLING_RATIO:
        if usual <= 0:
            return np.zeros(len(values))
        shares = np.maximum(values / usual, _LEAST_RATIO)
        doublings = np.log(shares) / np.log(_DOUBLING_RATIO[sensor.kind])
    else:
        unit, own = sensor.unit, sensor.nature.unit
        scale = convert(1.0, unit, own) - convert(0.0, unit, own) if unit and own else 1
        doublings = (values - usual) * scale / _DOUBLING_STEP[sensor.kind]
    return np.where(np.abs(values - usual) > _USUAL_SPREADS * spread, doublings, 0)


def _doublings_by_range(values: Floats, reference: Floats) -> Floats:
    """Nothing says which way this sensor acts, so each width beyond its known range counts."""
    low, high = reference.min(), reference.max()
    # A set point hardly moves, so its range is no measure of what is far.
    width = max(high - low, 0.1 * max(abs(low), abs(high)), 1e-12)
    beyond = np.asarray(np.maximum(values - high, low - values) / width)
    low, usual, high = np.quantile(reference, (0.1, 0.5, 0.9))
    if not 0 < high < _STEADY * low:
        return beyond
    shares = np.maximum(values / usual, _LEAST_RATIO)
    ratios = np.abs(np.log(shares) / np.log(_DOUBLING_RATIO["inhibitor"]))
    return np.where(ratios >= 1, np.maximum(beyond, ratios), beyond)


def _ordinary(sensor: Variable, daily: Floats, rate: Floats, vouched_for: Mask) -> Ints:
    """Gives the days with a value, less those that are gross against the days before them.

    Otherwise acid that a failed probe never answered would in time become the usual water. Water
    that the probe answered, or for which a person vouches, is gross no more.
    """
    days = np.flatnonzero(np.isfinite(daily))
    kept, gross = days[:_FORTNIGHT], _GROSS_DOUBLINGS
    for start in range(_FORTNIGHT, len(days), _FORTNIGHT):
        new, before = days[start : start + _FORTNIGHT], kept[-_REFERENCE_DAYS:]
        doublings = _doublings_by_kind(sensor, daily[new], daily[before])
        rates = rate[before][np.isfinite(rate[before])]
        answered = rate[new] > _PLAIN_ANSWER * (np.median(rates) if len(rates) else 0)
        gross = max(gross, 1 + doublings[answered | vouched_for[new]].max(initial=0))
        kept = np.append(kept, new[doublings < gross])
    return kept


def _spent(hourly: Floats, answered: Mask) -> Mask:
    """Marks the days on which a lab's sample is merely held, after the probe answered it.

    The water may have recovered since it was drawn, so it cannot put that probe in doubt.
    """
    hours, days = hourly.reshape(-1, 24), np.arange(len(answered))
    before = np.append(np.nan, hours[:-1, -1])[:, None]
    held = (np.isclose(hours, before, rtol=1e-9, atol=0) & (hours != 0)).all(axis=1)
    drawn = np.maximum.accumulate(np.where(held, 0, days))
    return np.asarray(held & (np.maximum.accumulate(np.where(answered, days, -1)) >= drawn))


def find_upsets(
    probe: ProbeRecord, limit: float, failed: Mask, vouched_for: Mask, by_range: bool = True
) -> Upsets:
    """The masks hold the days on which the probe had failed, and those that a person trusts.

    Without `by_range`, only the kinds whose effect is known count.
    """
    sensors = {key: s for key, s in probe.circuit.sensors.items() if not s.nature.state}
    days, within = len(probe.screened), (probe.trusted <= limit) & ~failed
    shown = np.where(within, probe.trusted, np.nan)
    values, doublings = np.zeros((2, len(sensors) + 1, days))
    usual = np.full(len(sensors), np.nan)
    for place, (key, sensor) in enumerate(sensors.items()):
        # Most sensors read oddly in a stop, but a tag alone does not excuse acid or heat.
        idle = probe.standing if sensor.kind in _UNMISTAKABLE else probe.halted
        values[place] = daily = _daily_median(np.where(idle, np.nan, probe.hourly(key)))
        known = np.flatnonzero(np.isfinite(daily))
        if sensor.kind in _UNMISTAKABLE:
            known = _ordinary(sensor, daily, shown, vouched_for)
        seen = known[within[known]][-_REFERENCE_DAYS:]
        if len(seen) < _FEWEST_DAYS:  # With no probe to go by, the earlier days must do.
            seen = known[: (len(known) + 1) // 2][-_REFERENCE_DAYS:]
        if not len(seen):
            continue
        usual[place] = np.median(daily[seen])
        if sensor.kind in _DOUBLING_STEP or sensor.kind in _DOUBLING_RATIO:
            doublings[place] = _doublings_by_kind(sensor, daily, daily[seen])
        elif by_range and len(seen) >= _FEWEST_DAYS:
            doublings[place] = _doublings_by_range(daily, daily[seen])
    factors = 2 ** np.nan_to_num(doublings).clip(0, 20)
    level = np.median(probe.trusted[within][-_REFERENCE_DAYS:]) if within.any() else limit / 2
    factor = factors.max(axis=0)
    far = (factor >= _FAR_FACTOR) | (factor > 1) & (level * factor > limit)
    plain = [place for place, s in enumerate(sensors.values()) if s.kind in _UNMISTAKABLE]
    pressing = factors.copy()
    for place, key in enumerate(sensors):
        # A sample that is drawn late in the day shows in the next day's median.
        fullest = np.maximum(factors[place], np.append(factors[place, 1:], 1))
        answered = probe.trusted >= level * fullest**_LEAST_ANSWER
        pressing[place, _spent(probe.hourly(key), answered)] = 1
    sure = pressing[[*plain, -1]].max(axis=0)
    # A sensor that screening doubts cannot put a sound probe in doubt.
    kept = [np.isfinite(probe.screened.column(key)) for key in sensors]
    open_wire = [(values[p] == 0) & (s.kind == "ph") for p, s in enumerate(sensors.values())]
    heard = np.any([kept[p] & ~open_wire[p] & (pressing[p] == sure) for p in plain], axis=0)
    hardly_moved = probe.trusted < level * sure**_LEAST_ANSWER
    mute = far & heard & (sure >= _UNANSWERED_FACTOR) & hardly_moved
    unanswered = mute & np.append(False, far[:-1])
    return Upsets(list(sensors), factors.argmax(axis=0), values, usual, factor, far, unanswered)
