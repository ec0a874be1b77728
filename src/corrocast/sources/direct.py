"""Files read for one answer, with nothing stored."""

import logging
import time
from dataclasses import dataclass
from pathlib import Path

from corrocast.config.site import Site
from corrocast.domain.errors import InvalidInput, UnreadableFile
from corrocast.domain.readings import Readings
from corrocast.domain.specimens import LabRows
from corrocast.records.screening import Delivery
from corrocast.sources.deliveries import as_readings
from corrocast.sources.files import digest, source_files
from corrocast.sources.inbox import refused, repeat_of
from corrocast.sources.lab_files import Sheet, read_sheet
from corrocast.sources.lab_rows import current_rows, every_row, lab_rows
from corrocast.sources.numbers import Notes
from corrocast.sources.plant import Export, read_export
from corrocast.sources.recipes import lab_recipe, plant_recipe, recipes
from corrocast.sources.withdrawal import withdrawn_contents
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger

log = logging.getLogger("corrocast")


@dataclass(frozen=True)
class Survey:
    deliveries: list[Delivery]
    readings: dict[str, dict[str, Readings]]  # by circuit, then by variable key
    lab_rows: dict[str, LabRows]  # by study


def _paired(subject: str, sources: tuple[str, ...], files: list[Path]) -> list[tuple[str, Path]]:
    """A file for each source; a lone source takes any number."""
    if files and len(sources) == 1:
        return [(sources[0], file) for file in files]
    if len(files) != len(sources):
        raise InvalidInput(
            f"{subject} needs one file for each source, in this order: {', '.join(sources)}. "
            f"It was given {len(files)}."
        )
    return list(zip(sources, files, strict=True))


def _tell(file: Path, remarks: list[str]) -> None:
    for remark in remarks:
        if not remark.startswith(("Not in this file", "Not declared")):  # usual in a question
            log.warning("%s: %s", file, remark)


def _circuit_readings(
    site: Site, circuit: str, exports: list[tuple[str, str, Export]], notes: Notes
) -> dict[str, Readings]:
    """Each export has its source and file, and its place, counted from 1, as its batch."""
    declared, now = site.circuit(circuit), time.time_ns() // 1_000_000
    files = {batch: (file, now) for batch, (_, file, _) in enumerate(exports, start=1)}
    readings = {}
    for key, variable in declared.variables.items():
        parts = [
            export.series[column]
            for source, _, export in exports
            for column in site.sources[source].names_of(variable.column or key)
            if source in declared.sources and column in export.series
        ]
        readings[key] = as_readings(parts, variable, files, notes.texts)
    return readings


def read_readings(site: Site, circuit: str, files: list[Path]) -> dict[str, Readings]:
    declared, notes, exports = site.circuit(circuit), Notes(), list[tuple[str, str, Export]]()
    for source, file in _paired(circuit, declared.sources, files):
        recipe = plant_recipe(site, source, [declared])
        export = read_export(file, str(file), recipe, notes, len(exports) + 1)
        exports.append((source, str(file), export))
        _tell(file, export.remarks)
    return _circuit_readings(site, circuit, exports, notes)


def read_factors(site: Site, study: str, files: list[Path]) -> LabRows:
    """A row for each row of the files, in order, without rates."""
    declared, rows = site.studies[study], []
    sources = declared.sources[:1] if len(files) == 1 else declared.sources
    for source, file in _paired(study, sources, files):
        recipe = lab_recipe(site, source, [declared], rate=False)
        sheet, remarks = read_sheet(file, str(file), recipe, asked=True)
        rows += every_row(str(file), sheet)
        _tell(file, remarks)
    return lab_rows(site, declared, rows, rated=False)


def survey(site: Site, root: Path) -> Survey:
    """The whole inbox, as a first run would take it, but for what has been withdrawn."""
    with ledger(Layout(root)) as db:
        barred = withdrawn_contents(db)
    notes, deliveries = Notes(), []
    exports: list[tuple[str, str, Export]] = []
    sheets: list[tuple[str, str, Sheet]] = []
    for source, recipe in recipes(site):
        taken: dict[str, Delivery] = {}
        for name, path in source_files(root, site.sources[source]).items():
            try:
                if withdrawn := barred.get((source, content := digest(path, name))):
                    deliveries.append(withdrawn.model_copy(update={"file": name}))
                    continue
                if first := taken.get(content):
                    remarks = [repeat_of(first.file)]
                    repeat = {"file": name, "outcome": "known", "remarks": remarks}
                    deliveries.append(first.model_copy(update=repeat))
                    continue
                if recipe.role == "lab":
                    sheet, remarks = read_sheet(path, name, recipe)
                    sheets.append((source, name, sheet))
                    rows = len(sheet.line)
                else:
                    export = read_export(path, name, recipe, notes, len(exports) + 1)
                    exports.append((source, name, export))
                    rows, remarks = export.rows, export.remarks
            except UnreadableFile as error:
                deliveries.append(refused(source, error))
                continue
            taken[content] = Delivery(
                source=source, file=name, outcome="stored", rows=rows, remarks=remarks
            )
            deliveries.append(taken[content])
    studies = {}
    for name, study in site.studies.items():
        own = [(file, sheet) for source, file, sheet in sheets if source in study.sources]
        studies[name] = lab_rows(site, study, current_rows(study, own))
    circuits = {name: _circuit_readings(site, name, exports, notes) for name in site.circuits}
    return Survey(deliveries, circuits, studies)
