"""Files read for one answer, with nothing stored."""

import logging
import time
from pathlib import Path

from corrocast.config.site import Site
from corrocast.config.variable import fed_by
from corrocast.domain.errors import InvalidInput
from corrocast.domain.readings import Readings
from corrocast.domain.specimens import LabRows
from corrocast.sources.deliveries import as_readings
from corrocast.sources.lab_files import read_sheet
from corrocast.sources.lab_rows import every_row, lab_rows
from corrocast.sources.numbers import Notes
from corrocast.sources.other_waters import Parts, without_other_waters
from corrocast.sources.plant import read_export
from corrocast.sources.recipes import lab_recipe, plant_recipe

log = logging.getLogger("corrocast")


def _paired(
    site: Site, subject: str, sources: tuple[str, ...], files: list[Path]
) -> list[tuple[str, Path]]:
    """Each source takes one file, which those of one pattern may share. A lone one takes many."""
    if files and len(sources) == 1:
        return [(sources[0], file) for file in files]
    if len(files) == len(sources):
        return list(zip(sources, files, strict=True))
    patterns = {source: site.sources[source].files or source for source in sources}
    if len(files) != len(distinct := list(dict.fromkeys(patterns.values()))):
        raise InvalidInput(
            f"{subject} needs one file for each source, in this order: {', '.join(sources)}. "
            f"It was given {len(files)}."
        )
    return [(source, files[distinct.index(pattern)]) for source, pattern in patterns.items()]


def _tell(file: Path, remarks: list[str]) -> None:
    """A question's file seldom has every column, so the remarks on that are left out."""
    for remark in remarks:
        if not remark.startswith(("Not in this file", "Not declared")):
            log.warning("%s: %s", file, remark)


def read_readings(site: Site, circuit: str, files: list[Path]) -> dict[str, Readings]:
    declared, notes, now = site.circuit(circuit), Notes(), time.time_ns() // 1_000_000
    paired = dict(enumerate(_paired(site, circuit, declared.sources, files), start=1))
    parts: Parts = {key: [] for key in declared.variables}
    for batch, (source, file) in paired.items():
        export = read_export(file, str(file), plant_recipe(site, source, [declared]), notes, batch)
        for key, variable in fed_by(source, declared.variables).items():
            columns = site.sources[source].names_of(variable.column or key)
            parts[key] += [export.series[column] for column in columns if column in export.series]
        _tell(file, export.remarks)
    origins = {batch: (source, str(file)) for batch, (source, file) in paired.items()}
    parts, others = without_other_waters(site, declared, parts, origins)
    for other in others:
        log.warning("%s", other)
    batches = {batch: (file, now) for batch, (_, file) in origins.items()}
    variables = declared.variables.items()
    return {key: as_readings(parts[key], v, batches, notes.texts) for key, v in variables}


def read_factors(site: Site, study: str, files: list[Path]) -> LabRows:
    """Gives a row for each row of the files, in order, without rates."""
    declared, rows = site.studies[study], []
    sources = declared.sources[:1] if len(files) == 1 else declared.sources
    for source, file in _paired(site, study, sources, files):
        recipe = lab_recipe(site, source, [declared], rate=False)
        sheet, remarks = read_sheet(file, str(file), recipe, asked=True)
        rows += every_row(str(file), sheet)
        _tell(file, remarks)
    return lab_rows(site, declared, rows, rated=False)
