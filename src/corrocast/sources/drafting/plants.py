"""Decides which feeds are of one plant. In doubt they stay apart, since merging hides a rate."""

from dataclasses import dataclass, field
from itertools import product

import numpy as np

from corrocast.config.source import folded
from corrocast.domain.readings import DAY_MS
from corrocast.sources.drafting.columns import Column, cells_at, number_in, spread
from corrocast.sources.drafting.feeds import Feed

AGREEING_SHARE = 0.5  # A second export of one plant repeats more of the first's values than this.
ROUNDING = 2e-3  # Two exports may round one reading differently by this share.
SHARED_SPAN = 0.1  # Two periods of one plant overlap by less than this share of the shorter.
LAB_STEPS = 6  # A lab samples at least this many times less often than a controller reads.
NEXT_STEPS = 3  # A file continues another if it starts within this many readings of its end.
_ONE_TO_A_PLANT = ("ph", "orp", "conductivity")


@dataclass(eq=False)
class Plant:
    feeds: list[Feed]
    why: str = ""  # This says why it is no part of another plant.
    name: str = ""
    makeup: list[Feed] = field(default_factory=list)
    coupons: list[Feed] = field(default_factory=list)


def _counterparts(one: Feed, other: Feed) -> list[tuple[Column, Column]]:
    def known_as(column: Column) -> set[str]:
        kind = column.kind(lab=False)
        return {folded(column.name), *([kind] if kind in _ONE_TO_A_PLANT else [])}

    own, theirs = (
        [(c, known_as(c)) for c in feed.columns if c.numeric and not c.is_label]
        for feed in (one, other)
    )
    same = [(a, b) for (a, _), (b, _) in product(own, theirs) if folded(a.name) == folded(b.name)]
    alike = [(a, b) for (a, x), (b, y) in product(own, theirs) if x & y]
    return same or alike or list(zip(one.rates, other.rates, strict=False))


def _agree(one: Feed, own: Column, other: Feed, theirs: Column) -> bool | None:
    """Says whether two columns read the same at the times that they share, if they share any."""
    _, *places = np.intersect1d(one.times[own.rows], other.times[theirs.rows], return_indices=True)
    numbers = []
    for feed, column, place in zip((one, other), (own, theirs), places, strict=True):
        heading = str(feed.sketch.keys.get("value", (column.heading,))[0])
        cells = cells_at(feed.sketch.table, heading, spread(column.rows[place]))
        numbers.append(np.array([number_in(cell) for cell in cells], float))
    both = np.isfinite(numbers[0]) & np.isfinite(numbers[1])
    same = np.isclose(numbers[0][both], numbers[1][both], rtol=ROUNDING)
    return bool(same.mean() > AGREEING_SHARE) if both.any() else None


def _overlap(one: Feed, other: Feed) -> int:
    return min(one.span[1], other.span[1]) - max(one.span[0], other.span[0])


def _alike(one: Feed, other: Feed) -> bool:
    """Says whether both come from one kind of export."""
    own, theirs = one.sketch.headings, other.sketch.headings
    return own <= theirs or theirs <= own


def is_lab_of(lab: Feed, other: Feed) -> bool:
    seldom = lab.step >= max(DAY_MS / 3, LAB_STEPS * other.step) and lab.step > other.step
    return seldom and not (lab.rates and other.rates and _alike(lab, other))


def _clash(one: Feed, other: Feed) -> str | None:
    """Says why two feeds cannot be of one plant."""
    if one.sketch is other.sketch:
        return "they are different plants of one table"
    if one.label.differs(other.label):
        return "they are named for different plants"
    if one.sketch.headings == other.sketch.headings and "unit_column" not in one.sketch.keys:
        units = {folded(column.heading): column.unit for column in one.columns}
        if any(units.get(folded(c.heading), c.unit) != c.unit for c in other.columns):
            return "one heading has different units in them"
    if _overlap(one, other) < 0 or is_lab_of(one, other) or is_lab_of(other, one):
        return None
    if one.label.marks and other.label.marks and not _alike(one, other):
        return None  # These are two instruments of the plant that both are named for.
    shorter = min(feed.span[1] - feed.span[0] for feed in (one, other))
    if _overlap(one, other) <= SHARED_SPAN * shorter and shorter:
        return None
    pairs = _counterparts(one, other)
    found = [_agree(one, own, other, theirs) for own, theirs in pairs]
    if pairs and (False in found or True not in found):
        column, _ = pairs[found.index(False) if False in found else 0]
        return f"they have different readings of {column.name} over the same days"
    return None


def _continues(one: Feed, other: Feed) -> bool:
    return _alike(one, other) and -_overlap(one, other) <= NEXT_STEPS * max(one.step, other.step)


def _against(feed: Feed, plant: Plant) -> str | None:
    if clash := next(filter(None, (_clash(feed, other) for other in plant.feeds)), None):
        return clash
    unlike = [other for other in plant.feeds if feed.label.is_unlike(other.label)]
    if any(feed.cells and other.cells and not feed.label.matches(other.label) for other in unlike):
        return "their rows name different plants"
    # Copies of one export overlap and agree, and its periods follow each other.
    if unlike and not any(
        _continues(feed, other) or (feed.label.matches(other.label) and not _alike(feed, other))
        for other in plant.feeds
    ):
        return "their names differ, and neither continues the other"
    return None


def named_for(feed: Feed, plants: list[Plant]) -> list[Plant]:
    def same(other: Feed) -> bool:
        cells = [folded(cell) for cell in feed.cells]
        return feed.label.matches(other.label) or bool(
            cells and cells == [*map(folded, other.cells)]
        )

    return [plant for plant in plants if any(map(same, plant.feeds))]


def _home(feed: Feed, plants: list[Plant], siblings: int) -> Plant | str:
    """Gives the feed's plant, or the reason for which it has none yet."""
    reasons = {plant: _against(feed, plant) for plant in plants}
    possible = [plant for plant in plants if not reasons[plant]]
    if not possible:
        return next((f"apart from {p.feeds[0].name}, as {why}" for p, why in reasons.items()), "")
    named = named_for(feed, possible)
    if not named and siblings > 1:
        return "no other file is named for it"
    continued = [p for p in possible if any(_continues(feed, other) for other in p.feeds)]
    for candidates in (named, continued, possible):
        if len(candidates) == 1:
            return candidates[0]
    return "nothing shows which of the other circuits it belongs to"


def plants_of(feeds: list[Feed]) -> list[Plant]:
    water = [feed for feed in feeds if not feed.is_makeup or feed.rates] or feeds
    plants: list[Plant] = []
    # The files that say most about their plant come first, so that the others can choose.
    for feed in sorted(
        water, key=lambda f: (f.shared, not f.label.marks, f.step > DAY_MS / 3, f.span)
    ):
        siblings = sum(other.sketch is feed.sketch for other in water) if feed.shared else 1
        if isinstance(home := _home(feed, plants, siblings), Plant):
            home.feeds.append(feed)
        else:
            plants.append(Plant([feed], home))
    for feed in (feed for feed in feeds if feed not in water):
        for plant in named_for(feed, plants) or plants:
            plant.makeup.append(feed)
    return sorted(plants, key=lambda plant: feeds.index(plant.feeds[0]))
