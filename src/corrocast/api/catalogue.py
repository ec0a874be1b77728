"""The champions and stored days that questions are answered from.

They are read ahead of the questions and replaced in one step, so no answer mixes two versions.
"""

import logging
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from corrocast.api.rows import in_listed_units
from corrocast.assessment.last_verdict import LastVerdict, last_verdicts
from corrocast.assessment.stored_days import (
    awaiting_a_run,
    borrowed_sensor,
    newly_ruled,
)
from corrocast.config.circuit import Circuit
from corrocast.config.site import Site, load_site
from corrocast.config.spec import ProblemKind
from corrocast.config.strict import suggest
from corrocast.config.targets import target_name
from corrocast.domain.errors import ConfigurationError, InvalidInput, NoModel, UnknownProblem
from corrocast.domain.history import RATE, History
from corrocast.inference.champion import LoadedModel, load_champion
from corrocast.storage.bundled_wells import with_saved_wells
from corrocast.storage.layout import Layout
from corrocast.storage.ruled_site import Overlay
from corrocast.storage.versions import CARD, Champion, champions, untrained

if TYPE_CHECKING:
    from corrocast.features.online import OnlineStore
    from corrocast.sources.wells.fleet import StoredFleet

log = logging.getLogger("corrocast")


@dataclass(frozen=True)
class Served:
    model: LoadedModel
    # This is the ledger's choice, with the timestamps of its card and its intervals' factors.
    source: tuple[Champion, int | None, int | None]
    window: History | None  # These are a circuit's newest days, with the target's probe as `rate`.
    # An answer from the stored days holds their age, so it lasts for one day.
    cached: dict[date, bytes] = field(default_factory=dict)
    basis: object = None  # A borrowed sensor's scale rests on this.

    @cached_property
    def data_until(self) -> date | None:
        """Gives the newest stored day on which any of the model's inputs has a value."""
        card = self.model.card
        if card.spec.kind == "rate":
            return card.cutoff
        if self.window is None:
            return None
        return max(self.window.select(card.spec.input_units).days_with_values, default=None)


@dataclass(frozen=True)
class Snapshot:
    site: Site
    served: dict[str, Served] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)  # Each says why a problem cannot answer.

    def find(self, problem: str) -> Served:
        self.site.refuse_inputless(problem)
        if found := self.served.get(problem):
            return found
        if problem in self.faults:
            raise NoModel(self.faults[problem])
        if problem in (declared := self.site.problems):
            raise untrained(problem)
        hint = suggest(problem, [*declared, *self.served])
        raise UnknownProblem(f"unknown problem {problem[:80]!r}; {hint}")

    def problem_for(self, kind: ProblemKind, asset: str, probe: str | None = None) -> str:
        """Names the problem that a question is about. Each hint is a value that its field takes."""
        if (problem := f"{target_name(asset, probe or RATE)}/{kind}") in self.served:
            return problem
        trained = {name: served.model.card.spec for name, served in self.served.items()}
        # A champion outlives its declaration, so that editing site.toml breaks no client.
        specs = [spec for spec in (self.site.problems | trained).values() if spec.kind == kind]
        if any(spec.name == problem for spec in specs):
            return problem
        if problem in self.faults:
            return problem
        if not (own := {spec.probe: spec.name for spec in specs if spec.subject == asset}):
            if kind != "rate":
                self.site.refuse_unprobed(asset)
            hint = suggest(asset, (spec.subject for spec in specs))
            what = "study" if kind == "rate" else "circuit"
            raise UnknownProblem(f"unknown {what} {asset[:80]!r}; {hint}")
        if probe:
            hint = "leave `probe` out" if RATE in own else suggest(probe, own)
            raise UnknownProblem(f"{asset} has no probe named {probe[:80]!r}; {hint}")
        if len(own) > 1:
            raise InvalidInput(f"probe: missing; choose from {', '.join(own)}")
        return own.popitem()[1]

    def circuit(self, model: LoadedModel) -> Circuit:
        """Gives the card's circuit with the periods that people have recorded since training."""
        trained = model.card.spec.circuit
        target = self.site.probe_targets.get(model.card.spec.target)
        live = target.circuit if target else trained
        return in_listed_units(trained).model_copy(
            update={"cleanings": live.cleanings, "exclude": live.exclude, "trust": live.trust}
        )


