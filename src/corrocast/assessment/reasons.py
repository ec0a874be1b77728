"""A circuit's evidence in words. Each sentence quotes what was read."""

import numpy as np

from corrocast.assessment.evidence import CircuitEvidence, Estimates
from corrocast.assessment.probe_record import LAST_HOURS
from corrocast.assessment.upsets import Upsets
from corrocast.domain.predictions import Predictions
from corrocast.domain.readings import Flag
from corrocast.plurals import count

TREAT = (
    "Check the dosing, pH and blowdown now. If only the probe is high, check it against a coupon, "
    "and if it is wrong, set the period aside with `corrocast exclude`."
)
CHECK_PROBE = (
    "Treat the reading as real until a coupon or an inspection of the probe says otherwise. Then "
    "rule on the period with `corrocast trust` or `corrocast exclude`."
)
CHECK_WATER = (
    "Test the water by hand now, and check the dosing, the sensor and the probe. If the change is "
    "intended and the probe is sound, vouch for the period with `corrocast trust`."
)
RESTORE = (
    "Restore the probe or its feed, or measure with a coupon. The validation report shows what was "
    "set aside."
)
WATCH = "Keep watching. The alert closes when the rate has stayed down."

_STATES = {
    Flag.STATUS: "it gives a status in place of a value",
    Flag.NEGATIVE: "it gives negative values",
    Flag.IMPOSSIBLE: "it gives impossible values",
    Flag.STUCK: "it is stuck at one value",
    Flag.SPIKE: "it jumps about wildly",
    Flag.DEAD: "it reads next to nothing, as a dead probe does",
    Flag.EXCLUDED: "a person has excluded it",
    Flag.UNIT_CHANGE: "it stepped as if its unit had changed, and the higher reading is taken",
    Flag.CLEANING: "it is not recovering as a cleaned probe does",
    Flag.STOPPED: "nothing shows that the flow has stopped",
}


def figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):g}"


class Wording:
    def __init__(self, evidence: CircuitEvidence) -> None:
        self.evidence, self.probe = evidence, evidence.probe
        self.unit, self.limit = evidence.circuit.probe.unit, evidence.circuit.alarm_limit

    def rate(self, value: float) -> str:
        return f"{figure(value)} {self.unit}"

    def against_limit(self, text: str) -> str:
        limit = f"the limit is {self.limit:g}" if self.limit else "no limit is set"
        return f"{text}; {limit}."

    def measured(self, place: int) -> str:
        day, measured = self.probe.day(place), self.probe.measured[place]
        if np.isfinite(measured):
            return self.against_limit(f"The probe measured {self.rate(measured)} on {day}")
        bound = self.rate(self.probe.trusted[place])
        return self.against_limit(f"The probe read {bound} on {day}, after a cleaning")

    def _at(self, made: Estimates | Predictions, place: int, when: str) -> str:
        interval = f"90% interval {figure(made.low[place])} to {figure(made.high[place])}"
        return f"{self.rate(made.rate[place])} {when} ({interval})"

    def estimated(self, place: int, made: Estimates | None = None) -> str:
        estimate = self._at(made or self.evidence.estimates, place, f"for {self.probe.day(place)}")
        return f"The sensors give an estimate of {estimate}"

    def forecast(self, made: Predictions) -> str:
        peak = int(made.rate.argmax())
        return f"The forecast reaches {self._at(made, peak, f'on {made.dates[peak]}')}"

    def tags(self, place: int) -> list[str]:
        """Names the state tags that had been setting the probe aside for over a day."""
        said = []
        for key, sensor in self.evidence.circuit.sensors.items():
            if sensor.nature.state and (hours := self.probe.tag_hours(key)[24 * place + 23]) > 24:
                state = 1 if sensor.kind == "maintenance" else 0
                lasted = count(round(hours / 24), "day")
                said.append(f"the {sensor.kind} tag {key!r} has stood at {state} for {lasted}")
        return said

    def doubt(self, place: int) -> str:
        """Says why the probe could not be believed on that day, or nothing if it could."""
        flag, tags = self.probe.flag_on(place), self.tags(place)
        if self.evidence.disbelieved[place]:
            if self.evidence.during(self.evidence.fouled)[place]:
                return "it reads far under its virtual sensor, as a fouled probe does"
            if self.probe.lifeless[place]:
                return "it has never read anything but zero"
            if self.probe.frozen[place]:
                return "it has all but stopped moving, as a stuck probe does"
            return "it has not answered an upset in the water"
        if flag == Flag.STOPPED and self.probe.halted[24 * place + 23] and not self._doubted(place):
            return " and ".join(tags) or "the circuit is stopped"
        if flag == Flag.CLEANING and (tags or not self._doubted(place)):
            return " and ".join(tags) or "it is recovering from a cleaning"
        return " and ".join(filter(None, [*tags, _STATES.get(flag)]))

    def _doubted(self, place: int) -> bool:
        return bool(self.probe.in_doubt[place] or self.probe.read[place] > (self.limit or np.inf))

    def read(self, first: int, place: int) -> str:
        """Quotes readings over the limit that screening set aside, or that cover part of a day."""
        since = f", and has been high since {self.probe.day(first)}" if first < place else ""
        when = f"on {self.probe.day(place)}{since}"
        text = self.against_limit(f"The probe read {self.rate(self.probe.read[place])} {when}")
        doubt = self.doubt(place)
        return f"{text} Those readings train no model, as {doubt}." if doubt else text

    def closing(self, place: int) -> str:
        lowest, day = self.rate(self.probe.closing[place]), self.probe.day(place)
        return self.against_limit(
            f"The probe read at least {lowest} through the last {LAST_HOURS} hours of {day}"
        )

    def pegged(self, place: int) -> str:
        read = self.probe.unexplained[: 24 * place + 24]
        top = read[np.isfinite(read)][-LAST_HOURS:].max()
        return self.against_limit(
            f"The probe stood at {self.rate(top)} on {self.probe.day(place)}, stuck or at the top "
            "of its scale, so the rate may be higher"
        )

    def upset_of(self, upsets: Upsets, place: int) -> str:
        key = upsets.keys[sensor := upsets.sensor[place]]
        unit = f" {unit}" if (unit := self.evidence.circuit.sensors[key].unit) else ""
        value, usual = figure(upsets.values[sensor, place]), figure(upsets.usual[sensor])
        return (
            f"The sensor {key!r} read {value}{unit} on {self.probe.day(place)}, against a usual "
            f"{usual}, which may well corrode faster than the limit of "
            f"{self.rate(self.limit or 0)}."
        )

    def upset(self, place: int) -> str:
        probe = "The probe cannot rule that out:"
        if np.isfinite(read := self.probe.read[place]):
            probe = f"The probe read {self.rate(read)}, but"
        doubt = self.doubt(place) or "it has no reading for that day"
        return f"{self.upset_of(self.evidence.upsets, place)} {probe} {doubt}."
