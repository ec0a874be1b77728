"""The lasting rate of a circuit or a study under other conditions."""

from contextlib import suppress
from dataclasses import replace

from corrocast.api.answering import Answerer
from corrocast.assessment.cause_words import amount, held_at, in_doubt, what_if_sentences
from corrocast.assessment.given_values import Value, from_and_to
from corrocast.assessment.last_verdict import led_by
from corrocast.assessment.situation import CYCLES, Situation
from corrocast.assessment.what_if import what_if
from corrocast.domain.errors import InvalidInput
from corrocast.records.causes import WhatIf
from corrocast.reports import words
from corrocast.services.live.asking import pictures
from corrocast.services.live.asking.form import Field, Form, values_of
from corrocast.services.live.asking.pictures import Plot, Point, Span, Spans
from corrocast.services.live.asking.reply import Reply, basis_of, circuit_links, link, with_verdict

HOW = "New values, or changes such as +0.3 and -20%"
_CHANGES = ("+", "-", "\N{MINUS SIGN}", "\N{EN DASH}", "x", "×", "*")
_MOVING = {"": "Move along", "yes": "Stay as they are"}


def value_fields(start: Situation, prefix: str) -> list[Field]:
    """Each is empty, and shows the value that holds while it is."""
    fields = []
    for key, value in start.values.items():
        each = Field.of_input(start.model.card, key, prefix)
        each.placeholder = amount(value)
        if each.options:
            each.options = {"": f"Unchanged ({value})", **each.options}
        fields.append(each)
    return fields


def starting_fields(start: Situation) -> list[Field]:
    return [replace(each, curved=False) for each in value_fields(start, "at.")]


def _figures(found: WhatIf) -> tuple[float | None, float | None, float | None]:
    return found["after"], found["low"], found["high"]


def _moves(found: WhatIf) -> list[str]:
    return [
        f"{move['input']} goes from {amount(move['before'])} to "
        + amount(move["after"], move["unit"])
        + (f", with {move['follows']}" if move["follows"] else "")
        for move in found["changes"]
    ]


class OtherConditions:
    def __init__(self, answerer: Answerer, form: Form, name: str) -> None:
        self.answerer, self.form, self.subject = answerer, form, answerer.subject(name)
        self.start = present = self.subject.start(None)
        self.starts = form.add(
            "Start from other conditions", *starting_fields(present), folded=True
        )
        with suppress(InvalidInput):  # The reply then says what is wrong.
            self.start = present.at(values_of(self.starts))
        fields = [
            f if f.options else replace(f, kind="text") for f in value_fields(self.start, "to.")
        ]
        with suppress(InvalidInput):  # Only a circuit with its make-up's conductivity has cycles.
            key, variable, worth = self.start.named(CYCLES)
            if key != CYCLES:
                now = amount(float(self.start.values[key]) / worth)
                fields.append(
                    Field(CYCLES, CYCLES, "text", variable, placeholder=now, prefix="to.")
                )
        self.inputs = form.add(HOW, *fields)
        alone = Field("alone", "Inputs that usually move with these", "menu", options=_MOVING)
        (self.alone,) = form.add("", replace(alone, curved=False))
        form.groups.sort(key=lambda group: group.folded)

    def _ask(self, along: Field | None = None, to: Value = "") -> WhatIf:
        """`along` takes the value `to`. A sign makes a change, unless "=" stands before it."""
        values: dict[str, Value] = {}
        changes: dict[str, Value] = {}
        for each in self.inputs:
            if each is along:
                first = from_and_to(each.value)[0] if each.value and not each.options else None
                values[each.key] = to if first is None else f"{first} to {to}"
            elif each.value and each.options:
                values[each.key] = each.value
            elif each.value:
                is_change = each.value.startswith(_CHANGES) and not from_and_to(each.value)[0]
                (changes if is_change else values)[each.key] = each.value.removeprefix("=")
        try:
            found = what_if(self.start, values, changes, alone=bool(self.alone.value))
            return led_by(self.subject.verdict, found)
        except InvalidInput as error:
            # The command has an option for a change, and the form a sign.
            said = str(error).replace("give it as a change", "begin with + or -")
            raise InvalidInput(said) from None

    def _tried(self, along: Field, to: Value) -> tuple[float | None, float | None, float | None]:
        try:
            return _figures(self._ask(along, to))
        except InvalidInput:
            return None, None, None

    def _picture(self, along: Field, found: WhatIf) -> Plot | Spans:
        unit, limit = found["unit"], found["limit"]
        key, _, worth = self.start.named(along.key)
        now = next((m["after"] for m in found["changes"] if m["input"] == key), None)
        now = self.start.values[key] if now is None else now
        if along.options:
            rows = {level: self._tried(along, level) for level in along.options if level}
            spans = [
                Span(along.options[level], *row, pictures.with_interval(*row), level == now)
                for level, row in rows.items()
            ]
            return Spans(f"Lasting rate by {along.label}, with its 90% interval", unit, spans)
        seen, value = self.start.model.card.ranges[key], float(now) / worth
        trained = (seen.low or 0) / worth, (seen.high or 0) / worth
        xs = pictures.sweep(value, trained, along.variable.limits)
        points = [Point(x, *self._tried(along, x)) for x in xs]
        asked, axis = Point(value, *_figures(found)), (along.label, along.variable.unit)
        plot = pictures.curve("Lasting rate", unit, axis, points, asked, limit, trained)
        move, *others = found["changes"]
        if move["input"] == key and all(other["follows"] for other in others):
            before = float(move["before"]) / worth  # The start then lies on this curve.
            if before != value and xs[0] <= before <= xs[-1]:
                plot.marks.insert(0, (Point(before, found["before"]), "Start"))
        return plot

    def _strongest(self) -> Field:
        drivers, effects = self.start.model.card.drivers, self.start.effects
        leads = {term.input for term in effects.acting if term.leads}
        return max(
            self.inputs,
            key=lambda f: (bool(f.value), f.key in leads, not f.options, drivers.get(f.key, 0)),
        )

    def reply(self) -> Reply:
        self.start = self.subject.start(values_of(self.starts))
        spec, along = self.start.spec, self.form.chosen(self.inputs) or self._strongest()
        if values_of(self.inputs):
            found = self._ask()
            sentences = what_if_sentences(found)
            if found["after"] is None:
                sentences.reverse()
            moves = [words.sentence("Here " + "; ".join(_moves(found)))]
        else:
            key, _, worth = self.start.named(along.key)
            now = self.start.values[key]
            found = self._ask(along, now if isinstance(now, str) else now / worth)
            rate = amount(found["before"], found["unit"])
            sentences, moves = [f"If nothing changes, the lasting rate is {rate}."], []
        card = self.start.model.card
        reply = Reply(sentences[0], found["warnings"], basis_of(card), alongs=self.inputs)
        if found["after"] is None or found["high"] is None:
            reply.tone = "warn"
        else:
            figures = found["after"], found["high"], found["limit"], found["unit"]
            reply.judge(*figures, found["extrapolated"] or in_doubt(found))
        reply.remarks = [*sentences[1:], *reply.remarks, *moves]
        if found["held"]:
            reply.basis = f"{held_at(found['held'], found['units'])} {reply.basis}"
        self.form.along, picture = along.name, self._picture(along, found)
        reply.pictures = [picture]
        reply.tables = [picture.figures()] if isinstance(picture, Plot) else []
        if spec.kind == "rate":
            reply.links = {"The rate in any conditions": link("rate", study=spec.subject)}
            return reply
        reply.links = circuit_links(spec.target)
        return with_verdict(reply, self.answerer, spec.subject)
