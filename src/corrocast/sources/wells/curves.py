"""Finds a log's curves by their declared names or their usual mnemonics."""

import re
from dataclasses import dataclass
from unicodedata import normalize

from corrocast.config.fleet import Column, LogKeys
from corrocast.config.source import folded
from corrocast.domain.units import conversion
from corrocast.sources.formats.grid import Unreadable

FEWEST_FINGERS = 8  # Fewer curves with a number are something else.
_BORE = r"(?:id|dia|diam|diameter|d|bore|cal|(?:inside|internal|inner)diameter)"
_WALL = r"(?:th|thk|thick|thickness|wt|wall|wallthickness)"
_MOST, _LEAST = "(?:max|mx|maximum|largest)", "(?:min|mn|minimum|least)"
_MEAN = "(?:av|ave|avg|average|mean)"
_USUAL = {
    "depth": r"dept|depth|md|measureddepth|depthmd",
    "max_bore": rf"(?:{_BORE}{_MOST}|{_MOST}{_BORE})\d?",
    "mean_bore": f"{_BORE}{_MEAN}|{_MEAN}{_BORE}|id|cali|cal|caliper|bore",
    "min_wall": rf"(?:{_WALL}{_LEAST}|{_LEAST}{_WALL})\d?",
    "mean_wall": f"{_WALL}{_MEAN}|{_MEAN}{_WALL}|{_WALL}",
    "fingers": r"(?:finger|fing|radius|rad|r|f|arm)\d+",
    "well": r"well|wellname",
    "date": r"date|logdate|surveydate",
}
_EXTREMES = ("max_bore", "min_wall")
MEASURES = ("max_bore", "mean_bore", "min_wall", "mean_wall", "fingers")
# Loggers write units in capitals, and F for feet.
_UNITS = {
    **dict.fromkeys(("f", "ft", "feet", "foot"), "ft"),
    **dict.fromkeys(("in", "inch", "inches", '"'), "in"),
    **dict.fromkeys(("m", "meter", "meters", "metre", "metres"), "m"),
    **{unit: unit for unit in ("mm", "cm", "mil")},
}
_UNIT_AFTER = re.compile(r"(.+?)\s*(?:[(\[]\s*([^()\[\]]*?)\s*[)\]]|[ _.,](m|ft|in|mm|cm))", re.I)


@dataclass(frozen=True)
class Curve:
    place: int
    name: str
    unit: str | None

    def scale(self, key: str, into: str) -> float:
        try:
            if self.unit:
                return conversion(self.unit, into)[0]
        except ValueError as error:
            raise Unreadable(f"{self.name}: {error}") from None
        raise Unreadable(
            f"the unit of {self.name!r} is not known. Under the log in site.toml, add "
            f'{key} = {{ column = "{self.name}", unit = "..." }}'
        )


def length_unit(text: str) -> str | None:
    return _UNITS.get(text.strip(" ()[]").lower())


def _stem(heading: str) -> tuple[str, str | None]:
    """Gives a heading's letters and digits without its unit, and the unit."""
    found = _UNIT_AFTER.fullmatch(normalize("NFKC", heading).strip())
    name, unit = (found[1], length_unit(found[2] or found[3] or "")) if found else (heading, None)
    return re.sub(r"[\W_]", "", folded(name)), unit


def find_curves(headings: list[str], units: list[str], keys: LogKeys) -> dict[str, list[Curve]]:
    """Gives the curves of each key. The file's own unit wins, as one entry may cover many files."""
    stems, found = [_stem(heading) for heading in headings], {}
    for key, usual in _USUAL.items():
        given, places = getattr(keys, key), []
        if isinstance(given, Column):
            own = re.escape(_stem(given.column)[0]) + r"\d+" * (key == "fingers")
            places = [at for at, (stem, _) in enumerate(stems) if re.fullmatch(own, stem)]
            places.sort(key=lambda at: folded(headings[at]) != folded(given.column))
        declared = given.unit if places else None
        places = places or [at for at, (stem, _) in enumerate(stems) if re.fullmatch(usual, stem)]
        if len(places) >= (FEWEST_FINGERS if key == "fingers" else 1):
            first, *others = (
                Curve(at, headings[at].strip(), length_unit(units[at]) or stems[at][1] or declared)
                for at in places
            )
            # A repeat pass may have seen a pit that the first missed.
            passes = [curve for curve in others if curve.unit and key in _EXTREMES]
            found[key] = [first, *(others if key == "fingers" else passes)]
    return found


def no_measure(headings: list[str]) -> Unreadable:
    return Unreadable(
        f"no curve is known as a depth with a bore or a wall, among {', '.join(headings)[:300]}. "
        'Name them under the log in site.toml, as in max_bore = { column = "...", unit = "in" }'
    )
