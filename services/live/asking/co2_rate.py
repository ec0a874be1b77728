"""A published model's rate of CO2 corrosion, which needs no champion."""

from dataclasses import replace
from typing import Any

from corrocast.api.answering import Answerer
from corrocast.api.co2 import ask_co2
from corrocast.config.co2 import published_conditions
from corrocast.config.variable import Variable
from corrocast.domain.errors import InvalidInput
from corrocast.physics.published import TITLES, VALIDITY
from corrocast.records.co2 import Co2Rate
from corrocast.reports import words
from corrocast.reports.contents import Fact
from corrocast.services.live.asking import pictures
from corrocast.services.live.asking.form import Field, Form
from corrocast.services.live.asking.pictures import Plot, Point
from corrocast.services.live.asking.reply import Reply, own_limit, rate_words

_SHARE = Variable(unit="%", min=0, max=100)
_MILLIMETRES = Variable(unit="mm", min=1, max=10_000)


def _field(model: str, key: str, label: str, default: str = "", note: str = "") -> Field:
    made = Field(key, label, "number", published_conditions().factors[key], default, prefix="in.")
    if valid := VALIDITY[model].get(key):
        made.trained = valid.low, valid.high
        note = f"Valid from {valid.low:g} to {valid.high:g}. {note}"
    made.note = note
    return made


def add_conditions(form: Form, model: str, in_a_pipe: bool = False) -> list[Field]:
    """A pipe has a bore of its own, and takes CO2 by its partial pressure."""
    total = _field(model, "total_pressure", "Total pressure", "40")
    gas = _field(model, "pco2", "CO2 pressure", "2")
    flow = [_field(model, "velocity", "Velocity", "3")]
    if not in_a_pipe:
        total.key = "pressure"
        gas = Field("co2", "CO2", "measure", _SHARE, "5", prefix="in.")
        gas.note = "By moles, or a pressure such as 2 bar."
        flow.append(Field("diameter", "Bore", "number", _MILLIMETRES, "100", prefix="in."))
    if model == "norsok_m506":
        flow.append(_field(model, "shear", "Wall shear", note="It replaces the velocity."))
    needed = [_field(model, "temperature", "Temperature", "60"), total, gas]
    ph = _field(model, "ph", "pH in situ", note="Empty, it is calculated.")
    others = {
        "bicarbonate": "Bicarbonate",
        "chloride": "Chloride",
        "glycol": "Glycol, by weight",
        "inhibitor_efficiency": "Inhibitor efficiency",
        "inhibitor_availability": "Inhibitor availability",
        "density": "Density",
        "viscosity": "Viscosity",
        "roughness": "Roughness",
    }
    rarer = (_field(model, key, label) for key, label in others.items())
    return [
        *form.add("Conditions", *(replace(each, required=True) for each in needed), ph, *flow),
        *form.add("Water, glycol and inhibitor", *rarer, folded=True),
    ]


def with_units(each: Field, value: Any) -> Any:
    """A published model takes each quantity as a text with its unit."""
    unit = each.variable.unit
    return f"{value:.12g} {unit}" if unit and isinstance(value, float) else value


class PublishedModelRate:
    def __init__(self, answerer: Answerer, form: Form, name: str) -> None:
        self.form, self.model, self.conditions = form, name, add_conditions(form, name)
        (self.limit,) = form.add("", own_limit("mm/y"))

    def _rate(self, **changes: Any) -> Co2Rate:
        keys = {each.key: with_units(each, each.value) for each in self.conditions}
        return ask_co2({"model": self.model} | keys | changes)

    def _curve(self, along: Field, found: Co2Rate) -> Plot:
        value, unit = along.number_and_unit()
        shares = (0.0, 100.0) if unit == "%" and along.kind == "number" else None
        possible = along.variable.limits if unit == along.variable.unit else (0, float("inf"))
        points = []
        for x in pictures.sweep(value, along.trained or shares, possible):
            try:
                rate = self._rate(**{along.key: f"{x:.12g} {unit}" if unit else x})
                points.append(Point(x, rate.rate, rate.low, rate.high))
            except InvalidInput:
                points.append(Point(x, None))
        asked, axis = Point(value, found.rate, found.low, found.high), (along.label, unit)
        answered = [point.x for point in points if point.y is not None]
        valid = along.trained or (answered[0], answered[-1])
        plot = pictures.curve("Rate", found.unit, axis, points, asked, self.limit.value, valid)
        line = replace(plot.lines[0], interval="Interval, by rule")
        return replace(plot, lines=[line], untrained="Outside the model's range")

    def reply(self) -> Reply:
        found, title = self._rate(), TITLES[self.model]
        rate = rate_words(found.rate, found.low, found.high, found.unit, "by rule")
        reply = Reply(
            f"Carbon steel corrodes at {rate}.",
            list(found.warnings),
            f"From the published model {title}.",
            assumptions=found.assumptions,
            alongs=[each for each in self.conditions if each.value is not None],
        )
        reply.judge(found.rate, found.high, self.limit.value, found.unit, False)
        bare = found.bare_rate if found.rate < found.bare_rate else None
        figures = [
            ("Unprotected", bare, found.unit),
            ("CO2 fugacity", found.fugacity_bar, "bar"),
            ("pH", found.ph, ""),
            ("Shear", found.shear_pa, "Pa"),
        ]
        reply.facts = [Fact(name, words.number(x), unit) for name, x, unit in figures if x]
        along = self.form.chosen(reply.alongs) or reply.alongs[0]
        self.form.along, plot = along.name, self._curve(along, found)
        reply.pictures, reply.tables = [plot], [plot.figures(("Low", "High"))]
        return reply
