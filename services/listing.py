"""/v1/problems: all that a client needs to build a request."""

from datetime import datetime, time, timedelta
from math import isfinite, sin
from typing import Any

from corrocast.config.spec import ProblemSpec
from corrocast.config.variable import Variable
from corrocast.domain.errors import NoModel
from corrocast.records.card import ModelCard, TrainedRange
from corrocast.services import schemas
from corrocast.services.catalogue import Catalogue, Snapshot
from corrocast.services.schemas import Input, Problem, Problems

ROUTES = {"sensor": "/v1/estimate", "forecast": "/v1/forecast", "rate": "/v1/rate"}
LIMITS = {
    "body_bytes": schemas.MAX_BODY_BYTES,
    "life_body_bytes": schemas.MAX_LIFE_BYTES,
    "rows": schemas.MAX_ROWS,
    "values": schemas.MAX_VALUES,
    "span_days": schemas.MAX_SPAN_DAYS,
}


def describe_input(spec: ProblemSpec, variable: Variable, trained: TrainedRange | None) -> Input:
    if variable.is_cumulative:  # sent as the probe reads it; the ranges are of its slope
        return Input(kind="metal lost so far", unit=variable.column_unit)
    described = Input(kind=variable.kind, unit=variable.unit)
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
    """A row from the middle of the trained ranges."""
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
    """A body that the champion answers, whatever the age of the stored readings."""
    spec = card.spec
    if spec.kind == "rate":
        return {"study": spec.subject, "rows": [_typical(card)]}
    count = 3 * (7 if spec.kind == "forecast" else 1)
    first = datetime.combine(card.cutoff + timedelta(1), time()) - timedelta(hours=8 * count)
    readings = [
        {"time": (first + timedelta(hours=8 * step)).isoformat(), **_typical(card, sin(step) / 20)}
        for step in range(count)
    ]
    return {"circuit": spec.subject, "readings": readings}


def _problem(snapshot: Snapshot, name: str) -> Problem:
    try:
        served = snapshot.find(name)
        card, spec, warnings = served.model.card, served.model.card.spec, [*served.model.warnings]
    except NoModel as error:
        served, card, spec, warnings = None, None, snapshot.site.problem(name), [str(error)]
    ranges = card.ranges if card else {}
    return Problem(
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


def list_problems(catalogue: Catalogue) -> Problems:
    snapshot = catalogue.snapshot
    names = dict.fromkeys([*snapshot.site.problems, *snapshot.served])
    return Problems(problems={name: _problem(snapshot, name) for name in names}, limits=LIMITS)
