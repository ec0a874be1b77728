"""A study's rows as columns."""

from collections import Counter
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from corrocast.domain.arrays import Floats, Mask
from corrocast.domain.spec import ProblemSpec
from corrocast.domain.units import conversion
from corrocast.physics import co2
from corrocast.problems.cases import Labelled, Rows
from corrocast.problems.scaler import lopsided
from corrocast.problems.view import View

MOST_LEVELS = 60  # of one category; rarer ones share the column values of "none of these"
POWER_LAWS = {"co2_pressure", "total_pressure", "chloride", "velocity", "flow", "duration"}


def _shares(levels: list[str], chromium: dict[str, float]) -> dict[str, list[float]]:
    """Each level's indicators. An untested steel lies between its neighbours in chromium."""
    shares = dict(zip(levels, np.eye(len(levels)).tolist(), strict=True))
    if tested := sorted({chromium[level] for level in levels if level in chromium}):
        alike = np.array([[chromium.get(level) == each for level in levels] for each in tested])
        columns = (alike / alike.sum(axis=1, keepdims=True)).T
        for name in chromium.keys() - shares.keys():
            shares[name] = [float(np.interp(chromium[name], tested, ends)) for ends in columns]
    return shares


class Declared(View[Rows]):
    """Numbers as declared, then an indicator for each material and category."""

    logs: ClassVar[bool] = False

    kinds: dict[str, str]
    numbers: list[str]
    codes: dict[str, dict[str, list[float]]]  # by key and level: the level's columns
    widths: dict[str, int]

    @classmethod
    def facts(cls, spec: ProblemSpec, train: Labelled) -> dict[str, Any]:
        codes, widths = {}, {}
        for key, factor in spec.inputs.items():
            counts = Counter(train.cases.column(key).tolist()) if factor.nature.text else Counter()
            counts.pop(None, None)
            if counts:
                levels = sorted(sorted(counts), key=counts.__getitem__, reverse=True)
                steels = spec.materials if factor.kind == "material" else {}
                chromium = {name: steel.chromium for name, steel in steels.items()}
                codes[key] = dict(sorted(cls.code(levels[:MOST_LEVELS], chromium).items()))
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

    def measures(self, cases: Rows) -> list[Floats]:
        return [cases.factors[key] for key in self.numbers]

    def table(self, cases: Rows) -> Floats:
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


class Physical(Declared):
    """Factors in the form in which ln(rate) tends to be linear: logs, 1/T, fugacity, chromium."""

    units: dict[str, tuple[float, float]]  # scale and offset into the unit of the factor's kind

    @classmethod
    def facts(cls, spec: ProblemSpec, train: Labelled) -> dict[str, Any]:
        units = {
            key: conversion(factor.unit, factor.nature.unit)
            for key, factor in spec.inputs.items()
            if factor.unit and factor.nature.unit
        }
        return super().facts(spec, train) | {"units": units}

    @classmethod
    def code(cls, levels: list[str], chromium: dict[str, float]) -> dict[str, list[float]]:
        shares = _shares(levels, chromium)
        if not chromium:
            return shares
        return {name: [*columns, chromium.get(name, 0.0)] for name, columns in shares.items()}

    @cached_property
    def _first_of_kind(self) -> dict[str, str]:
        return {self.kinds[key]: key for key in reversed(self.units)}

    def _physical(self, cases: Rows, key: str) -> Floats:
        scale, offset = self.units[key]
        return np.asarray(cases.factors[key] * scale + offset)

    def _co2(self, cases: Rows) -> tuple[Floats, Floats]:
        """Temperature and fugacity. Without a total pressure, the gas is taken as pure CO2."""
        keys = self._first_of_kind
        celsius = self._physical(cases, keys["temperature"])
        total = partial = self._physical(cases, keys["co2_pressure"])
        if "total_pressure" in keys:
            total = np.fmax(self._physical(cases, keys["total_pressure"]), partial)
        return celsius, co2.fugacity(celsius, partial, total)

    def measures(self, cases: Rows) -> list[Floats]:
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
            logged[place] = self.kinds[key] in POWER_LAWS or lopsided(table[:, place])
        return logged


class DeWaard(Physical):
    """The log of de Waard's rate, then an indicator for each material."""

    @classmethod
    def suits(cls, spec: ProblemSpec, train: Labelled) -> bool:
        kinds = {factor.kind for factor in spec.inputs.values() if factor.unit}
        return {"temperature", "co2_pressure"} <= kinds

    @classmethod
    def facts(cls, spec: ProblemSpec, train: Labelled) -> dict[str, Any]:
        facts = super().facts(spec, train)
        for part in ("codes", "widths"):
            facts[part] = {k: v for k, v in facts[part].items() if facts["kinds"][k] == "material"}
        return facts

    def measures(self, cases: Rows) -> list[Floats]:
        return [co2.de_waard(*self._co2(cases))]

    def logged(self, table: Floats) -> Mask:
        return np.asarray(np.arange(table.shape[1]) == 0)
