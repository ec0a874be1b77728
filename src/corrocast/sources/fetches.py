"""What every fetch from a database does, whether of a plant's readings or of a lab's rows."""

import json
import logging
import re
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq

from corrocast.config.site import Site
from corrocast.domain.errors import UnreadableFile
from corrocast.records.screening import Delivery
from corrocast.sources.batches import Batch
from corrocast.sources.intake import Intake, asking, refused
from corrocast.sources.outages import Outage
from corrocast.sources.recipes import ImportRecipe
from corrocast.storage.layout import Layout

log = logging.getLogger("corrocast")


def _reworded(text: str) -> str:
    return re.sub(r"\b([Tt]h(?:e|is)) file\b", r"\1 result", text)


@contextmanager
def as_file(rows: pa.Table) -> Iterator[Path]:
    """Lets the reader of files read a table, so that both give the same values."""
    with TemporaryDirectory(prefix="corrocast-") as folder:
        path = Path(folder, "rows.parquet")
        pq.write_table(rows, path, compression="none", use_dictionary=False, write_statistics=False)
        yield path


class Fetch(Intake):
    def __init__(self, site: Site, layout: Layout, source: str, recipe: ImportRecipe) -> None:
        super().__init__(site, layout, source, recipe)
        self.variable, self.query = self.declared.database or "", self.declared.query or ""
        self.asking = asking(self.declared, recipe)
        self.remarks: list[str] = []  # Those on the last rows explain a result that gave nothing.
        self.fetched = [batch for batch in self.standing if batch.id in self.asked]

    def run(self) -> list[Delivery]:
        log.info("Fetching %s", self.source)
        before, faults = self.last_id, []
        try:
            self._fetch()
        except Outage as outage:
            faults.append(self.down(outage))
        except UnreadableFile as error:  # The lines of a result mean nothing to its owner.
            cause = _reworded(error.cause)
            faults.append(refused(self.source, UnreadableFile(self.variable, cause)))
        self.commit()
        latest = {batch.file: batch for batch in self.fetched}.values()
        told = [*(self.delivery(batch, stored=batch.id > before) for batch in latest), *faults]
        nothing = Delivery(source=self.source, file=self.variable, outcome="known")
        return told or [nothing.model_copy(update={"remarks": [*map(_reworded, self.remarks)]})]

    @abstractmethod
    def _fetch(self) -> None: ...

    def _enter(self, batch: Batch, remarks: list[str]) -> None:
        batch.recipe, batch.remarks = self.keys, json.dumps([*map(_reworded, remarks)])
        self.last_id, self.changed[batch.id], self.asked[batch.id] = batch.id, batch, self.asking
        self.entries["fetches"].append((batch.id, self.asking))
        self.fetched.append(batch)
