"""A planned forecast says what it assumes, and is doubted where the plan leaves the training."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np

from corrocast.config.spec import HORIZON_DAYS
from corrocast.datasets.cases import CircuitCases
from corrocast.domain.arrays import Floats
from corrocast.domain.errors import InvalidInput
from corrocast.domain.predictions import Predictions
from corrocast.inference.artefact import Artefact
from corrocast.inference.doubts import Doubts
from corrocast.inference.input_checks import InputChecks
from corrocast.inference.planned import PlanModel, PlannedWeek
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


@dataclass(frozen=True)
class CheckedPlan:
    model: PlanModel
    week: PlannedWeek
    doubts: Doubts  # Each planned day is a case of its own.
    named: list[str]

    @classmethod
    def of(
        cls,
        card: ModelCard,
        artefact: Artefact,
        checks: InputChecks,
        cases: CircuitCases,
        plan: Floats,
        plain: Floats,
    ) -> Self:
        """`plan` is by day and sensor, and `plain` is the ln(rate) that is forecast without it."""
        model, sensor = artefact.manifest.plan, artefact.ensemble.sensor
        if not model or not sensor:
            raise InvalidInput(
                f"plan: version {card.version} of {card.spec.name} is from an earlier release, and "
                "must be retrained to take one. Unpin it if it is pinned, and run `corrocast run`"
            )
        week = PlannedWeek.of(model, sensor, cases, plan[None], plain)
        days = _planned_days(card, artefact.manifest.sparse, cases, plan, week.sensors[0])
        named = compress(card.spec.circuit.sensors, map(any, np.isfinite(plan).T))
        return cls(model, week, checks.of_days(days), list(named))

    def widen(self, side: Floats, today: Doubts) -> Floats:
        """A plan often goes on where today's readings are, so only the greater doubt counts."""
        return np.asarray(np.maximum(today.widen(side), self.doubts.widen(side.T).T))

    def told(self, answer: Predictions) -> Predictions:
        first = [f"assumes that the plan for {', '.join(self.named)} is kept"]
        if self.model.gain > USEFUL:
            first.append("in its tests, this forecast was no better for knowing the sensors' week")
        warnings = [
            [*first, *plain, *(f"planned {text}" for text in own if text not in plain)]
            for plain, own in zip(answer.warnings, self.doubts.warnings, strict=True)
        ]
        extrapolated = answer.extrapolated | self.doubts.extrapolated
        return replace(answer, warnings=warnings, extrapolated=extrapolated)
