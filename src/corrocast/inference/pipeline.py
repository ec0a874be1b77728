"""A fitted model is stored, scored and served as a preprocessor and an ONNX graph."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import onnxruntime
from pydantic import JsonValue

from corrocast.datasets import forecast_preprocessors, lab_preprocessors, sensor_preprocessors
from corrocast.datasets.cases import WEEK, Cases, CircuitCases
from corrocast.datasets.lags import fading_means, forward_filled
from corrocast.datasets.preprocessor import Preprocessor, log_rate
from corrocast.datasets.sensor_drift import Drift
from corrocast.datasets.training_data import Inputs
from corrocast.domain.arrays import Floats
from corrocast.domain.history import RATE, WINDOW_DAYS
from corrocast.records.card import Record

ROWS_AT_ONCE = 256  # A kernel's intermediate arrays then stay in the processor's cache.
FILLED_DAYS = 14  # Earlier days of a case have too little of its past behind them to be filled.
# The probe's offset from the virtual sensor is that of its last days, and fades in its silence.
OFFSET_MEMORY_DAYS, OFFSET_HALF_LIFE_DAYS = 2.0, 7.0
PREPROCESSORS = {
    name: kind
    for module in (forecast_preprocessors, lab_preprocessors, sensor_preprocessors)
    for name, kind in vars(module).items()
    if isinstance(kind, type) and issubclass(kind, Preprocessor)
}


class StoredPipeline(Record):
    view: str  # This names the preprocessor's class, and `state` holds its fields.
    state: dict[str, Any]
    notes: dict[str, JsonValue]
    drift: Drift | None = None


@dataclass(frozen=True)
class Pipeline:
    preprocessor: Preprocessor[Any]
    graph: bytes
    notes: dict[str, JsonValue] = field(default_factory=dict)
    drift: Drift | None = None  # Only the models of a `sensor` problem have one.

    def pack(self, name: str) -> dict[str, bytes]:
        kind, state = type(self.preprocessor).__name__, self.preprocessor.model_dump()
        stored = StoredPipeline(view=kind, state=state, notes=self.notes, drift=self.drift)
        return {f"{name}.json": stored.model_dump_json().encode(), f"{name}.onnx": self.graph}

    @classmethod
    def unpack(cls, name: str, files: dict[str, bytes]) -> Self:
        stored = StoredPipeline.model_validate_json(files[f"{name}.json"])
        preprocessor = PREPROCESSORS[stored.view].model_validate(stored.state)
        return cls(preprocessor, files[f"{name}.onnx"], stored.notes, stored.drift)

    @cached_property
    def session(self) -> tuple[onnxruntime.InferenceSession, str]:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = 4
        session = onnxruntime.InferenceSession(self.graph, options, ["CPUExecutionProvider"])
        return session, session.get_inputs()[0].name

    def run(self, x: Floats | Inputs) -> Floats:
        x = np.ascontiguousarray(x, np.float32)
        if not np.isfinite(x).all():  # A graph may turn NaN into a plausible number.
            raise FloatingPointError("an input of the model is not finite")
        session, name = self.session
        starts = range(0, len(x), ROWS_AT_ONCE)
        parts = [session.run(None, {name: x[at : at + ROWS_AT_ONCE]})[0] for at in starts]
        return np.concatenate(parts, dtype=float)

    def predict(self, cases: Cases, encoded: dict[type, Floats] | None = None) -> Floats:
        """Gives ln(rate) by case and day ahead. An ensemble's pipelines share `encoded`, since
        preprocessors of one class learn the same from the same data."""
        encoded, kind = {} if encoded is None else encoded, type(self.preprocessor)
        cases = cases.select(self.preprocessor.keys)
        if kind not in encoded:
            encoded[kind] = self.preprocessor.encode(cases)
        predicted = self.preprocessor.decode(self.run(encoded[kind]), cases)
        return predicted + self.drift.on(cases) if self.drift else predicted


def blended(members: list[Floats], weights: dict[str, float]) -> Floats:
    parts = [weight * member for weight, member in zip(weights.values(), members, strict=True)]
    return sum(parts[1:], parts[0])


@dataclass(frozen=True)
class Ensemble:
    """An ensemble holds the models that were fitted on one dataset."""

    pipelines: dict[str, Pipeline]
    sensor: Pipeline | None = None  # A forecast has a virtual sensor of its own.

    def fill_probe(self, cases: Cases) -> Cases:
        """Adds the virtual sensor's rates to the cases whose probe missed a day of the last week.

        They are moved by what the probe has lately read above or below them. A probe without
        sensors keeps its last reading.
        """
        if not isinstance(cases, CircuitCases):
            return cases
        if self.sensor is None:
            if RATE not in cases.keys:
                return cases
            return replace(cases, virtual=forward_filled(cases.probe[:, :, None])[:, :, 0])
        if not len(gapped := np.flatnonzero(np.isnan(cases.probe[:, -WEEK:]).any(axis=1))):
            return cases
        estimates = self.sensor.predict(cases.take(gapped).last_days(FILLED_DAYS))
        estimates = estimates.reshape(-1, FILLED_DAYS, 1)

        read = log_rate(cases.probe[gapped, -FILLED_DAYS:, None], self.sensor.preprocessor.floor)
        offsets, steps = read - estimates, np.arange(FILLED_DAYS)[:, None]
        age = steps - forward_filled(np.where(np.isnan(offsets), np.nan, steps))
        recent = fading_means(offsets, (OFFSET_MEMORY_DAYS,), FILLED_DAYS)[:, :, 0]
        estimates = estimates + np.nan_to_num(recent * 0.5 ** (age / OFFSET_HALF_LIFE_DAYS))
        virtual = np.full((len(cases), WINDOW_DAYS), np.nan)
        virtual[gapped, -FILLED_DAYS:] = np.exp(estimates[:, :, 0])
        return replace(cases, virtual=virtual)

    def members(self, cases: Cases, weights: dict[str, float]) -> list[Floats]:
        """Gives the ln(rate) of each pipeline that has a weight."""
        cases = self.fill_probe(cases)
        encoded: dict[type, Floats] = {}
        return [self.pipelines[name].predict(cases, encoded) for name in weights]

    def predict(self, cases: Cases, weights: dict[str, float]) -> Floats:
        return blended(self.members(cases, weights), weights)

    def drift(self, cases: Cases, weights: dict[str, float]) -> Floats:
        """Gives the part of `predict` that is carried over from the probe's last fitted days."""
        drifts = ((weights[name], self.pipelines[name].drift) for name in weights)
        parts = (weight * drift.on(cases) for weight, drift in drifts if drift)
        return sum(parts, np.zeros((len(cases), 1)))
