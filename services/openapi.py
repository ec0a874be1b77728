"""FastAPI describes the service, with examples that the serving champions answer.

BentoML's own description is OpenAPI 3.0, and has error statuses that this service does not give.
"""

from copy import deepcopy
from functools import cache
from typing import Any

from _bentoml_sdk.method import APIMethod
from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute
from pydantic import create_model

from corrocast import __version__
from corrocast.api.answering import Answerer
from corrocast.config.well import Well
from corrocast.records.answer import Answer
from corrocast.records.co2 import Co2Question, Co2Rate
from corrocast.records.life import Life, LifeQuestion
from corrocast.services import causes
from corrocast.services.access import PROBES
from corrocast.services.address import KEY_VARIABLE, api_key
from corrocast.services.errors import STATUSES, ErrorBody
from corrocast.services.limits import LIMITS

Json = dict[str, Any]

PIPE = {"wall": "6.88 mm", "required_wall": "3 mm", "rate": "0.035 mm/y"}
GAS = {"temperature": "60 degC", "pressure": "40 bar", "co2": "1 %", "ph": 4, "shear": "19 Pa"}
DESCRIPTION = (
    "Corrosion rates from the site's champions. Values go in and come out in the units that "
    "/v1/problems lists. An absent or null input is predicted, with a warning. A body holds at "
    "most {body_bytes:,} bytes, {rows:,} rows or readings and {values:,} values, and its readings "
    "span at most {span_days} days."
).format(**LIMITS)
BENTOML_GETS = {
    "/metrics": "Gives counts and latency, for Prometheus.",
    "/livez": "Says that the worker is alive.",
    "/readyz": "Says that the worker has loaded whatever champions exist.",
}
SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer", "description": KEY_VARIABLE},
    "basic": {"type": "http", "scheme": "basic", "description": "The key is the password."},
}
EXAMPLE_WELLS = 10  # A fleet has too many for a menu.


def error_responses(*statuses: int) -> dict[int | str, Json]:
    schema = {"$ref": f"#/components/schemas/{ErrorBody.__name__}"}
    return {
        status: {
            "description": " or ".join(code for code in STATUSES if STATUSES[code] == status),
            "content": {"application/json": {"schema": schema}},
        }
        for status in statuses
    }


def _examples(answerer: Answerer, route: str) -> Json:
    snapshot = answerer.catalogue.snapshot
    examples: dict[str, Json] = {"wet gas": GAS} if route == "/v1/co2" else {}
    examples |= causes.examples(answerer, route)
    if route == "/v1/life":
        examples["a given rate"] = PIPE
        for name, well in list(snapshot.site.wells.items())[:EXAMPLE_WELLS]:
            answerable = not well.study or f"{well.study}/rate" in snapshot.served
            if isinstance(well, Well) and answerable and not well.circuit:
                examples[f"the well {name}"] = {"well": name}
    for name, problem in answerer.problems().items():
        if problem["route"] == route and (example := problem["example"]):
            if "readings" in example and not answerer.catalogue.bundled:
                stored = {key: value for key, value in example.items() if key != "readings"}
                examples[f"{name}, from stored readings"] = stored
            examples[f"{name}, from {'readings' if 'readings' in example else 'a row'}"] = example
    return {name: {"value": body} for name, body in examples.items()}


def _described(api: APIMethod) -> APIRoute:
    """Restates one of BentoML's endpoints for FastAPI, which only reads its signature."""
    # BentoML's own class grows each time that a schema is made of it, so FastAPI gets a copy.
    spec = api.input_spec
    fields: Json = {key: (field.annotation, field) for key, field in spec.model_fields.items()}
    request = create_model(spec.__name__, __config__=spec.model_config, **fields)
    shapes: Json = {"life": (LifeQuestion, Life), "co2": (Co2Question, Co2Rate)}
    asked, answered = shapes.get(api.name, (request, causes.ANSWERS.get(api.name, Answer)))

    def endpoint(body: asked) -> None: ...  # type: ignore[valid-type]

    responses = error_responses(401, 404, 408, 409, 413, 422, 503)
    responses[422]["model"] = ErrorBody
    return APIRoute(
        api.route,
        endpoint,
        methods=["POST"],
        operation_id=api.name,
        summary=api.name.replace("_", " ").capitalize(),
        description=api.doc,
        response_model=answered,
        responses=responses,
    )


@cache
def _document(pages: FastAPI) -> Json:
    routes = [*map(_described, pages.state.apis.values()), *pages.routes]
    document = get_openapi(
        title="Corrocast", version=__version__, description=DESCRIPTION, routes=routes
    )
    for path, says in BENTOML_GETS.items():
        operation = {"description": says, "responses": {"200": {"description": "Plain text"}}}
        document["paths"][path] = {"get": operation | ({"security": []} if path in PROBES else {})}
    document["components"]["securitySchemes"] = SCHEMES
    document["security"] = [{scheme: []} for scheme in SCHEMES] if api_key() else []
    return document


def openapi(pages: FastAPI, answerer: Answerer) -> Json:
    document = deepcopy(_document(pages))
    document["info"]["title"] += f": {answerer.catalogue.snapshot.site.name}"
    for route, operations in document["paths"].items():
        if post := operations.get("post"):
            body = post["requestBody"]["content"]["application/json"]
            body["examples"] = _examples(answerer, route)
    return document
