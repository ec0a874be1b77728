"""The list of a site's problems holds all that a client needs to build a question."""

from datetime import date, datetime, time, timedelta
from math import isfinite, sin
from typing import Annotated, Any, Literal, NotRequired

from typing_extensions import TypedDict  # Pydantic needs this one before Python 3.12.

from corrocast.api.catalogue import Snapshot
from corrocast.config.spec import ProblemSpec
from corrocast.config.variable import Variable
from corrocast.domain.errors import NoModel
from corrocast.domain.history import RATE
from corrocast.records.answer import Warnings, says
from corrocast.records.card import ModelCard, TrainedRange

ROUTES = {"sensor": "/v1/estimate", "forecast": "/v1/forecast", "rate": "/v1/rate"}


class Bounds(TypedDict):
    low: float | None
    high: float | None


class ListedInput(TypedDict):
    kind: str
    unit: str | None
    possible: NotRequired[Annotated[Bounds, says("A number outside is refused.")]]
    trained: NotRequired[
        Annotated[Bounds, says("Outside, the interval widens and the band is null.")]
    ]
    levels: NotRequired[Annotated[list[str], says("The texts that are accepted.")]]
    trained_levels: NotRequired[list[str]]


class ListedProblem(TypedDict):
    route: str
    unit: str
    champion: Annotated[str | None, says("Null while nothing can answer; warnings says why.")]
    version: str | None
    held: Annotated[Literal["pin", "rollback"] | None, says("A person's choice of version.")]
    error: Annotated[float | None, says("Mean |ln(predicted / measured)|, out of fold.")]
    baseline_error: float | None
    skill: bool
    simulated: bool
    timezone: Annotated[str, says("Of days, and of stamps without an offset.")]
    data_until: Annotated[date | None, says("The newest stored day.")]
    inputs: dict[str, ListedInput]
    bands: Annotated[dict[str, float], says("Each band's top; above the last is severe.")]
    example: Annotated[dict[str, Any] | None, says("A body that the route answers.")]
    warnings: Warnings


def describe_input(
    spec: ProblemSpec, variable: Variable, trained: TrainedRange | None
) -> ListedInput:
    if variable.is_cumulative:  # It is sent as the probe reads it, but the ranges are of its slope.
        return ListedInput(kind="metal lost so far", unit=variable.column_unit)
    described = ListedInput(kind=variable.kind, unit=variable.unit)
    if variable.nature.text:
        seen = trained.levels if trained else []
        declared = spec.materials if variable.kind == "material" else {}
        described["levels"] = list(dict.fromkeys([*seen, *declared]))
        described["trained_levels"] = seen
        return described
    low, high = (limit if isfinite(limit) else None for limit in variable.limits)
    described["possible"] = {"low": low, "high": high}
    if trained:
        described["trained"] = {"low": trained.low, "high": trained.high}
    return described


def _typical(card: ModelCard, swing: float = 0) -> dict[str, Any]:
    """Gives a row from the middle of the trained ranges."""
    row: dict[str, Any] = {}
    for key, variable in card.spec.inputs.items():
        trained = card.ranges.get(key, TrainedRange())
        if trained.levels:
            row[key] = trained.levels[0]
        elif variable.nature.state:
            row[key] = int(variable.kind == "running")
        elif trained.low is not None and trained.high is not None and not variable.is_cumulative:
            value = trained.low + (trained.high - trained.low) * (0.5 + swing)
            row[key] = min(max(float(f"{value:.4g}"), trained.low), trained.high)
    return row


def example(card: ModelCard) -> dict[str, Any]:
    """Gives a question that the champion answers, whatever the age of the stored readings."""
    spec = card.spec
    if spec.kind == "rate":
        return {"study": spec.subject, "rows": [_typical(card)]}
    count = 3 * (7 if spec.kind == "forecast" else 1)
    first = datetime.combine(card.cutoff + timedelta(1), time()) - timedelta(hours=8 * count)
    readings = [
        {"time": (first + timedelta(hours=8 * step)).isoformat(), **_typical(card, sin(step) / 20)}
        for step in range(count)
    ]
    probe = {} if spec.probe == RATE else {"probe": spec.probe}
    return {"circuit": spec.subject, **probe, "readings": readings}


def _problem(snapshot: Snapshot, name: str) -> ListedProblem:
    try:
        served = snapshot.find(name)
        card, spec, warnings = served.model.card, served.model.card.spec, [*served.model.warnings]
    except NoModel as error:
        served, card, spec, warnings = None, None, snapshot.site.problem(name), [str(error)]
    ranges = card.ranges if card else {}
    return ListedProblem(
        route=ROUTES[spec.kind],
        unit=spec.unit,
        champion=card.model if card else None,
        version=card.version if card else None,
        held=served.source[0].held if served else None,
        error=card.error if card else None,
        baseline_error=card.baseline_error if card else None,
        skill=bool(card and card.skill),
        simulated=spec.simulated,
        timezone=spec.timezone,
        data_until=served.data_until if served else None,
        inputs={key: describe_input(spec, v, ranges.get(key)) for key, v in spec.inputs.items()},
        bands=spec.rating.tops,
        example=example(card) if card else None,
        warnings=warnings,
    )


def list_problems(snapshot: Snapshot) -> dict[str, ListedProblem]:
    names = dict.fromkeys([*snapshot.site.problems, *snapshot.served])
    return {name: _problem(snapshot, name) for name in names}
