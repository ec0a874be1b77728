"""Reads the rows of sheets as the keys of wells and surveys."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from math import isfinite
from typing import Any
from unicodedata import normalize

from corrocast.config.fleet import DATE_KEYS, FLAG_KEYS, Column, Fleet, SurveySheet, columns_in
from corrocast.config.source import folded
from corrocast.sources.lab_files import Sheet
from corrocast.sources.numbers import STATES, SUFFIXED
from corrocast.sources.stamps import EPOCH

Keys = dict[str, Any]
_NO_VALUE = {"", "-", "n/a"}
_FRACTION = re.compile(r"(?:(\d+)[ -]+)?(\d+)/([1-9]\d*)\s*(\D*)")  # Pipe is sized as 3 1/2 in.
_LISTS = ("candidates", "assumptions")  # Semicolons part their items.
_FLAGS = STATES | {"1": 1, "0": 0, "y": 1, "n": 0}


@dataclass(frozen=True)
class SheetRow:
    well: str
    origin: str  # This is its file and line.
    keys: Keys
    conditions: Keys = field(default_factory=dict)
    fault: str = ""


def _plain(text: str) -> str:
    return " ".join(normalize("NFC", text).replace("\0", "").split())


def _number(text: str, value: float, note: str, unit: str | None) -> float | str:
    if found := _FRACTION.fullmatch(text):
        value = int(found[1] or 0) + int(found[2]) / int(found[3])
        note = found[4] and SUFFIXED + found[4]
    if not isfinite(value) or (note and not note.startswith(SUFFIXED)):
        raise ValueError(f"{text[:40]!r} is not a number")
    own = note.removeprefix(SUFFIXED).strip()
    if own == "%" and not unit:
        return value
    unit = {'"': "in", "'": "ft"}.get(own, own) or unit
    return f"{value:.12g} {unit}" if unit else value


def _cell(sheet: Sheet, row: int, key: str, given: Column) -> object:
    """Gives None for an empty cell."""
    column = given.column
    if column not in sheet.text or (text := sheet.text[column][row]).lower() in _NO_VALUE:
        return None
    if key in DATE_KEYS:
        if not isfinite(days := sheet.value[column][row]):
            raise ValueError(f"{text[:40]!r} is not a date")
        return EPOCH.date() + timedelta(days // 1)
    if key in FLAG_KEYS:
        return bool(_FLAGS[folded(text)]) if folded(text) in _FLAGS else text
    if key in _LISTS:
        return [item.strip() for item in text.split(";") if item.strip()]
    if column in sheet.value and key != "well":
        return _number(text, sheet.value[column][row], sheet.note[column][row], given.unit)
    return _plain(text)


def _cells(sheet: Sheet, row: int, columns: dict[str, Column], faults: list[str]) -> Keys:
    found = {}
    for key, given in columns.items():
        try:
            if (cell := _cell(sheet, row, key, given)) is not None:
                found[key] = cell
        except ValueError as error:
            faults.append(f"{given.column}: {error}")
    return found


def sheet_rows(
    entry: Fleet | SurveySheet, file: str, sheet: Sheet, absent: list[str]
) -> Iterator[SheetRow]:
    """Gives the cells of each row. A row that belongs to no well has an empty name.

    `absent` are the columns that no file has, whose keys must not quietly take their defaults.
    """
    columns = columns_in(entry.keys)
    conditions = columns_in(entry.conditions) if isinstance(entry, Fleet) else {}
    above, its_keys = "" if isinstance(entry.well, Column) else entry.well, Keys()
    is_survey = isinstance(entry, SurveySheet)
    refused = {line: (cause, cells) for line, cause, cells in sheet.refused}
    places = {line: row for row, line in enumerate(sheet.line)}
    for line in sorted(places.keys() | refused.keys()):
        faults = [f"no column is named {column!r}" for column in absent]
        if line in refused:
            cause, cells = refused[line]
            name = cells.get(columns["well"].column, "") if "well" in columns else ""
            keys, given, faults = Keys(well=_plain(name)), Keys(), [cause]
        else:
            keys, given = (_cells(sheet, places[line], c, faults) for c in (columns, conditions))
        if well := keys.pop("well", ""):
            above, its_keys = well, keys
        elif "well" not in columns or is_survey or keys.items() <= its_keys.items():
            well = above  # It lies under a merged cell.
        else:
            above = ""
        if keys or given or faults or "well" in columns:
            yield SheetRow(well, f"{file}, line {line}", keys, given, "; ".join(faults))
