"""Answers the questions that are posted to the service."""

from dataclasses import replace
from datetime import date
from typing import Any
from zoneinfo import ZoneInfo

import orjson

from corrocast.assessment.lives import life_of
from corrocast.domain.arrays import Ints
from corrocast.domain.errors import CorrocastError, InvalidInput, StaleData
from corrocast.domain.history import History
from corrocast.domain.readings import Flag
from corrocast.inference import answers
from corrocast.inference.champion import Model
from corrocast.inference.screened import Screened
from corrocast.records.answer import Answer
from corrocast.services import questions
from corrocast.services.catalogue import Catalogue, Served, Snapshot
from corrocast.services.journal import Journal
from corrocast.services.replies import Reply, refusal, refusal_for
from corrocast.services.schemas import Rows


def _reply(answer: Answer) -> Reply:
    return Reply(orjson.dumps(answer), problem=answer["problem"], version=answer["version"])


def _refuse_impossible(screened: Screened, places: dict[str, Ints]) -> None:
    """Unlike a file's, a request's sender is there to be told."""
    for key, flags in screened.flags.items():
        variable = screened.circuit.variables[key]
        impossible = (flags == Flag.IMPOSSIBLE.value) | (flags == Flag.NEGATIVE.value)
        # A cumulative probe's flags are of its slope, which no one row is to blame for.
        if impossible.any() and not variable.is_cumulative:
            first = impossible.argmax()
            value = f"{screened.readings[key].value[first]:g} {variable.unit or ''}".strip()
            raise InvalidInput(
                f"readings[{places[key][first]}].{key}: {value} is impossible; "
                "send null for a failed reading"
            )


def _daily_inputs(history: History, day: date) -> dict[str, Any]:
    values = history.daily[(day - history.first_day).days]
    return dict(zip(history.units, values.tolist(), strict=True))


class Desk:
    def __init__(self, catalogue: Catalogue, journal: Journal) -> None:
        self.catalogue, self._journal = catalogue, journal

    def ask(self, kind: str, body: bytes) -> Reply:
        snapshot, served = self.catalogue.snapshot, None
        try:
            if kind == "rate":
                study = questions.study_question(body)
                served = snapshot.find(f"{study['study']}/rate")
                return self._from_rows(served.model, study["rows"])
            question = questions.circuit_question(body)
            served = snapshot.find(f"{question['circuit']}/{kind}")
            if readings := question.get("readings"):
                return self._from_readings(snapshot, served.model, readings)
            return self._from_store(snapshot, served)
        except CorrocastError as error:
            if served is None:
                return refusal_for(error)
            card = served.model.card
            return replace(refusal_for(error), problem=card.spec.name, version=card.version)

    def _from_rows(self, model: Model, rows: Rows) -> Reply:
        factors = questions.factors_from(rows, model.card.spec.inputs)
        predictions = answers.rate_rows(model, factors)
        for place, prediction in enumerate(predictions):
            if prediction["rate"] is None:
                raise InvalidInput(f"rows[{place}].{prediction['warnings'][0]}")
        self._journal.note(model.card, rows, predictions)
        return _reply(answers.answer(model, predictions, model.card.cutoff))

    def _from_readings(self, snapshot: Snapshot, model: Model, rows: Rows) -> Reply:
        spec, circuit = model.card.spec, snapshot.circuit(model)
        zone = ZoneInfo(spec.timezone)
        readings, places = questions.readings_from(rows, circuit.variables, zone)
        screened = Screened(spec.kind, circuit, zone, readings)
        _refuse_impossible(screened, places)
        if spec.kind == "sensor":
            predictions = answers.estimate_rows(model, screened)
            answered = [row for row in predictions if row["rate"] is not None]
            days = [row["date"] for row in answered]
        else:
            # From the last day that has a value: a morning's readings do not yet make one.
            days = (screened.history.days_with_values or screened.usable_days())[-1:]
            predictions = answered = answers.forecast_rows(model, screened, days)
        self._journal.note(model.card, [_daily_inputs(screened.history, d) for d in days], answered)
        return _reply(answers.answer(model, predictions, days[-1], screened))

    def _from_store(self, snapshot: Snapshot, served: Served) -> Reply:
        model, window, newest = served.model, served.window, served.data_until
        spec = model.card.spec
        today = answers.today(model)
        if cached := served.cached.get(today):
            return cached
        if self.catalogue.bundled:
            raise InvalidInput("readings: missing; a bundle stores none, so send them")
        if window is None or newest is None:
            raise StaleData(f"the online store has no recent values of {spec.subject}'s sensors")
        if (age := (today - newest).days) > (limit := snapshot.site.policy.stale_after_days):
            raise StaleData(
                f"the newest day of {spec.subject} is {newest}, {age} days ago, and the limit is "
                f"{limit}. Check its feed and the nightly run, or send readings"
            )
        predictions = answers.stored_rows(model, window.window(newest))
        self._journal.note(model.card, [_daily_inputs(window, newest)], predictions)
        served.cached.clear()
        served.cached[today] = reply = _reply(answers.answer(model, predictions, newest))
        return reply

    def status(self) -> Reply:
        if self.catalogue.bundled:
            return refusal("not_found", "a bundle runs no night, so it has no status")
        from corrocast.storage.summary import site_status  # A bundle lacks what it imports.

        return Reply(orjson.dumps(site_status(self.catalogue.layout)))

    def life(self, body: bytes) -> Reply:
        catalogue, snapshot = self.catalogue, self.catalogue.snapshot
        life = life_of(
            questions.life_question(body),
            snapshot.site,
            catalogue.layout,
            snapshot.site.today(),
            lambda problem: snapshot.find(problem).model,
            catalogue.bundled,
        )
        answer = life.model_dump_json().encode()
        return Reply(answer, problem=life.problem or "", version=life.version or "")
