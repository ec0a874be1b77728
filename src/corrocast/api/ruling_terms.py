"""Checks what a person typed for a ruling. Each refusal names the field."""

from datetime import date, datetime
from getpass import getuser
from zoneinfo import ZoneInfo

from corrocast.config.site import Site
from corrocast.domain.errors import InvalidInput
from corrocast.domain.history import RATE
from corrocast.domain.rulings import RulingKind, Signature, Terms

When = datetime | date | str
MAX_NOTE, MAX_NAME = 2000, 100  # A note is quoted in findings and notices.
_YEARS = range(1950, 2200)  # Any other year is a slip of the keyboard.


def _text(field: str, typed: str, most: int) -> str:
    """Control characters could rewrite a terminal, and line breaks could forge a line in a list."""
    text = " ".join("".join(c if c.isprintable() else " " for c in typed).split())
    if not 0 < len(text) <= most:
        raise InvalidInput(f"{field}: give a text of 1 to {most:,} characters")
    return text


def signature(site: Site, note: str, by: str | None) -> Signature:
    who = _text("by", getuser() if by is None else by, MAX_NAME)
    now = datetime.now(site.zone).replace(microsecond=0)
    return Signature(who, now, _text("note", note, MAX_NOTE))


def read_moment(field: str, given: When, zone: ZoneInfo) -> datetime | date:
    """Gives a whole day, or a time in the site's zone. Without an offset, a time is local."""
    try:
        # A date of pandas is turned into one of Python's own.
        text = given.strip() if isinstance(given, str) else given.isoformat()
        moment = datetime.fromisoformat(text) if ":" in text else date.fromisoformat(text)
        if moment.year not in _YEARS:
            raise ValueError
    except ValueError:
        raise InvalidInput(
            f"{field}: {str(given)[:80]!r} is no date or time such as 2026-05-30 or "
            "2026-05-30T14:00"
        ) from None
    if not isinstance(moment, datetime):
        return moment
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)


def named(site: Site, circuit: str, sensor: str | None) -> tuple[str, str | None]:
    """Takes `a.steel`, as alerts and problems name a probe, for that probe of that circuit."""
    if circuit not in site.circuits and (target := site.probe_targets.get(circuit)):
        return target.asset, target.key if sensor in (None, "", RATE) else sensor
    return circuit, sensor or None


def circuit_terms(
    site: Site, kind: RulingKind, circuit: str, sensor: str | None, start: When, end: When | None
) -> Terms:
    from corrocast.screening.clock import end_of, instant

    zone, today = site.zone, site.today()
    first = read_moment("at" if kind == "cleaning" else "from", start, zone)
    last = read_moment("to", end, zone) if end else today if kind == "trust" else None
    reach = max(end_of(moment, zone) for moment in (first, last or first))
    if kind in ("trust", "cleaning") and reach > end_of(today, zone):
        # Trust that ran on would hide the day on which the probe does fail.
        what = "trust readings" if kind == "trust" else "record a cleaning"
        raise InvalidInput(f"nobody can {what} of a day after today, {today}")
    if last and end_of(last, zone) <= instant(first, zone):
        raise InvalidInput("to: the period ends before it begins")
    circuit, sensor = named(site, circuit, sensor)
    return Terms(kind, circuit, None if kind == "cleaning" else sensor, first, last)
