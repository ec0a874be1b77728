"""A table of any length, which the page filters, sorts and draws a screenful at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from corrocast.reports import words
from corrocast.reports.tables import ReportTable


@dataclass(frozen=True)
class SearchTable:
    name: str  # This is its anchor on the page.
    table: ReportTable  # A cell may be a tuple of names, each of which its menu offers.
    shown: Sequence[str]  # The other columns are searched, and are in the CSV.
    menus: Sequence[str]
    tones: Sequence[str]  # Each row has one, for its icon.
    links: Sequence[str] = ()  # Each row may have the query of its live page.

    @property
    def packed(self) -> dict[str, object]:
        """Spells out each distinct cell once, as most of them repeat."""
        places: dict[object, int] = {}
        rows = [
            [places.setdefault(cell, len(places)) for cell in (*row, tone)]
            for row, tone in zip(self.table.rows, self.tones, strict=True)
        ]
        cells = [words.cell(cell) if isinstance(cell, datetime) else cell for cell in places]
        return {"columns": self.table.columns, "cells": cells, "rows": rows, "links": self.links}

    @property
    def download(self) -> ReportTable:
        rows = [
            [", ".join(cell) if isinstance(cell, tuple) else cell for cell in row]
            for row in self.table.rows
        ]
        return ReportTable(self.table.title, self.table.columns, rows)
