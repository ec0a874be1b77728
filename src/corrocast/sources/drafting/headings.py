"""Guesses a column's unit, its kind and its role in a file from its heading."""

import re
import unicodedata

from corrocast.domain.kinds import KINDS
from corrocast.domain.units import conversion
from corrocast.sources.drafting import vocabulary
from corrocast.sources.other_waters import MAKEUP

_KIND_BY_UNIT = ("conductivity", "temperature", "flow", "velocity", "orp")
_OF_THE_CIRCUIT = ("ph", "chloride", "calcium_hardness", "alkalinity", "tds", "sulfate")
_SPELLINGS = {
    **dict.fromkeys(("c", "°c", "oc", "degc", "deg.c", "celsius", "°с"), "degC"),
    **dict.fromkeys(("f", "°f", "of", "degf", "deg.f", "fahrenheit"), "degF"),
    **dict.fromkeys(("mmpy", "mmy", "mmyr", "мм/год"), "mm/y"),
    **dict.fromkeys(("umy", "umpy", "microns/y", "micron/y"), "um/y"),
    **dict.fromkeys(("mils/y", "mil/y"), "mpy"),
    **dict.fromkeys(("wt%", "wt.%", "pct", "percent"), "%"),
    **dict.fromkeys(("mol%", "mole%", "%mol", "vol%", "%vol", "mol.%", "vol.%"), "%"),
    **dict.fromkeys(("d", "days"), "day"),
    **dict.fromkeys(("h", "hr", "hrs", "hours"), "hour"),
    **dict.fromkeys(("yr", "years"), "y"),
    **dict.fromkeys(("umho/cm", "umhos/cm", "umho", "umhos", "uscm", "мксм/см"), "uS/cm"),
    **dict.fromkeys(("sqin", "sq.in", "sq.in."), "in2"),
    **dict.fromkeys(("sqcm", "sq.cm"), "cm2"),
    **dict.fromkeys(("gm", "gms", "grams"), "g"),
    **dict.fromkeys(("mgl", "мг/л"), "mg/L"),
    "m3h": "m3/h",
    "uacm2": "uA/cm2",
    "macm2": "mA/cm2",
    "ipy": "in/y",
    "feet": "ft",
    **dict.fromkeys(("inch", "inches"), "in"),
}
_UNITS = (
    "mpy mm/y mm/a um/y um/a nm/y in/y mm/d um/d um/h nm/h mV V uS/cm mS/cm S/m mg/L g/L ug/L ppm "
    "ppb mol/L mmol/L m3/h m3/s L/s L/min L/h mL/min gpm m/s ft/s MPa kPa Pa bar mbar psi psia "
    "psig bara barg atm K % g mg kg mm cm um nm m in ft mil mils cm2 mm2 m2 in2 g/cm3 kg/m3 y min "
    "ksi gpg gph gpd bpd NTU A/cm2 mA/cm2 uA/cm2 A/m2"
)
_SPELLINGS |= {unit.lower(): unit for unit in _UNITS.split()}
_BY_CASE = {"ms": None, "Ms": None, "M": "mol/L", "mM": "mmol/L", "uM": "umol/L", "nM": "nmol/L"}
_BY_CASE |= {"uS": "uS/cm", "mS": "mS/cm"}  # Controllers leave out the centimetre.
_NUMERATOR = r"(?i)[(\[][^)\]]*$|[\s_](lbs?|[umk]?g|bbl|gal|m?mol|n?m3|k?ohm)$"
_DIMENSIONS = ("mm/y", "mg/L", "m3/h", "uS/cm", "bar")
_LENGTH = r"depth|length|height|level|width|diam|thick|dist|elev"
# A lone letter ends Pump_C as well as Temp_C, so it is a unit only after a name that suits it.
_LETTER_NEEDS = {
    **dict.fromkeys(("degC", "degF", "K"), r"temp|^t\b|\bt$|air|water|inlet|outlet|dew|bulb"),
    **dict.fromkeys(("day", "hour", "y"), r"time|duration|exposure|immersion|age|period"),
    "m": _LENGTH,
    "g": r"mass|weight|wt|loss|\b[mw]\b",
    "V": r"volt|potential|batt|^e",
}


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text.replace("º", "°")).translate(
        {0x3BC: "u", 0x2212: "-"}
    )


def known_unit(text: str) -> str | None:
    written = _plain(text).strip(" ()[]")
    return _spelled_unit(written) or _other_unit(written)


def _other_unit(text: str) -> str | None:
    """Pint knows many names that no heading means as a unit, so only these dimensions count."""
    return text if "/" in text and any(measures(text, like) for like in _DIMENSIONS) else None


