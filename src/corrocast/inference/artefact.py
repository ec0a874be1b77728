"""The files of a champion."""

from dataclasses import dataclass
from typing import Self

from corrocast.inference.intervals import Calibration
from corrocast.inference.level_checks import LevelChecks
from corrocast.inference.pipeline import Member, Panel
from corrocast.records.card import Record

RECIPE = "recipe.json"
VIRTUAL_SENSOR = "virtual_sensor"


class Recipe(Record):
    weights: dict[str, float]  # by model
    calibration: Calibration
    reach: dict[str, float]  # by input: the spread of ln(rate) that it accounts for
    # A study's numeric factors: their possible values, so that answering needs no unit library.
    limits: dict[str, tuple[float | None, float | None]] = {}
    levels: LevelChecks = {}  # a study's
    sparse: list[str] = []  # the inputs that had too few values to be fitted
    hourly: dict[str, tuple[float, float]] = {}  # a circuit's: each sensor's range hour by hour
    # A forecast's: its errors with a dead probe, and the probe's usual days of silence.
    blind: Calibration | None = None
    usual_silence: float = 0


@dataclass(frozen=True)
class Artefact:
    recipe: Recipe
    panel: Panel

    def pack(self) -> dict[str, bytes]:
        files = {RECIPE: self.recipe.model_dump_json().encode()}
        for name in self.recipe.weights:
            files |= self.panel.members[name].pack(name)
        return files | (self.panel.sensor.pack(VIRTUAL_SENSOR) if self.panel.sensor else {})

    @classmethod
    def unpack(cls, files: dict[str, bytes]) -> Self:
        recipe = Recipe.model_validate_json(files[RECIPE])
        members = {name: Member.unpack(name, files) for name in recipe.weights}
        sensor = Member.unpack(VIRTUAL_SENSOR, files) if recipe.blind else None
        for member in [*members.values(), *([sensor] if sensor else [])]:
            _ = member.session  # now, so that the first request does not wait
        return cls(recipe, Panel(members, sensor))
