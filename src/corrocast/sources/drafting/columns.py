"""A sample of one column, and what its heading and its values say about it."""

import unicodedata
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from corrocast.config.source import folded
from corrocast.config.variable import Variable, check_keys
from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.kinds import KINDS
from corrocast.sources.drafting.headings import (
    has_role,
    kinds_for,
    known_unit,
    split_unit,
    without_accents,
)
from corrocast.sources.numbers import SENTINELS, STATES, spelling
from corrocast.sources.table import FileTable

SAMPLE_ROWS = 400  # This many rows, spread over the file, show what a column holds.
FEW_VALUES, FEW_STATUSES = 5, 4  # More numbers than that, among fewer texts, are a sensor's.
COUNTED_ROWS = 4  # Fewer rows than this may count up by chance.
KEY_LENGTH = 40
_LAB_KINDS = ("duration", "chromium", "material")


def cells_at(table: FileTable, heading: str, rows: Ints) -> list[str]:
    return [(cell or "").strip() for cell in table.text(heading).take(pa.array(rows)).to_pylist()]


def spread(rows: Ints) -> Ints:
    places = np.linspace(0, len(rows) - 1, min(len(rows), SAMPLE_ROWS)).astype(int)
    return np.asarray(rows[np.unique(places)])


def number_in(cell: str, decimal: str = ".") -> float:
    by_mark = spelling(cell).by_mark
    number = by_mark.get(decimal, next(iter(by_mark.values()), STATES.get(folded(cell), np.nan)))
    return np.nan if number in SENTINELS else number


@dataclass(eq=False)
class Column:
    """Holds a sample of a column, or of a tag in a long file."""

    heading: str
    rows: Ints  # These are all the rows of the table in which it may have a value.
    sample: list[str]  # These are the cells of `spread(rows)`, with the empty ones.
    below: list[str] = field(default_factory=list)  # These are units and descriptions.

    def __post_init__(self) -> None:
        self.name, self.unit = split_unit(self.heading)
        for text in self.below:
            self.unit = self.unit or known_unit(text) or split_unit(text)[1]
        self.cells = [cell for cell in self.sample if cell]

    def told(self, unit: str) -> None:
        """Takes the unit from a column of units, which outranks the heading."""
        self.below = [unit, *self.below]
        self.unit = known_unit(unit)

    @cached_property
    def numbers(self) -> Floats:
        """Gives a number or NaN for each cell of the sample."""
        # One cell such as 2,85 shows that 3,026 is no thousand.
        commas = any("," in spelling(cell).proves for cell in set(self.cells))
        return np.array([number_in(cell, "," if commas else ".") for cell in self.sample], float)

    @cached_property
    def values(self) -> Floats:
        return self.numbers[np.isfinite(self.numbers)]

    @cached_property
    def numeric(self) -> bool:
        """Status texts are few, however often they come. "13Cr" and "316L" are no numbers."""
        spellings = {cell: spelling(cell) for cell in set(self.cells)}
        suffixes = {s.note for s in spellings.values() if s.by_mark and s.note[-1:].isalpha()}
        if any(not known_unit(suffix[1:]) for suffix in suffixes) and all(
            s.note for s in spellings.values()
        ):
            return False
        texts = sum(not found.by_mark for found in spellings.values())
        among_statuses = len(self.values) > FEW_VALUES and texts < FEW_STATUSES
        return 2 * len(self.values) > len(self.cells) or among_statuses

    @property
    def levels(self) -> set[str]:
        return set(map(folded, self.cells))

    @property
    def description(self) -> str:
        return " ".join(text for text in self.below if not known_unit(text))

    def kind(self, lab: bool) -> str | None:
        """Gives the likeliest kind for which most of the column's values are possible."""
        for kind in kinds_for(self.name, self.unit, " ".join([self.heading, *self.below])):
            nature, values = KINDS[kind], self.values
            if nature.text or not self.numeric or (kind in _LAB_KINDS and not lab):
                continue
            low, high = Variable(kind=kind, unit=self.unit).limits
            within = np.isin(values, (0, 1)) if nature.state else (values >= low) & (values <= high)
            if within.mean() > 0.5 and not (nature.state and lab):
                return kind
        return None

    @property
    def is_label(self) -> bool:
        """Finds serial numbers by their heading or, in any language, by their counting up."""
        if has_role(self.name, "counter") or has_role(self.name, "id"):
            return not self.unit
        if self.unit or len(self.values) < COUNTED_ROWS or kinds_for(self.name, None):
            return False
        steps, rows = np.diff(self.numbers), np.diff(spread(self.rows))
        # Rows of totals between the others take no number.
        return bool(np.all((steps >= 1) & (steps <= rows)) and np.all(self.values % 1 == 0))


def fresh_key(name: str, taken: set[str], fallback: str) -> str:
    """Makes a key that the product does not reserve, in the name's own script, and takes it."""
    kept = (c if unicodedata.category(c)[0] in "LMN" else " " for c in without_accents(name))
    stem = "_".join("".join(kept).lower().split())[:KEY_LENGTH].strip("_") or fallback
    try:
        check_keys({stem: Variable()})
    except ValueError:
        stem = f"{stem}_{fallback}"
    numbered = (f"{stem}_{number}" for number in range(2, len(taken) + 3))
    taken.add(key := next(key for key in (stem, *numbered) if key not in taken))
    return key
