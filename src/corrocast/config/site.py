"""Reads `site.toml` and checks that its parts agree."""

import tomllib
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import Self, TypeVar
from zoneinfo import ZoneInfo

from pydantic import Field, ValidationError, ValidationInfo, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from corrocast.config.circuit import Circuit, ProbedCircuit
from corrocast.config.co2 import check_well
from corrocast.config.fleet import Fleet, LogKeys, SurveySheet
from corrocast.config.placeholders import finished
from corrocast.config.policy import Policy
from corrocast.config.programme import Programme
from corrocast.config.source import Source, Zone
from corrocast.config.spec import ProblemKind, ProblemSpec
from corrocast.config.strict import Strict, describe, suggest
from corrocast.config.study import Material, Study, with_known_materials
from corrocast.config.targets import ProbeTarget, target_name
from corrocast.config.well import FaultyWell, Well
from corrocast.domain.errors import ConfigurationError, InvalidInput, NoModel, UnknownProblem
from corrocast.domain.history import RATE

_Declared = TypeVar("_Declared")


def _look_up(what: str, name: str, known: dict[str, _Declared]) -> _Declared:
    if name not in known:
        raise UnknownProblem(f"unknown {what} {name!r}; {suggest(name, known)}")
    return known[name]


class Site(Strict):
    name: str
    """The site's name, which heads its reports."""
    timezone: Zone | None = None
    """The time zone of the plant's clocks, such as `"Europe/Madrid"`. It holds for stamps without
    an offset, and it decides where a day begins. A site with circuits needs it."""
    sources: dict[str, Source] = {}
    """Each entry says where some data lies and how it is read."""
    circuits: dict[str, Circuit] = {}
    """Each entry is a water circuit, with its sensors, probes and coupons."""
    studies: dict[str, Study] = {}
    """Each entry is a set of specimens whose rates were measured under known conditions."""
    materials: dict[str, Material] = Field(default={}, validate_default=True)
    """Each entry is an alloy that specimens, coupons or wells are made of. P110, P110-3Cr, P110-9Cr
    and P110-13Cr are built in."""
    wells: dict[str, Well | SkipJsonSchema[FaultyWell]] = {}
    """Each entry is a well or a pipe whose wall is followed."""
    fleets: dict[str, Fleet] = {}
    """Each entry reads many wells from a sheet."""
    surveys: dict[str, SurveySheet] = {}
    """Each entry reads surveys of wells from a sheet."""
    logs: dict[str, LogKeys] = {}
    """Each entry reads caliper or thickness logs of wells."""
    policy: Policy = Field(default_factory=Policy)
    """This table says when the night runs, whom it notifies and what it keeps."""

    @field_validator("materials", mode="before")
    @classmethod
    def _with_built_in_steels(cls, declared: object) -> object:
        return with_known_materials(declared)

    @field_validator("wells", mode="before")
    @classmethod
    def _each_well_alone(cls, declared: object, info: ValidationInfo) -> object:
        if not isinstance(declared, dict):
            return declared
        rest = cls.model_construct(**info.data)
        wells: dict[str, Well | FaultyWell] = {}
        for name, keys in declared.items():
            try:
                wells[name] = rest.checked_well(keys)
            except ValueError as error:
                wells[name] = FaultyWell(fault=str(error), entry=keys)
        return wells

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        if not (self.circuits or self.studies or self.wells or self.fleets):
            raise ValueError("declare at least one [circuits.NAME] or [studies.NAME]")
        if self.circuits and not self.timezone:
            raise ValueError('circuits need a timezone, such as timezone = "Europe/Madrid"')
        for name in self.circuits.keys() & self.studies.keys():
            raise ValueError(f"{name!r} names both a circuit and a study")
        subjects: dict[str, Circuit | Study] = {**self.circuits, **self.studies}
        for name, circuit in self.circuits.items():
            for target in {target_name(name, key) for key in circuit.probes} & subjects.keys():
                raise ValueError(f"{target!r} names both a probe and a circuit or study")
        for name in subjects:
            if not name or "/" in name:
                raise ValueError(f"the name {name!r} must not be empty or hold a slash")
            self._check_sources_of(name)
        for programme in self.programmes.values():
            programme.check()
        return self

    def _check_sources_of(self, subject: str) -> None:
        timed = self.circuits[subject].sources if subject in self.circuits else ()
        for source in self.sources_of(subject):
            if source not in self.sources:
                hint = suggest(source, self.sources)
                raise ValueError(f"{subject} names the unknown source {source!r}; {hint}")
            if source in timed and not self.sources[source].time:
                raise ValueError(f"sources.{source} feeds a circuit, so it needs the key time")

    def sources_of(self, subject: str) -> tuple[str, ...]:
        """Gives all that feeds a circuit or study, which includes a circuit's coupons."""
        circuit = self.circuits.get(subject)
        return circuit.all_sources if circuit else self.studies[subject].sources

    @model_validator(mode="after")
    def _wells_have_sources(self) -> Self:
        for source in self.well_sources - self.sources.keys():
            raise ValueError(f"unknown source {source!r}; {suggest(source, self.sources)}")
        tables = (self.studies, self.fleets, self.surveys, self.logs)
        read = [source for table in tables for entry in table.values() for source in entry.sources]
        for name, log in self.logs.items():
            if any(read.count(source) > 1 for source in log.sources):
                raise ValueError(f"logs.{name} needs a source of its own")
        return self

    @property
    def well_sources(self) -> set[str]:
        """Gives the sources that hold wells, surveys or logs."""
        tables = (self.fleets, self.surveys, self.logs)
        return {source for table in tables for entry in table.values() for source in entry.sources}

    def checked_well(self, keys: object) -> Well:
        """Raises ValueError unless the keys describe a well to which this site can give a rate."""
        well = read_well(keys)
        for key, known in (("study", self.studies), ("circuit", self.rated_circuits)):
            if (wanted := getattr(well, key)) and wanted not in known:
                raise ValueError(f"unknown {key} {wanted!r}; {suggest(wanted, known)}")
        if well.study:
            well.check_against(self.studies[well.study], self.materials)
        if well.model:
            check_well(well, self.materials)
        return well

    def well(self, name: str, today: date) -> Well:
        """Raises InvalidInput if the well's entry holds a mistake."""
        well = _look_up("well", name, self.wells)
        try:
            if isinstance(well, FaultyWell):
                raise ValueError(well.fault)
            well.check_dates(today)
        except ValueError as error:
            origin = well.origin if isinstance(well, FaultyWell) else ""
            raise InvalidInput(f"wells.{name} in {origin or 'site.toml'}: {error}") from None
        return well

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone or "UTC")

    def today(self) -> date:
        return datetime.now(self.zone).date()

    @cached_property
    def probe_targets(self) -> dict[str, ProbeTarget]:
        targets = (
            ProbeTarget(name, key, circuit.with_probe(key), circuit.unrated_metal(key))
            for name, circuit in self.circuits.items()
            for key in circuit.probes_by_key
        )
        return {target.name: target for target in targets}

    @cached_property
    def programmes(self) -> dict[str, Programme]:
        for name in self.circuits:  # A well asks for these before the site has been checked.
            self._check_sources_of(name)
        targets = self.probe_targets
        return {
            name: Programme.of(name, circuit, targets, self.materials, self.sources)
            for name, circuit in self.circuits.items()
        }

    @property
    def labs(self) -> dict[str, Study]:
        """Gives all that is read as a lab's rows: the studies, and each circuit's coupons."""
        return {name: p.study for name, p in self.programmes.items() if p.study} | self.studies

    @property
    def rated_circuits(self) -> list[str]:
        """A pipe takes its rate from a probe, or from coupons of a metal that has none."""
        weighed = (p for p in self.programmes.values() if p.study or not p.probes)
        return [*self.probe_targets, *(p.name for p in weighed if not p.probes_of(p.metal))]

    @property
    def has_simulated_data(self) -> bool:
        return any(source.simulated for source in self.sources.values())

    def is_simulated(self, subject: str) -> bool:
        if subject in self.circuits:
            return self.programmes[subject].simulated
        return self.problems_of(subject)[0].simulated

    def refuse_unprobed(self, name: str) -> None:
        """Says why a circuit without a probe has no model, where a hint at a typo would mislead."""
        if (circuit := self.circuits.get(name)) and not circuit.probes_by_key:
            has = f"It borrows only the estimates of {circuit.like}, as {name}/sensor."
            lacks = "With `like` in site.toml it can borrow another circuit's virtual sensor."
            raise UnknownProblem(
                f"{name} has no probe, so it has no model or forecast of its own. "
                + (has if circuit.like else lacks)
            )

    def borrowed_spec(self, circuit: str) -> ProblemSpec:
        """Nothing is trained for it, so it is none of the site's `problems`."""
        programme = self.programmes[circuit]
        spec = self._spec(circuit, "sensor", programme.unprobed(programme.metal))
        return spec.model_copy(update={"simulated": self.is_simulated(circuit)})

    def targets_of(self, circuit: str) -> list[ProbeTarget]:
        keys = self.circuit(circuit).probes_by_key
        return [self.probe_targets[target_name(circuit, key)] for key in keys]

    def probe_target(self, name: str) -> ProbeTarget:
        self.refuse_unprobed(name)
        return _look_up("circuit", name, self.probe_targets)

    def _spec(
        self, subject: str, kind: ProblemKind, declared: ProbedCircuit | Study, key: str = RATE
    ) -> ProblemSpec:
        return ProblemSpec(
            subject=subject,
            kind=kind,
            declared=declared,
            probe=key,
            timezone=self.zone.key,
            materials=self.materials if kind == "rate" else {},
            simulated=any(self.sources[source].simulated for source in declared.sources),
        )

    @cached_property
    def problems(self) -> dict[str, ProblemSpec]:
        kinds: tuple[ProblemKind, ...] = ("sensor", "forecast")
        specs = [
            self._spec(target.asset, kind, target.circuit, target.key)
            for target in self.probe_targets.values()
            for kind in kinds
        ]
        specs += [self._spec(name, "rate", study) for name, study in self.studies.items()]
        return {spec.name: spec for spec in specs}

    def problems_of(self, subject: str) -> list[ProblemSpec]:
        return [spec for spec in self.problems.values() if spec.subject == subject]

    def problem(self, name: str) -> ProblemSpec:
        self.refuse_unprobed(name.partition("/")[0])
        return _look_up("problem", name, self.problems)

    def refuse_inputless(self, problem: str) -> None:
        """Says why no run will train a virtual sensor, where "no champion yet" would mislead."""
        if (spec := self.problems.get(problem)) and spec.lack:
            raise NoModel(spec.lack)

    def circuit(self, name: str) -> Circuit:
        return _look_up("circuit", name, self.circuits)


def read_well(keys: object) -> Well:
    """Raises a ValueError that says in plain words what is wrong with the keys."""
    try:
        return Well.model_validate(keys)
    except ValidationError as error:
        raise ValueError(describe(error).replace("\n", "; ")) from None


def load_site(folder: Path) -> Site:
    path = folder / "site.toml"
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return Site.model_validate(finished(path, table))
    except (FileNotFoundError, NotADirectoryError):
        raise ConfigurationError(
            f"{path} does not exist. Pass --site DIR, or draft one with `corrocast init`."
        ) from None
    except ValidationError as error:
        raise ConfigurationError(f"{path}: {describe(error)}") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise ConfigurationError(f"{path}: {error}") from None
