"""Refuses unknown keys in every table of `site.toml`, and suggests the nearest known one.

The docstring under each key is its meaning in the manual and in editors; see `schema.py`.
"""

from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import BaseModel, ConfigDict, model_validator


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
