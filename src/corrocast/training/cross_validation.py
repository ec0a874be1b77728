"""Fits every model on every fold and on all the data, using the cores."""

import logging
import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain

import numpy as np
from pydantic import JsonValue
from threadpoolctl import threadpool_limits

from corrocast.config.spec import ProblemSpec
from corrocast.datasets.cases import Dataset, spread_out
from corrocast.datasets.problem import ProblemData
from corrocast.datasets.sensor_drift import Drift
from corrocast.inference.artefact import VIRTUAL_SENSOR
from corrocast.inference.pipeline import Ensemble, Pipeline
from corrocast.models import gaussian_process
from corrocast.models.estimator import Estimator
from corrocast.training.cache import TrainingCache
from corrocast.training.job import data_key

EXPORT_TOLERANCE = 1e-3  # In ln(rate), this is above float32's rounding and below any real error.
EXPORT_ROWS = 200  # A faulty export shows on a few rows, and every fit is checked.
MOST_THREADS = 4  # Fits hold Python's lock for part of their time, so more threads gain little.


def fit_pipeline(
    spec: ProblemSpec,
    model: Estimator,
    train: Dataset,
    notes: dict[str, JsonValue] | None = None,
    final: bool = False,
) -> Pipeline:
    """Raises unless the export reproduces the trained model."""
    preprocessor = model.preprocessors[spec.kind].fit(spec, train)
    data = replace(preprocessor.training_data(spec, train), notes=dict(notes or {}), final=final)
    fitted = model.fit(data)
    pipeline = Pipeline(preprocessor, fitted.export(), data.notes)
    x = data.x[spread_out(len(data.x), EXPORT_ROWS)]
    gap = np.abs(pipeline.run(x) - fitted.predict(x)).max()
    if not gap < EXPORT_TOLERANCE:
        raise ArithmeticError(f"the export differs from the trained model by {gap:.2g} in ln(rate)")
    return pipeline


class CrossValidation:
    """A place counts the training sets, which are those of the folds, then all the data."""

    def __init__(
        self, problem: ProblemData, models: dict[str, Estimator], cache: TrainingCache
    ) -> None:
        self.problem, self.models, self.cache = problem, models, cache
        self.ensembles: list[Ensemble] = []
        # Each model gives ln(rate) for `problem.test`, and each fold fills its own rows.
        self.predicted = {name: np.full(problem.test.measured.shape, np.nan) for name in models}
        self.failures: dict[str, str] = {}
        self.seconds = dict.fromkeys(models, 0.0)
        self._trains = [*(fold.train for fold in problem.folds), problem.whole]
        self._keys = [data_key(problem.spec, train.arrays()) for train in self._trains]

    def run(self) -> None:
        # One thread per fit gives the same numbers on any number of cores. The limit is never
        # lifted, since another problem may be training in this process.
        threadpool_limits(1)
        places = range(len(self._trains))
        turns = [(name, place) for place in reversed(places) for name in self.models]
        networks = [turn for turn in turns if self.models[turn[0]].network]
        queues = [networks, *([turn] for turn in turns if turn not in networks)]
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
            self.ensembles = list(pool.map(self._open_ensemble, places))
            self._trains = list(pool.map(self._fill_probe, places))
            batches = pool.map(lambda queue: [self._attempt(*turn) for turn in queue], queues)
            for name, seconds, failure in chain.from_iterable(batches):
                self.seconds[name] += seconds
                if failure:
                    self.failures.setdefault(name, failure)
        for name in self.failures:
            del self.predicted[name]

    def _open_ensemble(self, place: int) -> Ensemble:
        if (days := self._trains[place].sensor_days) is None:
            return Ensemble({})
        spec = self.problem.spec.model_copy(update={"kind": "sensor"})
        recalled = self.cache.recall(f"{self._keys[place]}/{VIRTUAL_SENSOR}")
        return Ensemble({}, recalled or fit_pipeline(spec, gaussian_process.MODEL, days))

    def _fill_probe(self, place: int) -> Dataset:
        train = self._trains[place]
        return replace(train, cases=self.ensembles[place].fill_probe(train.cases))

    def _attempt(self, name: str, place: int) -> tuple[str, float, str | None]:
        """Gives the model's name, the seconds that it took and the cause of any failure."""
        started, failure = time.perf_counter(), None
        try:
            pipeline = self.cache.recall(f"{self._keys[place]}/{name}") or self._fit(name, place)
            self.ensembles[place].pipelines[name] = pipeline
            if place < len(self.problem.folds):
                self._test(name, place)
        except Exception as error:  # One model's failure does not stop the rest.
            logging.getLogger("corrocast").debug("%s failed", name, exc_info=True)
            failure = f"{type(error).__name__}: {error}"[:300]
        return name, time.perf_counter() - started, failure

    def _fit(self, name: str, place: int) -> Pipeline:
        # A fold searches afresh: last night's best settings have seen its test.
        final = place == len(self.problem.folds)
        notes = self.cache.notes.get(name) if final else None
        spec, train = self.problem.spec, self._trains[place]
        pipeline = fit_pipeline(spec, self.models[name], train, notes, final)
        if spec.kind != "sensor":
            return pipeline
        drift = Drift.of(train, pipeline.preprocessor.floor, pipeline.predict)
        return replace(pipeline, drift=drift)

    def _test(self, name: str, place: int) -> None:
        test = self.problem.folds[place].test
        cases = self.problem.test.cases.take(test)
        if not np.isfinite(predicted := self.ensembles[place].predict(cases, {name: 1})).all():
            raise FloatingPointError("a prediction is not finite")
        self.predicted[name][test] = predicted

    def next_cache(self) -> TrainingCache:
        """Only a circuit's folds are kept: a study's are dealt again when its rows change."""
        files: dict[str, bytes] = {}
        if self.problem.in_time:
            for key, ensemble in zip(self._keys[:-1], self.ensembles, strict=False):
                sensor = {VIRTUAL_SENSOR: ensemble.sensor} if ensemble.sensor else {}
                for name, pipeline in (ensemble.pipelines | sensor).items():
                    files |= pipeline.pack(f"{key}/{name}")
        pipelines = self.ensembles[-1].pipelines
        return TrainingCache(files, {name: pipelines[name].notes for name in self.predicted})
