"""Checks a `site.toml` against its JSON Schema, as an editor does."""

import json
from functools import cache

from jsonschema import Draft7Validator

from corrocast.config.schema import schema_text


@cache
def _validator():
    schema = json.loads(schema_text())
    Draft7Validator.check_schema(schema)
    return Draft7Validator(schema)


def schema_faults(table):
    """An editor sees dates as their text, and `inf` as null."""
    seen = json.loads(json.dumps(table, default=str), parse_constant=lambda _: None)
    return [f"{fault.json_path}: {fault.message}" for fault in _validator().iter_errors(seen)]
