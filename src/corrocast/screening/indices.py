"""The water indices that a circuit's sensors allow. Tables, pages and models all derive them here.

An index is never a declared sensor or an input of a problem. A model works it out from its inputs,
so that it follows any of them that a question changes.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import numpy as np

from corrocast.config.variable import Variable
from corrocast.domain.arrays import Floats
from corrocast.domain.history import History
from corrocast.domain.kinds import KINDS
from corrocast.domain.units import conversion
from corrocast.physics import water
from corrocast.records.card import Record

# An index needs one kind out of each of its groups.
_SATURATION = (("calcium_hardness",), ("alkalinity",), ("temperature",), ("tds", "conductivity"))
NEEDS: dict[str, tuple[tuple[str, ...], ...]] = {
    "lsi": (("ph",), *_SATURATION),
    "rsi": (("ph",), *_SATURATION),
    "psi": _SATURATION,
    "larson_skold": (("chloride",), ("sulfate",), ("alkalinity",)),
    "cycles": (("conductivity",), ("makeup_conductivity",)),
}


def _kinds_of(*names: str) -> set[str]:
    return {kind for name in names for group in NEEDS[name] for kind in group}


class IndexInput(Record):
    key: str
    kind: str
    scale: float  # The scale and the offset bring a value into its kind's own unit.
    offset: float


class Indices(Record):
    """Says which indices come from which sensors. A stored model keeps a copy."""

    names: list[str] = []
    inputs: list[IndexInput] = []

    @classmethod
    def of(cls, variables: Mapping[str, Variable]) -> Self:
        """Takes every temperature, and the first sensor of each other kind that has a unit.

        A variable that has an index's name is the user's own figure, and takes its place.
        """
        inputs, wanted, kinds = [], _kinds_of(*NEEDS), set()
        for key, variable in variables.items():
            kind, own = variable.kind, KINDS[variable.kind].unit
            first = kind == "temperature" or kind not in kinds
            if kind in wanted and first and (variable.unit or not own):
                scale, offset = conversion(variable.unit, own) if variable.unit and own else (1, 0)
                inputs.append(IndexInput(key=key, kind=kind, scale=scale, offset=offset))
                kinds.add(kind)
        taken = {key.lower() for key in variables}
        names = [
            name
            for name, groups in NEEDS.items()
            if name not in taken and all(kinds.intersection(group) for group in groups)
        ]
        return cls(names=names, inputs=[each for each in inputs if each.kind in _kinds_of(*names)])

    def keys_behind(self, name: str) -> list[str]:
        return [each.key for each in self.inputs if each.kind in _kinds_of(name)]

    def derive(self, keys: list[str], values: Floats) -> Floats:
        """`keys` name the last axis of `values`, and `names` that of the result."""
        if not self.names:
            return values[..., :0]
        by_kind = dict.fromkeys(KINDS, np.full(values.shape[:-1], np.nan))
        for each in self.inputs:
            converted = values[..., keys.index(each.key)] * each.scale + each.offset
            # Scale forms first where the water is warmest.
            by_kind[each.kind] = np.fmax(by_kind[each.kind], converted)
        with np.errstate(all="ignore"):  # A concentration of zero gives no index.
            every = _all_indices(by_kind)
        derived = np.stack([every[name] for name in self.names], axis=-1)
        return np.where(np.isfinite(derived), derived, np.nan)

    def added_to(self, history: History) -> History:
        """A day's index is that of the day's means, so an export's row can be checked by hand."""
        if not self.names:
            return history
        daily, hourly = (
            np.concatenate([means, self.derive(history.keys, means)], axis=-1)
            for means in (history.daily, history.hourly)
        )
        units = history.units | dict.fromkeys(self.names)
        return replace(history, units=units, daily=daily, hourly=hourly)


def _all_indices(by_kind: dict[str, Floats]) -> dict[str, Floats]:
    ph, alkalinity, conductivity = by_kind["ph"], by_kind["alkalinity"], by_kind["conductivity"]
    tds = np.where(by_kind["tds"] > 0, by_kind["tds"], water.tds_from_conductivity(conductivity))
    saturation = water.saturation_ph(
        by_kind["temperature"], tds, by_kind["calcium_hardness"], alkalinity
    )
    return {
        "lsi": water.langelier(ph, saturation),
        "rsi": water.ryznar(ph, saturation),
        "psi": water.puckorius(alkalinity, saturation),
        "larson_skold": water.larson_skold(by_kind["chloride"], by_kind["sulfate"], alkalinity),
        "cycles": water.cycles_of_concentration(conductivity, by_kind["makeup_conductivity"]),
    }


def lacking(variables: Mapping[str, Variable]) -> dict[str, list[str]]:
    """Says what each index that cannot be derived is waiting for."""
    derived, taken = Indices.of(variables).names, {key.lower() for key in variables}
    usable = {v.kind for v in variables.values() if v.unit or not v.nature.unit}

    def want(group: tuple[str, ...]) -> str:
        bare = next((key for key, variable in variables.items() if variable.kind in group), None)
        return f"a unit for {bare}" if bare else f"a sensor of kind {' or '.join(group)}"

    return {
        name: [want(group) for group in groups if not usable.intersection(group)]
        for name, groups in NEEDS.items()
        if name not in derived and name not in taken
    }
