"""Declares where a site's files lie, and what they cannot show by themselves."""

import re
import unicodedata
from datetime import UTC, datetime
from pathlib import PureWindowsPath
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, Field, field_validator, model_validator

from corrocast.config.strict import Strict, suggest

_UNSEEN = re.compile(r"[\s\x00-\x1f\u200b\ufeff]+")


def folded(name: str) -> str:
    """Strips a name of what people type differently: case, spaces and a final full stop."""
    return _UNSEEN.sub("", unicodedata.normalize("NFKC", name).casefold()).removesuffix(".")


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name or "UTC")
    except (KeyError, ValueError, OSError):
        hint = suggest(name, available_timezones())[:60]
        raise ValueError(f'unknown time zone {name!r} (UTC+1 is "Etc/GMT-1"); {hint}') from None
    return name


Zone = Annotated[str, AfterValidator(_known_zone)]


class Source(Strict):
    files: str = Field(min_length=1)
    time: str | tuple[str, str] | None = None  # This is one column, or a date's and a clock's.
    paired: bool | None = None  # Each column has its own stamps, in the column to its left.
    time_format: str | None = None
    timezone: Zone | None = None  # It is needed when this source's clock is not the site's.
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    sheet: str | None = None
    tag: str | None = None
    value: str | None = None
    where: dict[str, str | int | tuple[str | int, ...]] = {}  # Only rows with these cells count.
    unit_column: str | None = None  # Each row names the unit of its value in this column.
    qualifier: str | None = None  # This column holds the `<` or `>` of a censored value.
    quality: str | None = None
    good: tuple[bool | int | str, ...] = ()
    missing: tuple[float, ...] = ()  # These stand for no value, beside the usual sentinels.
    renamed: dict[str, str] = {}  # It maps another name in the files to its declared column.
    formerly: tuple[str, ...] | None = None  # These are its earlier names; a new feed has none.
    simulated: bool = False
    credit: str | None = None

    @field_validator("files")
    @classmethod
    def _a_relative_pattern(cls, pattern: str) -> str:
        path = PureWindowsPath(pattern)  # It understands both kinds of slash.
        if path.anchor or not path.parts:
            raise ValueError('must be relative to the site, such as "inbox/*.csv"')
        if any("**" in part and part != "**" for part in path.parts):
            raise ValueError('** stands alone between slashes, as in "inbox/**/*.csv"')
        return pattern

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")
        except (LookupError, ValueError):
            raise ValueError(f'unknown encoding {name!r}; try "cp1252" or "utf-16"') from None
        return name

    @field_validator("time_format")
    @classmethod
    def _names_a_day(cls, pattern: str | None) -> str | None:
        if pattern is not None:
            sample = datetime(2021, 11, 23, tzinfo=UTC)
            try:
                whole = datetime.strptime(sample.strftime(pattern), pattern).date() == sample.date()
            except Exception:  # A repeated directive raises re.error.
                whole = False
            if not whole:
                raise ValueError('needs a year, a month and a day, such as "%d/%m/%Y %H:%M"')
        return pattern

    @model_validator(mode="after")
    def _keys_that_go_together(self) -> Self:
        if bool(self.tag) != bool(self.value):
            raise ValueError("a long layout needs both keys, tag and value")
        if self.paired and (self.tag or self.quality or self.time_columns[1:]):
            raise ValueError("paired goes with one time column, and without tag or quality")
        if self.quality and not self.good:
            raise ValueError(
                "quality needs the key good, such as good = [192] for OPC DA, [0] for IP.21 or "
                "[1] for WinCC"
            )
        if self.good and not self.quality:
            raise ValueError("good needs the key quality, the column that holds the codes")
        return self

    @property
    def time_columns(self) -> list[str]:
        return [self.time] if isinstance(self.time, str) else list(self.time or ())

    def names_of(self, column: str) -> list[str]:
        """Gives a declared column and the other names that it has in this source's files."""
        others = [old for old, new in self.renamed.items() if folded(new) == folded(column)]
        return [column, *others]
