"""Applies the columns that stand beside a value: its unit, its qualifier and its quality."""

import re

import numpy as np
import pyarrow as pa

from corrocast.config.source import Source, folded
from corrocast.config.strict import suggest
from corrocast.domain.arrays import Ints, Mask
from corrocast.domain.unit_spellings import IN_UNIT
from corrocast.domain.units import is_rate
from corrocast.plurals import listing
from corrocast.sources.formats.grid import Unreadable
from corrocast.sources.numbers import SUFFIXED, Notes, Numbers
from corrocast.sources.recipes import ImportRecipe
from corrocast.sources.table import FileTable, distinct, matching

# Lab systems write these for a result under or over their range, and for one that they reject.
_SIGNS = {
    "<": re.compile(
        r"[<≤].*|&lt;|lt|le|uj?|n\.?d|b[dr]l|bld|bloq|bql|(less|below|under).*|no[tn]-?detect.*"
    ),
    ">": re.compile(r"[>≥].*|&gt;|gt|ge|tntc|greater.*|above.*|over.*"),
    "rejected": re.compile(r"u?r|rej.*|invalid|void"),
    "": re.compile(r"|=|eq|-+|j[-+]?|none|null|n/?a"),  # J marks an estimate, which is a value.
}
_NO_UNIT = {"", "-", "--", "n/a", "na", "none", "null", "unitless"}
_OWN_WORDS = {"unit", "units", "uom", "qualifier", "qual", "flag", "sign", "of", "the"}


def companion_columns(source: Source) -> list[str]:
    keys = [key for key in (source.unit_column, source.qualifier) if key]
    return [name for key in keys for name in ([key] if isinstance(key, str) else key.values())]


def _words(heading: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", heading.casefold())) - _OWN_WORDS


def _neighbours(table: FileTable, source: Source, column: str, values: list[str]) -> list[str]:
    """Gives the columns of values to its left and its right, looking past other companions."""
    others = {table.places.get(name) for name in companion_columns(source)}
    found = []
    for step in (-1, 1):
        place = table.places[column]
        while place in others:
            place += step
        found += [name for name in values if table.places[name] == place]
    return found


def _owners(
    table: FileTable, recipe: ImportRecipe, key: str, column: str, values: list[str]
) -> list[str]:
    """Finds the values that a lone column of units or qualifiers belongs to."""
    rates = [name for rate in recipe.rates for name in recipe.source.names_of(rate)]
    read_rates = [name for name in values if name in rates]
    beside = _neighbours(table, recipe.source, column, values)
    if (words := _words(column)) and len(named := [v for v in values if words <= _words(v)]) == 1:
        return named
    if key == "unit_column":
        if any(map(is_rate, distinct(table.cells(column))[0])):
            return read_rates
        likely = beside[:1]
    else:
        likely = [name for name in beside if name in rates] or beside or read_rates
    if len(likely := likely or values) > 1:
        raise Unreadable(
            f"the column {column!r} may belong to {' or '.join(map(repr, likely))}. Say which, as "
            f'in {key} = {{ "{likely[0]}" = "{column}" }}',
            table.header.line,
        )
    return likely


def companions(
    table: FileTable, recipe: ImportRecipe, key: str, values: list[str], rows: Mask
) -> dict[str, tuple[list[str], Ints]]:
    """Gives, by column of values, the different cells that go with it and each row's place."""
    source, given = recipe.source, getattr(recipe.source, key)
    if isinstance(given, dict):
        known = [*table.header.cells, *recipe.numbers, *recipe.rates]
        for name in given.keys() - matching(known, list(given)).keys():
            raise Unreadable(f"{key} names no column of values: {name!r}; {suggest(name, values)}")
        found = matching(values, list(given))
        owned = {values[place]: given[name] for name in found for place in found[name]}
    elif given in table.places:
        owners = values if source.tag else _owners(table, recipe, key, given, values)
        owned = dict.fromkeys(owners, given)
    else:
        return {}
    coded = {name: distinct(table.cells(c)) for name, c in owned.items() if c in table.places}
    return {name: (cells, which[rows]) for name, (cells, which) in coded.items()}


def qualify(
    table: FileTable, numbers: Numbers, cells: list[str], which: Ints, notes: Notes
) -> None:
    """Makes a value that is marked `<` or `>` the same as a cell such as "<0.05"."""
    unknown = []
    for code in np.flatnonzero(np.bincount(which)):
        sign = next(
            (s for s, spelled in _SIGNS.items() if spelled.fullmatch(folded(cells[code]))), None
        )
        if sign is None:
            unknown.append(repr(cells[code]))
        if not sign:
            continue
        rejected = np.isfinite(numbers.value) & (sign == "rejected")  # A bound may be, too.
        rows = np.flatnonzero((which == code) & ((numbers.note == 0) | rejected))
        if sign == "rejected":
            numbers.value[rows] = np.nan
        bounds, place = np.unique(numbers.value[rows], return_inverse=True)
        texts = [
            f"{sign}{b:.10g}" if np.isfinite(b) else f"qualifier {cells[code]}" for b in bounds
        ]
        numbers.note[rows] = np.array([notes.code(text) for text in texts], np.int32)[place]
    if unknown:
        table.remarks.append(
            f"These qualifiers are no bound, so the values stand: {listing(unknown)}."
        )


def note_units(numbers: Numbers, cells: list[str], which: Ints, notes: Notes) -> None:
    """Keeps each row's unit in its note, so that the declared unit can change without the file."""
    counted = np.isfinite(numbers.value)
    pairs = (numbers.note.astype(np.int64) * len(cells) + which)[counted]
    used, place = _coded(pairs)
    codes = []
    for note, unit in zip(*np.divmod(used, len(cells)), strict=True):
        own = notes.texts[note]
        named = folded(cells[unit]) not in _NO_UNIT and not own.startswith(SUFFIXED)
        codes.append(notes.code(own + IN_UNIT + cells[unit] if named else own))
    numbers.note[counted] = np.array(codes, np.int32)[place]


def _coded(numbers: Ints) -> tuple[Ints, Ints]:
    """Gives the different numbers and each one's place among them, without the cost of a sort."""
    coded = pa.array(numbers).dictionary_encode()
    return coded.dictionary.to_numpy(), coded.indices.to_numpy()


def _code(cell: object) -> object:
    """192, "192.0" and "0xC0" are one code."""
    text = folded(str(cell))
    try:
        return int(text, 16) if text.startswith("0x") else float(text.replace(",", "."))
    except ValueError:
        return text


def apply_quality(
    table: FileTable, source: Source, rows: Mask, columns: list[Numbers], notes: Notes
) -> None:
    codes, which = distinct(table.cells(source.quality or ""))
    good, which = {_code(code) for code in source.good}, which[rows]
    bad = np.flatnonzero(np.array([_code(code) not in good for code in codes])[which])
    used, which = np.unique(which[bad], return_inverse=True)
    noted = [notes.code(f"quality {codes[c] or 'empty'}") for c in used]
    reasons = np.array(noted, np.int32)[which]
    for numbers in columns:
        hit = np.isfinite(numbers.value[bad]) | (numbers.note[bad] != 0) | bool(source.tag)
        numbers.value[bad[hit]], numbers.note[bad[hit]] = np.nan, reasons[hit]
    if len(bad) and len(bad) == rows.sum():
        seen = listing(codes[code] for code in used)
        table.remarks.append(f"No row has a quality that the key good lists; the file has {seen}.")
