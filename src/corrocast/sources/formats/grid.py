"""The rows and cells that every format of file is read into."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corrocast.domain.arrays import Mask

HEAD_LINES = 500  # The header must lie within this many lines.
SAMPLE_CELLS = 20  # This many cells show whether a column holds dates.
RECENT_ROWS = 50  # A file's last row is compared with this many before it, to see if it was cut.

Strings = Any  # This is an Arrow array of text, chunked or not, null for an empty cell.
Typed = Any  # This is an Arrow array of any type, null for a cell that has no such type.
Lines = NDArray[np.int32]


class Unreadable(Exception):
    """Says why a file cannot be read. Whoever knows its name turns this into `UnreadableFile`."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        self.cause, self.line = cause, None if line is None else int(line)


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]
    lines: int = 1  # It is more if a quoted cell holds line breaks.


@dataclass
class Body:
    """Holds some columns of the rows below a header, by their place in it."""

    line: Lines
    text: dict[int, Strings]
    # These keep the file's own type. A column that is typed throughout has no text until asked.
    typed: dict[int, Typed] = field(default_factory=dict)
    overlong: list[int] = field(default_factory=list)  # These lines have too many cells.
    short: list[int] = field(default_factory=list)
    bare: set[int] = field(default_factory=set)  # These lines lack even a separator.
    open_place: int | None = None  # The file ends in this cell, without a line break.
    cut_line: int | None = None  # This last line stops short, and was left out.

    def text_at(self, place: int) -> Strings:
        if place not in self.text:
            self.text[place] = as_text(self.typed[place])
        return self.text[place]

    def cells_at(self, place: int) -> Strings | Typed:
        """Gives the whole column in the form that is at hand."""
        return self.text[place] if place in self.text else self.typed[place]

    def of_places(self, places: set[int]) -> "Body":
        text = {place: column for place, column in self.text.items() if place in places}
        typed = {place: column for place, column in self.typed.items() if place in places}
        return replace(self, text=text, typed=typed)

    def of_rows(self, rows: Mask) -> "Body":
        kept = pa.array(rows)
        return replace(
            self,
            line=self.line[rows],
            text={place: column.filter(kept) for place, column in self.text.items()},
            typed={place: column.filter(kept) for place, column in self.typed.items()},
            open_place=self.open_place if rows[-1:].any() else None,
        )


@dataclass(frozen=True)
class Grid:
    """This is one way to see a file: as a sheet, or as text that is split at one separator."""

    head: list[Row]
    body: Callable[[Row, list[int]], Body]
    separator: str | None = None
    sheet: str | None = None
    below: list[Row] | None = None  # These are the first rows, where the header is kept apart.
    fractions: set[int] = field(default_factory=set)  # In these places, 13% is read as 0.13.

    def sample(self, header: Row, place: int) -> list[str]:
        """Gives a column's first cells."""
        below = self.below or [row for row in self.head if row.line >= header.line + header.lines]
        return [row.cells[place] for row in below[:SAMPLE_CELLS] if place < len(row.cells)]


def as_text(column: Typed) -> Strings:
    if pa.types.is_timestamp(column.type) and column.type.tz:
        utc = column.cast(pa.timestamp(column.type.unit)).cast(pa.string())
        return pc.binary_join_element_wise(utc, "Z", "")
    if pa.types.is_nested(column.type):
        return pa.nulls(len(column), pa.string())
    return column.cast(pa.string())


def is_filled(column: Strings | Typed) -> Mask:
    return np.asarray(column.is_valid().to_numpy(zero_copy_only=False))
