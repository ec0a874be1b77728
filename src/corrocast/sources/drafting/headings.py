"""Guesses a column's unit, its kind and its role in a file from its heading."""

import re
import unicodedata

from corrocast.domain.kinds import KINDS
from corrocast.domain.units import conversion

# These are matched against the heading's words, in this order.
_KIND_WORDS = {
    "rate": r"corro\w*|korros\w*|\blpr\b|\bcr \d|^cr$|^rate$|\bcorr\b|metal loss|\bmpy\b|\bv ?corr",
    "orp": r"\borp\b|redox",
    "ph": r"\bph\b",
    "chlorine": r"chlorine|\bcl 2\b|\bfrc\b|\bfac\b|\bcloro\b|free cl\b",
    "chloride": r"chloride?s?\b|cloruro|\bcl\b",
    "conductivity": r"conductiv|\bcond\b|leitf",
    "co2_pressure": r"\bp? ?co 2\b",
    "total_pressure": r"total pressure",
    "temperature": r"\btemp|^t[it] \d|^t$",
    "velocity": r"veloc|flow speed",
    "flow": r"flow|caudal|durchfluss|^f[it] \d",
    "duration": r"duration|exposure|immersion|^(test )?(time|days|hours|years)$",
    "chromium": r"chromium|^cr$",
    "running": r"running|in service|\b(pump|fan)\b.*\b(on|run|status|state)\b",
    "maintenance": r"maint",
    "material": r"material|steel|alloy|grade|^metal(lurgy)?$",
}
_KIND_BY_UNIT = ("rate", "conductivity", "temperature", "flow", "velocity", "orp")
_MASS = r"(?=.*\b(mass|weight|wt|[mw])\b).*\b({})\b"
_ROLE_WORDS = {
    "time": r"time|date|stamp|fecha|hora|zeit|datum|^ts$",
    "tag": r"tag|name|variable|parameter|point|item|sensor|signal|channel",
    "value": r"value|^val$|result|reading|valor|wert",
    "quality": r"qualit|calidad|validity|status|flag|^q$",
    "unit": r"^(eng\w* )?units?$|^uom$|einheit|unidad",
    "description": r"descr",
    "counter": r"^(record|index|row|no|nr|n|fold|unnamed.*|replicate|rep|)$|\b(qual|quality|flag)$",
    "remark": r"note|comment|remark|operator|technician|analyst",
    "id": r"^(coupon|specimen|sample|run|test)( (id|no|nr|number|name))?$|^id$",
    "group": r"^(group|condition)( id)?$",
    "before": _MASS.format("before|initial|start|0"),
    "after": _MASS.format("after|final|end|1"),
    "start": r"\bin\b|install|insert|start|\bfrom\b",
    "end": r"\bout\b|remov|retriev|pull|\bend|\bto\b",
    "blank": r"blank",
    "loss": r"(mass|weight|wt) loss",
    "area": r"\barea\b",
    "length": r"length",
    "width": r"width",
    "thickness": r"thick",
    "hole": r"\bhole\b",
    "density": r"density",
    "outcome": r"\bpit|\bloss\b|penetration",
}
_SPELLINGS = {
    **dict.fromkeys(("c", "°c", "oc", "degc", "celsius"), "degC"),
    **dict.fromkeys(("f", "°f", "of", "degf", "fahrenheit"), "degF"),
    **dict.fromkeys(("mmpy", "mmy", "mm/yr", "mm/year"), "mm/y"),
    **dict.fromkeys(("um/yr", "um/year", "umy"), "um/y"),
    **dict.fromkeys(("mils/yr", "mil/y"), "mpy"),
    **dict.fromkeys(("wt%", "wt.%"), "%"),
    **dict.fromkeys(("d", "days"), "day"),
    **dict.fromkeys(("h", "hr", "hrs", "hours"), "hour"),
    **dict.fromkeys(("yr", "years"), "y"),
    **dict.fromkeys(("umho/cm", "umhos/cm", "umho", "umhos"), "uS/cm"),
    **dict.fromkeys(("sqin", "sq.in", "sq.in."), "in2"),
    **dict.fromkeys(("sqcm", "sq.cm"), "cm2"),
    **dict.fromkeys(("gm", "gms", "grams"), "g"),
    "m3h": "m3/h",
    "mgl": "mg/L",
    "uscm": "uS/cm",
    "feet": "ft",
}
_UNITS = (
    "mpy mm/y mm/a um/y um/a mV V uS/cm mS/cm S/m mg/L g/L ug/L ppm ppb m3/h m3/s L/s L/min gpm "
    "m/s ft/s MPa kPa Pa bar mbar psi psia atm K % g mg kg mm cm um nm m in ft mil mils cm2 mm2 m2 "
    "in2 g/cm3 kg/m3 y min NTU"
)
_SPELLINGS |= {unit.lower(): unit for unit in _UNITS.split()}


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("μ", "u")


