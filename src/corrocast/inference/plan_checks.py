"""A planned forecast says what it assumes, and is doubted where the plan leaves the training."""

from dataclasses import replace

import numpy as np

from corrocast.config.spec import HORIZON_DAYS
from corrocast.datasets.cases import CircuitCases
from corrocast.domain.arrays import Floats
from corrocast.domain.predictions import Predictions
from corrocast.inference.artefact import Manifest
from corrocast.inference.input_checks import InputChecks
from corrocast.inference.intervals import ends
from corrocast.records.card import ModelCard

USEFUL = 0.97  # A whole plan must cut the error to this share, or the answer says that it did not.


def _planned_days(
    card: ModelCard, sparse: list[str], cases: CircuitCases, plan: Floats, week: Floats
) -> CircuitCases:
    """Gives the seven days as cases in which only the plan can raise a doubt.

    A sensor is in the middle of its range until the plan first names it.
    """
    ranges = [(card.ranges[key].low, card.ranges[key].high) for key in cases.keys]
    middle = np.where(np.isin(cases.keys, sparse), np.nan, np.array(ranges, float).mean(axis=1))
    days = np.tile(middle, (HORIZON_DAYS, 1))
    places = [cases.keys.index(key) for key in card.spec.circuit.sensors]
    days[:, places] = np.where(np.isfinite(plan).cumsum(axis=0), week, days[:, places])
    calm = replace(cases, daily=np.broadcast_to(middle, cases.daily.shape))
    return calm.followed_by(days[None]).last_days(HORIZON_DAYS)


def doubt_plan(
    answer: Predictions,
    card: ModelCard,
    manifest: Manifest,
    checks: InputChecks,
    cases: CircuitCases,
    plan: Floats,
    week: Floats,
) -> Predictions:
    """`plan` and `week` are by day and sensor, with the plan's gaps empty and filled."""
    assert manifest.plan
    doubts = checks.of_days(_planned_days(card, manifest.sparse, cases, plan, week))
    named = np.array(list(card.spec.circuit.sensors))[np.isfinite(plan).any(axis=0)]
    told = [f"assumes that the plan for {', '.join(named)} is kept"]
    if manifest.plan.gain > USEFUL:
        told.append("in its tests, this forecast was no better for knowing the sensors' week")
    warnings = [
        [*told, *plain, *(f"planned {text}" for text in own if text not in plain)]
        for plain, own in zip(answer.warnings, doubts.warnings, strict=True)
    ]
    with np.errstate(divide="ignore"):  # An interval may reach down to 0.
        rate, low, high = np.log([answer.rate, answer.low, answer.high])[:, :, None]
    low, high = ends(rate, doubts.widen(rate - low), doubts.widen(high - rate), card.floor)
    extrapolated = answer.extrapolated | doubts.extrapolated
    return replace(
        answer, low=low[:, 0], high=high[:, 0], warnings=warnings, extrapolated=extrapolated
    )
