"""Turns a unit as the trade writes it into one that Pint reads as the trade means it."""

import re
import unicodedata

IN_UNIT = "… in "  # This stands between a number's own note, if any, and the unit of its row.
EQUIVALENT = "eq"  # A unit such as meq/L counts charges, whatever the substance.
# Pint lacks these, or takes their names for something else.
DEFINITIONS = (
    "Mscf = 1e3 * foot ** 3",  # In the oilfield, M is a thousand and MM a million.
    "MMscf = 1e6 * foot ** 3",
    "Mbbl = 1e3 * oil_barrel",
    "MMbbl = 1e6 * oil_barrel",
    "normal_cubic_meter = 288.15 / 273.15 * meter ** 3",  # Gas volumes are compared at 15 °C.
    "german_degree = 17.848 * mg / L",  # Degrees of hardness are counted as CaCO3.
    "french_degree = 10 * mg / L",
)
# Letter case is overlooked in all of these, since no plant means megavolts or megagrams.
_WORDS = {
    "thou/year": "mpy",
    "mm/year": "mmpy mmpa mmy",
    "um/year": "umpy umy",
    "inch/year": "ipy",
    "thou": "mil mils",  # Pint's mil is an angle.
    "year": "y yr yrs year years",
    "month": "mo month months",
    "day": "d day days",
    "hour": "h hr hrs hour hours",
    "minute": "min mins",
    "second": "sec secs",
    "mg/L": "ppm ppmw mgl",  # Plants mean parts per million in water.
    "ug/L": "ppb ppbw",
    "grain/gallon": "gpg",
    "lb/Mbbl": "ptb",
    "ug": "ug mcg",
    "mmol": "mmol",
    "um": "um micron microns",
    "L": "l lt ltr litre litres liter liters",
    "gallon": "gal gals gallon gallons usgal",
    "gallon/minute": "gpm usgpm",
    "gallon/hour": "gph",
    "gallon/day": "gpd",
    "megagallon/day": "mgd",
    "L/minute": "lpm",
    "L/second": "lps",
    "L/hour": "lph",
    "m**3/hour": "cmh",
    "ft**3/minute": "cfm scfm",
    "ft**3/second": "cfs",
    "ft/second": "fps",
    "oil_barrel": "bbl bbls barrel barrels stb",  # Pint's barrel holds 31.5 gallons, not 42.
    "oil_barrel/day": "bpd bopd bwpd blpd bfpd stbd",
    "oil_barrel/hour": "bph",
    "Mbbl": "mbbl kbbl mstb",
    "Mbbl/day": "mbpd mbopd mbwpd kbpd",
    "ft**3": "scf cf",
    "ft**3/day": "scfd",
    "Mscf": "mscf mcf",
    "Mscf/day": "mscfd mcfd",
    "MMscf": "mmscf mmcf",
    "MMscf/day": "mmscfd mmcfd",
    "uS": "us umho umhos micromho micromhos microsiemens",
    "mS": "mmho mmhos millimho millimhos",
    "S": "mho mhos",
    "psi": "psi psia psid",
    "bar": "bar bara bars",
    "kPa": "kpa kpaa",
    "MPa": "mpa mpaa",
    "ksi": "ksi kpsi",
    "inch": "in inch inches",
    "ft": "ft feet",
    "lb": "lb lbs",
    "g": "g gm gms",
    **{unit: unit.lower() for unit in ("mV", "V", "mA", "uA", "mg", "kg", "cm", "km")},
    **{unit: unit.lower() for unit in ("Pa", "hPa", "mbar", "atm", "MMbbl")},
}
_BY_WORD = {word: f"({unit})" for unit, words in _WORDS.items() for word in words.split()}
# These depend on their neighbours, so they are rewritten first, in this order.
_PHRASES = (
    (r"^(?:°|deg(?:rees?)?[._]?|o(?=[CF])) ?C(?:elsius)?$|^celsius$", "degC"),
    (r"^(?:°|deg(?:rees?)?[._]?|o(?=[CF])) ?F(?:ahrenheit)?$|^fahrenheit$", "degF"),
    (r"^°? ?dH$", "german_degree"),
    (r"^° ?fH$", "french_degree"),
    (r"^(?:(?:wt|mass|mole?|vol)\.? ?%|% ?\(?(?:wt|mass|mole?|vol|w/w|v/v)\)?|pct)$", "%"),
    (r" per ", "/"),
    (r" ?/ ?", "/"),
    (r" ?(?:@|\bat\b) ?2[05] ?°? ?C$", ""),  # Conductivity names its reference temperature.
    (r"^mg/kg$", "ppm"),
    (r"^mgal(?=/d)", "megagallon"),
    (r"(?-i:^uM$)", "micromolar"),
    (r"^sq\.? ?([a-z]+)$", r"\g<1>2"),
    (r"^kgf?/cm\^?2$", "kgf/cm2"),
    (r"^(psi|bar|[km]pa) ?\(?(?:a|abs|absolute)\)?$", r"\1"),
    (r"\bm3h\b", "m3/h"),
    (r"\bNm\^?3\b", "normal_cubic_meter"),
    (r"\bSm\^?3\b", "m3"),
    (r"^ms(?=/c?m$| c?m-1$)", "mS"),
    (r"^ds(?=/m$)", "dS"),
    (r"^s(?=/c?m$)", "S"),
    (r"(?<=/)s$", "s"),
    (r"(?<=[m)]/)a$", "year"),
    (r"(?-i:\bM[Mm](?![A-Za-z])|\bmM(?=[/\d]))", "mm"),
    (r"\bm(?=[/\d^])|(?<=/)m\b", "m"),  # Only an M that stands alone is molar.
    (r"(?-i:(?<=/)M[Ll]\b|\bM[Ll](?=/(?i:min|s|l|h)))", "mL"),
)
_GAUGE = re.compile(r"(?i)(psi|m?bar|[km]pa|kgf?/cm\^?2) ?[(_]?(?:g|ga|gauge|gage)\)?")
_SUBSTANCE = r"(?:CaCO3|HCO3|SO4|NaCl|SiO2|PO4|NO[23]|NH3|Ca|Cl)\b"
_BASIS = re.compile(rf"(?i)(.+?) ?(?:\(?\bas |[ (](?={_SUBSTANCE}))([a-z][a-z\d]*)\)?")
_BASIS_WITHIN = re.compile(rf"(?i)^([mu]?g) ?({_SUBSTANCE}) ?(/.+)")
# Pint evaluates powers, so a unit is kept short and its exponents to one digit.
_HARMLESS = re.compile(r"(?:[^\W\d_]|[_%°/() ]|\*(?!\*)|(?<=[a-zA-Z])\^?-?\d(?![\d^])){1,40}")
_SIGNS = str.maketrans({"\u03bc": "u", "\u2212": "-", "·": " ", "\u22c5": " "})


