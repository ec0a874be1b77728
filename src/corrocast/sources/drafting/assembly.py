"""Sorts the tables by their kind, gives each to its plant or study, and writes the draft."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from corrocast.config.conditions import SUPPLIED
from corrocast.config.draft import Draft
from corrocast.sources.drafting.columns import Column, fresh_key
from corrocast.sources.drafting.corrosion import rates_among
from corrocast.sources.drafting.coupon_sheet import (
    alloy_column,
    coupon_feeds,
    draft_coupons,
    is_coupon_sheet,
    period_of,
)
from corrocast.sources.drafting.export import draft_circuit, first_probe, fullest
from corrocast.sources.drafting.feeds import Feed, feeds_of
from corrocast.sources.drafting.long_rows import guess_companions, guess_long_layout
from corrocast.sources.drafting.origins import Origin
from corrocast.sources.drafting.plants import Plant, named_for, plants_of
from corrocast.sources.drafting.sketch import Sketch, sketches
from corrocast.sources.drafting.source_tables import SourceTables
from corrocast.sources.drafting.study import draft_study, is_study
from corrocast.sources.drafting.times import guess_time
from corrocast.sources.drafting.wells.field import Field, Lab
from corrocast.sources.drafting.wells.logs import las_log, table_log
from corrocast.sources.drafting.wells.sheets import WellSheet
from corrocast.sources.table import file_errors
from corrocast.sources.wells.log_files import is_las

# Where a file leaves it open, plants in these zones write the month before the day.
_MONTH_FIRST = r"US/|America/(New_York|Chicago|Denver|Phoenix|Los_Angeles|Detroit|Anchor|Indiana)"
_ENCODING_HINT = 'with --encoding, such as "cp1250"'


@dataclass
class _Tables:
    """Each kind of table has a list here, and a module that recognises and drafts it."""

    exports: list[Feed] = field(default_factory=list)
    racks: list[tuple[Sketch, list[str]]] = field(default_factory=list)
    studies: list[Feed] = field(default_factory=list)
    wells: Field = field(default_factory=Field)

    def add_wells(self, every: list[Sketch]) -> list[Sketch]:
        """Gives the tables that it took. It goes first, as a well's dates time no readings."""
        logs = {found: log for found in every if (log := table_log(found))}
        sheets = [sheet for found in every if found not in logs and (sheet := WellSheet.of(found))]
        self.wells.logs += logs.values()
        # Conditions alone, of wells that nothing else describes, are a plant's readings.
        if self.wells.logs or any(sheet.has_pipes or sheet.has_surveys for sheet in sheets):
            self.wells.sheets += sheets
        return [*logs, *(sheet.sketch for sheet in self.wells.sheets)]

    def add(self, found: Sketch, places: list[str]) -> None:
        if "tag" not in found.keys and is_coupon_sheet(found):
            self.racks.append((found, places))
        elif is_study(found):
            self.add_study(found, places)
        else:
            self.exports += feeds_of(found, places)

    def add_study(self, found: Sketch, places: list[str]) -> None:
        _leave_out_dates(found)
        self.studies.append(Feed(found, found.rows, found.columns, places))


def _leave_out_dates(found: Sketch) -> None:
    times = np.ravel([found.keys.get("time", ([],))[0]]).tolist()
    for heading in dict.fromkeys([*times, *(date.heading for date in found.dates)]):
        found.remarks.append(f'The column "{heading}" holds a date or time, which is no factor.')


def _guess_layout(found: Sketch, month_first: bool) -> None:
    guess_time(found, month_first)
    if "time" in found.keys:
        guess_long_layout(found)
    if "tag" not in found.keys:
        guess_companions(found)


def _is_worth_a_source(found: Sketch, first: Sketch) -> bool:
    """A workbook's further sheets count if they are dated, or are a table of rates."""
    dated = "time" in found.keys and any(column.numeric for column in found.columns)
    rated = "time" not in first.keys and rates_among(found.columns, lab=True)
    return bool(dated or rated or "tag" in found.keys)


def _sorted_tables(origins: list[Origin], encoding: str | None, zone: str) -> _Tables:
    tables, month_first = _Tables(), bool(re.match(_MONTH_FIRST, zone))
    files: dict[Origin, list[Sketch]] = {}
    for origin in origins:
        with file_errors(origin.path, origin.name, _ENCODING_HINT):
            if is_las(origin.path):
                tables.wells.logs.append(las_log(origin.path, encoding))
            else:
                files[origin] = sketches(origin.path, encoding)
    of_wells = tables.add_wells([found for every in files.values() for found in every])
    # Only the folders in which files differ can say which plant each is of.
    common = set.intersection(*(set(origin.parts[:-1]) for origin in origins))
    for origin, every in files.items():
        places = [part for part in origin.parts[-3:-1] if part not in common] + [origin.parts[-1]]
        with file_errors(origin.path, origin.name, _ENCODING_HINT):
            first = next((found for found in every if found in of_wells), every[0])
            others = [found for found in every if found not in of_wells]
            for found in others:
                _guess_layout(found, month_first)
            kept = [found for found in others if found is first or _is_worth_a_source(found, first)]
            for found in others:
                if found in kept:
                    tables.add(found, places + [str(found.table.grid.sheet)] * bool(kept[1:]))
                else:
                    first.remarks.append(f'The sheet "{found.table.grid.sheet}" is left out.')
    return tables


