"""Lists what each page can be asked about, and finds the one that an address names."""

from collections.abc import Mapping
from dataclasses import dataclass

from corrocast.config.site import Site
from corrocast.config.strict import suggest
from corrocast.domain.errors import UnknownProblem
from corrocast.physics.published import TITLES
from corrocast.services.live.asking.causes import Causes, SafeRanges
from corrocast.services.live.asking.circuit_rate import CircuitRate
from corrocast.services.live.asking.co2_rate import PublishedModelRate
from corrocast.services.live.asking.life import LifeOfWall
from corrocast.services.live.asking.reply import PageQuestion, link
from corrocast.services.live.asking.study_rate import StudyRate
from corrocast.services.live.asking.what_if import OtherConditions

PAGES = {"rate": "Rate", "life": "Life", "what-if": "What if", "why": "Why", "window": "Window"}


@dataclass(frozen=True)
class Topic:
    group: str
    key: str  # The address holds the name under this key.
    name: str
    label: str
    question: type[PageQuestion]

    def address(self, page: str, typed: Mapping[str, str]) -> str:
        return link(page, **{self.key: self.name}, **typed)


def choices(site: Site, page: str) -> list[Topic]:
    circuits = [*site.probe_targets, *(name for name, own in site.circuits.items() if own.like)]
    studies = [spec.subject for spec in site.problems.values() if spec.kind == "rate"]
    if page == "rate":
        return [
            *(Topic("Studies", "study", name, name, StudyRate) for name in studies),
            *(Topic("Circuits", "circuit", name, name, CircuitRate) for name in circuits),
            *(Topic("CO2 models", "model", *named, PublishedModelRate) for named in TITLES.items()),
        ]
    if page == "life":
        pipes = [
            ("pipe", "given", "at a given rate"),
            *(("study", name, f"by {name}") for name in site.studies),
            *(("model", name, f"by {title}") for name, title in TITLES.items()),
            *(("circuit", name, f"on {name}") for name in site.rated_circuits),
        ]
        return [
            *(Topic("Wells", "well", name, name, LifeOfWall) for name in site.wells),
            *(Topic("Another pipe", *pipe, LifeOfWall) for pipe in pipes),
        ]
    asked: dict[str, type[PageQuestion]] = {"why": Causes, "window": SafeRanges}
    question = asked.get(page, OtherConditions)
    found = [Topic("Circuits", "problem", name, name, question) for name in circuits]
    if page == "what-if":
        found += [Topic("Studies", "problem", name, name, question) for name in studies]
    return found


def chosen(offered: list[Topic], query: Mapping[str, str]) -> Topic | None:
    """Takes a problem's full name too, and a circuit's for its first probe."""
    for key in dict.fromkeys(choice.key for choice in offered):
        if name := query.get(key):
            own = {choice.name: choice for choice in offered if choice.key == key}
            stem = name if name in own else name.rpartition("/")[0] or name
            probes = (choice for full, choice in own.items() if full.startswith(f"{stem}."))
            if found := own.get(stem) or (next(probes, None) if key != "well" else None):
                return found
            raise UnknownProblem(f"unknown {key} {name[:80]!r}; {suggest(name, own)}")
    return next(iter(offered), None)
