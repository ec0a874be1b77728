"""Numbers, dates and lists as a reader says them."""

import math
from collections.abc import Iterable
from datetime import date, datetime


def number(value: float) -> str:
    """Gives three significant digits, but every digit before the point."""
    if not math.isfinite(value):
        return "–"
    if isinstance(value, int) or value == 0 or 99.95 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value:#.3g}"


def percent(share: float) -> str:
    """A small share is never rounded to 0%, nor a large one to 100%."""
    if 0 < share < 0.001:
        return "under 0.1%"
    if 0.999 < share < 1:
        return "over 99.9%"
    return f"{share:.1%}".replace(".0%", "%")


def miss(error: float) -> str:
    """Words a mean |ln(predicted / measured)| as the size of a typical miss."""
    share = math.expm1(error)
    return f"{share:.1%}" if share < 0.1 else f"{share:,.0%}"


def day(when: date) -> str:
    return f"{when.day} {when:%b %Y}"


def period(start: datetime, end: datetime | None) -> str:
    first = f"{day(start)} {start:%H:%M}"
    if end is None or end == start:
        return f"on {first}"
    last = f"{end:%H:%M}" if end.date() == start.date() else f"{day(end)} {end:%H:%M}"
    return f"from {first} to {last}"


def listed(names: Iterable[str], most: int = 3) -> str:
    distinct = list(dict.fromkeys(names))
    if len(distinct) > most:
        distinct[most - 1 :] = [f"{len(distinct) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(distinct[:-1]), *distinct[-1:]]))


def sentence(text: str) -> str:
    """Adds a full stop. The first word may be a user's name, so its case stays."""
    return text if not text or text.endswith((".", "?", "!")) else f"{text}."


def with_unit(name: str, unit: str | None) -> str:
    return f"{name} ({unit})" if unit else name


def cell(value: object) -> str:
    if value is None or value == []:
        return "–"
    if isinstance(value, list):
        return " ".join(map(sentence, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return number(value)
    return f"{value:%Y-%m-%d %H:%M}" if isinstance(value, datetime) else str(value)