def _name_well_sources(sources: SourceTables, tables: _Tables, encoding: str | None) -> None:
    def named(found: Sketch, name: str) -> str:
        feed = Feed(found, found.rows, found.columns, [])
        return sources.add(feed, name, name, name, timed=False)

    for sheet in tables.wells.sheets:
        name = "wells" if sheet.has_pipes else "surveys" if sheet.has_surveys else "conditions"
        sheet.source = named(sheet.sketch, name)
    for log in tables.wells.logs:
        log.source = (
            named(log.sketch, "logs") if log.sketch else sources.add_las(log.path, encoding)
        )


def _lab(name: str, factors: dict[str, Column], feeds: list[Feed]) -> Lab:
    alloy = alloy_column(list(factors.values()))
    kinds = {key: "material" if c is alloy else c.kind(lab=True) for key, c in factors.items()}
    steels = [
        steel
        for feed in feeds
        for column in feed.columns
        if alloy and column.heading == alloy.heading
        for steel in feed.sketch.texts(column, feed.rows)
    ]
    given = {key: column for key, column in factors.items() if kinds[key] not in SUPPLIED}
    return Lab(name, given, steels if alloy or "chromium" in kinds.values() else None)


def _hang_coupons(tables: _Tables, plants: list[Plant]) -> None:
    """Coupons that are named for no circuit are a circuit of their own, or else a study."""
    watered = list(plants)
    for found, places in tables.racks:
        feeds = coupon_feeds(found, places)
        if not watered or not (feeds[0].where or named_for(feeds[0], watered) or not watered[1:]):
            tables.add_study(found, places)
            continue
        for date in (d for d in found.dates if d.heading not in period_of(found).values()):
            found.leave_out(date, "it is another date")
        for feed in feeds:
            homes = named_for(feed, watered)
            if not homes and not feed.shared:
                homes = [
                    p for p in watered if not any(feed.label.differs(f.label) for f in p.feeds)
                ]
            if len(homes) == 1:
                homes[0].coupons.append(feed)
            else:
                plants.append(Plant([], coupons=[feed]))


def _name_sources(sources: SourceTables, plants: list[Plant], taken: set[str]) -> None:
    for plant in plants:
        feeds = plant.feeds or plant.coupons
        named = next((feed for feed in feeds if feed.cells or feed.label.marks), feeds[0])
        plant.name = fresh_key(named.name if plants[1:] else "main", taken, "circuit")
        own = plant.name if plants[1:] else "plant"
        for feed in plant.feeds:
            stem = feed.places[-1]
            name = f"{own} {stem}" if feed.shared and plant.feeds[1:] else own
            folder = stem if feed.shared else own
            sources.add(feed, plant.name, stem if feed.prefix else name, folder, timed=True)
        for feed in plant.coupons:
            name = f"{plant.name} coupons" if plants[1:] else "coupons"
            sources.add(feed, plant.name, name, "coupons" if feed.shared else name, timed=False)
    for feed in dict.fromkeys(feed for plant in plants for feed in plant.makeup):
        sources.add(feed, "makeup", "makeup", "makeup", timed=True)
        names = ", ".join(f'"{column.heading}"' for column in feed.columns)
        feed.remark = f"Of the make-up only one conductivity is used. Its columns are {names}."


def assemble(
    site: Path, origins: list[Origin], zone: tuple[str, str], encoding: str | None
) -> tuple[Draft, dict[Path, Path]]:
    """Gives the draft, and the file that each path of its inbox is to hold."""
    tables = _sorted_tables(origins, encoding, zone[0])
    plants = plants_of(tables.exports)
    _hang_coupons(tables, plants)
    sources, taken = SourceTables(site, {origin.path: origin for origin in origins}), set[str]()
    _name_sources(sources, plants, taken)
    studies: dict[str, list[Feed]] = {}
    for feed in tables.studies:
        studies.setdefault(sources.add(feed, "", "lab", "lab", timed=False), []).append(feed)
    _name_well_sources(sources, tables, encoding)

    draft = Draft()
    draft.comment("Drafted by `corrocast init`. Check each line that is marked as a guess.")
    draft.comment("`corrocast check` shows what is understood, and `corrocast run` trains.")
    draft.set("name", site.name or "Site")
    if plants:
        draft.set("timezone", *zone)
    sources.write(draft)
    for plant in plants:
        if plant.feeds:
            draft_circuit(draft, plant, sources.name_of, first_probe(plants))
        if racks := plant.coupons:
            names = list(dict.fromkeys(sources.name_of[feed] for feed in racks))
            draft_coupons(draft, plant.name, names, fullest(racks), period_of(racks[0].sketch))
    labs, for_wells = list[Lab](), any(sheet.conditions for sheet in tables.wells.sheets)
    for source, feeds in studies.items():
        name, period = fresh_key(source, taken, "study"), period_of(feeds[0].sketch)
        factors = draft_study(draft, name, source, fullest(feeds), period, for_wells)
        labs += [_lab(name, factors, feeds)] if for_wells else []
    tables.wells.draft(draft, labs)
    return draft, sources.placed
