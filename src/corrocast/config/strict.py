"""Refuses unknown keys in every table of `site.toml`, and suggests the nearest known one.

The docstring under each key is its meaning in the manual and in editors; see `schema.py`.
"""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from corrocast.domain.errors import InvalidInput

_Model = TypeVar("_Model", bound=BaseModel)


def suggest(name: str, known: Iterable[str]) -> str:
    """Gives the end of a message about a mistyped name."""
    by_case = {key.lower(): key for key in known}
    if nearest := get_close_matches(name[:80].lower(), by_case, n=1, cutoff=0.5):
        return f"did you mean {by_case[nearest[0]]!r}?"
    return f"choose from {', '.join(by_case.values())}" if by_case else "none is declared"


class Strict(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        serialize_by_alias=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _name_the_nearest_key(cls, table: object) -> object:
        if isinstance(table, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in table:
                if key not in known:
                    raise ValueError(f"unknown key {str(key)[:80]!r}; {suggest(str(key), known)}")
        return table


_IN_PLAIN_WORDS = {
    "missing": "missing",
    "tuple_type": "must be a list, in [ ]",
    "model_type": "must be a table of keys, in { }",
}


def describe(error: ValidationError) -> str:
    """Gives Pydantic's findings as lines of `key.path: what is wrong`."""
    lines = []
    for fault in error.errors():
        where = ".".join(str(part) for part in fault["loc"])
        what = _IN_PLAIN_WORDS.get(fault["type"]) or fault["msg"].removeprefix("Value error, ")
        lines.append(f"{where}: {what}" if where else what)
    return "\n".join(lines)


def read_question(model: type[_Model], keys: Mapping[str, object]) -> _Model:
    """Raises InvalidInput, with a line for each key that is wrong."""
    try:
        return model.model_validate(keys)
    except ValidationError as error:
        raise InvalidInput(describe(error)) from None
