"""A circuit's verdict. An alarm stands until later evidence shows that the rate came down."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from corrocast.assessment import reasons
from corrocast.assessment.evidence import CircuitEvidence, ruled_days
from corrocast.assessment.reasons import Wording
from corrocast.assessment.signs import probe_signs
from corrocast.domain.arrays import Floats, Mask
from corrocast.domain.history import RATE
from corrocast.domain.verdict import Verdict

# A rate that hovers at the limit must make one alert, so a figure over it is cleared only by five
# days under it, or by two in a row that are well under.
QUIET_DAYS, WELL_UNDER = 5, 0.8
_RISE_LIMITS = 1.5  # Some hours this far over the limit are no part of a daily swing.
_DISAGREEMENT = 1.5  # An estimate that is nearer than this to a sound probe is merely less exact.


def last_of(days: Mask) -> int | None:
    return int(found[-1]) if len(found := np.flatnonzero(days)) else None


def first_of_run(days: Mask) -> int:
    """Gives the start of the last run of those days, in which a few days' pause is no break."""
    found = np.flatnonzero(days)
    return int(found[np.diff(found, prepend=-np.inf) > QUIET_DAYS][-1])


def settled(later: Floats, limit: float) -> bool:
    under = later[later <= limit]
    well_under = under <= WELL_UNDER * limit
    return len(under) >= QUIET_DAYS or bool((well_under[1:] & well_under[:-1]).any())


class _Judge:
    def __init__(self, evidence: CircuitEvidence, limit: float) -> None:
        self.evidence, self.probe, self.limit = evidence, evidence.probe, limit
        self.words, self.estimates = Wording(evidence), evidence.estimates
        self.believed = evidence.believed
        self.unprobed = np.isnan(self.believed)
        self.today = len(self.believed) - 1
        # An estimate is evidence of a low rate only if its whole interval is under the limit.
        self.estimated_low = self.estimates.reliable & (self.estimates.high <= limit)

    def _clearing(self, after: int) -> Floats:
        """Gives the later figures that can clear the probe's own alarm.

        The sensors may never have seen its cause, so they can only once a person retires the probe.
        """
        figures = self.believed
        if self.evidence.during(ruled_days(self.probe.circuit.exclude, self.evidence.zone))[-1]:
            estimated = np.where(self.estimates.reliable, self.estimates.rate, np.nan)
            figures = np.where(self.unprobed, estimated, figures)
        return figures[after + 1 :]

    def _since_then(self, place: int) -> str:
        if place == self.today and self.evidence.is_fresh(place):
            return ""
        doubt = self.words.doubt(self.today)
        return " Nothing shows that the rate has come down" + (
            f": the probe is set aside, as {doubt}." if doubt else "."
        )

    def by_probe(self) -> Verdict | None:
        probe, limit = self.probe, self.limit
        over, read = probe.measured > limit, probe.read > limit
        alarms = over | read | probe.pegged | (probe.closing > _RISE_LIMITS * limit)
        if (place := last_of(alarms)) is None:
            return None
        first = first_of_run(alarms)
        since, later = probe.day(first), self._clearing(place)
        if not (later <= limit).any():
            then = self._since_then(place)
            if over[place]:
                reason = self.words.measured(place) + self._beside(place) + then
                return Verdict("over", reason, reasons.TREAT, since)
            if probe.pegged[place]:
                reason = self.words.pegged(place)
            else:
                reason = self.words.read(first, place) if read[place] else self.words.closing(place)
            return Verdict("suspect", reason + then, reasons.CHECK_PROBE, since)
        if (place := last_of(over)) is None or settled(later := self._clearing(place), limit):
            return None
        latest = self.words.rate(later[np.isfinite(later)][-1])
        reason = f"{self.words.measured(place)} The rate has since come down to {latest}."
        return Verdict("suspect", reason, reasons.WATCH, since)

    def _beside(self, place: int) -> str:
        """Gives what the models say beside a measured rate."""
        said = [self.words.estimated(place)] if np.isfinite(self.estimates.rate[place]) else []
        said += [self.words.forecast(made)] if (made := self.evidence.forecast) else []
        return "".join(f" {text}." for text in said)

    def by_estimate(self) -> Verdict | None:
        made, limit = self.estimates, self.limit
        contradicts = self.evidence.skilled & (made.rate > _DISAGREEMENT * self.believed)
        alarms = (made.rate > limit) & (self.unprobed | contradicts)
        alarms &= ~self.probe.halted.reshape(-1, 24).all(axis=1)
        if (place := last_of(alarms)) is None:
            return None
        later = np.where(self.unprobed, made.rate, self.believed)[place + 1 :]
        if settled(later, limit) or (self.believed[place + 1 :] <= limit).any():
            return None
        reason = self.words.against_limit(self.words.estimated(place))
        since = self.probe.day(first_of_run(alarms))
        if (later <= limit).any():
            return Verdict("suspect", f"{reason} It has since come down.", reasons.WATCH, since)
        if not self.unprobed[place]:
            reason += f" The probe read only {self.words.rate(self.believed[place])}."
        elif made.reliable[place]:
            return Verdict("over", reason, reasons.CHECK_WATER, since)
        return Verdict("suspect", reason, reasons.CHECK_WATER, since)

    def by_upset(self) -> Verdict | None:
        upsets = self.evidence.upsets
        alarms = upsets.far & self.unprobed
        if (place := last_of(alarms)) is None or (self.believed[place + 1 :] <= self.limit).any():
            return None
        sensor = upsets.values[upsets.sensor[place]]
        if np.isfinite(sensor[place + 1 :]).any() and not upsets.far[place + 1 :].any():
            return None
        since = self.probe.day(first_of_run(alarms))
        return Verdict("suspect", self.words.upset(place), reasons.CHECK_WATER, since)

    def by_forecast(self, alerted: bool) -> Verdict | None:
        made, lately = self.evidence.forecast, self.evidence.lately_forecast
        if made and made.rate.max() > self.limit:
            reason = self.words.forecast(made)
        elif alerted and lately > self.limit:
            reason = f"A forecast of the last days reached {self.words.rate(lately)}"
        else:
            return None
        action = "Check the dosing, pH and blowdown before the rate gets there."
        today = self.probe.day(self.today)
        return Verdict("suspect", self.words.against_limit(reason), action, today)

    def _is_current(self, place: int, keys: Iterable[str]) -> bool:
        """What came before an exclusion of these says nothing of the readings that it set aside."""
        rulings, zone = self.probe.circuit.exclude, self.evidence.zone
        excluded = (days for key in keys for days in ruled_days(rulings, zone, key))
        since = any(self.probe.day(place) < first <= self.evidence.as_of for first, _ in excluded)
        return self.evidence.is_fresh(place) and not since

    def all_clear(self) -> str | None:
        """Gives the fresh evidence that the rate is within the limit, if there is any."""
        place = last_of(self.believed <= self.limit)
        sound = not (self.probe.in_doubt[-1] or self.evidence.disbelieved[-1])
        if sound and place is not None and self._is_current(place, [RATE]):
            if self.probe.recovering[-24:].any() and place < self.today:
                return f"{self.words.measured(place)} It is now recovering from a cleaning."
            return self.words.measured(place)
        place, keys = last_of(np.isfinite(self.estimates.rate)), self.probe.circuit.variables
        if place is not None and self.estimated_low[place] and self._is_current(place, keys):
            return self.words.against_limit(self.words.estimated(place))
        return None

    def unknown(self) -> Verdict:
        place, doubt = last_of(~self.unprobed), self.words.doubt(self.today)
        reason = "The probe has given no rate that can be believed"
        reason += "" if place is None else f" since {self.probe.day(place)}"
        reason += f": {doubt}." if doubt else "."
        estimated = last_of(np.isfinite(self.estimates.rate))
        if estimated is not None and self.evidence.is_fresh(estimated):
            lack = "its interval reaches over the limit"
            if not self.estimates.reliable[estimated]:
                untried = "its inputs are missing or outside the trained range"
                lack = untried if self.evidence.skilled else "its model has not shown skill"
            reason += f" {self.words.estimated(estimated)}, but {lack}."
        since = self.probe.day(self.today if place is None else place)
        return Verdict("unknown", reason, reasons.RESTORE, since)


