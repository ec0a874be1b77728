"""Lets a history follow its source to a new name."""

import json
from dataclasses import dataclass

from corrocast.config.site import Site
from corrocast.domain.errors import ConfigurationError
from corrocast.sources.batches import Batch, all_batches, askings
from corrocast.sources.files import would_find
from corrocast.sources.intake import asking
from corrocast.sources.month_files import Month, stored_months
from corrocast.sources.months import MonthWriter
from corrocast.sources.recipes import ImportRecipe, recipes
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger


@dataclass
class _Sources:
    """Compares the sources that `site.toml` uses with those that have stored something."""

    site: Site
    layout: Layout
    used: dict[str, ImportRecipe]
    latest: dict[str, Batch]  # This is each stored source's last batch.
    asked: dict[int, str]

    def finds(self, name: str, stored: str) -> bool:
        """Says whether a source's pattern takes in the last file that was stored under a name."""
        source = self.site.sources[name]
        if source.database:  # It has no files, so it is known by its query.
            asked = self.asked.get(self.latest[stored].id)
            return name == stored or asked == asking(source, self.used[name])
        return would_find(self.layout.root, source, self.latest[stored].file)

    def has_kept_its_files(self, name: str) -> bool:
        return name in self.used and name in self.latest and self.finds(name, name)

    def shares_columns(self, name: str, stored: str) -> bool:
        recipe = json.loads(self.latest[stored].recipe or "{}")
        return not set(self.used[name].numbers).isdisjoint(recipe.get("numbers", ()))

    def former_name(self, name: str, claimed: set[str]) -> str | None:
        """Gives the former name that the files show beyond doubt, and refuses to guess one."""
        if self.has_kept_its_files(name):
            return None
        others = [old for old in self.latest if old != name and old not in claimed]
        adrift = [old for old in others if not self.has_kept_its_files(old)]
        found = [old for old in adrift if self.finds(name, old)]
        if name in self.latest:  # Two sources may have swapped their names.
            doubted = [old for old in found if old in self.used]
        else:
            alike = [old for old in found if self.latest[old].recipe == self.used[name].text]
            found = alike or found
            if len(found) == 1 and found[0] not in self.used:
                return found[0]
            gone = [old for old in adrift if old not in self.used]
            doubted = found or [old for old in gone if self.shares_columns(name, old)]
        if doubted:
            raise ConfigurationError(
                f"The source {name!r} may be a new name for {' or '.join(map(repr, doubted))}, "
                f"whose stored history it would lack. Under [sources.{name}] in site.toml, add "
                f"formerly = [{json.dumps(doubted[0], ensure_ascii=False)}] to take that history "
                "over, or formerly = [] if it is another feed. Nothing was changed."
            )
        return None


def _new_names(site: Site, layout: Layout) -> dict[str, str]:
    with ledger(layout) as db:
        latest = {batch.source: batch for batch in all_batches(db)}
        followed = {tuple(row) for row in db.execute("SELECT old, new FROM source_renames")}
        asked = askings(db)
    sources = _Sources(site, layout, dict(recipes(site)), latest, asked)
    new_names: dict[str, str] = {}
    for name in sources.used:
        for old in site.sources[name].formerly or ():
            if old == name or (old, name) in followed:
                continue
            if old in new_names:
                raise ConfigurationError(
                    f"Both {new_names[old]!r} and {name!r} have {old!r} under formerly in "
                    "site.toml, and only one can take over its history."
                )
            if old in latest:
                new_names[old] = name
    for name in sources.used:
        # A name that stands for nothing stored may be mistyped, so it settles nothing.
        formerly = site.sources[name].formerly
        settled = formerly == () or name in {*new_names.values(), *(new for _, new in followed)}
        if not settled and (former := sources.former_name(name, set(new_names))):
            new_names[former] = name
    return new_names


def follow_renames(site: Site, layout: Layout) -> list[str]:
    """Moves each renamed source's history, and gives a note on it. One transaction settles all."""
    if not (new_names := _new_names(site, layout)):
        return []
    with ledger(layout) as db:
        months = {name: stored_months(db, layout, name) for name in {*new_names, *site.sources}}
        moving = [(new_names[b.source], b.id) for b in all_batches(db) if b.source in new_names]
    rows = []
    for new in set(new_names.values()):
        own: dict[str, Month] = {} if new in new_names else months[new]
        writer = MonthWriter(layout, new, own, withdrawn=set())
        for old in (old for old in new_names if new_names[old] == new):
            for name, month in months[old].items():
                writer.absorb(name, month)
                rows += writer.write()
    with ledger(layout, write=True) as db:
        db.executemany("DELETE FROM reading_months WHERE source = ?", [(old,) for old in new_names])
        db.executemany("REPLACE INTO reading_months VALUES (?, ?, ?, ?)", rows)
        db.executemany("UPDATE batches SET source = ? WHERE id = ?", moving)
        marks = db.execute("SELECT * FROM fetch_marks").fetchall()
        db.executemany("DELETE FROM fetch_marks WHERE source = ?", [(old,) for old in new_names])
        moved = [(new_names[old], *rest) for old, *rest in marks if old in new_names]
        db.executemany("REPLACE INTO fetch_marks VALUES (?, ?, ?, ?)", moved)
        db.executemany("REPLACE INTO source_renames VALUES (?, ?)", new_names.items())
    return [f"The history of the source {a!r} now belongs to {b!r}." for a, b in new_names.items()]
