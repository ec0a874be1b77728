"""These preprocessors turn a study's factors into columns."""

from collections import Counter
from functools import cached_property
from typing import Any, ClassVar, Self, cast

import numpy as np

from corrocast.config.spec import ProblemSpec
from corrocast.datasets.cases import Dataset, StudyCases
from corrocast.datasets.fences import Fences
from corrocast.datasets.level_effects import Effects, net_effects, rows_by_level, with_untested
from corrocast.datasets.preprocessor import Preprocessor, log_rate
from corrocast.datasets.scaler import spans_decades
from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.domain.units import conversion
from corrocast.physics import co2

# So many levels of one category get a column each, since a fit costs up to the cube of its columns.
# A category with more also gives every one of its levels an offset.
MOST_LEVELS = 60
POWER_LAWS = {"co2_pressure", "total_pressure", "chloride", "velocity", "flow", "duration"}


def _shares(levels: list[str], chromium: dict[str, float]) -> dict[str, list[float]]:
    """Gives each level's indicators. An untested steel lies between its neighbours in chromium."""
    shares = dict(zip(levels, np.eye(len(levels)).tolist(), strict=True))
    if tested := sorted({chromium[level] for level in levels if level in chromium}):
        alike = np.array([[chromium.get(level) == each for level in levels] for each in tested])
        columns = (alike / alike.sum(axis=1, keepdims=True)).T
        for name in chromium.keys() - shares.keys():
            shares[name] = [float(np.interp(chromium[name], tested, ends)) for ends in columns]
    return shares


def chromium_of(spec: ProblemSpec, key: str) -> dict[str, float]:
    steels = spec.materials if spec.inputs[key].kind == "material" else {}
    return {name: steel.chromium for name, steel in steels.items()}


class Declared(Preprocessor[StudyCases]):
    """The columns are the numbers as declared, then an indicator for each material and category."""

    logs: ClassVar[bool] = False

    kinds: dict[str, str]
    numbers: list[str]
    codes: dict[str, dict[str, list[float]]]  # These are each level's columns, by key and level.
    widths: dict[str, int]
    offsets: Effects = {}  # A model learns ln(rate) less these, which are added to its answers.

    @classmethod
    def fit(cls, spec: ProblemSpec, train: Dataset) -> Self:
        fitted, rates = super().fit(spec, train), train.measured[:, 0]
        effects = fitted.effects(cast(StudyCases, train.cases), log_rate(rates, fitted.floor))
        offsets = {key: with_untested(own, chromium_of(spec, key)) for key, own in effects.items()}
        return fitted.model_copy(update={"offsets": offsets})

    def effects(self, cases: StudyCases, log_rates: Floats) -> Effects:
        """Gives the offsets of the categories that have more levels than columns."""
        cells = {key: cases.factors[key] for key in self.codes}
        wide = {key: own for key, own in cells.items() if len(set(own) - {None}) > MOST_LEVELS}
        if not wide:
            return {}
        shut = [family for family, key in enumerate(self.widths, 1) if key in wide]
        return net_effects(wide, self.encode(cases)[:, ~np.isin(self.families, shut)], log_rates)

    def _offset(self, cases: StudyCases) -> Floats:
        total = np.zeros((len(cases), 1))
        for key, offsets in self.offsets.items():
            total[:, 0] += [offsets.get(level, 0) for level in cases.factors[key].tolist()]
        return total

    def training_rows(self, train: Dataset) -> tuple[Floats, Floats, Ints]:
        x, y, case = super().training_rows(train)
        return x, y - self._offset(cast(StudyCases, train.cases)), case

    def decode(self, output: Floats, cases: StudyCases) -> Floats:
        return super().decode(output + self._offset(cases), cases)

    def lumped(self, key: str, levels: set[str]) -> set[str]:
        """Gives the levels with no column or offset. Only an earlier release's model has any."""
        if key not in self.codes or key in self.offsets:
            return set()
        return levels - self.codes[key].keys()

    @classmethod
    def learned_fields(cls, spec: ProblemSpec, train: Dataset) -> dict[str, Any]:
        codes, widths = {}, {}
        for key, factor in spec.inputs.items():
            counts = Counter(train.cases.column(key).tolist()) if factor.nature.text else Counter()
            counts.pop(None, None)
            if counts:
                levels = sorted(sorted(counts), key=counts.__getitem__, reverse=True)
                coded = cls.code(levels[:MOST_LEVELS], chromium_of(spec, key))
                codes[key] = dict(sorted(coded.items()))
                widths[key] = len(codes[key][levels[0]])
        return {
            "kinds": {key: factor.kind for key, factor in spec.inputs.items()},
            "numbers": [key for key, factor in spec.inputs.items() if not factor.nature.text],
            "codes": codes,
            "widths": widths,
        }

    @classmethod
    def code(cls, levels: list[str], chromium: dict[str, float]) -> dict[str, list[float]]:
        return _shares(levels, chromium)

    @cached_property
    def _lookups(self) -> dict[str, tuple[dict[str | None, int], Floats]]:
        lookups = {}
        for key, codes in self.codes.items():
            rows = [*codes.values(), [np.nan] * self.widths[key], [0] * self.widths[key]]
            lookups[key] = {level: row for row, level in enumerate([*codes, None])}, np.array(rows)
        return lookups

    def measures(self, cases: StudyCases) -> list[Floats]:
        return [cases.factors[key] for key in self.numbers]

    def table(self, cases: StudyCases) -> Floats:
        blocks = [np.array(self.measures(cases) or [np.zeros(len(cases))], float).T]
        for key, (places, rows) in self._lookups.items():
            blocks.append(rows[[places.get(level, -1) for level in cases.factors[key].tolist()]])
        return np.concatenate(blocks, axis=1)

    @property
    def inputs(self) -> list[str]:
        coded = [key for key, width in self.widths.items() for _ in range(width)]
        return (self.numbers or self.keys[:1]) + coded

    @property
    def families(self) -> list[int]:
        coded = [n + 1 for n, width in enumerate(self.widths.values()) for _ in range(width)]
        return [0] * (len(self.scaler.centre) - len(coded)) + coded


