"""`site.toml`, read and checked."""

import tomllib
from datetime import date, datetime
from pathlib import Path
from typing import Any, Self
from zoneinfo import ZoneInfo

from pydantic import Field, ValidationError, ValidationInfo, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from corrocast.domain.circuit import Circuit
from corrocast.domain.errors import ConfigurationError, InvalidInput, UnknownProblem
from corrocast.domain.policy import Policy
from corrocast.domain.source import Source, Zone
from corrocast.domain.spec import ProblemKind, ProblemSpec
from corrocast.domain.strict import Strict, suggest
from corrocast.domain.study import CASING_STEELS, Material, Study
from corrocast.domain.well import FaultyWell, Well


class Site(Strict):
    name: str
    timezone: Zone | None = None
    sources: dict[str, Source] = {}
    circuits: dict[str, Circuit] = {}
    studies: dict[str, Study] = {}
    materials: dict[str, Material] = Field(default={}, validate_default=True)
    wells: dict[str, Well | SkipJsonSchema[FaultyWell]] = {}
    policy: Policy = Field(default_factory=Policy)

    @field_validator("materials", mode="before")
    @classmethod
    def _with_built_in_steels(cls, declared: Any) -> Any:
        return CASING_STEELS | declared if isinstance(declared, dict) else declared

    @field_validator("wells", mode="before")
    @classmethod
    def _each_well_alone(cls, declared: Any, info: ValidationInfo) -> Any:
        if not isinstance(declared, dict):
            return declared
        rest = cls.model_construct(**info.data)
        wells: dict[str, Well | FaultyWell] = {}
        for name, keys in declared.items():
            try:
                wells[name] = rest.checked_well(keys)
            except ValueError as error:
                wells[name] = FaultyWell(fault=str(error))
        return wells

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        if not (self.circuits or self.studies or self.wells):
            raise ValueError("declare at least one [circuits.NAME] or [studies.NAME]")
        if self.circuits and not self.timezone:
            raise ValueError('circuits need a timezone, such as timezone = "Europe/Madrid"')
        for name in self.circuits.keys() & self.studies.keys():
            raise ValueError(f"{name!r} names both a circuit and a study")
        subjects: dict[str, Circuit | Study] = {**self.circuits, **self.studies}
        for name, subject in subjects.items():
            if not name or "/" in name:
                raise ValueError(f"the name {name!r} must not be empty or hold a slash")
            for source in subject.sources:
                if source not in self.sources:
                    hint = suggest(source, self.sources)
                    raise ValueError(f"{name} names the unknown source {source!r}; {hint}")
                if name in self.circuits and not self.sources[source].time:
                    raise ValueError(f"sources.{source} feeds a circuit, so it needs the key time")
        return self

    def checked_well(self, keys: Any) -> Well:
        """ValueError unless the keys describe a well, and this site can give it its rate."""
        well = read_well(keys)
        for key, known in (("study", self.studies), ("circuit", self.circuits)):
            if (wanted := getattr(well, key)) and wanted not in known:
                raise ValueError(f"unknown {key} {wanted!r}; {suggest(wanted, known)}")
        if well.study:
            well.check_against(self.studies[well.study], self.materials)
        return well

    def well(self, name: str, today: date) -> Well:
        """InvalidInput gives the mistake in that well's entry."""
        if name not in self.wells:
            raise UnknownProblem(f"unknown well {name!r}; {suggest(name, self.wells)}")
        well = self.wells[name]
        try:
            if isinstance(well, FaultyWell):
                raise ValueError(well.fault)
            well.check_dates(today)
        except ValueError as error:
            raise InvalidInput(f"wells.{name} in site.toml: {error}") from None
        return well

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone or "UTC")

    def today(self) -> date:
        return datetime.now(self.zone).date()

    @property
    def problems(self) -> dict[str, ProblemSpec]:
        wanted: list[tuple[str, ProblemKind, Circuit | Study]] = []
        for name, circuit in self.circuits.items():
            wanted += [(name, "sensor", circuit), (name, "forecast", circuit)]
        wanted += [(name, "rate", study) for name, study in self.studies.items()]
        return {
            f"{name}/{kind}": ProblemSpec(
                subject=name,
                kind=kind,
                declared=declared,
                timezone=self.zone.key,
                materials=self.materials if kind == "rate" else {},
                simulated=any(self.sources[source].simulated for source in declared.sources),
            )
            for name, kind, declared in wanted
        }

    def problem(self, name: str) -> ProblemSpec:
        if name not in (problems := self.problems):
            raise UnknownProblem(f"unknown problem {name!r}; {suggest(name, problems)}")
        return problems[name]

    def circuit(self, name: str) -> Circuit:
        if name not in self.circuits:
            raise UnknownProblem(f"unknown circuit {name!r}; {suggest(name, self.circuits)}")
        return self.circuits[name]


_IN_PLAIN_WORDS = {
    "missing": "missing",
    "tuple_type": "must be a list, in [ ]",
    "model_type": "must be a table of keys, in { }",
}


def describe(error: ValidationError) -> str:
    """Pydantic's findings as lines of `key.path: what is wrong`."""
    lines = []
    for fault in error.errors():
        where = ".".join(str(part) for part in fault["loc"])
        what = _IN_PLAIN_WORDS.get(fault["type"]) or fault["msg"].removeprefix("Value error, ")
        lines.append(f"{where}: {what}" if where else what)
    return "\n".join(lines)


def read_well(keys: Any) -> Well:
    """ValueError says in plain words what is wrong."""
    try:
        return Well.model_validate(keys)
    except ValidationError as error:
        raise ValueError(describe(error).replace("\n", "; ")) from None


def load_site(folder: Path) -> Site:
    path = folder / "site.toml"
    try:
        return Site.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (FileNotFoundError, NotADirectoryError):
        raise ConfigurationError(
            f"{path} does not exist. Pass --site DIR, or draft one with `corrocast init`."
        ) from None
    except ValidationError as error:
        raise ConfigurationError(f"{path}: {describe(error)}") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise ConfigurationError(f"{path}: {error}") from None
