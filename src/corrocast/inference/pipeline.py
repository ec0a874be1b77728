"""A fitted model as it is stored, scored and served: a view and an ONNX graph."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import onnxruntime
from pydantic import JsonValue

from corrocast.datasets.cases import WEEK, Cases, Windows
from corrocast.datasets.lags import fading_means, held
from corrocast.datasets.preprocessor import View, log_rate
from corrocast.datasets.views import VIEWS
from corrocast.domain.arrays import Floats
from corrocast.domain.history import WINDOW_DAYS
from corrocast.records.card import Record

ROWS_AT_ONCE = 256  # so that a kernel's intermediate arrays stay in the processor's cache
FILLED_DAYS = 14  # of a window; earlier days have too little of the window behind them
OFFSET_HALF_LIFE_DAYS = 7.0


class Description(Record):
    view: str
    state: dict[str, Any]
    notes: dict[str, JsonValue]


@dataclass(frozen=True)
class Member:
    view: View[Any]
    graph: bytes
    notes: dict[str, JsonValue] = field(default_factory=dict)

    def pack(self, name: str) -> dict[str, bytes]:
        kind, state = type(self.view).__name__, self.view.model_dump()
        described = Description(view=kind, state=state, notes=self.notes).model_dump_json()
        return {f"{name}.json": described.encode(), f"{name}.onnx": self.graph}

    @classmethod
    def unpack(cls, name: str, files: dict[str, bytes]) -> Self:
        described = Description.model_validate_json(files[f"{name}.json"])
        view = VIEWS[described.view].model_validate(described.state)
        return cls(view, files[f"{name}.onnx"], described.notes)

    @cached_property
    def session(self) -> tuple[Any, str]:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = 4
        session = onnxruntime.InferenceSession(self.graph, options, ["CPUExecutionProvider"])
        return session, session.get_inputs()[0].name

    def run(self, x: Any) -> Floats:
        x = np.ascontiguousarray(x, np.float32)
        if not np.isfinite(x).all():  # a graph may turn NaN into a plausible number
            raise FloatingPointError("an input of the model is not finite")
        session, name = self.session
        starts = range(0, len(x), ROWS_AT_ONCE)
        parts = [session.run(None, {name: x[at : at + ROWS_AT_ONCE]})[0] for at in starts]
        return np.concatenate(parts, dtype=float)

    def predict(self, cases: Cases) -> Floats:
        """ln(rate): (cases, 1), or (cases, 7) for a forecast."""
        return self.view.decode(self.run(self.view.encode(cases)), cases)


def with_virtual_probe(cases: Windows, sensor: Member) -> Windows:
    """Adds the virtual sensor's rates to the windows whose probe missed a day of the last week.

    They are moved by what the probe has lately read above or below them, fading when it is silent.
    """
    gapped = np.flatnonzero(np.isnan(cases.daily[:, -WEEK:, -1]).any(axis=1))
    if not len(gapped):
        return cases
    padding = np.full((len(gapped), FILLED_DAYS - 1, len(cases.keys) - 1), np.nan)
    padded = np.concatenate([padding, cases.daily[gapped, :, :-1]], axis=1)
    daily = padded[:, np.arange(FILLED_DAYS)[:, None] + np.arange(WINDOW_DAYS)]
    daily = daily.reshape(-1, *daily.shape[2:])
    days = (cases.day[gapped, None] + np.arange(1 - FILLED_DAYS, 1)).ravel()
    estimates = sensor.predict(Windows(cases.keys[:-1], days, daily, daily[:, :0]))
    estimates = estimates.reshape(-1, FILLED_DAYS, 1)

    offsets = log_rate(cases.daily[gapped, -FILLED_DAYS:, -1:], sensor.view.floor) - estimates
    steps = np.arange(FILLED_DAYS)[:, None]
    age = steps - held(np.where(np.isnan(offsets), np.nan, steps))
    recent = fading_means(offsets, (2.0,), FILLED_DAYS)[:, :, 0]
    estimates = estimates + np.nan_to_num(recent * 0.5 ** (age / OFFSET_HALF_LIFE_DAYS))
    virtual = np.full((len(cases), WINDOW_DAYS), np.nan)
    virtual[gapped, -FILLED_DAYS:] = np.exp(estimates[:, :, 0])
    return replace(cases, virtual=virtual)


@dataclass(frozen=True)
class Panel:
    """The models fitted on one training side."""

    members: dict[str, Member]
    sensor: Member | None = None  # a forecast's virtual sensor

    def prepare(self, cases: Cases) -> Cases:
        if self.sensor is None or not isinstance(cases, Windows):
            return cases
        return with_virtual_probe(cases, self.sensor)

    def predict(self, cases: Cases, weights: dict[str, float]) -> Floats:
        """The weighted mean of the members' ln(rate)."""
        cases, parts = self.prepare(cases), []
        shown: dict[type, Floats] = {}  # one kind of view learns the same from the same side
        for name, weight in weights.items():
            view = self.members[name].view
            if (x := shown.get(type(view))) is None:
                x = shown[type(view)] = view.encode(cases)
            parts.append(weight * view.decode(self.members[name].run(x), cases))
        return sum(parts[1:], parts[0])
