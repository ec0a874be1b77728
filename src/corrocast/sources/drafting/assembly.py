"""Sorts the tables by their kind, gives each to its plant or study, and writes the draft."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from corrocast.config.draft import Draft
from corrocast.sources.drafting.columns import fresh_key
from corrocast.sources.drafting.corrosion import rates_among
from corrocast.sources.drafting.coupon_sheet import (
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
from corrocast.sources.table import file_errors

# Where a file leaves it open, plants in these zones write the month before the day.
_MONTH_FIRST = r"US/|America/(New_York|Chicago|Denver|Phoenix|Los_Angeles|Detroit|Anchor|Indiana)"


@dataclass
class _Tables:
    """Each kind of table has a list here, and a module that recognises and drafts it."""

    exports: list[Feed] = field(default_factory=list)
    racks: list[tuple[Sketch, list[str]]] = field(default_factory=list)
    studies: list[Feed] = field(default_factory=list)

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


def _tables(origin: Origin, encoding: str | None, month_first: bool) -> list[Sketch]:
    """A workbook's further sheets count if they are dated, or are a table of rates."""
    every = sketches(origin.path, encoding)
    for found in every:
        guess_time(found, month_first)
        if "time" in found.keys:
            guess_long_layout(found)
        if "tag" not in found.keys:
            guess_companions(found)
    first, *others = every
    kept = [
        found
        for found in others
        if ("time" in found.keys and any(c.numeric for c in found.columns))
        or "tag" in found.keys
        or ("time" not in first.keys and rates_among(found.columns, lab=True))
    ]
    for found in (found for found in others if found not in kept):
        first.remarks.append(f'The sheet "{found.table.grid.sheet}" is left out.')
    return [first, *kept]


def _sorted_tables(origins: list[Origin], encoding: str | None, zone: str) -> _Tables:
    tables, month_first = _Tables(), bool(re.match(_MONTH_FIRST, zone))
    # Only the folders in which files differ can say which plant each is of.
    common = set.intersection(*(set(origin.parts[:-1]) for origin in origins))
    for origin in origins:
        places = [part for part in origin.parts[-3:-1] if part not in common] + [origin.parts[-1]]
        with file_errors(origin.path, origin.name, 'with --encoding, such as "cp1250"'):
            for found in (every := _tables(origin, encoding, month_first)):
                tables.add(found, places + [str(found.table.grid.sheet)] * bool(every[1:]))
    return tables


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
    for source, feeds in studies.items():
        name = fresh_key(source, taken, "study")
        draft_study(draft, name, source, fullest(feeds), period_of(feeds[0].sketch))
    return draft, sources.placed
