"""Reads what the heading of a column of stamps says of its zone and of its order."""

import re
from zoneinfo import available_timezones

from corrocast.config.source import Source

_ZONE = re.compile(
    r"(?:(?i:(?<![a-z])|(?<=time)|(?<=stamp)|(?<=date))|(?<=[a-z])(?=[UG]))"
    r"(?i:utc|gmt|zulu)(?![a-z]) ?(?:([-+\u2212]) ?(\d\d?)(?::?(00|30|45))?)?(?![-+:.]?\d)"
)
# Windows names a zone by its winter offset, as in "(UTC-06:00) Central Time", in summer too.
_WINDOWS_ZONE = re.compile(r"\((?:UTC|GMT)[-+]\d\d:\d\d\) (?!(?i:time|date))\w")
_NAMED_ZONE = re.compile(r"[A-Z][a-z]+(?:/[A-Z][\w+-]+)+")
# No Etc zone lies between whole hours, and these keep their offset all year.
_PART_HOURS = {
    "+3:30": "Asia/Tehran",
    "+4:30": "Asia/Kabul",
    "+5:30": "Asia/Kolkata",
    "+5:45": "Asia/Kathmandu",
    "+6:30": "Asia/Yangon",
    "+9:30": "Australia/Darwin",
}
_ORDER = re.compile(
    r"(?i)(?<![a-z])(y{2,4}|m{1,3}|dd?)[-/._ ]?(m{1,3}|dd?)[-/._ ]?(y{2,4}|dd?)(?![a-gi-su-z])"
)
_PARTS = {
    "j": r"doy|julian|day.?of.?(the.?)?year|yday|jday",
    "y": r"year|\byr\b|\by+\b|jahr|año|\bano\b|ann[ée]e|anno|jaar",
    "m": r"month|\bmon?\b|\bmm?\b|monat|\bm[eê]s|mois|maand",
    "d": r"day|\bdd?\b|\bdy\b|\btag\b|d[ií]a|jour|giorno|\bdag\b",
}


def heading_zone(heading: str) -> str | None:
    """Gives the zone that "timestamp_utc", "Time, GMT-05:00" or "Time (Europe/Oslo)" names."""
    for name in _NAMED_ZONE.findall(heading):
        if name in available_timezones():
            return str(name)
    found = _ZONE.search(re.sub(r"(?i)^(utc|gmt)(?=time|date)", r"\1 ", heading))
    if not found or (not found[2] and "local" in heading.lower()) or _WINDOWS_ZONE.search(heading):
        return None
    if int(found[3] or 0):
        return _PART_HOURS.get(f"{found[1]}{int(found[2])}:{found[3]}")
    hours = int(found[2] or 0) * (-1 if found[1] == "+" else 1)  # Etc zones invert their signs.
    if not -14 <= hours <= 12:
        return None
    return f"Etc/GMT{hours:+d}" if hours else "UTC"


def source_zone(source: Source) -> str | None:
    """Gives the zone of a source's own clock, or None if it keeps the site's."""
    return source.timezone or next(filter(None, map(heading_zone, source.time_columns)), None)


def heading_order(heading: str) -> str | None:
    """Gives "mdy" for "Date (MM/DD/YYYY)"."""
    found = _ORDER.search(heading)
    order = "".join(part[0] for part in found.groups()).lower() if found else ""
    return order if sorted(order) == ["d", "m", "y"] else None


def date_part(heading: str) -> str:
    """Gives "y", "m" or "d" for a column of years, months or days, or "j" for days of the year."""
    words = heading.lower().replace("_", " ")
    return next((part for part, pattern in _PARTS.items() if re.search(pattern, words)), "")
