"""What the tasks of a night are given, and what they hand each other."""

from dataclasses import dataclass, field
from datetime import date
from typing import Generic, TypeVar

from corrocast.config.site import Site
from corrocast.config.spec import ProblemSpec
from corrocast.domain.alerts import Alert
from corrocast.domain.verdict import Verdict
from corrocast.records.drift import Drift
from corrocast.records.life import Life
from corrocast.records.standing import Outlook
from corrocast.storage.layout import Layout
from corrocast.storage.runs import Scope

Value = TypeVar("Value")


class Handle(Generic[Value]):
    """Holds a large value where Prefect and Dask neither search it nor store it as a parameter."""

    __slots__ = ("__weakref__", "value")

    def __init__(self, value: Value) -> None:
        self.value = value


class Night:
    """The site and date that a run is for. Like a `Handle`, it is closed to Prefect."""

    __slots__ = ("as_of", "covered", "layout", "only", "scope", "site")

    def __init__(
        self, site: Site, layout: Layout, as_of: date, scope: Scope, only: str | None = None
    ) -> None:
        self.site, self.layout, self.as_of, self.scope, self.only = site, layout, as_of, scope, only
        # This is the part of the site that the run updates, judges and reports on.
        self.covered = _part(site, only) if only else site

    @property
    def subjects(self) -> list[str]:
        """These are the circuits and studies that the run covers."""
        return [*self.covered.circuits, *self.covered.studies]

    def problems_of(self, asset: str) -> list[ProblemSpec]:
        return [spec for spec in self.site.problems.values() if spec.subject == asset]


def _part(site: Site, name: str) -> Site:
    """Gives one circuit or study with its sources, and the pipe that shares its name, if any."""
    fields = {key: getattr(site, key) for key in Site.model_fields}
    for table in ("circuits", "studies", "wells"):
        fields[table] = {key: entry for key, entry in fields[table].items() if key == name}
    feeds = site.sources_of(name)
    fields["sources"] = {source: site.sources[source] for source in feeds}
    fields["name"] = f"{site.name}: {name} only"
    part = Site.model_construct(**fields)
    # A borrower keeps its lender, which is no part of this run.
    vars(part)["programmes"] = {key: site.programmes[key] for key in part.circuits}
    return part


@dataclass(frozen=True)
class Validated:
    """A circuit's or study's screened data, which lies in the site's storage."""

    fingerprint: str
    alerts: list[Alert]


@dataclass
class AssetResult:
    """What the night did for one circuit or study. A step that failed leaves its part empty."""

    name: str
    validated: bool = False
    alerts: list[Alert] = field(default_factory=list)
    drift: Drift | None = None
    outlooks: dict[str, Outlook] = field(default_factory=dict)  # There is one for each probe.
    promoted: set[str] = field(default_factory=set)
    untrained: dict[str, str] = field(default_factory=dict)  # This says why, by problem.
    failures: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Judgement:
    """The verdicts on one circuit or on all wells, with what was found on the way."""

    verdicts: dict[str, Verdict]
    alerts: list[Alert] = field(default_factory=list)
    lives: dict[str, Life] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)  # These are by asset.


@dataclass(frozen=True)
class AlertChanges:
    opened: list[Alert] = field(default_factory=list)
    closed: list[Alert] = field(default_factory=list)