class ByMaterial(Declared):
    """Each material's own median is its offset: anyone knows that alloys differ."""

    def effects(self, cases: StudyCases, log_rates: Floats) -> Effects:
        middle = np.median(log_rates)
        return {
            key: {
                material: float(np.median(log_rates[rows]) - middle)
                for material, rows in rows_by_level(cases.factors[key]).items()
            }
            for key in self.codes
            if self.kinds[key] == "material"
        }

    def lumped(self, key: str, levels: set[str]) -> set[str]:
        return set()


class Physical(Declared):
    """Factors take the form in which ln(rate) tends to be linear: logs, 1/T, fugacity, chromium."""

    units: dict[str, tuple[float, float]]  # A scale and an offset give the unit of the kind.

    @classmethod
    def learned_fields(cls, spec: ProblemSpec, train: Dataset) -> dict[str, Any]:
        units = {
            key: conversion(factor.unit, factor.nature.unit)
            for key, factor in spec.inputs.items()
            if factor.unit and factor.nature.unit
        }
        return super().learned_fields(spec, train) | {"units": units}

    @classmethod
    def code(cls, levels: list[str], chromium: dict[str, float]) -> dict[str, list[float]]:
        shares = _shares(levels, chromium)
        if not chromium:
            return shares
        return {name: [*columns, chromium.get(name, 0.0)] for name, columns in shares.items()}

    @cached_property
    def _first_of_kind(self) -> dict[str, str]:
        return {self.kinds[key]: key for key in reversed(self.units)}

    def _physical(self, cases: StudyCases, key: str) -> Floats:
        scale, offset = self.units[key]
        return np.asarray(cases.factors[key] * scale + offset)

    def _co2(self, cases: StudyCases) -> tuple[Floats, Floats]:
        """Gives temperature and fugacity. Without a total pressure, the gas counts as pure CO2."""
        keys = self._first_of_kind
        celsius = self._physical(cases, keys["temperature"])
        total = partial = self._physical(cases, keys["co2_pressure"])
        if "total_pressure" in keys:
            total = np.fmax(self._physical(cases, keys["total_pressure"]), partial)
        return celsius, co2.fugacity(celsius, partial, total)

    def measures(self, cases: StudyCases) -> list[Floats]:
        columns = {key: cases.factors[key] for key in self.numbers}
        for key in self.units:
            if self.kinds[key] == "temperature":
                columns[key] = -1 / (self._physical(cases, key) + co2.ZERO_CELSIUS)
        if {"temperature", "co2_pressure"} <= self._first_of_kind.keys():
            key = self._first_of_kind["co2_pressure"]
            celsius, fugacity = self._co2(cases)
            columns[key] = np.where(np.isnan(celsius), self._physical(cases, key), fugacity)
        return list(columns.values())

    def logged(self, table: Floats) -> Mask:
        logged = np.zeros(table.shape[1], bool)
        for place, key in enumerate(self.numbers):
            logged[place] = self.kinds[key] in POWER_LAWS or spans_decades(table[:, place])
        return logged


class Tamed(Physical):
    """Numbers far from the rest are drawn in, so that a slipped decimal point sets no slope."""

    fences: Fences = Fences()

    @classmethod
    def fit(cls, spec: ProblemSpec, train: Dataset) -> Self:
        fitted = super().fit(spec, train)
        columns = fitted.encode(cast(StudyCases, train.cases))[:, : len(fitted.numbers)]
        return fitted.model_copy(update={"fences": Fences.fit(columns)})

    def encode(self, cases: StudyCases) -> Floats:
        columns, count = super().encode(cases), len(self.fences.low)
        columns[:, :count] = self.fences.apply(columns[:, :count])
        return columns


class DeWaard(Physical):
    """The columns are the log of de Waard's rate, then an indicator for each material."""

    @classmethod
    def suits(cls, spec: ProblemSpec, train: Dataset) -> bool:
        kinds = {factor.kind for factor in spec.inputs.values() if factor.unit}
        return {"temperature", "co2_pressure"} <= kinds

    @classmethod
    def learned_fields(cls, spec: ProblemSpec, train: Dataset) -> dict[str, Any]:
        facts = super().learned_fields(spec, train)
        for part in ("codes", "widths"):
            facts[part] = {k: v for k, v in facts[part].items() if facts["kinds"][k] == "material"}
        return facts

    def measures(self, cases: StudyCases) -> list[Floats]:
        return [co2.de_waard(*self._co2(cases))]

    def logged(self, table: Floats) -> Mask:
        return np.asarray(np.arange(table.shape[1]) == 0)
