"""Answers questions from a site's champions, for Python and for the service alike."""

import pickle
import threading
from datetime import date
from zoneinfo import ZoneInfo

from corrocast.api.catalogue import Catalogue, Served
from corrocast.api.causes import Rank, Subject, problem_named
from corrocast.api.listing import ListedProblem, list_problems
from corrocast.api.rows import Rows, factors_from, readings_from
from corrocast.api.served_log import ServedLog
from corrocast.api.week_plan import GivenPlan, planned_answer
from corrocast.assessment.last_verdict import rates_led_by
from corrocast.assessment.lives import life_of
from corrocast.assessment.stored_days import stored_days
from corrocast.config.spec import ProblemKind
from corrocast.domain.arrays import Ints
from corrocast.domain.errors import InvalidInput, StaleData
from corrocast.domain.history import History
from corrocast.domain.readings import Flag
from corrocast.inference import answers
from corrocast.inference.champion import LoadedModel
from corrocast.inference.possible import impossible
from corrocast.inference.screened import Screened
from corrocast.records.answer import Answer
from corrocast.records.life import Life, LifeQuestion
from corrocast.records.plan import Plan
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import edition_of

NO_READINGS = "readings: missing; a bundle stores none, so send them"


def _refuse_impossible(screened: Screened, places: dict[str, Ints]) -> None:
    """A file's impossible values are set aside, but whoever asks is there to be told."""
    for key, flags in screened.flags.items():
        variable = screened.circuit.variables[key]
        refused = (flags == Flag.IMPOSSIBLE.value) | (flags == Flag.NEGATIVE.value)
        # A cumulative probe's flags are of its slope, which no one row is to blame for.
        if refused.any() and not variable.is_cumulative:
            first = refused.argmax()
            cause = impossible(screened.readings[key].value[first], variable.limits, variable.unit)
            raise InvalidInput(
                f"readings[{places[key][first]}].{key}: {cause}. Send null for a failed reading"
            )


def _daily_inputs(history: History, day: date) -> dict[str, float]:
    values = history.daily[(day - history.first_day).days]
    return dict(zip(history.units, values.tolist(), strict=True))


