"""The OpenAPI document, with the fields and examples of the champions that serve."""

from functools import cache
from typing import Any

from pydantic import TypeAdapter

from corrocast import __version__
from corrocast.api.catalogue import Catalogue
from corrocast.api.listing import ROUTES, describe_input, example
from corrocast.config.well import Well
from corrocast.records.answer import Answer
from corrocast.records.card import ModelCard
from corrocast.records.life import Life, LifeQuestion
from corrocast.services.access import KEY_VARIABLE, api_key
from corrocast.services.replies import ERRORS
from corrocast.services.schemas import (
    LIMITS,
    MAX_ROWS,
    CircuitQuestion,
    Error,
    Problems,
    StudyQuestion,
)

Json = dict[str, Any]

SUMMARIES = {
    "sensor": "A circuit's corrosion rate from its sensors alone: on its newest stored day, or on "
    "each day of the readings sent.",
    "forecast": "A circuit's corrosion rate on the seven days after its newest stored day, or "
    "after the last day of the readings sent.",
    "rate": "A study's corrosion rate for each row of factors.",
}
PIPE = {
    "od": "4.5 in",
    "wall": "0.271 in",
    "grade": "L80",
    "pressure": "5000 psi",
    "design_factor": 1.1,
    "rate": "0.035 mm/y",
}
DESCRIPTION = (
    "Corrosion rates from the site's champions. Values go in and come out in the units that "
    "/v1/problems lists. An absent or null input is predicted, with a warning. A body holds at "
    "most {body_bytes:,} bytes, {rows:,} rows or readings and {values:,} values, and its readings "
    "span at most {span_days} days."
).format(**LIMITS)


@cache
def _components() -> Json:
    asked, answered = (
        (CircuitQuestion, StudyQuestion, LifeQuestion),
        (Answer, Problems, Life, Error),
    )
    _, schema = TypeAdapter.json_schemas(
        [
            *((shape, "validation", TypeAdapter(shape)) for shape in asked),
            *((shape, "serialization", TypeAdapter(shape)) for shape in answered),
        ],
        ref_template="#/components/schemas/{model}",
    )
    return dict(schema["$defs"])


def _ref(shape: type) -> Json:
    return {"$ref": f"#/components/schemas/{shape.__name__}"}


def _object(properties: Json, *required: str) -> Json:
    return {
        "type": "object",
        "properties": properties,
        "required": list(required),
        "additionalProperties": False,
    }


def _question(card: ModelCard) -> Json:
    """The body that one champion takes."""
    spec, fields = card.spec, {}
    for key, variable in (spec.inputs if spec.kind == "rate" else spec.circuit.variables).items():
        described = describe_input(spec, variable, card.ranges.get(key))
        field: Json = {
            "description": ", in ".join(filter(None, [described["kind"], described["unit"]]))
        }
        if "levels" in described:
            field |= {"type": ["string", "null"], "enum": [*described["levels"], None]}
        else:
            field["type"] = ["number", "null"]
        if spec.kind == "rate" and "possible" in described:  # screening judges a reading
            ends = {
                "minimum": described["possible"]["low"],
                "maximum": described["possible"]["high"],
            }
            field |= {name: limit for name, limit in ends.items() if limit is not None}
        fields[key] = field
    subject = {"type": "string", "const": spec.subject}
    rows = {"type": "array", "minItems": 1, "maxItems": MAX_ROWS}
    if spec.kind == "rate":
        body = {"study": subject, "rows": rows | {"items": _object(fields)}}
        return {"title": spec.name, **_object(body, "study", "rows")}
    stamp = {"type": "string", "description": f"ISO 8601; in {spec.timezone} without an offset"}
    rows |= {"type": ["array", "null"], "items": _object({"time": stamp, **fields}, "time")}
    return {"title": spec.name, **_object({"circuit": subject, "readings": rows}, "circuit")}


def _responses(success: Json, *statuses: int) -> Json:
    errors = {
        str(status): {
            "description": " or ".join(code for code in ERRORS if ERRORS[code] == status),
            "content": {"application/json": {"schema": _ref(Error)}},
        }
        for status in statuses
    }
    return {"200": {"description": "The answer", "content": success}, **errors}


def _post(name: str, summary: str, schema: Json, examples: Json, answer: type) -> Json:
    body = {"schema": schema, "examples": {key: {"value": examples[key]} for key in examples}}
    success = {"application/json": {"schema": _ref(answer)}}
    return {
        "post": {
            "operationId": name,
            "summary": summary,
            "requestBody": {"required": True, "content": {"application/json": body}},
            "responses": _responses(success, 401, 404, 408, 409, 413, 422, 503),
        }
    }


def _get(name: str, summary: str, media: str, schema: Json, *statuses: int) -> Json:
    responses = _responses({media: {"schema": schema}}, *statuses)
    operation = {"operationId": name, "summary": summary, "responses": responses}
    return {"get": operation if 401 in statuses else operation | {"security": []}}


def _prediction(catalogue: Catalogue, kind: str) -> Json:
    models = (served.model for served in catalogue.snapshot.served.values())
    cards = [model.card for model in models if model.card.spec.kind == kind]
    examples = {}
    for card in cards:
        subject = card.spec.subject
        if kind != "rate" and not catalogue.bundled:
            examples[f"{subject}, from stored readings"] = {"circuit": subject}
        examples[f"{subject}, from {'a row' if kind == 'rate' else 'readings'}"] = example(card)
    generic = _ref(StudyQuestion if kind == "rate" else CircuitQuestion)
    schema = {"oneOf": [_question(card) for card in cards]} if cards else generic
    return _post(ROUTES[kind].rpartition("/")[2], SUMMARIES[kind], schema, examples, Answer)


def openapi(catalogue: Catalogue) -> Json:
    snapshot, json, text = catalogue.snapshot, "application/json", {"type": "string"}
    wells = {
        f"the well {name}": {"well": name}
        for name, well in snapshot.site.wells.items()
        if isinstance(well, Well)
        and not well.circuit
        and (not well.study or f"{well.study}/rate" in snapshot.served)
    }
    life = "Wall loss and remaining life of a well of the site, or of one described in the body."
    paths = {
        "/v1/problems": _get(
            "problems", "Each problem's inputs, champion and error.", json, _ref(Problems), 401
        ),
        **{route: _prediction(catalogue, kind) for kind, route in ROUTES.items()},
        "/v1/life": _post("life", life, _ref(LifeQuestion), {"a given rate": PIPE, **wells}, Life),
        "/v1/status": _get(
            "status", "The last night, the verdicts and the alerts.", json, {}, 401, 404
        ),
        "/reports/": _get("reports", "The newest morning page.", "text/html", text, 401, 404),
        "/metrics": _get("metrics", "Counts and latency, for Prometheus.", "text/plain", text, 401),
        "/docs.json": _get("openapi", "This description, as OpenAPI.", json, {}, 401),
        "/livez": _get("livez", "The worker is alive.", json, {}),
        "/readyz": _get("readyz", "The worker has loaded whatever champions exist.", json, {}),
    }
    schemes = {
        "bearer": {"type": "http", "scheme": "bearer", "description": KEY_VARIABLE},
        "basic": {"type": "http", "scheme": "basic", "description": "The key is the password."},
    }
    return {
        "openapi": "3.1.0",
        "info": {
            "title": f"Corrocast: {snapshot.site.name}",
            "version": __version__,
            "description": DESCRIPTION,
        },
        "paths": paths,
        "components": {"schemas": _components(), "securitySchemes": schemes},
        "security": [{scheme: []} for scheme in schemes] if api_key() else [],
    }
