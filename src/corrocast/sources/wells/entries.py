"""Gathers what sheets, logs and site.toml say of one well, and checks it as a whole."""

import re
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from pydantic import ValidationError

from corrocast.config.fleet import Fleet, SurveySheet, columns_in, constants_in
from corrocast.config.places import is_one_place
from corrocast.config.site import Site
from corrocast.config.source import folded
from corrocast.config.strict import describe
from corrocast.config.well import FaultyWell, Well
from corrocast.config.well_keys import WellKeys, given_keys, overridden
from corrocast.domain.logs import HIDES_PITS, Log
from corrocast.plurals import listing
from corrocast.sources.wells.logged_surveys import fitted, logged_surveys
from corrocast.sources.wells.sheet_rows import Keys, SheetRow

_ADDED = ("surveys", "assumptions")  # site.toml adds to these keys, and replaces the others.
_READINGS, _MEANS = ("wall", "bore"), ("mean_wall", "mean_bore")
_ROW = re.compile(r"\b(conditions|surveys)\.(\d+)(\.)?")


@dataclass
class WellEntry:
    files: list[tuple[Fleet, list[SheetRow]]] = field(default_factory=list)  # The latest is last.
    declared: Well | FaultyWell | None = None
    surveys: list[tuple[SurveySheet, SheetRow]] = field(default_factory=list)
    logs: list[Log] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # Each names a file that could not be used.
    # These are the file and line of each row, for the messages that name one by its place.
    _origins: dict[str, list[str]] = field(default_factory=dict)
    _means: list[Keys] = field(default_factory=list)  # These surveys have nothing but a mean.

    def well(self, site: Site) -> Well | FaultyWell:
        if self.declared and not (self.files or self.surveys or self.logs or self.unread):
            return self.declared
        try:
            keys = self._with_surveys(self._with_declared(self._of_sheets(site)))
            keys = self._with_logs(keys) if self.logs else keys
            unused = [*keys.get("unused", ()), *self.unread, *self._hidden_pits(keys)]
            return site.checked_well(keys | {"unused": unused})
        except ValueError as error:
            told = describe(error) if isinstance(error, ValidationError) else str(error)
            fault = _ROW.sub(self._cited, told.replace("\n", "; "))
            return FaultyWell(fault=fault, origin=self._origin(fault))

    def _hidden_pits(self, keys: Keys) -> list[str]:
        """Names the means at whose place no worst reading was taken then or since."""
        if not self._means:
            return []
        means = WellKeys.model_validate({"surveys": self._means}).surveys
        others = WellKeys.model_validate({"surveys": keys["surveys"]}).surveys
        blind = {log.file for log in self.logs if log.only_means} | {row.origin for row in means}
        seen = [row for row in others if row.origin not in blind]
        alone = [
            mean.origin
            for mean in means
            if not any(r.date >= mean.date and is_one_place(r.metres, mean.metres) for r in seen)
        ]
        return [f"{listing(alone)}: only a mean is given, {HIDES_PITS}"] if alone else []

    def _origin(self, fault: str) -> str:
        """Names the well's first row, unless the fault names a row of its own."""
        places = ["site.toml"] if self.declared else []
        if self.files:
            first = self.files[-1][1][0].origin
            places.insert(0, first.rpartition(", line ")[0] if ", line " in fault else first)
        return " and ".join(places)

    def _cited(self, found: re.Match[str]) -> str:
        origins, place = self._origins.get(found[1], []), int(found[2])
        return origins[place] + (": " if found[3] else "") if place < len(origins) else found[0]

    def _of_sheets(self, site: Site) -> Keys:
        keys, conditions = Keys(), dict[tuple[object, object], list[tuple[str, Keys]]]()
        for fleet, rows in self.files:
            keys = overridden(constants_in(fleet.keys), overridden(keys, _agreed(rows)))
            own: dict[tuple[object, object], list[tuple[str, Keys]]] = {}
            for row in rows:
                if row.conditions or (fleet.conditions and not columns_in(fleet.conditions)):
                    given = constants_in(fleet.conditions) | row.conditions
                    place = given.get("depth"), given.get("from")
                    if all(given != other for _, other in own.setdefault(place, [])):
                        own[place].append((row.origin, given))
            conditions |= own
        keys.pop("well", None)
        if material := keys.get("material"):
            spelled = (name for name in site.materials if folded(name) == folded(str(material)))
            keys["material"] = material if material in site.materials else next(spelled, material)
        if listed := [pair for pairs in conditions.values() for pair in pairs]:
            self._origins["conditions"] = [origin for origin, _ in listed]
            if not (keys.get("rate") or keys.get("circuit")):
                keys["conditions"] = [given for _, given in listed]
        return keys

    def _with_declared(self, keys: Keys) -> Keys:
        if not self.declared:
            return keys
        own = self.declared.entry if isinstance(self.declared, FaultyWell) else self.declared
        own = given_keys(own if isinstance(own, Well) else WellKeys.model_validate(own))
        own |= {key: [*keys[key], *own[key]] for key in _ADDED if key in keys and key in own}
        if "conditions" in own:
            self._origins["conditions"] = []
        elif "conditions" in keys and (shared := own.get("throughout")):
            keys["conditions"] = [row | shared.given for row in keys["conditions"]]
        return overridden(keys, own)

    def _with_surveys(self, keys: Keys) -> Keys:
        distinct, blind = dict[str, Keys](), list[Keys]()
        for entry, row in self.surveys:
            if row.fault:
                raise ValueError(f"{row.origin}: {row.fault}")
            # A mean is the only reading of a row that has no other.
            means = {k.removeprefix("mean_"): v for k, v in row.keys.items() if k in _MEANS}
            read = row.keys if row.keys.keys() & _READINGS else means | row.keys
            if read.keys() & _READINGS:  # A sheet may list wells that await a survey.
                given = {k: v for k, v in constants_in(entry.keys).items() if k != "well"} | read
                distinct.setdefault(str(given), given | {"origin": row.origin})
                if not row.keys.keys() & _READINGS:
                    blind.append(distinct[str(given)])
        self._origins["surveys"] = [survey["origin"] for survey in distinct.values()]
        self._means = blind
        return keys | {"surveys": [*distinct.values(), *keys.get("surveys", ())]}

    def _with_logs(self, keys: Keys) -> dict[str, Any]:
        checked = WellKeys.model_validate(keys)
        if not checked.wall:
            return keys
        installed = checked.installed or date.min
        earlier = [log for log in self.logs if log.day and log.day < installed]
        logs, misfits = fitted(checked, [log for log in self.logs if log not in earlier])
        if files := listing(log.file for log in earlier):
            told = f"Logs from before {installed} are of an earlier string, and left out: {files}."
            checked = checked.model_copy(update={"assumptions": (*checked.assumptions, told)})
        surveys = [*checked.surveys, *(logged_surveys(checked, logs) if logs else ())]
        return given_keys(checked) | {"surveys": surveys, "logs": logs, "unused": misfits}


def _agreed(rows: list[SheetRow]) -> Keys:
    """Gives the keys of a well from its rows in one file, on any of which each may stand."""
    keys, first = Keys(), dict[str, str]()
    for row in rows:
        if row.fault:
            raise ValueError(f"{row.origin}: {row.fault}")
        for key, value in row.keys.items():
            first.setdefault(key, row.origin)
            if (known := keys.setdefault(key, value)) != value and (
                folded(str(known)) != folded(str(value))
            ):
                raise ValueError(
                    f"{row.origin}: {key} is {value}, but {known} in {first[key]}. Give each "
                    "section of a string a name of its own"
                )
    return keys
