"""A champion's artefact is its manifest and its pipelines, stored as files."""

from dataclasses import dataclass
from typing import Self

from corrocast.inference.fast_coupons import FastCoupons
from corrocast.inference.intervals import Calibration
from corrocast.inference.level_checks import LevelChecks
from corrocast.inference.pipeline import Ensemble, Pipeline
from corrocast.inference.planned import PlanModel
from corrocast.records.card import Record

MANIFEST = "recipe.json"
VIRTUAL_SENSOR = "virtual_sensor"


class Manifest(Record):
    weights: dict[str, float]  # These weigh the pipelines, by model.
    calibration: Calibration
    reach: dict[str, float]  # This is the spread of ln(rate) that each input accounts for.
    # A study keeps the possible values of its numbers, so that answering needs no unit library.
    limits: dict[str, tuple[float | None, float | None]] = {}
    levels: LevelChecks = {}  # Only a study has these.
    fast: FastCoupons | None = None  # A study has these if its champion falls far short of any.
    sparse: list[str] = []  # These inputs had too few values to be fitted.
    hourly: dict[str, tuple[float, float]] = {}  # A circuit keeps each sensor's hourly range.
    # Leaving an input's range, below and above, added this variance when its edges were held out.
    edges: dict[str, tuple[float, float]] = {}
    # A forecast keeps its errors with a dead probe, and the probe's usual days of silence.
    blind: Calibration | None = None
    usual_silence: float = 0
    plan: PlanModel | None = None  # A forecast with sensors has it, unless an earlier release's.


@dataclass(frozen=True)
class Artefact:
    manifest: Manifest
    ensemble: Ensemble

    def pack(self) -> dict[str, bytes]:
        files = {MANIFEST: self.manifest.model_dump_json().encode()}
        for name in self.manifest.weights:
            files |= self.ensemble.pipelines[name].pack(name)
        return files | (self.ensemble.sensor.pack(VIRTUAL_SENSOR) if self.ensemble.sensor else {})

    @classmethod
    def unpack(cls, files: dict[str, bytes]) -> Self:
        manifest = Manifest.model_validate_json(files[MANIFEST])
        pipelines = {name: Pipeline.unpack(name, files) for name in manifest.weights}
        has_sensor = f"{VIRTUAL_SENSOR}.json" in files
        sensor = Pipeline.unpack(VIRTUAL_SENSOR, files) if has_sensor else None
        for pipeline in [*pipelines.values(), *([sensor] if sensor else [])]:
            _ = pipeline.session  # It opens now, so that the first request does not wait.
        return cls(manifest, Ensemble(pipelines, sensor))
