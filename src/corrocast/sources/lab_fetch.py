"""Takes in a lab's rows from a database."""

from bisect import bisect
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from math import isnan, nan
from sqlite3 import Connection
from typing import Any

import pyarrow as pa

from corrocast.domain.errors import UnreadableFile
from corrocast.plurals import count
from corrocast.sources.batches import Batch, all_batches, marked
from corrocast.sources.cells import stacked
from corrocast.sources.database import PIECE_CELLS, Database
from corrocast.sources.fetches import Fetch, as_file
from corrocast.sources.lab_changes import changes_on_record, id_column, ids_of, take_rows
from corrocast.sources.lab_files import Sheet, read_sheet
from corrocast.sources.outages import Outage
from corrocast.sources.pieces import check_comparable, time_place
from corrocast.sources.stored import source_sheets
from corrocast.sources.wells.log_files import read_logs
from corrocast.storage.digests import digest
from corrocast.storage.ledger import ledger

MAX_LAB_ROWS = 500_000  # No lab tests this many specimens, so such a query lacks a condition.
KEPT_VERSIONS = 7  # Withdrawing later results can go back to any of a week's.


class LabFetch(Fetch):
    """Asks for every row each night, since a lab signs off and corrects its results weeks late.

    A result that differs from the last is the next version of one file.
    """

    def _rows(self) -> pa.Table:
        server, parts = Database(self.declared), []
        with closing(server.pieces(self.query, self.declared.history_from, PIECE_CELLS)) as pieces:
            for rows, _ in pieces:
                parts.append(rows)
                if sum(map(len, parts)) > MAX_LAB_ROWS:
                    cause = f"the query gives over {MAX_LAB_ROWS:,} rows; give it a condition"
                    raise UnreadableFile(self.variable, cause)
        check_comparable(server, rows := stacked(parts), self.declared)
        return rows

    def _fetch(self) -> None:
        last, rows = self.fetched[-1] if self.fetched else None, self._rows()
        name, recipe = last.file if last else f"{self.source}/query", self.recipe
        if timed := not recipe.log and time_place(rows, self.declared) is not None:
            dated = {*self.declared.time_columns[:1]}
            more = {key: sorted({*getattr(recipe, key), *dated}) for key in ("texts", "dates")}
            recipe = recipe.model_copy(update=more)
        with as_file(rows) as path:
            sheet, self.remarks = (read_logs if recipe.log else read_sheet)(path, name, recipe)
        if not sheet.line:
            if last:
                raise Outage(f"the query gives no rows; the {count(last.rows, 'row')} it gave stay")
            return
        # A database gives its rows in any order.
        content = digest(self.keys, sorted(zip(*sheet.text.values(), strict=True)))
        if (last and last.digest == content) or (self.source, content) in self.barred:
            return
        if last and timed and self.asked[last.id] == self.asking:
            sheet = self._with_purged(sheet, last)
        batch = self.new_batch(name, content)
        batch.rows = len(sheet.line)
        self.entries["replaced_batches"] += [(old.id,) for old in self.fetched]
        self.entries["lab_sheets"].append((batch.id, sheet.to_json()))
        self._enter(batch, self.remarks)
        self.note_lab_changes(batch, sheet)
        self.commit()
        if not recipe.log:  # A log of an earlier day counts for good.
            self._drop_spare()

    def _spare(self, db: Connection) -> set[int]:
        """Gives the old results that the next one can stand for.

        One stays if it is next to an overwrite, which may be withdrawn, or if another source of
        its study delivered before the next, since the order of arrival decides between sources.
        """
        studies = (study.sources for study in self.site.labs.values())
        shared = {name for sources in studies if self.source in sources for name in sources}
        own, overwrites = {batch.id for batch in self.batches}, marked(db, "overwrites")
        others = [
            b.id
            for b in all_batches(db)
            if b.source in shared and b.role == "lab" and b.id not in own
        ]
        return marked(db, "lab_sheets") & {
            one.id
            for one, after in pairwise(self.fetched[: 1 - KEPT_VERSIONS])
            if not {one.id, after.id} & overwrites
            and bisect(others, one.id) == bisect(others, after.id)
        }

    def _drop_spare(self) -> None:
        """A table that changes daily would otherwise be stored, and read, once for each day."""
        with ledger(self.layout, write=True) as db:
            if not (spare := self._spare(db)):
                return
            sheets = source_sheets(db, [self.source])
            changes = changes_on_record(self.site, self.source, sheets, {*self.asked})
            since, dropped = 0, False
            for batch, sheet in (pair for pair in sheets if pair[0].id in self.asked):
                if batch.id in spare:
                    db.execute("DELETE FROM lab_sheets WHERE batch = ?", (batch.id,))
                    dropped = True
                    continue
                if dropped:
                    made = [
                        list(c)
                        for c in changes
                        if since < c.batch <= batch.id and c.batch in self.asked
                    ]
                    row = batch.id, replace(sheet, changes=made).to_json()
                    db.execute("REPLACE INTO lab_sheets VALUES (?, ?)", row)
                since, dropped = batch.id, False

    def _with_purged(self, sheet: Sheet, last: Batch) -> Sheet:
        """Keeps the stored rows that are older than any that the database still has."""
        with ledger(self.layout) as db:
            sheets = source_sheets(db, [self.source], latest=True)
        (old,) = (stored for batch, stored in sheets if batch.id == last.id)
        column, identity = self.declared.time_columns[0], id_column(self.site, self.source)
        first = min((day for day in sheet.value[column] if not isnan(day)), default=nan)
        present, names = set(ids_of(sheet, identity)) - {""}, ids_of(old, identity)
        days = enumerate(old.value.get(column, ()))
        old = take_rows(
            old, [row for row, day in days if day < first and names[row] not in present]
        )

        def both(new: dict[str, list[Any]], kept: dict[str, list[Any]], blank: object) -> Any:
            return {key: new[key] + kept.get(key, [blank] * len(old.line)) for key in new}

        return replace(
            sheet,
            line=sheet.line + [sheet.line[-1] + 1 + row for row in range(len(old.line))],
            text=both(sheet.text, old.text, ""),
            value=both(sheet.value, old.value, nan),
            note=both(sheet.note, old.note, ""),
        )
