"""Declares a water circuit, with its sensors and its corrosion probes."""

from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from corrocast.config.strict import Strict, suggest
from corrocast.config.variable import Moment, Probe, Variable, check_keys
from corrocast.domain.bands import COOLING_WATER_MPY, Rating
from corrocast.domain.history import RATE

Metal = Literal["carbon_steel", "copper_alloy"]


class Ruling(Strict):
    """Holds a period that a person ruled out or vouched for. A date in `to` counts whole."""

    start: Moment = Field(alias="from")
    end: Moment | None = Field(default=None, alias="to")
    sensor: str | None = None  # Without it, the ruling covers every sensor and probe.
    reason: str = Field(min_length=1)


class NamedProbe(Probe):
    """Each of a circuit's several probes may be of its own metal, and have its own limit."""

    metal: Metal | None = None
    limit: PositiveFloat | None = None


class Circuit(Strict):
    sources: tuple[str, ...] = Field(min_length=1)
    probe: Probe | None = None
    probes: dict[str, NamedProbe] = {}
    sensors: Annotated[dict[str, Variable], AfterValidator(check_keys)]
    loop: Literal["open", "closed"] | None = None
    metal: Metal | None = None
    bands: dict[str, PositiveFloat] | None = None  # These are upper bounds in the probe's unit.
    limit: PositiveFloat | None = None
    preset: Literal["paper_primary", "paper_secondary"] | None = None
    cleanings: tuple[Moment, ...] = ()
    exclude: tuple[Ruling, ...] = ()
    trust: tuple[Ruling, ...] = ()  # These are real, though they look stuck, wild or just cleaned.

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if bool(self.probe) == bool(self.probes):
            raise ValueError("give either probe, or several in a table probes")
        if self.probes:
            check_keys({**self.probes})
            if self.limit or self.bands:
                raise ValueError("with a table probes, give each probe its own limit")
            for key in self.probes.keys() & self.sensors.keys():
                raise ValueError(f"{key!r} names both a sensor and a probe")
        for key, sensor in self.sensors.items():
            if sensor.nature.text:
                raise ValueError(f"the sensor {key!r} must be a number, not a {sensor.kind}")
        for period in (*self.exclude, *self.trust):
            if period.sensor is not None and period.sensor not in self.variables:
                hint = suggest(period.sensor, self.variables)
                raise ValueError(f"a period names the unknown sensor {period.sensor!r}; {hint}")
        return self

    @property
    def probes_by_key(self) -> dict[str, Probe]:
        """A circuit's only `probe` has the key `rate`."""
        return {RATE: self.probe} if self.probe else {**self.probes}

    @property
    def variables(self) -> dict[str, Variable]:
        return {**self.sensors, **self.probes_by_key}

    def with_probe(self, key: str) -> "ProbedCircuit":
        """Gives the circuit as it would be declared with that probe alone."""
        table = dict(self)
        if named := self.probes.get(key):
            own = {name: getattr(named, name) for name in Probe.model_fields}
            own["column"] = named.column or key
            table |= {
                "probe": Probe.model_construct(**own),
                "probes": {},
                "metal": named.metal or self.metal,
                "limit": named.limit,
            }
            for rulings in ("exclude", "trust"):
                table[rulings] = tuple(
                    ruling.model_copy(update={"sensor": RATE}) if ruling.sensor == key else ruling
                    for ruling in table[rulings]
                    if ruling.sensor == key or ruling.sensor not in self.probes
                )
        return ProbedCircuit.model_construct(**table)


class ProbedCircuit(Circuit):
    """A model learns from a circuit with one probe alone, whose key is then `rate`."""

    probe: Probe

    @cached_property
    def rating(self) -> Rating:
        if self.bands:
            return Rating.of(self.bands, self.probe.unit, self.probe.unit)
        if self.loop and self.metal:
            return Rating.of(COOLING_WATER_MPY[self.loop, self.metal], "mpy", self.probe.unit)
        return Rating({})

    @property
    def alarm_limit(self) -> float | None:
        return self.limit or self.rating.tops.get("good")
