"""Fits every model on every fold and on all the data, using the cores."""

import logging
import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np
from pydantic import JsonValue
from threadpoolctl import threadpool_limits

from corrocast.domain.arrays import Floats
from corrocast.domain.spec import ProblemSpec
from corrocast.models import gaussian_process
from corrocast.models.base import Model
from corrocast.models.sample import sample_of
from corrocast.problems.cases import Labelled, spread_out
from corrocast.problems.problem import Problem, Side
from corrocast.training.artefact import VIRTUAL_SENSOR
from corrocast.training.job import digest
from corrocast.training.member import Member, Panel
from corrocast.training.memory import Memory

EXPORT_TOLERANCE = 1e-3  # in ln(rate)
MOST_THREADS = 4


def fit_member(
    spec: ProblemSpec, model: Model, train: Labelled, notes: dict[str, JsonValue] | None = None
) -> Member:
    """Raises unless the export reproduces the trained model."""
    view = model.views[spec.kind].learn(spec, train)
    sample = replace(sample_of(spec, view, train), memory=dict(notes or {}))
    fitted = model.fit(sample)
    member = Member(view, fitted.export(), sample.memory)
    x = sample.x[spread_out(len(sample.x), 200)]
    gap = np.abs(member.run(x) - fitted.predict(x)).max()
    if not gap < EXPORT_TOLERANCE:
        raise ArithmeticError(f"the export differs from the trained model by {gap:.2g} in ln(rate)")
    return member


@dataclass
class Contest:
    """Side -1 is all the data; the others are the folds."""

    problem: Problem
    models: dict[str, Model]
    memory: Memory
    panels: list[Panel] = field(default_factory=list)
    predicted: dict[str, Floats] = field(default_factory=dict)  # ln(rate) of `problem.tested`
    failures: dict[str, str] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._sides = [*(fold.side for fold in self.problem.folds), self.problem.whole]
        self._keys = [self._key(side) for side in self._sides]

    def _key(self, side: Side) -> str:
        sensor = side.sensor.arrays() if side.sensor else []
        return digest(self.problem.spec, side.train.arrays() + sensor)

    def run(self) -> None:
        # One thread per fit gives the same numbers on any machine's cores. The limit is never
        # lifted, since another problem may be training in this process.
        threadpool_limits(1)
        places = range(len(self._sides))[::-1]  # the largest first
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
            self.panels = list(pool.map(self._open_panel, places))[::-1]
            self._cases = [
                replace(side.train, cases=panel.prepare(side.train.cases))
                for side, panel in zip(self._sides, self.panels, strict=True)
            ]
            networks = [name for name, model in self.models.items() if model.network]
            queues = [[(name, place) for name in networks for place in places]]
            queues += [[(n, place)] for place in places for n in self.models if n not in networks]
            results = [result for batch in pool.map(self._work, queues) for result in batch]
        for name, place, result, seconds in results:
            self.seconds[name] = self.seconds.get(name, 0) + seconds
            if isinstance(result, str):
                self.failures.setdefault(name, result)
            elif result is not None:
                shape = self.problem.tested.measured.shape
                predicted = self.predicted.setdefault(name, np.full(shape, np.nan))
                predicted[self.problem.folds[place].test] = result
        self.predicted = {n: self.predicted[n] for n in self.models if n not in self.failures}

    def _open_panel(self, place: int) -> Panel:
        if (days := self._sides[place].sensor) is None:
            return Panel({})
        spec = self.problem.spec.model_copy(update={"kind": "sensor"})
        recalled = self.memory.recall(f"{self._keys[place]}/{VIRTUAL_SENSOR}")
        return Panel({}, recalled or fit_member(spec, gaussian_process.MODEL, days))

    def _work(
        self, queue: list[tuple[str, int]]
    ) -> list[tuple[str, int, Floats | str | None, float]]:
        results = []
        for name, place in queue:
            started = time.perf_counter()
            result: Floats | str | None
            try:
                result = self._try(name, place)
            except Exception as error:  # one model's failure does not stop the rest
                logging.getLogger("corrocast").debug("%s failed", name, exc_info=True)
                result = f"{type(error).__name__}: {error}"[:300]
            results.append((name, place, result, time.perf_counter() - started))
        return results

    def _try(self, name: str, place: int) -> Floats | None:
        """Fits one model on one side, and predicts that fold's test."""
        problem, panel = self.problem, self.panels[place]
        whole = place == len(problem.folds)
        # A fold searches afresh: last night's best settings have seen its test.
        notes = self.memory.notes.get(name) if whole else None
        member = panel.members[name] = self.memory.recall(f"{self._keys[place]}/{name}") or (
            fit_member(problem.spec, self.models[name], self._cases[place], notes)
        )
        if whole:
            return None
        cases = problem.tested.cases.take(problem.folds[place].test)
        if not np.isfinite(predicted := member.predict(panel.prepare(cases))).all():
            raise FloatingPointError("a prediction is not finite")
        return predicted

    def remembered(self) -> Memory:
        """Only a circuit's folds are kept: a study's are dealt again when its rows change."""
        files: dict[str, bytes] = {}
        if self.problem.in_time:
            for key, panel in zip(self._keys[:-1], self.panels, strict=False):
                sensor = {VIRTUAL_SENSOR: panel.sensor} if panel.sensor else {}
                for name, member in (panel.members | sensor).items():
                    files |= member.pack(f"{key}/{name}")
        members = self.panels[-1].members
        return Memory(files, {name: members[name].notes for name in self.predicted})
