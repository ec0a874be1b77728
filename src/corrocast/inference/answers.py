"""Turns readings or rows into an answer, for `predict` and the service alike."""

from collections import Counter
from datetime import date, datetime
from itertools import compress
from zoneinfo import ZoneInfo

from corrocast.domain.arrays import Floats
from corrocast.domain.errors import InvalidInput
from corrocast.domain.history import History
from corrocast.domain.predictions import Predictions
from corrocast.domain.specimens import Factors
from corrocast.inference.champion import LoadedModel
from corrocast.inference.screened import Screened, set_aside
from corrocast.inference.second_opinion import in_words, second_opinions
from corrocast.records.answer import Answer, Prediction
from corrocast.screening.evenings import evenings

MOST_GATHERED = 20  # A warning may quote its row's value, so each row can have one of its own.
FOLLOWS_A_FALL = "the rate follows a probe that has read low; the band is by the sensors alone"


def unanswered(causes: list[str]) -> Prediction:
    return Prediction(rate=None, mean=None, low=None, high=None, band=None, warnings=causes)


def _rows(model: LoadedModel, predicted: Predictions) -> list[Prediction]:
    band = model.card.spec.rating.band
    # A fouling probe drags a virtual sensor's drift down, and must not earn it a better band.
    rated = predicted.without_fall().rate
    figures = (predicted.rate, predicted.mean, predicted.low, predicted.high, rated)
    rows: list[Prediction] = [
        {
            "rate": rate,
            "mean": mean,
            "low": low,
            "high": high,
            "band": None if extrapolated else band(unlowered),
            "warnings": [*warnings, *model.warnings],
        }
        if rate == rate
        else unanswered(warnings)
        for rate, mean, low, high, unlowered, extrapolated, warnings in zip(
            *(values.tolist() for values in figures),
            predicted.extrapolated.tolist(),
            predicted.warnings,
            strict=True,
        )
    ]
    for place in (rated > predicted.rate).nonzero()[0].tolist():
        if rows[place]["band"] not in (None, band(predicted.rate[place])):
            rows[place]["warnings"].append(FOLLOWS_A_FALL)
    for place, day in enumerate(predicted.dates):
        rows[place] = {"date": day, **rows[place]}
    for place, day in enumerate(predicted.issued):
        rows[place] = {"issued": day, **rows[place]}
    return rows


def rate_rows(model: LoadedModel, factors: Factors) -> list[Prediction]:
    spec, predicted = model.card.spec, model.predictor.rate(factors)
    rows = _rows(model, predicted)
    for row, opinion in second_opinions(spec, factors, predicted.extrapolated).items():
        if rows[row]["rate"] is not None:
            rows[row]["published"] = opinion
            rows[row]["warnings"].append(in_words(opinion, spec.unit))
    return rows


def stored_rows(
    model: LoadedModel, window: History, plan: Floats | None = None
) -> list[Prediction]:
    """Predicts from the last day of a window that is screened already."""
    if model.card.spec.kind == "sensor":
        return _rows(model, model.predictor.estimate(window, [window.last_day]))
    return _rows(model, model.predictor.forecast(window, plan))


def estimate_rows(model: LoadedModel, screened: Screened) -> list[Prediction]:
    """Gives a row for each day with readings. It has no rate if they were all set aside."""
    predicted = model.predictor.estimate(screened.history, screened.usable_days())
    rows = {row["date"]: row for row in _rows(model, predicted)}
    for day in compress(screened.history.days, screened.kept_counts < screened.counts):
        row = rows.setdefault(day, {"date": day, **unanswered(["no usable reading"])})
        row["warnings"] += screened.set_aside(day, day)
    return [rows[day] for day in screened.days]


def issue_day(screened: Screened) -> date:
    """A forecast starts from the last day with a value, which a morning's readings do not make."""
    return (screened.history.days_with_values or screened.usable_days())[-1]


def _forecast(
    model: LoadedModel, window: History, warnings: list[str], plan: Floats | None
) -> list[Prediction]:
    rows = stored_rows(model, window, plan)
    for row in rows:
        row["warnings"] += warnings
    return rows


def forecast_rows(
    model: LoadedModel, screened: Screened, days: list[date], plan: Floats | None = None
) -> list[Prediction]:
    """Gives the week after each day with enough history, from readings up to that day's end."""
    if days == [screened.history.last_day]:  # Nothing is later, so it is screened already.
        window = screened.history.window(days[0])
        return _forecast(model, window, screened.set_aside(window.first_day, days[0]), plan)
    rows: list[Prediction] = []
    too_short = None
    circuit, zone = screened.circuit, screened.zone
    for window, seen, flags in evenings(circuit, zone, screened.readings, days, screened.now):
        try:
            rows += _forecast(model, window, set_aside(seen, flags), plan)
        except InvalidInput as error:
            too_short = error
    if too_short and not rows:
        raise too_short
    return rows


def today(model: LoadedModel) -> date:
    return datetime.now(ZoneInfo(model.card.spec.timezone)).date()


def _gathered(whole: list[str], rows: list[Prediction]) -> list[str]:
    """The rows' warnings are repeated at the top, where a reader of a long answer sees them."""
    counts = Counter(text for row in rows for text in dict.fromkeys(row["warnings"]))
    told = [
        text if count == len(rows) else f"in {count} of {len(rows)} predictions: {text}"
        for text, count in counts.most_common()
        if text not in whole
    ]
    if len(told) > MOST_GATHERED:
        told[MOST_GATHERED:] = [f"{len(told) - MOST_GATHERED} more warnings are in the predictions"]
    return [*whole, *told]


def answer(
    model: LoadedModel, rows: list[Prediction], data_until: date, screened: Screened | None = None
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
        warnings=_gathered([*model.warnings, *(screened.warnings if screened else ())], rows),
        predictions=rows,
    )
