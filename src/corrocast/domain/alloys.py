"""Knows the alloys of coupons by the names that people type, each with its metal and density."""

import re
from dataclasses import dataclass
from typing import Literal, get_args
from unicodedata import normalize

Metal = Literal[
    "carbon_steel",
    "copper_alloy",
    "stainless_steel",
    "aluminium",
    "galvanized_steel",
    "nickel_alloy",
    "titanium",
    "lead",
]
METALS: tuple[Metal, ...] = get_args(Metal)


@dataclass(frozen=True)
class Alloy:
    metal: Metal
    density: float  # This is in g/cm³.


# Each line holds a density, the grades that have it, and after a bar the words for such an alloy.
# A galvanized coupon loses its coating, so it has the density of zinc.
_TABLE: dict[Metal, str] = {
    "carbon_steel": """
        7.86 1005 1008 1010 1015 1018 1020 1025 1030 1035 1040 1045 4130 4140 a36 a53 a106 a106b
        7.86 a179 a285 a516 s235 s235jr s275 s355 st37 q235 k02600 k03006 k02700 h40 j55 k55 n80
        7.86 l80 c90 t95 p110 q125 x42 x52 x60 x65 x70 x80 3cr p1103cr 5cr
        7.86 | carbonsteel mildsteel lowcarbonsteel cs ms lcs mild steel iron
        7.20 | castiron greyiron grayiron greycastiron graycastiron ductileiron
    """,
    "copper_alloy": """
        8.94 101 102 110 122 | copper cu copperalloy etp dhp
        8.94 706 715 9010 | cuni cupronickel coppernickel
        8.75 230 | redbrass
        8.52 443 444 445 | admiralty admiraltybrass
        8.50 260 268 270 360 7030 | brass yellowbrass cartridgebrass
        8.40 280 464 | muntz muntzmetal navalbrass
        8.33 687 | aluminiumbrass albrass
        8.86 510 | bronze phosphorbronze
        7.78 613 614 | aluminiumbronze albronze
    """,
    "stainless_steel": """
        7.94 304 304l 321 s30400 s30403 s32100 14301 14307 | stainless stainlesssteel ss
        7.98 316 316l 316ti 317 317l 904l s31600 s31603 s31703 14401 14404
        7.80 2205 2507 s31803 s32205 s32750 14462 22cr 25cr | duplex superduplex
        7.70 410 420 430 s41000 s42000 s43000 13cr p11013cr l8013cr
        7.67 9cr p1109cr l809cr
    """,
    "aluminium": """
        2.70 1100 3003 5052 6061 6061t6 6063 | aluminium al
        2.80 2024 2024t3 7075 7075t6
    """,
    "galvanized_steel": "7.13 | galvanized galvanizedsteel galv galvsteel hdg zinc zn",
    "nickel_alloy": """
        8.89 n02200 c276 n10276 | nickel nickelalloy hastelloy
        8.84 n04400 monel400 | monel
        8.44 n06600 n06625 inconel600 inconel625 | inconel
        8.14 n08825 incoloy825
    """,
    "titanium": "4.54 r50400 | titanium ti",
    "lead": "11.33 | lead pb",
}
# These stand before a grade and say only which standard it is from.
_STANDARD = re.compile(r"(?:uns|aisi|sae|astm|api|type|alloy|grade|en)*")
# These wrap a grade of one metal only, as in G10100, CDA443 and A96061. So C1100 is no aluminium.
_WRAPPED: dict[Metal, re.Pattern[str]] = {
    "carbon_steel": re.compile(r"g(\d{4})0|c(\d{4})"),
    "copper_alloy": re.compile(r"(?:cdac?|c)(\d{3})(?:00)?"),
    "aluminium": re.compile(r"(?:a9|aa)(\d{4})(?:t\d+)?"),
}
_STAINLESS = ("steel", "stainless_steel")  # "304 steel" is no contradiction.


def _names(side: int) -> dict[str, Alloy]:
    lines = ((metal, line) for metal, text in _TABLE.items() for line in text.strip().splitlines())
    return {
        name: Alloy(metal, float(density))
        for metal, line in lines
        for density, names in [line.split(maxsplit=1)]
        for name in names.partition("|")[side].split()
    }


_GRADES, _WORDS = _names(0), _names(2)


def _grade(text: str) -> Alloy | None:
    text = _STANDARD.sub("", text, count=1)
    for metal, pattern in _WRAPPED.items():
        wrapped = pattern.fullmatch(text)
        alloy = _GRADES.get(next(filter(None, wrapped.groups()))) if wrapped else None
        if alloy and alloy.metal == metal:
            return alloy
    return _GRADES.get(text)


def find_alloy(name: str) -> Alloy | None:
    """Takes a grade, a word, or both if they agree, as in "Mild steel (C1010)" or "SS316L"."""
    text = re.sub(r"[\W_]+", "", normalize("NFKC", name[:80]).casefold())
    text = text.replace("aluminum", "aluminium").replace("galvanised", "galvanized")
    if known := _WORDS.get(text) or _grade(text):
        return known
    for word, general in _WORDS.items():
        for rest in {text.removeprefix(word), text.removesuffix(word)} - {text}:
            if rest == "7030" and general == _WORDS["cupronickel"]:  # Brass is 70/30 as well.
                return general
            exact = _grade(rest)
            if exact and (exact.metal == general.metal or (word, exact.metal) == _STAINLESS):
                return exact
    return None


def metal_words(metal: str) -> str:
    return metal.replace("_", " ")