def plain(unit: str) -> str:
    """Drops what only the typeface changes, as in µ, ² and ℃."""
    text = unicodedata.normalize("NFKC", unit[:80].replace("º", "°").replace("˚", "°"))
    return " ".join(text.translate(_SIGNS).split()).removesuffix(".")


def without_basis(unit: str) -> tuple[str, str]:
    """Parts "ppm as CaCO3" into "ppm" and "caco3". "mg CaCO3/L" and meq/L name a basis too."""
    found = _BASIS.fullmatch(_BASIS_WITHIN.sub(r"\1\3 as \2", unit))
    if re.fullmatch(r"(?i)(?:meq|mval) ?/ ?l|epm", found[1] if found else unit):
        return "mg/L", EQUIVALENT
    return (found[1], found[2].lower()) if found else (unit, "")


def without_gauge(unit: str) -> tuple[str, bool]:
    """Parts "psig" into "psi" and True."""
    found = _GAUGE.fullmatch(unit)
    return (found[1], True) if found else (unit, False)


def for_pint(unit: str) -> str | None:
    """Gives None for a text that is no unit."""
    for pattern, spelled in _PHRASES:
        unit = re.sub(pattern, spelled, unit, flags=re.IGNORECASE)
    # To Pint a ppt is a picopint, and to people it is a part in a thousand or in a trillion.
    # Mm3 is a thousand cubic metres to some and a million to others, and never cubic millimetres.
    if not _HARMLESS.fullmatch(unit) or unit.lower() == "ppt" or re.match(r"mm\^?3/[dh]", unit):
        return None
    unit = re.sub(r"[A-Za-z_]+", lambda word: _BY_WORD.get(word[0].lower(), word[0]), unit)
    return re.sub(r"(?<=[a-zA-Z)])\^?(-?\d)", r"**\1", unit).replace(") (", ")*(")