def has_come_down(evidence: CircuitEvidence) -> bool:
    """A fresh, reliable estimate can close an alert, even if its interval is too wide for `ok`."""
    place, made = last_of(np.isfinite(evidence.estimates.rate)), evidence.estimates
    return place is not None and evidence.is_fresh(place) and bool(made.reliable[place])


def judge_circuit(evidence: CircuitEvidence, alerted: bool = False) -> Verdict:
    """`alerted` says whether the circuit's corrosion alert was open when the night began."""
    limit = evidence.circuit.alarm_limit
    judge = _Judge(evidence, limit or np.inf)
    if limit:
        upset = judge.by_upset()
        alarms = [judge.by_probe(), upset, judge.by_estimate(), judge.by_forecast(alerted)]
        if worst := min(filter(None, alarms), key=lambda verdict: verdict.rank, default=None):
            worst = replace(worst, signs=probe_signs(evidence, *alarms))
            if upset and upset != worst:
                return replace(worst, reason=f"{worst.reason} {upset.reason}")
            return worst
    if not (reason := judge.all_clear()):
        return judge.unknown()
    if not limit:
        return Verdict("no_limit", reason, "Set limit, or loop and metal, in site.toml.")
    if evidence.doubt_of_limit:
        action = "Give the probe its own metal or limit in site.toml."
        return Verdict("no_limit", f"{reason} {evidence.doubt_of_limit}", action)
    return Verdict("ok", reason)
