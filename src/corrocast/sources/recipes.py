"""A recipe holds the keys by which a source's files are read. A change has them read again."""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel

from corrocast.config.circuit import Circuit
from corrocast.config.fleet import DATE_KEYS, Column, LogKeys, holds_numbers
from corrocast.config.site import Site
from corrocast.config.source import Source
from corrocast.config.study import Measured, Study
from corrocast.config.variable import Probe, Variable, fed_by
from corrocast.domain.history import RATE
from corrocast.domain.unit_spellings import for_pint, plain
from corrocast.sources.time_headings import source_zone

# The first edition misread percent cells in lab workbooks, and midnight beside a column of dates.
EDITION = 2
LOG_EDITION = 3  # Earlier editions kept no size of the collars.


class ImportRecipe(BaseModel, frozen=True, defer_build=True):
    role: Literal["plant", "lab"]
    source: Source
    numbers: list[str]  # These are columns, or the tags of a long file.
    texts: list[str] = []
    dates: list[str] = []  # These are the texts that bound an exposure.
    rates: list[str] = []  # A row's unit or qualifier may belong to these columns.
    percents: list[str] = []  # These columns count in hundredths.
    edition: int = 1  # Raising it has the files read again, after the reader was mended.
    by_row: bool = False  # A row that cannot be read is kept apart, and does not stop its file.
    log: LogKeys | None = None  # Its files are caliper or thickness logs.

    @property
    def text(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    @property
    def fractions(self) -> list[str]:
        """Gives the columns of which nothing says that a workbook's 0.13 stands for 13."""
        if self.source.value:
            return [] if self.percents else [self.source.value]
        others = (column for column in self.numbers if column not in self.percents)
        return [name for column in others for name in self.source.names_of(column)]


def _percents(variables: Iterable[tuple[str, Variable]]) -> list[str]:
    units = {(v.column or key, v.unit or v.nature.unit or "") for key, v in variables}
    return sorted({c for c, unit in units if "%" in c or for_pint(plain(unit)) == "%"})


def _reading_keys(site: Site, source: str, zoned: bool) -> Source:
    declared = site.sources[source]
    zone = source_zone(declared) or site.timezone if zoned else None
    return declared.reading_keys().model_copy(update={"timezone": zone})


def plant_recipe(site: Site, source: str, circuits: list[Circuit]) -> ImportRecipe:
    fed = [pair for circuit in circuits for pair in fed_by(source, circuit.variables).items()]
    keys = _reading_keys(site, source, zoned=True)
    rates = {
        v.column or key for c in circuits for key, v in c.variables.items() if isinstance(v, Probe)
    }
    return ImportRecipe(
        role="plant",
        source=keys,
        numbers=sorted({v.column or key for key, v in fed}),
        percents=_percents(fed),
        rates=sorted(rates) if keys.unit_column or keys.qualifier else [],
        edition=EDITION if keys.time_columns[1:] else 1,
    )


def study_columns(study: Study, rate: bool = True) -> tuple[list[str], list[str]]:
    """Gives the study's columns of numbers, and its columns of text."""
    numbers = [f.column or key for key, f in study.factors.items() if not f.nature.text]
    texts = [f.column or key for key, f in study.factors.items() if f.nature.text]
    if rate:
        given = study.weight_loss.given.values() if study.weight_loss else None
        measured = [m.column for m in given or () if isinstance(m, Measured)]
        numbers += measured if given else [study.rate.column or RATE]
        texts += period_columns(study)
        texts += [label_column(study, label) for label in (study.group, study.id) if label]
    return numbers, texts


def period_columns(study: Study) -> list[str]:
    return [period.start, period.end] if (period := study.exposure) else []


def label_column(study: Study, label: str) -> str:
    """`group` and `id` name a column, or a factor's key."""
    return (study.factors[label].column or label) if label in study.factors else label


def lab_recipe(site: Site, source: str, studies: list[Study], rate: bool = True) -> ImportRecipe:
    columns = [study_columns(study, rate) for study in studies]
    dates = sorted({name for study in studies if rate for name in period_columns(study)})
    return ImportRecipe(
        role="lab",
        source=_reading_keys(site, source, zoned=bool(dates)),
        numbers=sorted({name for numbers, _ in columns for name in numbers}),
        texts=sorted({name for _, texts in columns for name in texts}),
        dates=dates,
        percents=_percents(pair for study in studies for pair in study.factors.items()),
        rates=sorted({study.rate.column or RATE for study in studies}),
        edition=EDITION,
    )


def _with_wells(
    site: Site, recipe: ImportRecipe, columns: list[tuple[str, Column]]
) -> ImportRecipe:
    """Adds the columns of wells and of surveys, each with its key."""
    levels = {
        k for study in site.studies.values() for k, f in study.factors.items() if f.nature.text
    }
    numbers = {c.column for key, c in columns if holds_numbers(key) and key not in levels}
    added = {
        "numbers": numbers,
        "percents": numbers,
        "texts": {c.column for _, c in columns} - numbers,
        "dates": {c.column for key, c in columns if key in DATE_KEYS},
    }
    merged = {role: sorted({*getattr(recipe, role), *names}) for role, names in added.items()}
    alone = not recipe.numbers + recipe.texts  # A study could not tell of the rows kept apart.
    return recipe.model_copy(update={**merged, "by_row": alone})


def recipes(site: Site) -> list[tuple[str, ImportRecipe]]:
    """Gives each source's recipes. A source that feeds nothing is not read."""
    found = []
    labs = site.labs.values()
    for source in site.sources:
        if circuits := [c for c in site.circuits.values() if source in c.sources]:
            found.append((source, plant_recipe(site, source, circuits)))
        sheets = (*site.fleets.values(), *site.surveys.values())
        columns = [pair for sheet in sheets if source in sheet.sources for pair in sheet.columns]
        if (studies := [s for s in labs if source in s.sources]) or columns:
            found.append((source, _with_wells(site, lab_recipe(site, source, studies), columns)))
        for log in (log for log in site.logs.values() if source in log.sources):
            keys = {"log": log.model_copy(update={"sources": ("*",)}), "edition": LOG_EDITION}
            found.append((source, lab_recipe(site, source, []).model_copy(update=keys)))
    return found
