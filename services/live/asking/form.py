"""A form reads its fields from the page's address, so that every answer can be bookmarked."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal
from urllib.parse import parse_qsl, urlencode

from corrocast.api.listing import describe_input
from corrocast.assessment.cause_words import amount
from corrocast.assessment.given_values import Amount, refuse_impossible, set_to
from corrocast.config.variable import Variable
from corrocast.domain.errors import InvalidInput
from corrocast.records.card import ModelCard

_SPACED = re.compile(r"(?<=\d)[\s'](?=\d{3}\b)")  # Thousands are also written as 5 000 or 5'000.
_CONTINENTAL = re.compile(r"\d{1,3}(\.\d{3})+,\d+")  # Such as 1.234,5.
_FRACTION = re.compile(r"^(?:(\d{1,3})[ -])?(\d{1,2})/([1-9]\d?)(?!\d)")  # Such as 4 1/2.
_ROW = re.compile(r"^(rows\[0\]\.|conditions\.0[.:] ?|throughout\.)")  # A form has only one row.
_SURVEYED = re.compile(r"^surveys\.0(?:\.(\w+))?: ")
SURVEY = "survey."  # This is the prefix of a survey's fields.


def _decimal(found: re.Match[str]) -> str:
    return f"{int(found[1] or 0) + int(found[2]) / int(found[3]):.12g}"


def plain_digits(text: str) -> str:
    """Rewrites the spellings that only people use. `Amount` reads the rest."""
    text = _FRACTION.sub(_decimal, re.sub(r'\s*["″”]$', " in", text))
    return _CONTINENTAL.sub(lambda found: found[0].replace(".", ""), _SPACED.sub("", text))


@dataclass
class Field:
    """A `number` is converted to the variable's unit, while a `measure` keeps the one typed."""

    key: str
    label: str
    kind: Literal["number", "measure", "menu", "date", "text"] = "number"
    variable: Variable = field(default_factory=Variable)
    default: str = ""
    options: dict[str, str] = field(default_factory=dict)
    trained: tuple[float, float] | None = None
    note: str = ""
    placeholder: str = ""
    prefix: str = ""  # It keeps the keys that users chose apart from the page's own.
    required: bool = False
    inherited: bool = False  # Its default is the site's, which a bookmark must go on following.
    curved: bool = True  # A curve can be drawn along it.
    typed: str = ""
    value: Any = None
    echo: str = ""  # It says how a text was read, where it could have meant something else.
    fault: str = ""

    @classmethod
    def of_input(cls, card: ModelCard, key: str, prefix: str, default: object = "") -> "Field":
        variable = card.spec.inputs[key]
        listed = describe_input(card.spec, variable, seen := card.ranges[key])
        made = cls(key, key, variable=variable, default=str(default), prefix=prefix)
        if variable.nature.text:
            made.kind = "menu"
            made.options = {
                level: level if level in seen.levels else f"{level} (untested)"
                for level in listed["levels"]
            }
        elif seen.low is not None and seen.high is not None:
            made.trained = seen.low, seen.high
            made.note = f"Trained on {amount(seen.low)} to {amount(seen.high)}."
        if isinstance(default, float):
            made.default = f"{default:.10g}"
        return made

    @property
    def name(self) -> str:
        return self.prefix + self.key

    @property
    def is_kept(self) -> bool:
        """Says whether the address must hold it."""
        if self.inherited:
            return self.typed not in ("", self.default)
        return bool(self.typed or self.default)

    def number_and_unit(self) -> tuple[float, str | None]:
        """Gives where the field stands on a curve, also while it has the site's value."""
        value = self._read(self.default) if self.value is None else self.value
        if self.kind == "number":
            return value, self.variable.unit
        given = Amount.of(self.key, value)
        return given.number, given.unit

    def _read(self, typed: str) -> Any:
        text, unit = plain_digits(typed), self.variable.unit or ""
        if self.kind == "menu":
            if typed not in self.options:
                raise InvalidInput("choose one from the menu")
            return typed
        if self.kind == "date":
            try:
                return date.fromisoformat(typed)
            except ValueError:
                raise InvalidInput("write a date such as 2021-01-31") from None
        if self.kind == "text":
            return text
        try:
            given = Amount.of(self.key, text)
        except InvalidInput:
            example = self.default or f"2.5 {unit}".strip()
            raise InvalidInput(f"this is no number; write one such as {example}") from None
        if given.is_multiple or (given.sign == "+" and self.kind == "measure"):
            raise InvalidInput("write the value itself, and no change")
        value: str | float
        if self.kind == "measure":
            bare, value = f"{given.number:.12g}", f"{given.number:.12g} {given.unit or unit}"
            shown = value
        else:
            refuse_impossible(
                self.key, self.variable, value := set_to(self.key, self.variable, text)
            )
            bare, shown = f"{value:.12g}", f"{value:.6g} {unit}".strip()
        if typed not in (bare, shown, self.default):
            self.echo = f"Read as {shown}."
        return value

    def fill(self, query: Mapping[str, str]) -> None:
        self.typed = query.get(self.name, self.default).strip()
        if not (self.is_kept and self.typed):
            self.fault = "this is needed" if self.required and not self.inherited else ""
            return
        try:
            self.value = self._read(self.typed)
        except InvalidInput as error:
            self.fault = str(error).removeprefix(f"{self.key}: ")


