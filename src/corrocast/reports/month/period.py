"""The days that a month's report covers."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Self

from corrocast.domain.errors import InvalidInput

_MONTH = re.compile(r"((?:19|2\d)\d\d)[-/](0?[1-9]|1[0-2])")


@dataclass(frozen=True)
class Month:
    first: date
    last: date

    @classmethod
    def named(cls, name: str | date | None, today: date) -> Self:
        """Without a name it is the last whole month. Today is not over, so it is left out."""
        if name is None:
            name = today.replace(day=1) - timedelta(1)
        text = f"{name:%Y-%m}" if isinstance(name, date) else str(name).strip()
        if not (match := _MONTH.fullmatch(text)):
            raise InvalidInput(f"month: {text[:40]!r} is no month; write it as {today:%Y-%m}")
        first = date(int(match[1]), int(match[2]), 1)
        if first >= today:
            raise InvalidInput(f"month: no day of {first:%Y-%m} has ended yet")
        end = first.replace(day=monthrange(first.year, first.month)[1])
        return cls(first, min(end, today - timedelta(1)))

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def whole(self) -> bool:
        return (self.last + timedelta(1)).day == 1

    @property
    def previous(self) -> "Month":
        return Month.named(None, self.first)

    def day(self, place: int) -> date:
        return self.first + timedelta(int(place))
