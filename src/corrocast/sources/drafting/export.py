"""Drafts a circuit from the exports of its controller and its lab."""

import re
from collections import Counter

from corrocast.config.draft import Draft
from corrocast.config.placeholders import NO_COLUMN
from corrocast.config.source import folded
from corrocast.sources.drafting import vocabulary as known
from corrocast.sources.drafting.columns import Column, fresh_key
from corrocast.sources.drafting.corrosion import is_corrosion_product, rates_among
from corrocast.sources.drafting.feeds import Feed
from corrocast.sources.drafting.headings import says, words
from corrocast.sources.drafting.plants import Plant, is_lab_of
from corrocast.sources.drafting.variables import (
    Line,
    declare_number,
    missing_rate,
    rate_line,
    why_left_out,
)

_PROBE_KEYS = {"carbon_steel": "steel", "copper_alloy": "copper"}
_OF_ANY_PROBE = rf"{known.CORROSION}|{known.PITTING}|\b(rate|index|probe|lpr|cr)\b"


def fullest(feeds: list[Feed]) -> list[Column]:
    """Each column keeps its fullest sample, as one file may hold nothing but statuses."""
    columns: dict[str, Column] = {}
    for feed in feeds:
        alike = Counter(folded(column.heading) for column in feed.columns)
        for column in feed.columns:
            # Case tells two headings apart only within one table.
            name = folded(column.heading) if alike[folded(column.heading)] == 1 else column.heading
            if len(column.values) > len(columns.setdefault(name, column).values):
                columns[name] = column
    return list(columns.values())


def metal_of(column: Column) -> str | None:
    text = f"{column.name} {column.description}"
    return next((metal for metal, pattern in known.METALS.items() if says(text, pattern)), None)


def _pitting(rate: Column, rates: list[Column], columns: list[Column]) -> Column | None:
    def own_words(column: Column) -> set[str]:
        return set(re.sub(_OF_ANY_PROBE, " ", words(column.name)).split())

    indices = [c for c in columns if c.numeric and says(f"{c.name} {c.description}", known.PITTING)]
    indices = [c for c in indices if not says(c.name, r"depth|potential|alarm|limit")]
    named = [c for c in indices if own_words(c) == own_words(rate)]
    found = named or [c for c in indices if not rates[1:] or metal_of(c) == (metal_of(rate) or "")]
    return found[0] if len(found) == 1 else None


def _beside_the_controller(plant: Plant, sources: dict[Feed, str]) -> list[Feed]:
    """Finds the feeds that reuse another's heading for an instrument of their own."""

    def clashes(feed: Feed, other: Feed) -> bool:
        overlap = feed.span[0] < other.span[1] and other.span[0] < feed.span[1]
        own, theirs = ({folded(c.heading) for c in f.columns if c.numeric} for f in (feed, other))
        second = is_lab_of(feed, other) or (other.rates and not feed.rates)
        return bool(overlap and own & theirs and second)

    first = list({sources[feed]: feed for feed in plant.feeds}.values())
    apart = {
        sources[a] for a in first for b in plant.feeds if sources[a] != sources[b] and clashes(a, b)
    }
    found = [feed for feed in plant.feeds if sources[feed] in apart]
    return found if len(found) < len(plant.feeds) else []


def _probes(rates: list[Column], columns: list[Column]) -> tuple[list[Line], list[Column]]:
    """Gives each probe's line, and the columns that the lines name."""
    lines, used = [], list(rates)
    for rate in rates:
        keys, why = rate_line(rate, lab=False)
        if index := _pitting(rate, rates, [column for column in columns if column not in used]):
            keys["pitting"] = index.heading
            used.append(index)
        lines.append((keys, why))
    return lines, used


def _probe_names(rates: list[Column]) -> list[str]:
    metals = [metal_of(rate) for rate in rates]
    return [
        _PROBE_KEYS[metal] if metal and metals.count(metal) == 1 else rate.name
        for rate, metal in zip(rates, metals, strict=True)
    ]


