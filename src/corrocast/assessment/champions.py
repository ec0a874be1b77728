"""Finds the champion that explains a rate, and reads its effects, its limit and its ranges."""

from collections.abc import Iterable, Mapping
from datetime import date

import numpy as np

from corrocast.assessment.cause_words import amount
from corrocast.assessment.given_values import Value
from corrocast.assessment.stored_days import borrowed_sensor
from corrocast.config.site import Site
from corrocast.domain.arrays import Floats
from corrocast.domain.errors import NoModel
from corrocast.domain.history import RATE, History
from corrocast.domain.units import convert
from corrocast.inference.champion import LoadedModel, load_champion
from corrocast.inference.effects import Effects
from corrocast.inference.trained_ranges import EDGE, InputRange
from corrocast.records.causes import Basis
from corrocast.storage.layout import Layout


def model_for(site: Site, layout: Layout, problem: str, night: date) -> LoadedModel:
    """Gives the problem's champion, or the sensor that a circuit without a probe borrows."""
    circuit = site.circuits.get(name := problem.removesuffix("/sensor"))
    if circuit and circuit.like:
        return borrowed_sensor(site, layout, name, night)
    site.refuse_inputless(problem)
    return load_champion(layout, problem)


def effects_of(model: LoadedModel) -> Effects:
    if (effects := model.predictor.effects) is None:
        raise NoModel(
            f"version {model.card.version} of {model.card.spec.name} was stored without its "
            "effects. The next `corrocast run` supplies them; if the version is pinned or was "
            "rolled back to, `corrocast unpin` lets the new one answer"
        )
    return effects


def limit_for(site: Site, model: LoadedModel) -> float | None:
    """Gives the probe's limit as it is declared today, in the champion's unit."""
    spec = model.card.spec
    circuit = target.circuit if (target := site.probe_targets.get(spec.target)) else spec.circuit
    return circuit.alarm_limit and convert(circuit.alarm_limit, circuit.probe.unit, spec.unit)


def basis(model: LoadedModel, day: date, warnings: Iterable[str]) -> Basis:
    card = model.card
    simulated = ["trained on simulated data"] * card.spec.simulated
    return Basis(
        problem=card.spec.name,
        version=card.version,
        unit=card.spec.unit,
        simulated=card.spec.simulated,
        date=day,
        warnings=[*dict.fromkeys([*warnings, *model.warnings, *simulated])],
    )


def beyond_training(
    model: LoadedModel, values: Mapping[str, Value]
) -> dict[str, tuple[str, float]]:
    """Gives a warning, and a margin for ln(rate), for each value outside its trained range."""
    card, found = model.card, {}
    for key, value in values.items():
        trained, variable = card.ranges[key], card.spec.inputs[key]
        if isinstance(value, str) or trained.low is None or trained.high is None:
            continue
        known = InputRange(variable, trained.low, trained.high, EDGE * (card.spec.kind != "rate"))
        if known.outside(np.array(value)):
            text = f"{key} at {amount(value, variable.unit)} is outside the trained range, {known}"
            found[key] = text, float(known.margin(np.array(value)))
    return found


def measured_rates(model: LoadedModel, history: History) -> Floats:
    return history.select({RATE: model.card.spec.unit}).daily[:, 0]
