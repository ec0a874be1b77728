"""Why a circuit's rate moved, and the ranges of its inputs that keep it under the limit."""

from dataclasses import replace

from corrocast.api.answering import Answerer
from corrocast.assessment.cause_words import amount, times, why_sentence
from corrocast.assessment.window import in_words
from corrocast.reports import words
from corrocast.reports.window_picture import drawn
from corrocast.services.live.asking.form import Field, Form, values_of
from corrocast.services.live.asking.pictures import Span, Spans
from corrocast.services.live.asking.reply import (
    Reply,
    basis_of,
    circuit_links,
    own_limit,
    with_verdict,
)
from corrocast.services.live.asking.what_if import starting_fields


class Causes:
    def __init__(self, answerer: Answerer, form: Form, name: str) -> None:
        self.answerer, self.subject = answerer, answerer.subject(name)
        day = Field("date", "Day", "date", note="Empty, it is the newest.", curved=False)
        (self.day,) = form.add("", day)

    def reply(self) -> Reply:
        found, card = self.subject.why(self.day.value), self.subject.model.card
        factors = [(cause["input"], cause["factor"]) for cause in found["causes"]]
        spans = [
            Span(name, factor, min(factor, 1), max(factor, 1), times(factor))
            for name, factor in [*factors, ("Unexplained", found["unexplained"])]
        ]
        title = f"What multiplied the rate on {words.day(found['date'])}"
        reply = Reply(
            why_sentence(found),
            found["warnings"],
            basis_of(card),
            remarks=[cause["text"] for cause in found["causes"]],
            pictures=[Spans(title, "Factor", spans, (1, "No effect"), "even")],
            links=circuit_links(card.spec.target),
        )
        return with_verdict(reply, self.answerer, card.spec.subject)


class SafeRanges:
    def __init__(self, answerer: Answerer, form: Form, name: str) -> None:
        self.answerer, self.subject = answerer, answerer.subject(name)
        start, card = self.subject.start(None), self.subject.model.card
        leads = [term.input for term in start.effects.acting if term.leads]
        strongest = max(leads or start.values, key=lambda key: card.drivers.get(key, 0))
        keys = {key: key for key in start.values}
        first = Field("input", "Input", "menu", options=keys, required=True, curved=False)
        second = Field("second", "Second input", "menu", options={"": "None", **keys}, curved=False)
        limit = own_limit(card.spec.unit, "Empty, it is the probe's own.")
        limit.placeholder = amount(start.limit) if start.limit else ""
        *self.inputs, self.limit = form.add("", replace(first, default=strongest), second, limit)
        self.starts = form.add("Hold the others elsewhere", *starting_fields(start), folded=True)

    def reply(self) -> Reply:
        inputs, card = list(values_of(self.inputs).values()), self.subject.model.card
        found = self.subject.window(inputs, values_of(self.starts), self.limit.value)
        sentence, *remarks = in_words(found)
        reply = Reply(
            sentence,
            found["warnings"],
            basis_of(card),
            "plain" if found["ranges"] else "warn",
            remarks,
            svg=drawn(found, captioned=False) if found["axes"] else "",
            links=circuit_links(card.spec.target),
        )
        return with_verdict(reply, self.answerer, card.spec.subject)
