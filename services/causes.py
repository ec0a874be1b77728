"""The service's endpoints for `why`, `what-if` and `window`, and the shapes of their requests."""

# BentoML ships no types, so its decorators have none.
# mypy: disable-error-code="untyped-decorator"

from collections.abc import Awaitable, Callable
from typing import Annotated, Any

import bentoml
import orjson
from pydantic import Field, WithJsonSchema
from starlette.responses import Response

from corrocast.api.answering import Answerer
from corrocast.api.causes import Rank, Subject, nearest_its_limit
from corrocast.api.rows import Rows
from corrocast.assessment.given_values import Given
from corrocast.domain.errors import InvalidInput
from corrocast.records.answer import says
from corrocast.records.causes import WhatIf, Why, Window
from corrocast.services.exchange import Exchange
from corrocast.services.schemas import CircuitRequest

ANSWERS: dict[str, Any] = {"why": Why, "what_if": WhatIf, "window": Window}
MOST_INPUTS = 1000  # No circuit has more.
# Given the values' own schema, BentoML's client would drop every key.
Values = Annotated[
    dict[str, Any], Field(max_length=MOST_INPUTS), WithJsonSchema({"type": "object"})
]
Names = Annotated[list[str], Field(max_length=MOST_INPUTS, fail_fast=True)]


class WhyRequest(CircuitRequest):
    date: Annotated[str | None, says("Such as 2026-12-29. Without it, the newest day.")] = None


class WhatIfRequest(CircuitRequest):
    circuit: str = ""
    study: str = ""
    problem: Annotated[str, says("In place of `circuit` or `study`.")] = ""
    set: Annotated[Values, says('New values, such as 8.2, "30 degC" or "4 to 6".')] = {}
    change: Annotated[Values, says('Changes, such as 3, "-20%" or "x1.5".')] = {}
    at: Annotated[Values, says("Starting values, in place of the present ones.")] = {}
    hold: Annotated[Names, says("These inputs do not move along.")] = []
    alone: Annotated[bool, says("Only the given inputs move.")] = False


class WindowRequest(CircuitRequest):
    inputs: Annotated[Names, says("One or two.")]
    at: Annotated[Values, says("Values for the other inputs, in place of the present ones.")] = {}
    limit: Annotated[float | None, says("In place of the probe's own.")] = None


def examples(answerer: Answerer, route: str) -> dict[str, dict[str, Any]]:
    """Gives a request for each champion that can answer from what is stored."""
    found = {}
    for name, served in answerer.catalogue.snapshot.served.items():
        spec, effects = served.model.card.spec, served.model.predictor.effects
        if not (effects and effects.medians and (served.window or spec.kind == "rate")):
            continue
        key, value = next(iter(effects.medians.items()))
        bodies: dict[str, dict[str, Any]] = {"/v1/what-if": {"problem": name, "set": {key: value}}}
        if spec.kind == "sensor":
            bodies["/v1/why"] = {"circuit": spec.target}
            if spec.circuit.alarm_limit:
                bodies["/v1/window"] = {"circuit": spec.target, "inputs": [key]}
        if route in bodies:
            found[name] = bodies[route]
    return found


class CausesApi:
    answerer: Answerer
    _respond: Callable[..., Awaitable[Response]]

    @bentoml.api(route="/v1/why", input_spec=WhyRequest, output_spec=Why)
    async def why(
        self, circuit: str, probe: str | None, readings: Rows | None, date: str | None
    ) -> Response:
        """Splits a day's change from the recent normal among the inputs."""
        catalogue = self.answerer.catalogue
        rank = nearest_its_limit(catalogue.snapshot.site, catalogue.layout, date)
        return await self._ask(circuit, probe, readings, lambda subject: subject.why(date), rank)

    @bentoml.api(route="/v1/what-if", input_spec=WhatIfRequest, output_spec=WhatIf)
    async def what_if(self, **keys: Any) -> Response:
        """Gives the lasting rate of a circuit or study under other conditions."""
        names = [keys[field] for field in ("circuit", "study", "problem") if keys[field]]
        given = [keys[field] for field in ("set", "change", "at", "hold", "alone")]
        name = names[0] if len(names) == 1 else None
        return await self._ask(name, keys["probe"], keys["readings"], lambda s: s.what_if(*given))

    @bentoml.api(route="/v1/window", input_spec=WindowRequest, output_spec=Window)
    async def window(
        self,
        circuit: str,
        probe: str | None,
        readings: Rows | None,
        inputs: list[str],
        at: Given,
        limit: float | None,
    ) -> Response:
        """Gives the ranges of one or two inputs that keep the rate under the limit."""
        return await self._ask(circuit, probe, readings, lambda s: s.window(inputs, at, limit))

    async def _ask(
        self,
        name: str | None,
        probe: str | None,
        readings: Rows | None,
        question: Callable[[Subject], object],
        rank: Rank | None = None,
    ) -> Response:
        def work(exchange: Exchange) -> bytes:
            if name is None:
                raise InvalidInput("give one of circuit, study and problem")
            subject = self.answerer.subject(f"{name}.{probe}" if probe else name, readings, rank)
            card = subject.model.card
            exchange.problem, exchange.version = card.spec.name, card.version
            return orjson.dumps(question(subject), option=orjson.OPT_SERIALIZE_NUMPY)

        return await self._respond(work, quick=False)
