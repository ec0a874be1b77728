"""Says which key of a well, of a survey or of the conditions each column may hold."""

import re
from collections import defaultdict

from corrocast.config.draft import Draft
from corrocast.config.placeholders import NO_COLUMN, NO_UNIT
from corrocast.plurals import listing
from corrocast.sources.drafting.columns import Column
from corrocast.sources.drafting.corrosion import rates_among
from corrocast.sources.drafting.headings import kinds_for, measures, says
from corrocast.sources.stamps import looks_dated
from corrocast.sources.wells.curves import length_unit

Roles = defaultdict[str, list[Column]]

WELL = r"well ?(bore)?|uwi|pozo|poco|puits|bohrung|скважина|井号|井名"
_NAMED = r"^({})( (id|name|no|nr|number|code))?$"
_WALL = r"(?!.*(loss|lost|allow|toler|coat|insul|scale)).*(wall|thick|\b(thk|wt)\b|espesor|wandd)"
_BORE = r".*(\b(id|i d|bore)\b|(inside|inner|internal) dia)"
_MEAN = r"(?=.*\b(mean|avg|average)\b)"
_INSTALLED = r"instal|complet|commission|in service|on ?stream|\brun\b|start ?up|first (oil|gas)"
_CO2 = r"\bp? ?co 2\b|carbon dioxide"
# The first that fits a column is its role. Each has a unit of its dimension, if it has one.
_TEXTS = {
    "well": _NAMED.format(WELL),
    "name": _NAMED.format("string|pipe(line)?|(flow)?line|asset|segment|api|name"),
    "grade": r"grade|grado",
    "material": r"material|metallurgy|alloy|steel|werkstoff",
}
_DATES = {
    "date": r"survey|inspect|\blog|measur|reading|caliper|\but\b|^(date|fecha|datum)$",
    "installed": _INSTALLED,
    "from": r"\bfrom\b|start|begin|since",
    "to": r"\bto\b|\bend\b|until",
}
_NUMBERS = {
    "required_wall": (r"(?=.*(\breq|retire|allowable)).*(wall|thick|\bwt\b)|^t ?min$", "mm"),
    "mean_wall": (_MEAN + _WALL, "mm"),
    "least_wall": (
        rf"^(?=.*(\bmin|measur|remain|actual|current|last|\but\b|reading)){_WALL}",
        "mm",
    ),
    "wall": (f"^{_WALL}", "mm"),
    "od": (r"\bo ?d\b|(outside|outer|external) dia|(tubing|casing) size|^diameter$", "mm"),
    "mean_bore": (_MEAN + _BORE, "mm"),
    "largest_bore": (rf"(?=.*(\bmax|measur|largest)){_BORE}", "mm"),
    "bore": (r"^((tubing|casing|pipe|nominal) )?(id|bore|(inside|inner|internal) dia\w*)$", "mm"),
    "bottom": (r"(total|well|tubing|packer|bottom\w*) depth|^td$", "m"),
    "depth": (r"^(?!.*(pit|defect|water|corros)).*(depth|\b(md|tvd|dept)\b|profund|tiefe)", "m"),
    "yield_strength": (r"yield|smys", "bar"),
    "pressure": (r"design press|\b(maop|mawp|maasp)\b|max\w* (allow|work).*press", "bar"),
    "year_installed": (rf"(?=.*\b(year|yr|date)\b).*({_INSTALLED})|^installed$", None),
    "design_factor": (r"(design|safety) factor", None),
    "co2_mole_percent": (rf"^(?!.*\b(wt|mass|p co)\b).*({_CO2})", "%"),
    "pco2": (_CO2, "bar"),
    "shear": (r"shear", "bar"),
    "total_pressure": (
        r"^(?!.*(partial|h 2|\bo 2|burst|collapse|test|annul|drop|rating)).*"
        r"(press|presion|druck|^p$|\b[fs]?(wh|th|bh)p\b)",
        "bar",
    ),
    "temperature": (r"^(?!.*(design|ambient|gradient)).*(\btemp|^t$|\b[fs]?(wh|bh)t\b)", "degC"),
    "bicarbonate": (r"bicarb|\bhco 3", "mg/L"),
    "glycol": (r"glycol|\bmeg\b", "%"),
    "inhibitor_efficiency": (r"(inhib|\bci\b).*effic", "%"),
    "inhibitor_availability": (r"(inhib|\bci\b).*avail", "%"),
}
_BY_KIND = ("ph", "chloride", "velocity", "temperature")
_OWN_UNIT = re.compile(r"""[\d.,/ -]+ ?([^\W\d]|["'°])""")


def unit_of(column: Column) -> str | None:
    """Beside a size or a depth, a last word such as "in" can only be its unit."""
    bracketed = re.search(r"[(\[](.+)[)\]]", column.heading)
    last = bracketed[1].split()[0] if bracketed and bracketed[1].strip() else column.heading
    return column.unit or length_unit(re.split(r"[\s_,]", last)[-1])


def _role(column: Column) -> str | None:
    named = re.sub(r"\s*[(\[].*|[\s_]in$", "", column.name)
    if looks_dated(column.cells) and not column.numeric:
        planned = says(named, r"next|\bdue\b|plan")
        return next((r for r, p in _DATES.items() if says(named, p) and not planned), None)
    if role := next((role for role, pattern in _TEXTS.items() if says(named, pattern)), None):
        return role
    # A size such as 3 1/2 is no plain number.
    if 2 * sum(bool(re.match(r"[-+.<]?\d", cell)) for cell in column.cells) <= len(column.cells):
        return None
    for role, (pattern, like) in _NUMBERS.items():
        unit = unit_of(column)
        if like == "%" and not unit:  # CO2 without a unit may as well be a pressure.
            fits = "%" in column.heading + "".join(column.cells)
        else:  # A wall in lb/ft is the pipe's weight.
            fits = measures(unit, like) if unit else like != "mm" or "/" not in column.heading
        if says(named, pattern) and fits and not (role == "bore" and column.is_label):
            return role
    return next((kind for kind in kinds_for(named, column.unit) if kind in _BY_KIND), None)


def roles_of(columns: list[Column]) -> Roles:
    roles, rates = Roles(list), rates_among(columns, lab=True)
    for column in (column for column in columns if column.cells):
        roles["rate" if column in rates else _role(column) or ""].append(column)
    roles["well"] = (roles["well"] or roles["name"])[:1]
    # Logs and surveys are in measured depth.
    roles["depth"] = [c for c in roles["depth"] if not says(c.name, "tvd|vert")] or roles["depth"]
    return roles


def draft_key(draft: Draft, key: str, found: list[Column], like: str | None = None) -> list[Column]:
    """Gives the column that it used. `like` is a usual unit, if the key needs one."""
    if len(found) != 1:
        choice = listing(repr(column.heading) for column in found)
        why = f"choose one of {choice}" if found else "NO column looks like it; name one"
        keys = {"column": NO_COLUMN, "unit": like and NO_UNIT}
        draft.set(key, keys, f"{why}, or write one value for all rows in place of the braces")
        return []
    (column,) = found
    unit, why = like and unit_of(column), "from the heading"
    if like and not unit and not all(map(_OWN_UNIT.match, column.cells)):
        unit, why = NO_UNIT, f'the file gives NO known unit, such as "{like}"'
    elif unit and unit != like and not measures(unit, like):
        unit, why = NO_UNIT, f"{unit} cannot be converted to {like}"
    draft.set(key, {"column": column.heading, "unit": unit}, why)
    return found
