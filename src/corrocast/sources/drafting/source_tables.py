"""Drafts the `sources` tables, with one for the files that are read alike for one subject."""

from dataclasses import dataclass, field
from pathlib import Path

from corrocast.config.draft import Draft
from corrocast.sources.drafting.columns import fresh_key
from corrocast.sources.drafting.coupon_sheet import period_of
from corrocast.sources.drafting.feeds import Feed
from corrocast.sources.drafting.origins import Origin, narrowed, place, since_added
from corrocast.sources.drafting.sketch import Keys
from corrocast.storage.layout import SIMULATED_FOLDER

_OF_TIME = ("time", "time_format", "timezone", "paired")


def _reading_keys(feeds: list[Feed], timed: bool) -> Keys:
    """What one file proves outranks what another suggests."""
    keys: Keys = {}
    for found in (feed.sketch for feed in feeds):
        for key, (value, guess) in found.keys.items():
            # A guessed order of day and month would give a wrong exposure that looks right.
            proven = key == "time_format" and not guess and period_of(found)
            if (proven or timed or key not in _OF_TIME) and (key not in keys or not guess):
                keys[key] = value, guess
    return keys


@dataclass
class SourceTables:
    site: Path
    origins: dict[Path, Origin]
    name_of: dict[Feed, str] = field(default_factory=dict)
    placed: dict[Path, Path] = field(default_factory=dict)
    _sources: dict[object, tuple[str, str, bool]] = field(default_factory=dict)
    _folders: dict[object, str] = field(default_factory=dict)
    _folder_of: dict[Path, str] = field(default_factory=dict)
    _las_encoding: str | None = None

    def add(self, feed: Feed, subject: str, name: str, folder: str, timed: bool) -> str:
        """A file that feeds several sources is copied once, into the folder of the first."""
        found, origin = feed.sketch, self.origins[feed.sketch.path]
        sheet = found.keys.get("sheet", (None,))[0]
        owner = None if feed.shared else subject
        kind = (found.path.suffix.lower(), found.headings, owner, sheet, *origin.keys.values())
        if found.path not in self._folder_of:
            if kind not in self._folders:
                self._folders[kind] = fresh_key(folder, set(self._folders.values()), "files")
            self._folder_of[found.path] = self._folders[kind]
        key = (self._folder_of[found.path], sheet, str(feed.where).casefold())
        if key not in self._sources:
            taken = {source for source, _, _ in self._sources.values()}
            self._sources[key] = fresh_key(name, taken, "source"), key[0], timed
        self.name_of[feed] = self._sources[key][0]
        return self.name_of[feed]

    def add_las(self, path: Path, encoding: str | None) -> str:
        """A LAS file describes itself, so it has no table to guess from."""
        kind = (path.suffix.lower(), *self.origins[path].keys.values())
        if kind not in self._folders:
            folder = self._folders[kind] = fresh_key("logs", set(self._folders.values()), "files")
            taken = {source for source, _, _ in self._sources.values()}
            self._sources[kind] = fresh_key("logs", taken, "source"), folder, False
        self._folder_of[path], self._las_encoding = self._folders[kind], encoding
        return self._sources[kind][0]

    def _origins_in(self, folder: str) -> list[Origin]:
        return [self.origins[path] for path, home in self._folder_of.items() if home == folder]

    def _open_table(self, draft: Draft, source: str, folder: str, keys: dict[str, str]) -> None:
        draft.table(f"sources.{draft.key(source)}", keys)
        if any(origin.parts[-2:-1] == (SIMULATED_FOLDER,) for origin in self._origins_in(folder)):
            draft.set("simulated", True, "from the folder's name; it labels every answer")

    def _whereabouts(self, folder: str) -> dict[str, str]:
        own = self._origins_in(folder)
        if not (keys := own[0].keys):
            pattern, copies = place(self.site, folder, [origin.path for origin in own])
            self.placed |= copies
            return {"files": pattern}
        if "files" not in keys:
            return keys
        others = [o.name for o in self.origins.values() if o.keys == keys and o not in own]
        return {"files": narrowed(keys["files"], [origin.name for origin in own], others)}

    def write(self, draft: Draft) -> None:
        for source, folder, timed in self._sources.values():
            feeds = [feed for feed, name in self.name_of.items() if name == source]
            keys = self._whereabouts(folder)
            if not feeds:
                keys |= {"encoding": self._las_encoding} if self._las_encoding else {}
                self._open_table(draft, source, folder, keys)
                continue
            origin = self.origins[feeds[0].sketch.path]
            if timed and origin.whole_table:
                keys = since_added(keys, feeds[0].sketch)
            self._open_table(draft, source, folder, keys)
            for key, (value, guess) in _reading_keys(feeds, timed).items():
                draft.set(key, value, guess)
            if feeds[0].where:
                draft.set("where", feeds[0].where, "only these rows are of this plant")
            remarks = [origin.remark, *(feed.remark for feed in feeds)]
            remarks += [remark for feed in feeds for remark in feed.sketch.remarks]
            for remark in filter(None, dict.fromkeys(remarks)):
                draft.comment(remark)
