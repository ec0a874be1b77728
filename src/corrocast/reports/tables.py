"""A table, which a page shows and offers as CSV."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass

from corrocast.reports.csv_cells import csv_cell

_LONGEST_LABEL = 40  # A column with longer cells wraps, so that the table fits the page.


@dataclass(frozen=True)
class ReportTable:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    simulated: bool = False
    note: str = ""
    marked: frozenset[int] = frozenset()  # These rows are bold, and a cell must also say why.
    bars: int | None = None  # This column is also drawn as bars.
    tinted: bool = False  # Numbers from -1 to 1 then colour their cells.
    shown: int = 60  # The page shows this many rows, and the CSV has them all.

    @property
    def styles(self) -> list[str]:
        """Says how each column is set: as a number, a short label, or prose that wraps."""
        styles = []
        for place in range(len(self.columns)):
            cells = [row[place] for row in self.rows[: self.shown] if row[place] is not None]
            if all(isinstance(cell, int | float) and not isinstance(cell, bool) for cell in cells):
                styles.append("number")
            else:
                longest = max(len(str(cell)) for cell in cells)
                styles.append("prose" if longest > _LONGEST_LABEL else "label")
        return styles

    @property
    def bar_lengths(self) -> list[float]:
        """Gives each row's bar as a percentage of the longest."""
        cells = [None if self.bars is None else row[self.bars] for row in self.rows]
        sizes = [cell if isinstance(cell, float) and cell > 0 else 0 for cell in cells]
        longest = max(sizes, default=0) or 1
        return [round(100 * size / longest, 1) for size in sizes]

    def as_csv(self) -> bytes:
        """A file outlives its page, so simulated rows say that they are."""
        head, label = (["Data"], ["simulated"]) if self.simulated else ([], [])
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(map(csv_cell, [*self.columns, *head]))
        writer.writerows(map(csv_cell, [*row, *label]) for row in self.rows)
        return text.getvalue().encode("utf-8-sig")  # The mark tells Excel that µ is UTF-8.
