"""A circuit's estimate for its newest day, and its forecast for the week after."""

from datetime import date, timedelta

import numpy as np

from corrocast.api.answering import Answerer
from corrocast.api.causes import problem_named
from corrocast.assessment.cause_words import amount, in_doubt, stands
from corrocast.assessment.champions import limit_for, measured_rates
from corrocast.domain.errors import CorrocastError
from corrocast.domain.history import History
from corrocast.records.answer import Answer, Prediction
from corrocast.records.card import ModelCard
from corrocast.reports import words
from corrocast.reports.contents import Fact
from corrocast.reports.tables import ReportTable
from corrocast.services.live.asking.form import Form
from corrocast.services.live.asking.pictures import Axis, Line, Plot, Point, limit_line
from corrocast.services.live.asking.reply import (
    TONES,
    Reply,
    basis_of,
    circuit_links,
    rate_words,
    with_verdict,
)


def _point(row: Prediction) -> Point:
    return Point(row["date"].toordinal(), row["rate"], row["low"], row["high"])


def _days(first: date, today: date, last: date) -> Axis:
    weeks = (today + timedelta(weeks=count) for count in range(-4, 2))
    ticks = [(float(d.toordinal()), f"{d.day} {d:%b}") for d in weeks if first <= d <= last]
    return Axis("", first.toordinal(), last.toordinal() + 1, ticks)


def _inputs(card: ModelCard, day: History) -> ReportTable:
    rows = []
    for key, variable in card.spec.inputs.items():
        seen = card.ranges[key]
        span = None if seen.low is None else f"{amount(seen.low)} to {amount(seen.high or 0)}"
        rows.append([words.with_unit(key, variable.unit), float(day.column(key)[0]), span])
    return ReportTable("The day's inputs", ["Input", "Mean", "Trained on"], rows)


class CircuitRate:
    def __init__(self, answerer: Answerer, form: Form, name: str) -> None:
        self.answerer, self.snapshot = answerer, answerer.catalogue.snapshot
        problem, self.notes = problem_named(self.snapshot.site, name)
        self.served = self.snapshot.find(problem)

    def _week(self, reply: Reply, target: str) -> Answer | None:
        try:
            week = self.answerer.answer(self.snapshot.find(f"{target}/forecast"), None)
        except CorrocastError as error:
            borrowed = f"{target}/forecast" not in self.snapshot.site.problems
            cause = "the circuit has no probe of its own" if borrowed else error
            reply.remarks.append(f"There is no forecast: {cause}.")
            return None
        told = set(reply.warnings)
        reply.warnings += [f"Forecast: {text}" for text in week["warnings"] if text not in told]
        return week

    def reply(self) -> Reply:
        model, window = self.served.model, self.served.window
        spec, found = model.card.spec, self.answerer.answer(self.served, None)
        assert window
        (row,), unit, limit = found["predictions"], spec.unit, limit_for(self.snapshot.site, model)
        day, (rate, low, high) = row["date"], (figure or 0 for figure in _point(row)[1:])
        reply = Reply(
            f"By its sensors, the rate on {words.day(day)} was "
            f"{rate_words(rate, low, high, unit)}.",
            [*self.notes, *found["warnings"]],
            basis_of(model.card),
            links=circuit_links(spec.target),
        )
        doubted = bool(model.predictor.estimate(window, [day]).extrapolated[0])
        reply.judge(rate, high, limit, unit, doubted or in_doubt(found))
        reply.facts = [Fact("Estimate", words.number(rate), unit, words.day(day), row["band"])]
        rates = dict(zip(window.days, measured_rates(model, window).tolist(), strict=True))
        read = {when: value for when, value in rates.items() if np.isfinite(value)}
        lines, last = [], window.last_day
        if read:
            newest = max(read)
            reply.facts.append(Fact("Probe", words.number(read[newest]), unit, words.day(newest)))
            if limit and read[newest] > limit and newest >= day:
                reply.remarks[:1] = [f"{reply.sentence} An estimate does not overrule the probe."]
                reply.sentence = (
                    f"The probe measured {words.number(read[newest])} {unit} on "
                    f"{words.day(newest)}, which is over the limit of {limit:.4g}."
                )
                reply.tone = "bad"
                reply.facts[0] = Fact("Estimate", words.number(rate), unit, words.day(day))
            points = [Point(when.toordinal(), read.get(when)) for when in rates]
            lines.append(Line("Probe", points, "measured"))
        if week := self._week(reply, spec.target):
            rows, last = week["predictions"], max(last, week["predictions"][-1]["date"])
            worst = max(rows, key=lambda each: each["rate"] or 0)
            peak, top = worst["rate"] or 0, max(each["high"] or 0 for each in rows)
            ends = worst["low"] or 0, worst["high"] or 0
            text = f"The forecast peaks at {rate_words(peak, *ends, unit)}"
            if limit and (standing := stands(peak, top, limit, in_doubt(week))) != "under":
                text += f", which is {standing} the limit"
                reply.tone = "bad" if reply.tone == "bad" else TONES[standing]
            reply.remarks.append(f"{text}.")
            reply.facts.append(
                Fact("Forecast's peak", words.number(peak), unit, words.day(worst["date"]))
            )
            lines.append(Line("Forecast", [_point(each) for each in rows]))
            columns = ["Day", f"Rate ({unit})", "90% low", "90% high", "Rating"]
            cells = [[words.day(each["date"]), *_point(each)[1:], each["band"]] for each in rows]
            reply.tables.append(ReportTable("The coming week", columns, cells))
        reply.tables.append(
            _inputs(model.card, model.predictor.inputs_of(window).between(day, day))
        )
        reply.pictures = [
            Plot(
                "The last four weeks, and the next",
                _days(window.first_day, day, last),
                f"Rate ({unit})",
                lines,
                [(_point(row), "Estimate")],
                limit_line(limit, unit),
            )
        ]
        return with_verdict(reply, self.answerer, spec.subject)
