"""Writes the reference of keys and that of commands from the code. `make docs` runs it."""

import html
import json
import re
from math import inf
from pathlib import Path

import jinja2
import typer
from typer.cli import get_docs_for_click

from corrocast.cli.app import app
from corrocast.config import schema
from corrocast.config.co2 import OptionalFactor, published_conditions
from corrocast.config.schema import Schema
from corrocast.config.variable import RESERVED_KEYS
from corrocast.config.well import MAX_DEPTHS, MAX_LOGGED
from corrocast.domain.alloys import METALS
from corrocast.domain.bands import COOLING_WATER_MPY, OILFIELD_MM_Y
from corrocast.domain.kinds import KINDS, Kind

HERE = Path(__file__).parent
# A key that holds one of these tables links to its heading. Other tables are spelled out in place.
HEADINGS = {
    "Source": "Sources",
    "Circuit": "Circuits",
    "Variable": "Sensors and factors",
    "Probe": "Probes",
    "NamedProbe": "Probes",
    "UnitChange": "Unit changes",
    "Ruling": "Excluded and trusted periods",
    "Coupons": "Coupons",
    "Study": "Studies",
    "WeightLoss": "Weight loss",
    "Material": "Materials",
    "Well": "Wells",
    "Condition": "Conditions",
    "Environment": "Conditions",
    "Survey": "Surveys",
    "Fleet": "Fleets",
    "SurveySheet": "Sheets of surveys",
    "LogKeys": "Logs",
    "Policy": "Policy",
}
_TYPES = {"string": "text", "number": "number", "integer": "whole number", "boolean": "flag"}
_DATES = {schema.DAY: "date", schema.MOMENT: "time", schema.CLOCK: "time of day"}
_BOUNDS = {"minimum": "from", "exclusiveMinimum": "above", "maximum": "up to"}
_VALUES = {"str": "TEXT", "float": "NUMBER", "int": "N", "int range": "N"}
_SITE = schema.site_schema()
_TABLES = _SITE["definitions"] | {"Site": _SITE}


def _link(heading: str, words: str) -> str:
    return f"[{words}](#{heading.lower().replace(' ', '-')})"


def _span(low: float, high: float, unit: str | None = "") -> str:
    span = f"{low:,.10g} or more" if high == inf else f"{low:,.10g} to {high:,.10g}"
    return f"{span} {unit or ''}".strip() if high < inf else span


def _type_words(key: Schema, plural: str = "") -> str:
    if forms := key.get("anyOf") or key.get("allOf"):
        return " or ".join(dict.fromkeys(_type_words(each, plural) for each in forms))
    if name := key.get("$ref", "").rpartition("/")[2]:
        inline = f"`{{ {', '.join(_TABLES[name]['properties'])} }}`"
        return _link(HEADINGS[name], f"table{plural}") if name in HEADINGS else inline
    if choices := key.get("enum") or ([key["const"]] if "const" in key else []):
        named = {tuple(KINDS): _link("Kinds", "kind"), METALS: _link("Metals", "metal")}
        return named.get(tuple(choices)) or " or ".join(f'`"{each}"`' for each in choices)
    if bounds := key.get("x-quantity"):
        return f"quantity, {_span(bounds['minimum'], bounds['maximum'], bounds['unit'])}"
    kind = key["type"] if isinstance(key["type"], str) else key["type"][0]
    if kind == "array":
        most = key.get("maxItems")
        count = f"{'' if most == key.get('minItems') else 'up to '}{most:,} " if most else ""
        return f"list of {count}{_type_words(key['items'], 's')}"
    if kind == "object":
        return f"{_type_words(key['additionalProperties'], 's')} by name"
    words = _DATES.get(key.get("pattern"), _TYPES[kind]) + plural
    bounds = [f"{word} {key[bound]:,g}" for bound, word in _BOUNDS.items() if bound in key]
    return words if kind == "boolean" else " ".join([words, *bounds])


def _default(name: str, table: Schema) -> str:
    key = table["properties"][name]
    if "default" not in key:
        return "required" if name in table.get("required", ()) else ""
    bare = key.get("pattern") in _DATES
    return f"`{key['default'] if bare else json.dumps(key['default'])}`"


def keys(model: str, beyond: str = "") -> str:
    """Gives a Markdown table of a model's keys, less those that the model `beyond` explains."""
    table, known = _TABLES[model], _TABLES[beyond]["properties"] if beyond else {}
    rows = [
        f"| `{name}` | {_type_words(key)} | {_default(name, table)} | {key['description']} |"
        for name, key in table["properties"].items()
        if key["description"] != known.get(name, {}).get("description")
    ]
    return "\n".join(["| Key | Type | Default | Meaning |", "|---|---|---|---|", *rows])


def _possible(kind: Kind) -> str:
    if kind.text or kind.state:
        return "Text" if kind.text else "0 or 1"
    return "Any number" if kind.low == -inf else _span(kind.low, kind.high, kind.unit)


def _commands() -> str:
    command = typer.main.get_command(app)
    context = typer.Context(command)
    text = get_docs_for_click(obj=command, ctx=context, name="corrocast", indent=1)
    # Typer cuts the lines of its lists of commands short, and the page has an index of its own.
    text = re.sub(r"\*\*Commands\*\*:\n\n(\* .*\n)+\n|\* `--help`.*\n", "", html.unescape(text))
    text = re.sub(r"\*\*Usage\*\*:\n\n|\*\*Options\*\*:\n\n(?=\n)", "", text)
    # Typer names values by their Python types, which an engineer need not know.
    text = re.sub(r"(?m)^(\* `[^-`][^`]*) <[^`]+>`", r"\1`", text)
    text = re.sub(r" <([^`]+)>`", lambda found: f" {_VALUES.get(found[1], found[1])}`", text)
    text = re.sub(r"\[(\[\w+\])\]|\{(\S+?)\}(?:\.\.\.)?| \[\]\.\.\.", r"\1\2", text)
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def _index() -> list[typer.core.TyperCommand]:
    commands = typer.main.get_command(app).commands.values()
    panels = [command.rich_help_panel for command in commands]
    return sorted(commands, key=lambda command: panels.index(command.rich_help_panel))


def pages() -> dict[Path, str]:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HERE),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    factors = published_conditions().factors
    facts = {
        "keys": keys,
        "kinds": [(name, kind.meaning, _possible(kind)) for name, kind in KINDS.items()],
        "reserved": RESERVED_KEYS,
        "metals": METALS,
        "bands": COOLING_WATER_MPY,
        "oilfield": OILFIELD_MM_Y,
        "needed": [key for key, f in factors.items() if not isinstance(f, OptionalFactor)],
        "optional": [key for key, f in factors.items() if isinstance(f, OptionalFactor)],
        "depths": MAX_DEPTHS,
        "logged": MAX_LOGGED,
        "commands": _commands(),
        "index": _index(),
    }
    return {
        HERE / name: templates.get_template(f"{name}.jinja").render(facts)
        for name in ("keys.md", "commands.md")
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
