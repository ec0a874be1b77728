"""Lives and dates in words, the same in the terminal and on the page."""

from datetime import date


def years_text(years: float | None) -> str:
    if years is None:
        return "unknown"
    if years > 1000:
        return "over 1,000 years"
    return f"{years:.{2 if 0 < years < 1 else 1}f} years"


def date_text(day: date | None, years: float | None) -> str:
    return str(day) if day else "unknown" if years is None else "after 9999"
