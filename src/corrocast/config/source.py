"""Declares where a site's data lies, and what it cannot show by itself."""

import os
import re
import unicodedata
from datetime import UTC, date, datetime
from pathlib import PureWindowsPath
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, Field, field_validator, model_validator

from corrocast.config.query import checked_query
from corrocast.config.strict import Strict, suggest

_UNSEEN = re.compile(r"[\s\x00-\x1f\u200b\ufeff]+")
_SECRET_IN_ADDRESS = re.compile(r"://[^/@]*:(?!\d+/)[^@]*@|://.*\?[\w-]+=")
_DATABASE_KEYS = ("query", "overlap_days", "history_from")


def folded(name: str) -> str:
    """Strips a name of what people type differently: case, spaces and a final full stop."""
    return _UNSEEN.sub("", unicodedata.normalize("NFKC", name).casefold()).removesuffix(".")


def fixed_part(pattern: str) -> str:
    """Gives the folder in which a pattern's wildcards begin, with its closing slash."""
    return pattern[: re.split(r"[*?\[]", pattern)[0].rfind("/") + 1]


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name or "UTC")
    except (KeyError, ValueError, OSError):
        hint = suggest(name, available_timezones())[:60]
        raise ValueError(f'unknown time zone {name!r} (UTC+1 is "Etc/GMT-1"); {hint}') from None
    return name


Zone = Annotated[str, AfterValidator(_known_zone)]