@dataclass
class Group:
    title: str
    fields: list[Field]
    folded: bool

    @property
    def is_open(self) -> bool:
        return any(each.fault or each.typed != each.default for each in self.fields)


class Form:
    def __init__(self, query: Mapping[str, str], subject: dict[str, str]) -> None:
        self.query, self.subject, self.along = query, subject, query.get("along", "")
        self.groups: list[Group] = []
        self.faults: list[str] = []  # These belong to no one field.

    def add(self, title: str, *fields: Field, folded: bool = False) -> list[Field]:
        for each in fields:
            each.fill(self.query)
        if fields:
            self.groups.append(Group(title, list(fields), folded))
        return list(fields)

    @property
    def fields(self) -> list[Field]:
        return [each for group in self.groups for each in group.fields]

    @property
    def is_sound(self) -> bool:
        return not (self.faults or any(each.fault for each in self.fields))

    @property
    def kept(self) -> dict[str, str]:
        return {each.name: each.typed for each in self.fields if each.is_kept}

    @property
    def portable(self) -> dict[str, str]:
        """Leaves out a model's inputs, whose bare numbers another model reads in other units."""
        return {f.name: f.typed for f in self.fields if f.is_kept and f.prefix in ("", SURVEY)}

    @property
    def state(self) -> str:
        """The page sends this back as `was`, which shows the input that has changed since."""
        return urlencode({each.name: each.typed for each in self.fields})

    def address(self, along: str = "") -> str:
        return "?" + urlencode(self.subject | self.kept | ({"along": along} if along else {}))

    def next_address(self) -> str:
        """Gives a sent form's own address, with the curve along the input that was changed."""
        was = dict(parse_qsl(self.query["was"], keep_blank_values=True))
        changed = (f for f in self.fields if f.curved and f.typed not in ("", was.get(f.name)))
        return self.address(next((each.name for each in changed), self.along))

    def chosen(self, among: list[Field]) -> Field | None:
        """Gives the field that the curve runs along, if it is one of these."""
        return next((each for each in among if each.name == self.along), None)

    def blame(self, error: InvalidInput) -> None:
        """Puts each line of the answering code's refusal beside a field that it names.

        Of several, one that was changed comes first, and then the one that is named first.
        """
        for whole in str(error).splitlines():
            line = _SURVEYED.sub(
                lambda found: f"{SURVEY}{found[1] or 'date'}: ", _ROW.sub("", whole)
            )
            places = [
                (each.typed == each.default, found.start(), -len(word), place, word)
                for place, each in enumerate(self.fields)
                for word in (each.key, each.name)
                if (found := re.search(rf"\b{re.escape(word)}\b", line, re.IGNORECASE))
                and not (each.prefix == SURVEY and word == each.key)
            ]
            if places:
                *_, place, word = min(places)
                self.fields[place].fault = line.removeprefix(f"{word}: ")
            else:
                self.faults.append(line)


def values_of(fields: list[Field]) -> dict[str, Any]:
    return {each.key: each.value for each in fields if each.value is not None}
