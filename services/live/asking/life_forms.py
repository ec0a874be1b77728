"""The fields of a life: a site's well with some keys changed, or a pipe described in full."""

from collections.abc import Iterable
from dataclasses import replace

from corrocast.api.catalogue import Snapshot
from corrocast.config.co2 import published_conditions
from corrocast.config.grades import GRADES
from corrocast.config.measures import unit_of
from corrocast.config.variable import Variable
from corrocast.config.well import Well
from corrocast.services.live.asking.co2_rate import add_conditions
from corrocast.services.live.asking.form import SURVEY, Field, Form
from corrocast.services.live.asking.study_rate import factor_fields


def _measure(key: str, label: str, unit: str, default: str = "", note: str = "") -> Field:
    return Field(key, label, "measure", Variable(unit=unit), default, note=note)


def _menu(key: str, label: str, names: Iterable[str], default: str = "") -> Field:
    return Field(key, label, "menu", default=default, options={name: name for name in names})


def _sizes() -> list[Field]:
    """The defaults are an example: 4.5 in tubing."""
    grade = _menu("grade", "Grade", GRADES, "L80")
    return [
        _measure("od", "Outside diameter", "mm", "114.3"),
        replace(_measure("wall", "Nominal wall", "mm", "6.88"), required=True),
        replace(grade, options={"": "None", **grade.options}),
        _measure("pressure", "Design pressure", "bar", "350"),
        _measure("required_wall", "Required wall", "mm", note="Whatever the pressure."),
        Field("installed", "Installed", "date", curved=False),
    ]


def _rarer() -> list[Field]:
    tolerance = Field("mill_tolerance", "Mill tolerance", variable=Variable(min=0, max=0.5))
    factor = Field("design_factor", "Design factor", variable=Variable(min=0.05, max=20))
    return [
        _measure("yield_strength", "Yield strength", "MPa", note="It replaces the grade."),
        replace(factor, note="Empty: 1.1 for casing, 0.72 for line pipe."),
        replace(tolerance, placeholder="0.125", note="0 if the wall is a measured minimum."),
        replace(_measure("inspection_cap", "Longest inspection gap", "y"), curved=False),
    ]


def _inherit(each: Field, value: object) -> Field:
    """A bare number is then in the unit that the site wrote."""
    text = "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)
    each = replace(each, inherited=True, default=text)
    if each.kind == "measure" and text:
        unit = unit_of(text)
        each.variable, each.default = Variable(unit=unit), text.removesuffix(unit).strip()
    if each.kind == "menu":
        names = {name: label for name, label in each.options.items() if name}
        each.options = {text: text or "None"} | names
    each.placeholder = each.default
    return each


def add_well(form: Form, snapshot: Snapshot, well: Well) -> tuple[list[Field], list[Field]]:
    """Gives the fields of the well's keys, and those of the conditions that hold throughout."""
    sizes, shared = _sizes(), []
    if well.study and well.material:
        sizes.insert(0, _menu("material", "Material", snapshot.site.materials))
    rate = _measure("rate", "Rate", "mm/y", note="It replaces the predicted or measured one.")
    shown, rarer = ([*sizes, rate], _rarer()) if well.rate else (sizes, [*_rarer(), rate])
    keys = form.add("The well", *(_inherit(f, getattr(well, f.key)) for f in shown))
    given = well.throughout.given if well.throughout else {}
    for key in (key for key in given if not any(key in row.given for row in well.conditions)):
        if well.study and key in (card := snapshot.find(f"{well.study}/rate").model.card).ranges:
            shared.append(_inherit(Field.of_input(card, key, "in."), given[key]))
        elif well.model and (factor := published_conditions().factors.get(key)):
            shared.append(_inherit(Field(key, key, variable=factor, prefix="in."), given[key]))
    shared = form.add("Conditions, at every depth and since installation", *shared)
    more = (_inherit(each, getattr(well, each.key)) for each in rarer)
    return keys + form.add("More", *more, folded=True), shared


def add_pipe(form: Form, snapshot: Snapshot) -> tuple[list[Field], list[Field], list[Field]]:
    """Gives the fields of the pipe's keys, of its conditions and of its last survey."""
    sizes, conditions, subject = _sizes(), [], form.subject
    sizes[-1] = replace(sizes[-1], default=str(snapshot.site.today()), required=True)
    if "study" in subject:
        for each in factor_fields(snapshot.find(f"{subject['study']}/rate").model.card):
            if each.variable.kind == "material":
                sizes.insert(0, replace(each, key="material", label="Material", prefix=""))
            else:
                conditions.append(each)
    elif "pipe" in subject:
        sizes.append(_measure("rate", "Rate", "mm/y", "0.1", "Empty, the survey gives it."))
    keys = form.add("The pipe", *sizes)
    conditions = form.add("Conditions", *conditions)
    if "model" in subject:
        conditions = add_conditions(form, subject["model"], in_a_pipe=True)
    survey = form.add(
        "The last survey",
        Field("date", "Surveyed on", "date", prefix=SURVEY, curved=False),
        replace(_measure("wall", "Thinnest wall", "mm"), prefix=SURVEY, curved=False),
        folded=True,
    )
    if any(each.typed for each in survey):
        for each in (each for each in survey if not each.typed):
            each.fault = "a survey needs its date and its wall"
    return keys + form.add("More", *_rarer(), folded=True), conditions, survey