class Source(Strict):
    files: str = ""
    """The files to read, as a pattern such as `"inbox/lab/*.xlsx"`, in which `**` descends into
    folders. It is relative to the site, absolute, or an address such as
    `"s3://bucket/exports/*.csv"`, and it must hold no password. Give this or `database`."""
    database: str | None = None
    """The name of the environment variable that holds a database's SQLAlchemy URL. It needs
    `query`."""
    query: Annotated[str, AfterValidator(checked_query)] | None = None
    """One `SELECT`, whose result may be wide or long. In it, `:since` stands for the time from
    which rows are wanted."""
    overlap_days: int = Field(default=7, ge=0, le=36_500)
    """How many days before the newest stored readings each night asks the database again. A week
    covers most late entries."""
    history_from: date = date(1900, 1, 1)
    """The value of `:since` in the first fetch from the database. Every database's type of date
    reaches back to the default."""
    timeout_seconds: float = Field(default=300, gt=0, le=86_400)
    """The longest wait for one piece of a query's result, one listing of remote files, or one
    remote file."""
    time: str | Annotated[tuple[str, ...], Field(min_length=1, max_length=6)] | None = None
    """The column of time stamps, or `"column 1"` if it has no heading of its own. A list names up
    to six columns with the date first, such as `["Date", "Time"]`, `["Year", "Month", "Day",
    "Hour"]` or `["Year", "DOY", "HHMM"]`. A source of a circuit's readings needs it."""
    paired: bool | None = None
    """Set it to `true` if each column of values has its own stamps to its left. `time` then names
    the first of them. It does not go with `tag` or `quality`."""
    time_format: str | None = None
    """How the stamps are written, in the codes of `strptime`, such as `"%d/%m/%Y %H:%M"`. It
    settles the order of day and month, and ISO stamps are still read."""
    timezone: Zone | None = None
    """The time zone of this source's clock, if it is not the site's. A logger that stays at UTC+1
    all year has `"Etc/GMT-1"`."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, for files that leave it in doubt. A number that contradicts it makes its
    file unreadable."""
    encoding: str | None = None
    """The encoding of text that is not UTF-8, UTF-16 or Windows-1252, such as `"cp1251"` or
    `"shift_jis"`."""
    sheet: str | None = None
    """The sheet of a workbook to read. The default is the one with the most declared columns."""
    tag: str | None = None
    """In a long file, which has a row for each reading, the column that names what was read. It
    needs `value`."""
    value: str | None = None
    """In a long file, the column that holds the reading. It needs `tag`."""
    where: dict[str, str | int | tuple[str | int, ...]] = {}
    """Only rows that have all these cells are read, as in `{ Point = "Tower A" }`. A list accepts
    any of its entries."""
    unit_column: str | dict[str, str] | None = None
    """The column that gives each row's unit, from which the value is converted. A table names one
    for each column of values, as in `{ Iron = "Unit 1", Copper = "Unit 2" }`."""
    qualifier: str | dict[str, str] | None = None
    """The column that holds a lab's qualifier, such as `<` or `>`. A table names one for each
    column of values."""
    quality: str | None = None
    """The column of a historian's quality codes. It needs `good`."""
    good: tuple[bool | int | str, ...] = ()
    """The quality codes of readings that count: `[192]` in OPC DA, `[0]` in IP.21 and `[1]` in
    WinCC."""
    missing: tuple[float, ...] = ()
    """Further numbers that stand for no value, such as `[-1]`. Usual ones such as -9999 are known
    already."""
    renamed: dict[str, str] = {}
    """Other names that the files use, each with the declared column that it stands for. `{
    "AI-101B" = "AI-101" }` continues the history of a renamed tag."""
    formerly: tuple[str, ...] | None = None
    """The earlier names of this source, whose stored history it takes over. An empty list says that
    it is a new feed."""
    simulated: bool = False
    """Set it to `true` to label everything that is made from this source as simulated."""
    credit: str | None = None
    """Whose data this is, for the reports to say."""

    @field_validator("files")
    @classmethod
    def _a_pattern(cls, pattern: str) -> str:
        if _SECRET_IN_ADDRESS.search(pattern):
            raise ValueError(
                "must hold no password or token, since reports name the files. Put it in the "
                "environment, such as FSSPEC_SFTP_PASSWORD or AWS_SECRET_ACCESS_KEY"
            )
        path = PureWindowsPath(pattern.partition("::")[0])  # It understands both kinds of slash.
        if pattern and not path.parts[bool(path.anchor) :] and not path.drive:
            raise ValueError('must name a folder or files, such as "inbox/*.csv"')
        if path.anchor and "://" not in pattern and pattern[0] != "/" and os.name != "nt":
            raise ValueError(
                "is a Windows path. Give the place where the share is mounted, or an address "
                'such as "smb://server/share/*.csv"'
            )
        if any("**" in part and part != "**" for part in path.parts):
            raise ValueError('** stands alone between slashes, as in "inbox/**/*.csv"')
        return pattern

    @field_validator("database")
    @classmethod
    def _names_a_variable(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise ValueError(
                'must name the environment variable that holds the URL, such as "LIMS_URL", so '
                "that no password lies in the site"
            )
        return name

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
    def _one_place(self) -> Self:
        if bool(self.files) == bool(self.database):
            raise ValueError("needs either the key files or the key database")
        if self.database and not self.query:
            raise ValueError('database needs the key query, such as "select * from results"')
        for key in _DATABASE_KEYS if self.files else ():
            if getattr(self, key) != Source.model_fields[key].default:
                raise ValueError(f"{key} goes with the key database, and not with files")
        return self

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

    @property
    def is_elsewhere(self) -> bool:
        """Says whether its files lie on a share or a server, which may be down."""
        return "://" in self.files or bool(PureWindowsPath(self.files).anchor)

    def reading_keys(self) -> "Source":
        """Keeps the keys that bear on how a table is read, and none that say where it lies."""
        place = ("database", "timeout_seconds", "formerly", "simulated", "credit", *_DATABASE_KEYS)
        defaults = {key: Source.model_fields[key].default for key in place}
        return self.model_copy(update=defaults | {"files": "*"})

    def names_of(self, column: str) -> list[str]:
        """Gives a declared column and the other names that it has in this source's files."""
        others = [old for old, new in self.renamed.items() if folded(new) == folded(column)]
        return [column, *others]
