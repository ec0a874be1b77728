"""Gives `site.toml` a JSON Schema, for editors and for the manual's page of keys.

Pydantic's own schema describes JSON as it is stored. This one describes TOML as people write it.
"""

import ast
import inspect
import json
import sys
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

from corrocast.config.fleet import Fleet, SurveySheet
from corrocast.config.measures import Between
from corrocast.config.site import Site
from corrocast.domain.kinds import KINDS

Schema = dict[str, Any]

SCHEMA_FILE = "site.schema.json"
SCHEMA_LINE = f"#:schema ./{SCHEMA_FILE}\n"  # Taplo looks for it among a file's first comments.
# Editors check a TOML date as its text. JSON Schema's formats would refuse a local time.
DAY = r"^\d{4}-\d\d-\d\d([Tt _]00:00.*)?$"
MOMENT = r"^\d{4}-\d\d-\d\d([Tt _]\d\d:\d\d.*)?$"
CLOCK = r"^\d\d:\d\d"
QUANTITY = r"^\s*[-+]?[\d.]+([eE][-+]?\d+)?\s*[^\d\s.,]"
_QUOTED_NUMBER = r"^\s*[-+]?[\d._]+([eE][-+]?\d+)?\s*$"
_QUOTED_FLAG = "^([01TtFfYyNn]|[Tt]rue|TRUE|[Ff]alse|FALSE|[Yy]es|YES|[Nn][Oo]|[Oo]([Nn]|ff|FF))$"
_REFERENCE = "#/definitions/{model}"


@cache
def _classes(module: str) -> dict[str, ast.ClassDef]:
    statements = ast.parse(inspect.getsource(sys.modules[module])).body
    return {each.name: each for each in statements if isinstance(each, ast.ClassDef)}


def _meanings(model: type) -> dict[str, str]:
    """Gives the docstring under each field. Pydantic would parse them at every start."""
    meanings = {}
    for base in reversed(model.__mro__[: model.__mro__.index(BaseModel)]):
        for statement, after in pairwise(_classes(base.__module__)[base.__name__].body):
            match statement, after:
                case ast.AnnAssign(ast.Name(field)), ast.Expr(ast.Constant(str(text))):
                    meanings[field] = " ".join(text.split())
    return meanings


class _AsToml(GenerateJsonSchema):
    """Of several types, the first is the proper one, and Pydantic converts the others into it."""

    def model_schema(self, schema: core_schema.ModelSchema) -> Schema:
        table, model = super().model_schema(schema), schema["cls"]
        for field, meaning in _meanings(model).items():
            if key := table["properties"].get(model.model_fields[field].alias or field):
                key["description"] = meaning
        return {word: said for word, said in table.items() if word not in ("title", "description")}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: core_schema.NullableSchema) -> Schema:
        return self.generate_inner(schema["schema"])  # TOML has no null.

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> Schema:
        key = super().default_schema(schema)
        if key.get("default") in (None, "", [], {}):
            key.pop("default", None)
        return key

    def function_before_schema(self, schema: core_schema.BeforeValidatorFunctionSchema) -> Schema:
        key = super().function_before_schema(schema)
        if isinstance(bounds := schema["function"]["function"], Between):
            limits = {"minimum": bounds.low, "maximum": bounds.high, "unit": bounds.unit}
            return key | {"pattern": QUANTITY, "x-quantity": limits}
        return key

    def date_schema(self, schema: core_schema.DateSchema) -> Schema:
        return {"type": "string", "pattern": DAY}

    def datetime_schema(self, schema: core_schema.DatetimeSchema) -> Schema:
        return {"type": "string", "pattern": MOMENT}

    def time_schema(self, schema: core_schema.TimeSchema) -> Schema:
        return {"type": "string", "pattern": CLOCK}

    def float_schema(self, schema: core_schema.FloatSchema) -> Schema:
        return _or_quoted(super().float_schema(schema), schema.get("strict"))

    def int_schema(self, schema: core_schema.IntSchema) -> Schema:
        return _or_quoted(super().int_schema(schema), schema.get("strict"))

    def bool_schema(self, schema: core_schema.BoolSchema) -> Schema:
        if schema.get("strict"):
            return {"type": "boolean"}
        types = ["boolean", "string", "integer"]
        return {"type": types, "pattern": _QUOTED_FLAG, "minimum": 0, "maximum": 1}


def _or_quoted(number: Schema, strict: bool | None) -> Schema:
    quoted = {"type": [number["type"], "string"], "pattern": _QUOTED_NUMBER}
    return number if strict else number | quoted


def _or_column(key: Schema) -> Schema:
    told = {word: key[word] for word in ("description", "default") if word in key}
    value = {word: said for word, said in key.items() if word not in told}
    return told | {"anyOf": [{"$ref": _REFERENCE.format(model="Column")}, value]}


def _add_sheet_keys(tables: dict[str, Schema]) -> None:
    """A sheet takes the keys of what its rows describe, each as a column or as one value."""
    for sheet, row in ((Fleet, "Well"), (SurveySheet, "Survey")):
        table = tables[sheet.__name__]
        table["properties"] |= {k: _or_column(tables[row]["properties"][k]) for k in sheet.further}
        table["additionalProperties"] = False
    condition = tables["Condition"]
    tables["Fleet"]["properties"]["conditions"] |= {
        "properties": {name: _or_column(key) for name, key in condition["properties"].items()},
        "additionalProperties": _or_column(condition["additionalProperties"]),
    }


def _allow_shorthands(tables: dict[str, Schema]) -> None:
    """Allows what validators fill in or rewrite before Pydantic sees a table."""
    tables["Well"]["required"].remove("wall")  # A sheet may give it.
    for name, key, unless in (
        ("Study", "rate", "weight_loss"),
        ("Coupons", "period", "weight_loss"),
        ("Material", "chromium", "metal"),
    ):
        tables[name]["required"].remove(key)
        tables[name] |= {"if": {"required": [unless]}, "else": {"required": [key]}}
    sensor = tables["Variable"]["properties"]
    sensor["kind"] |= {
        "enum": list(KINDS),
        "x-taplo": {"docs": {"enumValues": [kind.meaning for kind in KINDS.values()]}},
    }
    # An editor turns `inf` into null, as JSON has no infinity.
    end = {"type": ["number", "string", "null"], "pattern": _QUOTED_NUMBER}
    ends = {"type": "array", "items": end, "minItems": 2, "maxItems": 2}
    sensor["target"]["anyOf"] = [ends, {"$ref": sensor["target"].pop("$ref")}]
    for probe in ("Probe", "NamedProbe"):
        tables[probe]["properties"]["kind"]["enum"] = list(KINDS)
        del tables[probe]["properties"]["target"]


def site_schema() -> Schema:
    """It is in draft 7, which editors know best. Rules between keys are left to the loader."""
    schema = Site.model_json_schema(ref_template=_REFERENCE, schema_generator=_AsToml)
    tables = schema.pop("$defs")
    _add_sheet_keys(tables)
    _allow_shorthands(tables)
    for table in (schema, *tables.values()):
        for key in table["properties"].values():
            if "$ref" in key:  # Draft 7 overlooks a description that stands beside a reference.
                key["allOf"] = [{"$ref": key.pop("$ref")}]
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "A Corrocast site"}
    return head | schema | {"definitions": tables}


@cache
def schema_text() -> str:
    return json.dumps(site_schema(), indent=1) + "\n"