def _spelled_unit(text: str) -> str | None:
    text = re.sub(r"(?i)[\s_]*(as[\s_]*)?CaCO3", "", text)
    if text in _BY_CASE:
        return _BY_CASE[text]
    text = re.sub(r"[\s_]per[\s_]|_", "/", text.lower().replace("deg_", "deg"))
    text = re.sub(r"[\s·.*]+([a-z]+)\^?-1$", r"/\1", text)  # Papers write mm·a-1.
    text = re.sub(r"/(yr|year|ano|año|an|jahr)$", "/y", re.sub(r"[\s^]", "", text))
    return _SPELLINGS.get(re.sub(r"/day$", "/d", re.sub(r"/(hr|hour)$", "/h", text)))


def split_unit(heading: str) -> tuple[str, str | None]:
    """Parts the name from the unit in "Temp (°C)", "Temp, °C (S/N 7)" or "rate_mm_y"."""
    heading = " ".join(_plain(heading).split())
    if heading.lower() in ("mpy", "mmpy"):  # A log of coupons heads its rates with the unit alone.
        return heading, known_unit(heading)
    last_words = r"\s(?:in\s|/\s)?(\S+ per \S+|deg [CF]|\S+)$"
    for pattern in (r"[\[(]([^\])]+)[\])]", r",\s*([^,(]+)", last_words, r"/(.+)$"):
        for found in re.finditer(pattern, heading):
            name, unit = heading[: found.start()].strip(), known_unit(found[1])
            bare = pattern[0] in "\\/" and re.fullmatch(r"(?i)in|of|min|[a-z]", found[1])
            if pattern[0] == "/" and re.search(_NUMERATOR, name):
                break  # The slash lies within a unit that is not known, such as lb/ft.
            if name and unit and (not bare or _suits(name, found[1], unit)):
                rest = heading[found.end() :] if pattern.startswith("[") else ""
                return f"{name}{'' if 'S/N' in rest else rest}".strip(), _molar(
                    name, unit, found[1]
                )
    for found in re.finditer("_", heading):
        name, ending = heading[: found.start()], heading[found.end() :]
        if name and ending.lower() not in ("in", "min") and (unit := known_unit(ending)):
            before = name.rpartition("_")[2]
            if "_" in name and (known_unit(before) or before.lower() == "per"):
                break  # It ends a longer unit that is not known, as in rate_g_m2_y.
            unit = _molar(name, unit, ending)
            if len(ending) > 1 or unit not in _LETTER_NEEDS or _suits(name, ending, unit):
                return name, unit
    return heading, None


def _suits(name: str, spelled: str, unit: str) -> bool:
    needs = _LETTER_NEEDS.get(unit) if len(spelled) == 1 else None
    return bool(needs and re.search(needs, words(name)))


def _molar(name: str, unit: str, spelled: str) -> str:
    """A capital M is molar, except after a length in a heading that is all in capitals."""
    return "m" if spelled == "M" and re.search(_LENGTH, words(name)) else unit


def without_accents(text: str) -> str:
    """Only Latin letters lose theirs, since other scripts need their marks."""
    parted = unicodedata.normalize("NFD", text)
    return unicodedata.normalize("NFC", re.sub(r"(?<=[A-Za-z])[\u0300-\u036f]+", "", parted))


def words(text: str) -> str:
    """Gives the text in lower case, with one space wherever a name is divided."""
    text = re.sub(r"pH", " ph ", without_accents(_plain(text)))
    text = re.sub(
        r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})|(?<=[^\W\d])(?=\d)", " ", text
    )
    return " ".join(re.findall(r"[^\W_]+", text.lower()))


def says(text: str, pattern: str) -> bool:
    return bool(re.search(pattern, words(text)))


def has_role(name: str, role: str) -> bool:
    return says(name, vocabulary.ROLES[role])


def measures(unit: str | None, like: str | None) -> bool:
    try:
        return bool(unit and like and conversion(unit, like))
    except ValueError:
        return False


def is_rate_unit(unit: str | None) -> bool:
    """A velocity is a length over a time too, but is counted in seconds."""
    return measures(unit, "mm/y") and not str(unit).endswith("/s")


def kinds_for(name: str, unit: str | None, description: str = "") -> list[str]:
    """Gives the possible kinds, the likeliest first, without those that the unit contradicts."""
    named = [
        kind
        for text in (name, description)
        for kind, pattern in vocabulary.KINDS.items()
        if says(text, pattern)
    ]
    if is_rate_unit(unit) or ("ph" in named and unit == "mV" and "orp" not in named):
        return []  # The second is an electrode's raw millivolts.
    if says(name, vocabulary.DOSE):  # A dosing pump at rest is no stopped circuit.
        named = [kind for kind in named if kind != "running"]
    # The make-up's hardness is not the circuit's, so only its conductivity has a kind.
    if says(name, MAKEUP) or says(description, vocabulary.DEPOSITED):
        named = [kind for kind in named if kind not in _OF_THE_CIRCUIT]
    fitting = [
        kind
        for kind in named
        if not unit or kind == "inhibitor" or measures(unit, KINDS[kind].unit)
    ]
    by_unit = [kind for kind in _KIND_BY_UNIT if measures(unit, KINDS[kind].unit)]
    return fitting + [kind for kind in by_unit if kind != "orp" or unit == "mV"]
