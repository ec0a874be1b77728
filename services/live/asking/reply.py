"""What every question gives its page, and the wording that the questions share."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol
from urllib.parse import urlencode

from corrocast.api.answering import Answerer
from corrocast.assessment.cause_words import Stands, against_limit, stands
from corrocast.config.variable import Variable
from corrocast.records.card import ModelCard
from corrocast.reports import words
from corrocast.reports.contents import Fact
from corrocast.reports.tables import ReportTable
from corrocast.services.live.asking.form import Field, Form
from corrocast.services.live.asking.pictures import Plot, Spans
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger
from corrocast.storage.rulings import all_rulings
from corrocast.storage.runs import last_run

TONES: dict[Stands, str] = {
    "over": "bad",
    "perhaps over": "warn",
    "not known to be under": "warn",
    "under": "plain",
}


@dataclass
class Reply:
    sentence: str
    warnings: list[str]
    basis: str  # It names the model that answered.
    tone: str = "plain"
    remarks: list[str] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    pictures: list[Plot | Spans] = field(default_factory=list)
    svg: str = ""
    alongs: list[Field] = field(default_factory=list)  # The curve can run along each of these.
    tables: list[ReportTable] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    links: dict[str, str] = field(default_factory=dict)

    def judge(self, rate: float, high: float, limit: float | None, unit: str, doubt: bool) -> None:
        if limit:
            standing = stands(rate, high, limit, doubt)
            self.tone = TONES[standing]
            self.remarks.append(against_limit(standing, limit, unit))
        elif doubt:
            self.tone = "warn"


class PageQuestion(Protocol):
    def __init__(self, answerer: Answerer, form: Form, name: str) -> None:
        """Adds its fields to the form."""

    def reply(self) -> Reply:
        """It is asked only when every field could be read."""


def link(page: str, **query: str) -> str:
    return f"{page}?{urlencode(query)}"


def rate_words(rate: float, low: float, high: float, unit: str, interval: str = "90%") -> str:
    return f"{words.number(rate)} {unit} ({interval}: {words.number(low)} to {words.number(high)})"


def basis_of(card: ModelCard) -> str:
    return (
        f"From {card.spec.name}, version {card.version} ({card.model}), trained on "
        f"{words.day(card.cutoff)}. On data that it had not seen, it typically missed by "
        f"{words.miss(card.error)}."
    )


def own_limit(unit: str, note: str = "It may be left empty.") -> Field:
    variable = Variable(kind="rate", unit=unit)
    return Field("limit", "Your limit", variable=variable, note=note, curved=False)


def _awaiting_a_run(layout: Layout, circuit: str) -> list[int]:
    """Gives the rulings on that circuit, or on a file, that the last run did not know of."""
    if not (run := last_run(layout, "night", "ingest", finished=True)):
        return []
    with ledger(layout) as db:
        own = [r for r in all_rulings(db) if r.terms.circuit == circuit or r.terms.file]
    return [r.id for r in own if (r.undone or r.made).when > datetime.fromisoformat(run.started)]


def with_verdict(reply: Reply, answerer: Answerer, circuit: str) -> Reply:
    """Keeps a doubtful verdict ahead of the page's own warnings, and gives the page its tone."""
    if numbers := ", ".join(map(str, _awaiting_a_run(answerer.catalogue.layout, circuit))):
        stale = f"The model and the verdict are from before ruling {numbers} was made or undone"
        reply.warnings.insert(0, f"{stale}. `corrocast run` brings them up to date")
    if (verdict := answerer.catalogue.verdicts.get(circuit)) and verdict.warnings:
        reply.warnings = [*dict.fromkeys([*verdict.warnings, *reply.warnings])]
        reply.tone = "bad" if reply.tone == "bad" else "warn"
    return reply


def circuit_links(target: str) -> dict[str, str]:
    return {
        "The rate and the coming week": link("rate", circuit=target),
        "What if?": link("what-if", problem=target),
        "Why is the rate what it is?": link("why", problem=target),
        "Which ranges are safe?": link("window", problem=target),
    }
