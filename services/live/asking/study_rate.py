"""A study's rate for one set of conditions."""

from typing import Any

from corrocast.api.answering import Answerer
from corrocast.api.listing import example
from corrocast.api.rows import factors_from
from corrocast.domain.errors import InvalidInput
from corrocast.inference.answers import rate_rows
from corrocast.records.answer import Prediction
from corrocast.records.card import ModelCard
from corrocast.reports import words
from corrocast.services.live.asking import pictures
from corrocast.services.live.asking.form import Field, Form, values_of
from corrocast.services.live.asking.pictures import Plot, Point, Span, Spans
from corrocast.services.live.asking.reply import Reply, basis_of, link, own_limit, rate_words


def factor_fields(card: ModelCard) -> list[Field]:
    """They start in the middle of the trained ranges."""
    typical = example(card)["rows"][0]
    return [Field.of_input(card, key, "in.", typical.get(key, "")) for key in card.spec.inputs]


def _figures(row: Prediction) -> tuple[float | None, float | None, float | None]:
    return row["rate"], row["low"], row["high"]


class StudyRate:
    """Nothing goes to the served log, where a person's trials would look like drift."""

    def __init__(self, answerer: Answerer, form: Form, name: str) -> None:
        self.form, self.model = form, answerer.find("rate", name).model
        self.spec = self.model.card.spec
        self.factors = form.add("Conditions", *factor_fields(self.model.card))
        (self.limit,) = form.add("", own_limit(self.spec.unit))

    def _rows(self, *changes: dict[str, Any]) -> list[Prediction]:
        rows = [values_of(self.factors) | change for change in changes]
        return rate_rows(self.model, factors_from(rows, self.spec.inputs))

    def _picture(self, along: Field, asked: Prediction) -> Plot | Spans:
        unit, limit = self.spec.unit, self.limit.value
        if along.options:
            rows = map(_figures, self._rows(*({along.key: level} for level in along.options)))
            spans = [
                Span(label, *row, pictures.with_interval(*row), level == along.value)
                for (level, label), row in zip(along.options.items(), rows, strict=True)
            ]
            title = f"Rate by {along.label}, with its 90% interval"
            return Spans(title, unit, spans, pictures.limit_line(limit, unit))
        xs = pictures.sweep(along.value, along.trained, along.variable.limits)
        found = self._rows(*({along.key: x} for x in xs))
        points = [Point(x, *_figures(row)) for x, row in zip(xs, found, strict=True)]
        own = None if along.value is None else Point(along.value, *_figures(asked))
        axis = along.label, along.variable.unit
        return pictures.curve("Rate", unit, axis, points, own, limit, along.trained)

    def reply(self) -> Reply:
        (row,), spec, card = self._rows({}), self.spec, self.model.card
        rate, low, high = _figures(row)
        if rate is None or low is None or high is None:
            raise InvalidInput(row["warnings"][0])
        sentence = f"The rate is {rate_words(rate, low, high, spec.unit)}."
        reply = Reply(sentence, row["warnings"], basis_of(card))
        factors = factors_from([values_of(self.factors)], spec.inputs)
        doubted = bool(self.model.predictor.rate(factors).extrapolated[0])
        reply.judge(rate, high, self.limit.value, spec.unit, doubted)
        if row["band"]:
            reply.remarks.append(f"That rates as {row['band']}.")
        mean = f"{words.number(row['mean'] or rate)} {spec.unit}"
        reply.remarks.append(f"For a loss over time, use the mean of {mean}.")
        reply.alongs = [each for each in self.factors if each.options or each.trained]
        if reply.alongs:
            strongest = max(reply.alongs, key=lambda f: (not f.options, card.drivers.get(f.key, 0)))
            along = self.form.chosen(reply.alongs) or strongest
            self.form.along, picture = along.name, self._picture(along, row)
            reply.pictures = [picture]
            reply.tables = [picture.figures()] if isinstance(picture, Plot) else []
        given = {
            "material" if each.variable.kind == "material" else each.name: each.typed
            for each in self.factors
        }
        starts = {f"at.{each.key}": each.typed for each in self.factors if each.typed}
        reply.links = {
            "What if, from here?": link("what-if", problem=spec.name, **starts),
            "A pipe's life in these conditions": link("life", study=spec.subject, **given),
        }
        return reply
