"""Converts the numbers whose rows name a unit into the unit that is declared now."""

from math import nan

import numpy as np
from numpy.typing import NDArray

from corrocast.config.variable import Variable
from corrocast.domain.arrays import Floats
from corrocast.domain.unit_spellings import EQUIVALENT, IN_UNIT, without_basis
from corrocast.domain.units import written_conversion


def _row_conversion(unit: str, first: str, variable: Variable) -> tuple[float, float] | None:
    """A variable that declares no unit takes its `first` row's, and a pH or a state has none."""
    if variable.kind == "ph" or variable.nature.state:
        return 1.0, 0.0
    if any(written_conversion(unit, change.unit) == (1, 0) for change in variable.unit_changes):
        return 1.0, 0.0  # Screening converts it, and must not do so a second time.
    into = variable.column_unit or first
    if usual := without_basis(variable.nature.unit or "")[1]:  # A plain mg/L counts this.
        if not (basis := without_basis(into)[1]):
            into += f" as {usual}"
        elif basis == EQUIVALENT and not without_basis(unit)[1]:
            unit += f" as {usual}"
    return written_conversion(unit, into)


def convert_rows(
    value: Floats, note: NDArray[np.int32], texts: list[str], variable: Variable
) -> list[str]:
    """Converts in place, and gives the notes' texts without their units."""
    used = np.flatnonzero(np.bincount(note)).tolist()
    if not (named := [code for code in used if IN_UNIT in texts[code]]):
        return texts
    first = texts[note[np.isin(note, named).argmax()]].partition(IN_UNIT)[2]
    texts, renumbered = list(texts), np.arange(len(texts), dtype=np.int32)
    scale, offset = np.ones(len(texts)), np.zeros(len(texts))
    for code in named:
        own, _, unit = texts[code].partition(IN_UNIT)
        scale[code], offset[code] = _row_conversion(unit, first, variable) or (nan, nan)
        texts[code] = own
        if not own and np.isfinite(scale[code]):
            renumbered[code] = 0
    value[:] = value * scale[note] + offset[note]
    note[:] = renumbered[note]
    return texts