def _written(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return None


def _same(one: History | None, other: History | None) -> bool:
    if one is None or other is None:
        return one is other
    return (
        (one.first_day, one.units) == (other.first_day, other.units)
        and np.array_equal(one.daily, other.daily, equal_nan=True)
        and np.array_equal(one.hourly, other.hourly, equal_nan=True)
    )


class Catalogue:
    """`refresh` is for one thread; any thread may read `snapshot` and `verdicts`."""

    def __init__(self, layout: Layout, bundled: bool = False) -> None:
        self.layout, self.bundled = layout, bundled  # A bundle holds models but no readings.
        self._site_written = _written(layout.root / "site.toml")
        self.snapshot = Snapshot(self._load_site())
        self.verdicts: dict[str, LastVerdict] = {}
        self._declared, self._overlay = self.snapshot.site, Overlay(layout)
        self._fleet: StoredFleet | None = None
        self._online: OnlineStore | None = None
        self._complaints: dict[str, str] = {}

    def complain(self, topic: str, message: str | None) -> None:
        """Logs a trouble only when it is new. None says that the trouble is over."""
        if message and message != self._complaints.get(topic):
            log.warning("%s", message)
        self._complaints[topic] = message or ""

    def _load_site(self) -> Site:
        site = load_site(self.layout.root)
        return with_saved_wells(site, self.layout) if self.bundled and site.well_sources else site

    def _site(self) -> Site:
        site, written = self._declared, _written(self.layout.root / "site.toml")
        if written == self._site_written:
            return site
        self._site_written = written
        try:
            edited = self._load_site()
        except ConfigurationError as error:
            log.warning("%s\nThe service keeps to the site as it was.", error)
            return site
        if edited.policy != site.policy:
            self._online = None
        return edited

    def _with_wells(self, site: Site) -> Site:
        if self.bundled or not site.well_sources:  # A bundle's wells are read once.
            return site
        from corrocast.sources.wells.fleet import StoredFleet

        self._fleet = self._fleet or StoredFleet(self.layout)
        return self._fleet.of(site)

    def _window(
        self, site: Site, circuit: str, probe: str, known: History | None
    ) -> History | None:
        from corrocast.features.online import OnlineStore  # A bundle lacks what it imports.

        self._online = self._online or OnlineStore(self.layout, site.policy)
        try:
            ruled = newly_ruled(site, self.layout, circuit)
            window = ruled.window if ruled else self._online.window(circuit)
        except Exception as error:  # Each driver has its own errors, whose text may hold a URL.
            cause = error if isinstance(error, ConfigurationError) else type(error).__name__
            self.complain(circuit, f"The online store cannot be read for {circuit} ({cause}).")
            return known
        self.complain(circuit, None)
        if window and probe not in window.units:  # Any `rate` that is stored is another probe's.
            window = window.select({key: unit for key, unit in window.units.items() if key != RATE})
        window = window.with_rate(probe) if window else None
        return known if window is None or _same(window, known) else window

    def _model(self, problem: str, champion: Champion, before: Served | None) -> Served:
        adapted = _written(self.layout.adaptation(problem))
        source = (champion, _written(champion.folder / CARD), adapted)
        if before and before.source == source and not before.model.warnings:
            return before
        model = load_champion(self.layout, problem, before.model if before else None)
        self.complain(problem, " ".join(model.warnings))
        if before and (before.source, before.model) == (source, model):
            return before
        log.info("%s: serving %s, version %s", problem, model.card.model, model.card.version)
        return Served(model, source, before.window if before else None)

    def _borrowed(self, site: Site, circuit: str, served: dict[str, Served]) -> Served:
        """It is scaled again when the lender, the site, the coupons or the readings change."""
        like = site.circuits[circuit].like
        if self.bundled:
            raise NoModel(f"{circuit} borrows by its coupons, which a bundle does not store")
        if not (lender := served.get(f"{like}/sensor")):
            raise NoModel(f"{circuit} has no sensor to borrow yet: {like}/sensor has no champion")
        before = self.snapshot.served.get(f"{circuit}/sensor")
        stored = _written(self.layout.features(circuit)), awaiting_a_run(site, self.layout, circuit)
        basis = (lender.model, site, site.today(), stored)
        window = self._window(site, circuit, RATE, before.window if before else None)
        if before and before.basis == basis and window is before.window:
            return before
        model = borrowed_sensor(site, self.layout, circuit, site.today(), lender.model)
        return Served(model, lender.source, window, basis=basis)

    def refresh(self) -> None:
        self._declared = self._site()
        if not self.bundled:  # This comes first, so that no fault below leaves an all-clear.
            self.verdicts = last_verdicts(self._declared, self.layout)
        old, site = self.snapshot, self._with_wells(self._overlay.on(self._declared))
        served, faults = {}, {}
        for problem, champion in champions(self.layout).items():
            try:
                entry = self._model(problem, champion, old.served.get(problem))
            except NoModel as error:
                faults[problem] = str(error)
                self.complain(problem, str(error))
                continue
            spec = entry.model.card.spec
            if spec.kind != "rate" and not self.bundled:
                window = self._window(site, spec.subject, spec.probe, entry.window)
                if window is not entry.window or site is not old.site:
                    entry = replace(entry, window=window, cached={})
            served[problem] = entry
        for name in (name for name, circuit in site.circuits.items() if circuit.like):
            try:
                served[f"{name}/sensor"] = self._borrowed(site, name, served)
            except NoModel as error:
                faults[f"{name}/sensor"] = str(error)
                served.pop(f"{name}/sensor", None)
        self.snapshot = Snapshot(site, served, faults)
