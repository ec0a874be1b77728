"""Reads a steel's chromium and its grade from its name."""

import re
from collections.abc import Iterable

from corrocast.config.co2 import is_carbon_steel
from corrocast.config.draft import Draft
from corrocast.config.placeholders import NO_VALUE
from corrocast.config.source import folded
from corrocast.config.study import CASING_STEELS
from corrocast.config.well_keys import WellKeys

# Only the oilfield's own classes count, since in 42CrMo4 and 2Cr13 the number is the carbon.
_CLASS = re.compile(
    r"(?i)(?<![\d.])(0\.5|[1359]|1[357]|2[258]) ?%? ?cr"
    r"(?:[ms]?-?(?:[lp]?(?:80|85|9[05]|110|125|140)))?(?![a-z]|-?\d)"
)
_STAINLESS = {"304": 18, "316": 17, "410": 12, "420": 13, "2205": 22, "2507": 25}


def chromium_of(name: str) -> float | None:
    if found := _CLASS.search(name):
        return float(found[1])
    found = re.fullmatch(r"(?i)(?:ss|aisi|duplex)? ?(\d{3,4})l? ?(?:ss)?", name)
    if found and found[1] in _STAINLESS:
        return _STAINLESS[found[1]]
    return 0 if is_carbon_steel(name, {}) else None


def grade_of(name: str) -> str | None:
    """Gives the grade as a well's key would read it."""
    try:
        return WellKeys.model_validate({"grade": name}).grade
    except ValueError:
        return None


def grade_within(name: str) -> str | None:
    """Gives L80 for "L80-13Cr" and "API 5CT L-80 Type 1"."""
    found = re.findall(r"(?<![A-Z])[A-Z]-?\d{2,3}(?!\d)", name.upper())
    return next(filter(None, map(grade_of, found)), None)


def draft_materials(draft: Draft, names: Iterable[str]) -> None:
    """The first spelling of each name counts."""
    spelled: dict[str, str] = {folded(name): name for name in CASING_STEELS}
    for name in filter(None, names):
        spelled.setdefault(folded(name), name)
    if new := [name for name in spelled.values() if name not in CASING_STEELS]:
        draft.table("materials")
    for name in new:
        if (chromium := chromium_of(name)) is None:
            draft.set(name, {"chromium": NO_VALUE}, "its name does not show the percentage")
        else:
            draft.set(name, {"chromium": chromium}, "the nominal percentage, from its name")