def known_unit(text: str) -> str | None:
    text = _plain(text).strip(" ()[]")
    if text in ("ms", "Ms"):
        return None
    return _SPELLINGS.get(re.sub(r"[\s^]", "", text.lower()).replace("_", "/"))


def split_unit(heading: str) -> tuple[str, str | None]:
    """Parts the name from the unit in "Temp (°C)", "Temp, °C (S/N 7)" or "rate_mm_y"."""
    heading = " ".join(_plain(heading).split())
    for pattern in (r"[\[(]([^\])]+)[\])]", r",\s*([^,(]+)", r"\s(?:in\s|/\s)?(\S+)$"):
        for found in re.finditer(pattern, heading):
            if unit := known_unit(found[1]):
                bare = pattern.startswith(r"\s") and re.fullmatch(r"(?i)in|of|[a-z]", found[1])
                if heading[: found.start()].strip() and not bare:
                    return heading[: found.start()].strip(), unit
    for found in re.finditer("_", heading):
        ending = heading[found.end() :].replace("_per_", "_")
        if found.start() and ending.lower() not in ("in", "min") and (unit := known_unit(ending)):
            return heading[: found.start()], unit
    return heading, None


def words(text: str) -> str:
    """Gives the text in lower case, with one space wherever a name is divided."""
    text = re.sub(r"pH", " ph ", _plain(text))
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)", " ", text)
    return " ".join(re.findall(r"[^\W_]+", text.lower()))


def has_role(name: str, role: str) -> bool:
    return bool(re.search(_ROLE_WORDS[role], words(name)))


def measures(unit: str | None, like: str | None) -> bool:
    try:
        return bool(unit and like and conversion(unit, like))
    except ValueError:
        return False


def kinds_for(name: str, unit: str | None, description: str = "") -> list[str]:
    """Gives the possible kinds, the likeliest first, without those that the unit contradicts."""
    named = [
        kind
        for text in (words(name), words(description))
        for kind, pattern in _KIND_WORDS.items()
        if re.search(pattern, text)
    ]
    if re.search(r"\bph\b", words(name)) and unit == "mV" and "orp" not in named:
        return []  # These are an electrode's raw millivolts.
    if "chromium" in named and unit is None and words(name) == "cr":
        named.remove("rate")
    by_unit = [k for k in _KIND_BY_UNIT if measures(unit, KINDS[k].unit)]
    if "rate" in by_unit:  # A rate and a velocity are both a length over a time.
        yearly = unit == "mpy" or str(unit).endswith(("/y", "/a"))
        return ["rate" if yearly else "velocity"]
    fitting = [
        kind
        for kind in named
        if not unit or measures(unit, KINDS[kind].unit) or (kind == "rate" and measures(unit, "mm"))
    ]
    return fitting + [kind for kind in by_unit if kind != "orp" or unit == "mV"]
