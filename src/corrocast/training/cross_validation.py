"""Fits every model on every fold and on all the data, using the cores."""

import logging
import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from pydantic import JsonValue
from threadpoolctl import threadpool_limits

from corrocast.config.spec import ProblemSpec
from corrocast.datasets.cases import Labelled, spread_out
from corrocast.datasets.problem import Problem
from corrocast.domain.arrays import Floats
from corrocast.inference.artefact import VIRTUAL_SENSOR
from corrocast.inference.pipeline import Member, Panel
from corrocast.models import gaussian_process
from corrocast.models.estimator import Model
from corrocast.models.sample import sample_of
from corrocast.training.cache import Memory
from corrocast.training.job import data_key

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


@dataclass(frozen=True)
class Attempt:
    """One model on one side."""

    name: str
    place: int
    seconds: float
    predicted: Floats | None = None  # for the fold's test
    failure: str | None = None


class Contest:
    """A place counts the training sides: those of the folds, then all the data."""

    def __init__(self, problem: Problem, models: dict[str, Model], memory: Memory) -> None:
        self.problem, self.models, self.memory = problem, models, memory
        self.panels: list[Panel] = []
        self.predicted: dict[str, Floats] = {}  # ln(rate) of `problem.tested`
        self.failures: dict[str, str] = {}
        self.seconds = dict.fromkeys(models, 0.0)
        self._sides = [*(fold.side for fold in problem.folds), problem.whole]
        self._trains: list[Labelled] = []  # with a forecast's gaps filled
        self._keys = [
            data_key(
                problem.spec, side.train.arrays() + (side.sensor.arrays() if side.sensor else [])
            )
            for side in self._sides
        ]

    def run(self) -> None:
        # One thread per fit gives the same numbers on any number of cores. The limit is never
        # lifted, since another problem may be training in this process.
        threadpool_limits(1)
        places = range(len(self._sides))
        turns = [(name, place) for place in reversed(places) for name in self.models]
        networks = [turn for turn in turns if self.models[turn[0]].network]
        queues = [networks, *([turn] for turn in turns if turn not in networks)]
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
            self.panels = list(pool.map(self._open_panel, places))
            self._trains = list(pool.map(self._prepare, places))
            batches = list(pool.map(lambda queue: [self._attempt(*turn) for turn in queue], queues))
        shape = self.problem.tested.measured.shape
        predicted = {name: np.full(shape, np.nan) for name in self.models}
        for attempt in chain.from_iterable(batches):
            self.seconds[attempt.name] += attempt.seconds
            if attempt.failure:
                self.failures.setdefault(attempt.name, attempt.failure)
            if attempt.predicted is not None:
                predicted[attempt.name][self.problem.folds[attempt.place].test] = attempt.predicted
        self.predicted = {name: own for name, own in predicted.items() if name not in self.failures}

    def _open_panel(self, place: int) -> Panel:
        if (days := self._sides[place].sensor) is None:
            return Panel({})
        spec = self.problem.spec.model_copy(update={"kind": "sensor"})
        recalled = self.memory.recall(f"{self._keys[place]}/{VIRTUAL_SENSOR}")
        return Panel({}, recalled or fit_member(spec, gaussian_process.MODEL, days))

    def _prepare(self, place: int) -> Labelled:
        train = self._sides[place].train
        return replace(train, cases=self.panels[place].prepare(train.cases))

    def _attempt(self, name: str, place: int) -> Attempt:
        started, predicted, failure = time.perf_counter(), None, None
        try:
            member = self.memory.recall(f"{self._keys[place]}/{name}") or self._fit(name, place)
            self.panels[place].members[name] = member
            predicted = self._test(name, place)
        except Exception as error:  # one model's failure does not stop the rest
            logging.getLogger("corrocast").debug("%s failed", name, exc_info=True)
            failure = f"{type(error).__name__}: {error}"[:300]
        return Attempt(name, place, time.perf_counter() - started, predicted, failure)

    def _fit(self, name: str, place: int) -> Member:
        # A fold searches afresh: last night's best settings have seen its test.
        notes = self.memory.notes.get(name) if place == len(self.problem.folds) else None
        return fit_member(self.problem.spec, self.models[name], self._trains[place], notes)

    def _test(self, name: str, place: int) -> Floats | None:
        if place == len(self.problem.folds):
            return None
        cases = self.problem.tested.cases.take(self.problem.folds[place].test)
        if not np.isfinite(predicted := self.panels[place].predict(cases, {name: 1})).all():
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
