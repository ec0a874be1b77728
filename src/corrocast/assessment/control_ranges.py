"""How well a circuit's sensors kept to their control ranges. It needs no probe and no model."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from corrocast.assessment.signs import range_sign
from corrocast.config.site import Site
from corrocast.config.variable import ControlRange, Variable
from corrocast.domain.alerts import Alert
from corrocast.domain.arrays import Floats
from corrocast.domain.history import History
from corrocast.plurals import count
from corrocast.screening.clock import end_of
from corrocast.screening.control import PARTS, control_columns
from corrocast.screening.rules import ruled_periods
from corrocast.storage.feature_files import load_history
from corrocast.storage.layout import Layout

STAYS_OUT_HOURS = 12  # A shock dose or a blowdown is over sooner than this.
# A sensor that hovers at an end of its range makes one alert, as it is back only after so many
# hours in a row of which it spent this share inside.
BACK_HOURS, BACK_SHARE = 6, 0.75
OUT_OF_RANGE = "target"  # This is the alert's cause.

# These are what to check when a kind is below its range, and when it is above.
_CONCENTRATED = ("for a leak or too much blowdown", "the blowdown valve and the make-up water")
_CHECKS = {
    "ph": ("for too much acid or a process leak", "the acid feed and the blowdown"),
    "alkalinity": ("for too much acid", "the acid feed and the blowdown"),
    "inhibitor": ("the dosing pump, its tank and any loss of water", "the dosing pump's setting"),
    **dict.fromkeys(("orp", "chlorine"), ("the biocide feed", "for too much oxidising biocide")),
    **dict.fromkeys(("flow", "velocity"), ("the pumps, valves and strainers", "the valves")),
    **dict.fromkeys(
        ("conductivity", "tds", "chloride", "sulfate", "calcium_hardness"), _CONCENTRATED
    ),
}


@dataclass(frozen=True)
class TimeInRange:
    """Holds a sensor's hours over a period. Those of a stopped circuit are in none of the four."""

    below: float
    inside: float
    above: float
    unknown: float  # There was no reading, or one inside the range that validation doubts.

    def share(self, part: str = "inside") -> float | None:
        """It is None if the circuit never ran. Unknown time lowers the share inside."""
        total = self.below + self.inside + self.above + self.unknown
        return float(getattr(self, part)) / total if total else None


@dataclass(frozen=True)
class RangeExcursion:
    since: date
    hours: float  # This counts only the hours known to be out of range.
    above: bool  # This is the side on which it was last seen.
    last_seen: date
    value: float  # This is its mean in the last hour that it was out.


@dataclass(frozen=True)
class ControlledSensor:
    key: str
    variable: Variable
    target: ControlRange
    as_read: History

    def _hours(self, first: date, last: date) -> Floats:
        """Gives a row for each clock hour, with a column for each of `PARTS`."""
        columns = self.as_read.select(control_columns(self.key, self.target))
        hours = columns.between(first, last).hourly.reshape(-1, len(PARTS))
        return np.where(np.isnan(hours), np.equal(PARTS, "unknown"), hours)

    def means(self, first: date, last: date) -> History:
        return self.as_read.select({self.key: self.variable.unit}).between(first, last)

    def time_in_range(self, first: date, last: date) -> TimeInRange:
        return TimeInRange(*self._hours(first, last).sum(axis=0).tolist())

    def excursion(self, as_of: date) -> RangeExcursion | None:
        """Gives the excursion that nothing has ended by that night. Silence ends none."""
        first = self.as_read.first_day
        hours = self._hours(first, as_of)
        known = np.flatnonzero(hours[:, :3].any(axis=1))
        below, inside, above, _ = hours[known].T
        back = np.append(0, np.cumsum(inside >= BACK_SHARE * (below + inside + above)))
        ends = np.flatnonzero(back[BACK_HOURS:] - back[:-BACK_HOURS] == BACK_HOURS) + BACK_HOURS
        start = int(ends.max(initial=0))
        if not len(out := start + np.flatnonzero((below + above)[start:])):
            return None
        since, last_seen = (first + timedelta(int(known[at]) // 24) for at in out[[0, -1]])
        value = self.means(last_seen, last_seen).hourly[0, known[out[-1]] % 24, 0]
        side = bool(above[out[-1]] > below[out[-1]])
        return RangeExcursion(
            since, float((below + above)[out].sum()), side, last_seen, float(value)
        )


def controlled_sensors(site: Site, circuit: str, as_read: History | None) -> list[ControlledSensor]:
    return [
        ControlledSensor(key, sensor, sensor.target, as_read)
        for key, sensor in site.circuit(circuit).sensors.items()
        if sensor.target and as_read
    ]


def _stored(site: Site, layout: Layout, circuit: str) -> list[ControlledSensor]:
    if not any(sensor.target for sensor in site.circuit(circuit).sensors.values()):
        return []
    return controlled_sensors(site, circuit, load_history(layout, circuit, as_read=True))


def time_in_range(
    site: Site, layout: Layout, circuit: str, first: date, last: date
) -> dict[str, TimeInRange]:
    """Gives the hours of each sensor that has a target, from the first day to the last's end."""
    return {each.key: each.time_in_range(first, last) for each in _stored(site, layout, circuit)}


def _alert(circuit: str, sensor: ControlledSensor, found: RangeExcursion, as_of: date) -> Alert:
    unit = f" {unit}" if (unit := sensor.variable.unit) else ""
    message = (
        f"{sensor.key} is {'above' if found.above else 'below'} its control range "
        f"({sensor.target}{unit}). It has been out for {count(round(found.hours), 'hour')} since "
        f"{found.since}"
    )
    message += f", lately at {found.value:.4g}{unit}." if np.isfinite(found.value) else "."
    if found.last_seen < as_of:
        message += f" It was last seen out on {found.last_seen}, and nothing shows that it is back."
    checks = _CHECKS.get(sensor.variable.kind, ("what controls it",) * 2)
    action = f"Confirm it with a fresh sample, and check {checks[found.above]}."
    subject = f"{circuit}/{sensor.key}"
    signs = (range_sign(sensor.target, found.value, found.above),)
    return Alert("chemistry", subject, OUT_OF_RANGE, found.since, message, action, signs=signs)


def range_alerts(site: Site, layout: Layout, circuit: str, as_of: date) -> list[Alert]:
    """A sensor that a person has excluded raises none."""
    alerts, end = [], end_of(as_of, site.zone)
    for sensor in _stored(site, layout, circuit):
        excluded = ruled_periods(site.circuit(circuit).exclude, site.zone, sensor.key)
        watched = not any(start < end <= stop for start, stop in excluded)
        if watched and (found := sensor.excursion(as_of)) and found.hours >= STAYS_OUT_HOURS:
            alerts.append(_alert(circuit, sensor, found, as_of))
    return alerts
