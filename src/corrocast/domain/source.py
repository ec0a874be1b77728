"""Where a site's files lie, and what they cannot show by themselves."""

from corrocast.domain.strict import Strict


class Source(Strict):
    files: str
    time: str | None = None
    time_format: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    tag: str | None = None
    value: str | None = None
    quality: str | None = None
    good: tuple[int | str, ...] = ()
    simulated: bool = False
    credit: str | None = None
