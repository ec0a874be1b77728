"""Finds what `why`, `what-if` and `window` are about, and asks them, for every interface."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Self

import numpy as np

from corrocast.assessment.champions import limit_for, model_for
from corrocast.assessment.given_values import Given
from corrocast.assessment.last_verdict import LastVerdict, last_verdicts, led_by, window_led_by
from corrocast.assessment.situation import Situation
from corrocast.assessment.stored_days import stored_days, stored_rack
from corrocast.assessment.what_if import what_if
from corrocast.assessment.why import why
from corrocast.assessment.window import window
from corrocast.config.site import Site
from corrocast.config.strict import suggest
from corrocast.config.targets import ProbeTarget
from corrocast.domain.errors import InvalidInput, UnknownProblem
from corrocast.domain.history import RATE, History
from corrocast.inference.champion import LoadedModel
from corrocast.integrity.coupon_ratio import Comparison
from corrocast.records.causes import WhatIf, Why, Window
from corrocast.storage.layout import Layout

Rank = Callable[[ProbeTarget], float]


def problem_named(site: Site, name: str, rank: Rank | None = None) -> tuple[str, list[str]]:
    """Takes a problem, a target or an asset. It warns if it chose among a circuit's probes.

    The choice is the first probe, or the one that has the highest `rank`.
    """
    problems = {spec.name: spec for spec in site.problems.values() if spec.kind != "forecast"}
    stem = site.problems[name].target if name in site.problems else name
    found = [spec for spec in problems.values() if spec.target == stem] or [
        spec for spec in problems.values() if spec.subject == stem.removesuffix("/sensor")
    ]
    if (circuit := site.circuits.get(asset := stem.removesuffix("/sensor"))) and circuit.like:
        return f"{asset}/sensor", []
    if not found:
        site.refuse_unprobed(asset)
        hint = suggest(name, (spec.target for spec in problems.values()))
        raise UnknownProblem(f"unknown circuit, probe or study {name[:80]!r}; {hint}")
    if rank and found[1:]:
        found.sort(key=lambda spec: -rank(site.probe_targets[spec.target]))
    others = ", ".join(spec.target for spec in found[1:])
    warning = f"this is about {found[0].target} alone; ask about {others} too"
    return found[0].name, [warning] if others else []


def _day(given: date | str | None) -> date | None:
    try:
        return None if given is None else date.fromisoformat(str(given).removesuffix(" 00:00:00"))
    except ValueError:
        raise InvalidInput(f"date: write {str(given)[:80]!r} as in 2026-12-29") from None


def nearest_its_limit(site: Site, layout: Layout, day: date | str | None) -> Rank:
    """Whoever asks why wants the probe that is in trouble. A silent one counts as at its limit."""

    def share(target: ProbeTarget) -> float:
        history, limit = stored_days(site, layout, target.asset), target.circuit.alarm_limit
        asked = _day(day) or history.last_day
        own = target.own(history).select({RATE: target.circuit.probe.unit})
        return float(
            np.nan_to_num(own.between(asked, asked).daily[0, 0] / (limit or np.inf), nan=1)
        )

    return share


@dataclass(frozen=True)
class Subject:
    """Holds a champion with its circuit's days. A study has none."""

    site: Site
    model: LoadedModel
    history: History | None
    layout: Layout | None  # A bundle has no stored days and no coupons.
    verdict: LastVerdict | None

    @classmethod
    def of(
        cls,
        site: Site,
        layout: Layout | None,
        model: LoadedModel,
        history: History | None,
        notes: list[str],
        verdict: LastVerdict | None,
    ) -> Self:
        own = history.with_rate(model.card.spec.probe) if history else None
        noted = replace(model, warnings=(*model.warnings, *notes))
        return cls(site, noted, own, layout, verdict if history else None)

    @classmethod
    def stored(cls, site: Site, layout: Layout, name: str, rank: Rank | None = None) -> Self:
        problem, notes = problem_named(site, name, rank)
        spec = (model := model_for(site, layout, problem, site.today())).card.spec
        history = None if spec.kind == "rate" else stored_days(site, layout, spec.subject)
        verdict = last_verdicts(site, layout).get(spec.subject)
        return cls.of(site, layout, model, history, notes, verdict)

    def _days(self) -> History:
        if self.history is None:
            name = self.model.card.spec.subject
            raise InvalidInput(f"{name} is a study; `what-if` and `explain` answer for one")
        return self.history

    def _coupon_ratio(self) -> float | None:
        site, target = self.site, self.site.probe_targets.get(self.model.card.spec.target)
        if not (self.layout and target and site.circuits[target.asset].coupons):
            return None

        if not (rack := stored_rack(site, self.layout, target.asset, site.today())):
            return None
        probe = target.own(stored_days(site, self.layout, target.asset))
        return Comparison.of(rack, target.metal, probe).ratio

    def start(self, at: Given | None) -> Situation:
        if self.history is None:
            return Situation.of_study(self.model).at(at or {})
        start = Situation.of_circuit(self.model, self.history, limit_for(self.site, self.model))
        if (age := (self.site.today() - start.day).days) > self.site.policy.stale_after_days:
            start.warnings.append(f"the starting values are of {start.day}, {age} days ago")
        return start.by_coupons(self._coupon_ratio()).at(at or {})

    def why(self, day: date | str | None) -> Why:
        found = why(self.model, self._days(), _day(day), limit_for(self.site, self.model))
        return led_by(self.verdict, found)

    def what_if(
        self,
        values: Given | None,
        changes: Given | None,
        at: Given | None = None,
        hold: Iterable[str] = (),
        alone: bool = False,
    ) -> WhatIf:
        found = what_if(self.start(at), values or {}, changes or {}, hold, alone)
        return led_by(self.verdict, found)

    def window(self, inputs: Sequence[str], at: Given | None, limit: float | None) -> Window:
        self._days()
        return window_led_by(self.verdict, window(self.start(at), inputs, limit))
