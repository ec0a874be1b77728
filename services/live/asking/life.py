"""The remaining life of a well or a pipe."""

from dataclasses import replace
from datetime import date
from typing import Any

from corrocast.api.answering import Answerer
from corrocast.assessment.well_verdict import judge_well
from corrocast.domain.errors import InvalidInput
from corrocast.integrity.life_words import years_text
from corrocast.records.life import SHORT_LIFE_YEARS, Life
from corrocast.reports import words
from corrocast.reports.pages import well_page
from corrocast.reports.wells import WellSection
from corrocast.services.live.asking import pictures
from corrocast.services.live.asking.co2_rate import with_units
from corrocast.services.live.asking.form import Field, Form, values_of
from corrocast.services.live.asking.life_forms import add_pipe, add_well
from corrocast.services.live.asking.pictures import Axis, Line, Plot, Point, Span, Spans
from corrocast.services.live.asking.reply import Reply
from corrocast.services.schemas import life_question

MOST_LIVES = 16  # Each point of a curve is a whole assessment, which is slow for a logged well.
SHOWN_LIVES = 4  # A curve is cut off at this multiple of the life asked for.
TONES = {"over": "bad", "ok": "good"}
TOO_SHORT = SHORT_LIFE_YEARS, "A year"


def _year(day: date) -> float:
    return day.year + (day.timetuple().tm_yday - 1) / 365.25


def _wall(life: Life) -> Plot:
    worst, unit = life.worst, life.units.wall
    points = [Point(_year(p.date), p.expected, p.low, p.high) for p in worst.curve]
    marks = [(Point(_year(survey.date), survey.wall), "") for survey in worst.surveys]
    if worst.wall and points[0].x <= _year(life.as_of):
        marks.append((Point(_year(life.as_of), worst.wall.expected), "Today"))
    where = "" if worst.depth is None else f" at {worst.depth:.10g} {life.units.depth}"
    return Plot(
        f"The wall{where} over time" + ", and its surveys" * bool(worst.surveys),
        Axis.of("Year", points[0].x, points[-1].x),
        f"Wall ({unit})",
        [Line("Expected", points)],
        marks,
        (life.required_wall, f"Required, {words.number(life.required_wall)} {unit}"),
    )


def _sentence(life: Life) -> str:
    if life.remaining_years is None:
        return "The remaining life is unknown."
    expected, least = years_text(life.remaining_years), years_text(life.conservative_years)
    if expected == least:
        return f"The remaining life is {expected}."
    return f"The remaining life is {expected}, and conservatively {least}."


class LifeOfWall:
    def __init__(self, answerer: Answerer, form: Form, name: str) -> None:
        self.answerer, self.form, snapshot = answerer, form, answerer.catalogue.snapshot
        site = snapshot.site
        self.well = site.well(name, site.today()) if "well" in form.subject else None
        self.survey: list[Field] = []
        if self.well:
            self.keys, self.conditions = add_well(form, snapshot, self.well)
        else:
            self.keys, self.conditions, self.survey = add_pipe(form, snapshot)

    def _life(self, along: Field | None = None, to: Any = None) -> Life:
        """`along` takes the value `to`, in place of what was typed."""
        subject = {key: name for key, name in self.form.subject.items() if key != "pipe"}
        own, conditions = (
            [replace(each, value=to) if each is along else each for each in fields]
            for fields in (self.keys, self.conditions)
        )
        keys = subject | values_of(own)
        if not self.well and "yield_strength" in keys:
            keys.pop("grade", None)
        given = {f.key: with_units(f, f.value) for f in conditions if f.value is not None}
        if self.well and self.well.throughout and given:
            keys["throughout"] = self.well.throughout.given | given
        elif not self.well and self.conditions:
            keys["conditions"] = [given]
        if survey := values_of(self.survey):
            keys["surveys"] = [survey]
        return self.answerer.life(life_question(keys))

    def _years(self, along: Field, to: Any) -> tuple[float | None, float | None, float | None]:
        try:
            life = self._life(along, to)
        except InvalidInput:
            return None, None, None
        return life.remaining_years, life.conservative_years, life.remaining_years

    def _by_name(self, along: Field) -> Spans:
        spans = []
        for name in filter(None, along.options):
            expected, least, _ = years = self._years(along, name)
            text = f"{years_text(expected)}, conservatively {years_text(least)}"
            text = "unknown" if expected is None else text.replace(" years", "")
            spans.append(Span(along.options[name], *years, text, name == along.typed))
        return Spans(f"Years left by {along.label.lower()}", "Years", spans, TOO_SHORT)

    def _curve(self, along: Field, life: Life) -> Plot:
        value, unit = along.number_and_unit()
        xs = pictures.sweep(value, along.trained, along.variable.limits, MOST_LIVES)
        as_typed = "{:.12g} {}".format if along.kind == "measure" else lambda x, _: x
        points = [Point(x, *self._years(along, as_typed(x, unit))) for x in xs]
        years = life.remaining_years
        return Plot(
            f"Years left along {along.label.lower()}",
            Axis.of(words.with_unit(along.label, unit), xs[0], xs[-1]),
            "Years left",
            [Line("Expected", points, interval="Down to the conservative life")],
            [] if years is None else [(Point(value, years), years_text(years))],
            TOO_SHORT,
            along.trained,
            ceiling=SHOWN_LIVES * (years or 0) or float("inf"),
        )

    def reply(self) -> Reply:
        life = self._life()
        verdict, section = judge_well(life), WellSection(life.well or "pipe", life)
        fields = [*self.keys, *self.conditions]
        changed = [f.label.lower() for f in fields if f.inherited and f.is_kept]
        reply = Reply(
            _sentence(life),
            [*life.findings, *life.warnings],
            f"The rate is from {life.source}.",
            TONES.get(verdict.level, "warn"),
            [f"{verdict.reason} {verdict.action}"],
            section.facts,
            [_wall(life)] if life.worst.curve else [],
            alongs=[f for f in fields if f.curved and (f.typed or (f.inherited and f.default))],
            tables=[replace(table, title=name) for name, table in section.tables.items()],
            assumptions=life.assumptions,
        )
        if changed:
            reply.remarks.append(f"You have changed the {words.listed(changed, len(changed))}.")
            reply.links["The well as the site has it"] = Form({}, self.form.subject).address()
        if life.well and (self.answerer.catalogue.layout.reports / well_page(life.well)).exists():
            reply.links["The well's page"] = f"../reports/{well_page(life.well)}"
        if (along := self.form.chosen(reply.alongs)) and along.options:
            reply.pictures.insert(0, self._by_name(along))
        elif along:
            reply.pictures.insert(0, plot := self._curve(along, life))
            reply.tables.insert(0, plot.figures(("Conservative",)))
        return reply