def first_probe(plants: list[Plant]) -> str | None:
    """Names a probe that a circuit without one might borrow."""
    for plant in plants:
        if rates := rates_among(fullest(plant.feeds), lab=False):
            key = fresh_key(_probe_names(rates)[0], set(), "probe")
            return f"{plant.name}.{key}" if rates[1:] else plant.name
    return None


def draft_circuit(draft: Draft, plant: Plant, sources: dict[Feed, str], lender: str | None) -> None:
    """Where nothing at all measures corrosion, the rate's heading was likely not understood."""
    apart = _beside_the_controller(plant, sources)
    columns = fullest([feed for feed in plant.feeds if feed not in apart])
    own = {
        column: source
        for source in dict.fromkeys(sources[feed] for feed in apart)
        for column in fullest([feed for feed in apart if sources[feed] == source])
    }
    makeup = {
        column: sources[feed]
        for feed in plant.makeup[:1]
        for column in [c for c in feed.columns if c.kind(lab=False) == "conductivity"][:1]
    }
    columns += own
    rates, taken = rates_among(columns, lab=False), set[str]()
    lines, used = _probes(rates, columns)
    for rate, (keys, _) in zip(rates, lines, strict=True):
        keys["source"] = own.get(rate)
    names = list(dict.fromkeys([*(sources[feed] for feed in plant.feeds), *makeup.values()]))
    draft.table(f"circuits.{draft.key(plant.name)}")
    draft.set("sources", names, plant.why)
    unnamed = not (rates or lender or plant.coupons)
    if len(rates) == 1:
        draft.set("probe", *lines[0])
    elif unnamed:
        why = "NO column looks like a corrosion rate; name it, or delete the line if there is none"
        draft.set("probe", *missing_rate(why))
    elif not rates:
        draft.comment("No column looks like a corrosion rate, so this circuit has no probe.")
    if lender and not rates:
        draft.offer("like", lender, "borrows that virtual sensor, if the two circuits are alike")
    if any(
        says(text, known.OPEN_LOOP)
        for f in plant.feeds
        for text in [*f.where, *(f.cells or f.places)]
    ):
        draft.set("loop", "open", "it is named as a cooling tower; with metal this sets the limit")
    else:
        draft.offer("loop", "open", 'or "closed"; with metal it picks the bands and the limit')
    if not rates[1:]:
        draft.offer("limit", 3, "your own limit of the rate, in the unit of the probe or coupons")
    if len(rates) == 1 and (metal := metal_of(rates[0])):
        draft.set("metal", metal, "from the probe's heading")
    elif not rates[1:]:
        draft.offer("metal", "carbon_steel", 'or "copper_alloy"')
    if rates[1:]:
        draft.table(f"circuits.{draft.key(plant.name)}.probes")
        draft.comment("Give each probe its own limit, such as limit = 3, inside its braces.")
        for rate, name, (keys, why) in zip(rates, _probe_names(rates), lines, strict=True):
            key = fresh_key(name, taken, "probe")
            taken.add(f"{key}_pitting")
            draft.set(key, keys | {"metal": metal_of(rate)}, why)
    taken.add("pitting")
    draft.table(f"circuits.{draft.key(plant.name)}.sensors")
    declared = False
    for column in (column for column in columns if column not in used):
        key = fresh_key(column.name, taken, "sensor")
        if is_corrosion_product(column, lab=False):
            keys = {"kind": "corrosion_product", "column": column.heading, "unit": column.unit}
            why = "it follows the rate, so it is shown and no model learns from it"
            draft.set(key, keys | {"source": own.get(column)}, why)
            declared = True
        elif reason := why_left_out(column, rates, lab=False):
            draft.offer(key, {"column": column.heading, "source": own.get(column)}, reason)
        else:
            declared |= declare_number(draft, key, column, lab=False, source=own.get(column))
    for column, source in makeup.items():
        keys = {"kind": "makeup_conductivity", "column": column.heading, "unit": column.unit}
        key = fresh_key("makeup conductivity", taken, "sensor")
        draft.set(key, keys | {"source": source}, "the make-up's, which gives the cycles")
    if not (declared or rates or unnamed):
        why = "NO sensor was found, and a circuit without a probe needs one"
        draft.set(fresh_key("", taken, "sensor"), {"column": NO_COLUMN}, why)