class Answerer:
    """Answers from the champions and stored days as they were at the last `refresh`.

    Any thread may ask, but only one may refresh. A question that cannot be answered raises a
    CorrocastError. Nothing is written to the site unless `served_log` is flushed.
    """

    def __init__(self, layout: Layout, bundled: bool = False) -> None:
        self.catalogue, self.served_log = Catalogue(layout, bundled), ServedLog(layout)
        self._plan: tuple[object, object, Plan] | None = None
        self._planning = threading.Lock()
        self.refresh()

    def refresh(self) -> None:
        """Follows site.toml, the verdicts, the champions and the online store."""
        self.catalogue.refresh()

    def problems(self) -> dict[str, ListedProblem]:
        return list_problems(self.catalogue.snapshot)

    def estimate(
        self, circuit: str, probe: str | None = None, readings: Rows | None = None
    ) -> Answer:
        """Gives the virtual sensor's rate on the newest stored day, or on each day of readings."""
        return self.answer(self.find("sensor", circuit, probe), readings)

    def forecast(
        self,
        circuit: str,
        probe: str | None = None,
        readings: Rows | None = None,
        plan: "GivenPlan | None" = None,
    ) -> Answer:
        """Gives the seven days after the newest stored day, or after the last day of readings."""
        return self.answer(self.find("forecast", circuit, probe), readings, plan)

    def rate(self, study: str, rows: Rows) -> Answer:
        """Gives a study's rate for each row of factors."""
        return self.answer(self.find("rate", study), rows)

    def life(self, question: LifeQuestion) -> Life:
        """Gives the wall loss and remaining life of a well."""
        catalogue, snapshot = self.catalogue, self.catalogue.snapshot
        return life_of(
            question,
            snapshot.site,
            catalogue.layout,
            snapshot.site.today(),
            lambda problem: snapshot.find(problem).model,
            catalogue.bundled,
        )

    def subject(self, name: str, readings: Rows | None = None, rank: Rank | None = None) -> Subject:
        """Gives what `why`, `what-if` and `window` are asked of."""
        snapshot, history = self.catalogue.snapshot, None
        layout = None if self.catalogue.bundled else self.catalogue.layout
        problem, notes = problem_named(
            snapshot.site, name, None if readings or not layout else rank
        )
        spec = (model := snapshot.find(problem).model).card.spec
        if readings and spec.kind == "rate":
            raise InvalidInput("readings: a study has none; give its starting values in `at`")
        if readings:
            screened = self._screened(model, "forecast", readings)  # That keeps the probe's too.
            days, history = screened.usable_days(), screened.history
            notes += screened.warnings + screened.set_aside(days[-1], days[-1])
        elif spec.kind != "rate":
            if self.catalogue.bundled:
                raise InvalidInput(NO_READINGS)
            history = stored_days(snapshot.site, self.catalogue.layout, spec.subject)
        verdict = self.catalogue.verdicts.get(spec.subject)
        return Subject.of(snapshot.site, layout, model, history, notes, verdict)

    def plan(self) -> Plan:
        """Gives the inspection plan. A fleet's takes seconds, so it is kept while it holds."""
        from corrocast.api.plan import ask_plan  # A bundle lacks what this imports.

        snapshot, layout = self.catalogue.snapshot, self.catalogue.layout
        site, models = snapshot.site, [served.model for served in snapshot.served.values()]
        with self._planning:
            key = site.today(), edition_of(layout.ledger), models
            if not self._plan or self._plan[0] is not site or self._plan[1] != key:
                plan = ask_plan(site, layout, None, lambda problem: snapshot.find(problem).model)
                self._plan = site, key, plan
            return self._plan[2]

    def find(self, kind: ProblemKind, asset: str, probe: str | None = None) -> Served:
        """Gives the champion that a question is for."""
        snapshot = self.catalogue.snapshot
        return snapshot.find(snapshot.problem_for(kind, asset, probe))

    def answer(self, served: Served, rows: Rows | None, plan: "GivenPlan | None" = None) -> Answer:
        """Answers from the rows or readings, or without them from the stored days."""
        if served.model.card.spec.kind == "rate":
            return self._from_factors(served.model, rows or [])
        # A verdict can change while the model and its days do not, so it stays out of the cache.
        verdict = self.catalogue.verdicts.get(served.model.card.spec.subject)
        found = self._of_circuit(served, rows, plan)
        return rates_led_by(verdict, found, self.catalogue.snapshot.site, served.model)

    def _of_circuit(self, served: Served, rows: Rows | None, plan: "GivenPlan | None") -> Answer:
        if rows is None:
            if plan is None:
                return self._from_store(served)
            return planned_answer(served.model, self._stored_window(served), plan)
        if plan is None:
            return self._from_readings(served.model, rows)
        screened = self._screened(served.model, "forecast", rows)
        return planned_answer(served.model, screened, plan)

    def _from_factors(self, model: LoadedModel, rows: Rows) -> Answer:
        factors = factors_from(rows, model.card.spec.inputs)
        predictions = answers.rate_rows(model, factors)
        for place, prediction in enumerate(predictions):
            if prediction["rate"] is None:
                raise InvalidInput(f"rows[{place}].{prediction['warnings'][0]}")
        self.served_log.note(model.card, rows, predictions)
        return answers.answer(model, predictions, model.card.cutoff)

    def _screened(self, model: LoadedModel, kind: ProblemKind, rows: Rows) -> Screened:
        circuit, zone = self.catalogue.snapshot.circuit(model), ZoneInfo(model.card.spec.timezone)
        readings, places = readings_from(rows, circuit.variables, zone)
        screened = Screened(kind, circuit, zone, readings)
        _refuse_impossible(screened, places)
        return screened

    def _from_readings(self, model: LoadedModel, rows: Rows) -> Answer:
        spec, screened = model.card.spec, self._screened(model, model.card.spec.kind, rows)
        if spec.kind == "sensor":
            predictions = answers.estimate_rows(model, screened)
            answered = [row for row in predictions if row["rate"] is not None]
            days = [row["date"] for row in answered]
        else:
            days = [answers.issue_day(screened)]
            predictions = answered = answers.forecast_rows(model, screened, days)
        self.served_log.note(
            model.card, [_daily_inputs(screened.history, d) for d in days], answered
        )
        return answers.answer(model, predictions, days[-1], screened)

    def _stored_window(self, served: Served) -> History:
        spec, window, newest = served.model.card.spec, served.window, served.data_until
        if self.catalogue.bundled:
            raise InvalidInput(NO_READINGS)
        if window is None or newest is None:
            raise StaleData(f"the online store has no recent values of {spec.subject}'s sensors")
        limit = self.catalogue.snapshot.site.policy.stale_after_days
        if (age := (answers.today(served.model) - newest).days) > limit:
            raise StaleData(
                f"the newest day of {spec.subject} is {newest}, {age} days ago, and the limit is "
                f"{limit}. Check its feed and the nightly run, or send readings"
            )
        return window.window(newest)

    def _from_store(self, served: Served) -> Answer:
        model, today = served.model, answers.today(served.model)
        if cached := served.cached.get(today):
            copy: Answer = pickle.loads(cached)
            return copy
        window = self._stored_window(served)
        predictions = answers.stored_rows(model, window)
        self.served_log.note(model.card, [_daily_inputs(window, window.last_day)], predictions)
        served.cached.clear()
        answer = answers.answer(model, predictions, window.last_day)
        served.cached[today] = pickle.dumps(answer)  # Each caller then gets a copy of its own.
        return answer
