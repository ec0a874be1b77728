"""From readings or rows to the rows of an answer, for `predict` and the service alike."""

from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from itertools import compress
from typing import Self
from zoneinfo import ZoneInfo

import numpy as np

from corrocast.domain.arrays import Ints
from corrocast.domain.circuit import Circuit
from corrocast.domain.errors import InvalidInput
from corrocast.domain.history import History
from corrocast.domain.predictions import Predictions
from corrocast.domain.readings import EVER, Flag, Flags, Readings
from corrocast.domain.specimens import Factors
from corrocast.domain.variable import RATE
from corrocast.screening.clock import end_of, hour_edges, instant
from corrocast.screening.features import build_history, evenings, screen
from corrocast.services.champion import Model
from corrocast.services.schemas import Answer, Prediction

_LAST_KEPT = max(flag.value for flag in Flag if flag.kept)


def _set_aside(
    readings: dict[str, Readings], flags: dict[str, Flags], start: int = -EVER, end: int = EVER
) -> list[str]:
    warnings = []
    for key, series in readings.items():
        found = flags[key][slice(*series.time.searchsorted((start, end)))]
        if len(found := found[found > _LAST_KEPT]):
            reasons = (Flag(flag).name.lower().replace("_", " ") for flag in np.unique(found))
            count = "1 reading" if len(found) == 1 else f"{len(found)} readings"
            warnings.append(f"{key}: {count} set aside ({', '.join(reasons)})")
    return warnings


@dataclass(frozen=True)
class Screened:
    """A question's own readings, after the screening and averaging that stored ones get."""

    circuit: Circuit
    zone: ZoneInfo
    now: int
    readings: dict[str, Readings]
    flags: dict[str, Flags]

    @classmethod
    def of(
        cls, model: Model, circuit: Circuit, zone: ZoneInfo, readings: dict[str, Readings], now: int
    ) -> Self:
        if model.card.spec.kind == "sensor":  # its answer is the same with a probe and without
            readings = {key: series for key, series in readings.items() if key != RATE}
        return cls(circuit, zone, now, readings, screen(circuit, zone, readings, now))

    @cached_property
    def history(self) -> History:
        return build_history(self.circuit, self.zone, self.readings, self.flags, self.now)

    @cached_property
    def _midnights(self) -> Ints:
        return hour_edges(self.zone, self.history.first_day, len(self.history))[::24]

    def _per_day(self, times: list[Ints]) -> Ints:
        before = sum((t.searchsorted(self._midnights) for t in times), self._midnights * 0)
        return before[1:] - before[:-1]

    @cached_property
    def counts(self) -> Ints:
        """Of readings, by day of the history."""
        return self._per_day([series.time for series in self.readings.values()])

    @cached_property
    def kept_counts(self) -> Ints:
        return self._per_day(
            [series.time[self.flags[key] <= _LAST_KEPT] for key, series in self.readings.items()]
        )

    @cached_property
    def days(self) -> list[date]:
        """Those with a reading."""
        return list(compress(self.history.days, self.counts))

    def usable_days(self) -> list[date]:
        """Those with a reading that screening kept. InvalidInput if there is none."""
        if not (days := list(compress(self.history.days, self.kept_counts))):
            causes = _set_aside(self.readings, self.flags)
            raise InvalidInput(f"readings: {'; '.join(causes) or 'no sensor has a value'}")
        return days

    @property
    def warnings(self) -> list[str]:
        total = sum(len(series.time) for series in self.readings.values())
        if not (stray := total - int(self.counts.sum())):
            return []
        return [f"readings stamped in the future, or years before the rest, are ignored: {stray}"]

    def set_aside(self, first: date, last: date) -> list[str]:
        start, end = instant(first, self.zone), end_of(last, self.zone)
        return _set_aside(self.readings, self.flags, start, end)


def unanswered(causes: list[str]) -> Prediction:
    return Prediction(rate=None, mean=None, low=None, high=None, band=None, warnings=causes)


def _rows(model: Model, predicted: Predictions) -> list[Prediction]:
    band = model.card.spec.rating.band
    figures = (predicted.rate, predicted.mean, predicted.low, predicted.high)
    rows: list[Prediction] = [
        {
            "rate": rate,
            "mean": mean,
            "low": low,
            "high": high,
            "band": band(rate),
            "warnings": [*warnings, *model.warnings],
        }
        if rate == rate
        else unanswered(warnings)
        for rate, mean, low, high, warnings in zip(
            *(values.tolist() for values in figures), predicted.warnings, strict=True
        )
    ]
    for place, day in enumerate(predicted.dates):
        rows[place] = {"date": day, **rows[place]}
    for place, day in enumerate(predicted.issued):
        rows[place] = {"issued": day, **rows[place]}
    return rows


def rate_rows(model: Model, factors: Factors) -> list[Prediction]:
    return _rows(model, model.predictor.rate(factors))


def stored_rows(model: Model, window: History) -> list[Prediction]:
    """For the last day of features that a night has built."""
    if model.card.spec.kind == "sensor":
        return _rows(model, model.predictor.estimate(window, [window.last_day]))
    return _rows(model, model.predictor.forecast(window))


def estimate_rows(model: Model, screened: Screened) -> list[Prediction]:
    """A row for each day with readings. One whose readings were all set aside has no rate."""
    predicted = model.predictor.estimate(screened.history, screened.usable_days())
    rows = {row["date"]: row for row in _rows(model, predicted)}
    for day in compress(screened.history.days, screened.kept_counts < screened.counts):
        row = rows.setdefault(day, {"date": day, **unanswered(["no usable reading"])})
        row["warnings"] += screened.set_aside(day, day)
    return [rows[day] for day in screened.days]


def _forecast(model: Model, window: History, set_aside: list[str]) -> list[Prediction]:
    rows = stored_rows(model, window)
    for row in rows:
        row["warnings"] += set_aside
    return rows


def forecast_rows(model: Model, screened: Screened, days: list[date]) -> list[Prediction]:
    """The week after each day that has enough history, from readings up to that day's end."""
    if days == [screened.history.last_day]:  # nothing is later, so it is screened already
        window = screened.history.window(days[0])
        return _forecast(model, window, screened.set_aside(window.first_day, days[0]))
    rows: list[Prediction] = []
    too_short = None
    circuit, zone = screened.circuit, screened.zone
    for window, seen, flags in evenings(circuit, zone, screened.readings, days, screened.now):
        try:
            rows += _forecast(model, window, _set_aside(seen, flags))
        except InvalidInput as error:
            too_short = error
    if too_short and not rows:
        raise too_short
    return rows


def today(model: Model) -> date:
    return datetime.now(ZoneInfo(model.card.spec.timezone)).date()


def answer(
    model: Model, rows: list[Prediction], data_until: date, screened: Screened | None = None
) -> Answer:
    card = model.card
    return Answer(
        problem=card.spec.name,
        model=card.model,
        version=card.version,
        unit=card.spec.unit,
        data_until=data_until,
        data_age_days=(today(model) - data_until).days,
        skill=card.skill,
        simulated=card.spec.simulated,
        warnings=[*model.warnings, *(screened.warnings if screened else ())],
        predictions=rows,
    )
