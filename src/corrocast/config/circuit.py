"""Declares a water circuit, with its sensors, its corrosion probes and its coupons."""

from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from corrocast.config.coupons import Coupons
from corrocast.config.strict import Strict, suggest
from corrocast.config.variable import Moment, Probe, Variable, check_keys, check_sources
from corrocast.domain.alloys import Metal, find_alloy
from corrocast.domain.bands import COOLING_WATER_MPY, Rating
from corrocast.domain.history import RATE

COUPONS = "coupons"  # A ruling names the coupons by this key, and validation lists them under it.


def pitting_key(probe: str) -> str:
    """Gives the key under which a probe's pitting index is stored."""
    return "pitting" if probe == RATE else f"{probe}_pitting"


def _rated_metal(key: str) -> Metal | None:
    """A probe called `copper` must not be held against the far looser limit of steel."""
    alloy = find_alloy(key)
    return alloy.metal if alloy and ("open", alloy.metal) in COOLING_WATER_MPY else None


class Ruling(Strict):
    """Holds a period that a person ruled out or vouched for. A date in `to` counts whole."""

    start: Moment = Field(alias="from")
    """The date or time at which the period begins. A time without an offset is in the site's
    zone."""
    end: Moment | None = Field(default=None, alias="to")
    """The date or time at which the period ends. A date counts whole. Without it, the period has no
    end."""
    sensor: str | None = None
    """The key of one sensor or probe. An unnamed `probe` is `"rate"`, and the coupons are
    `"coupons"`. The default is every sensor and probe."""
    reason: str = Field(min_length=1)
    """Why the period is set aside or vouched for."""


class NamedProbe(Probe):
    """Each of a circuit's several probes may be of its own metal, and have its own limit."""

    metal: Metal | None = None
    """The metal of this probe. The default is the one that its key names, as `copper` does, or else
    the circuit's."""
    limit: PositiveFloat | None = None
    """The highest acceptable rate of this probe, in its unit. The default is the top of the band
    "good" for its metal."""


class Circuit(Strict):
    sources: tuple[str, ...] = ()
    """The sources of the circuit's readings. A circuit that has only coupons needs none."""
    probe: Probe | None = None
    """The circuit's corrosion probe. Its problems bear the circuit's name, as in
    `primary/sensor`."""
    probes: dict[str, NamedProbe] = {}
    """Several probes by name, beside `probe` or in its place. Each has its own problems, such as
    `primary.steel/sensor`, and the circuit takes the worst of their verdicts."""
    sensors: Annotated[dict[str, Variable], AfterValidator(lambda s: s and check_keys(s))] = {}
    """What is measured in the water, each under a key of your choice. A probe needs no sensors to
    be watched and forecast, but its virtual sensor does."""
    coupons: Coupons | None = None
    """The coupons that are exposed in the circuit."""
    like: str | None = None
    """For a circuit without a probe, the circuit or probe whose virtual sensor it borrows, such as
    `"primary"` or `"primary.steel"`."""
    loop: Literal["open", "closed"] | None = None
    """Whether the circuit is open to the air, as a cooling tower is, or closed. With `metal`, it
    chooses the rating bands."""
    metal: Metal | None = None
    """The metal of the probe, which the circuit's `limit`, `bands` and pipes are about. Built-in
    bands exist for carbon steel and copper alloys."""
    bands: dict[str, PositiveFloat] | None = None
    """Your own rating bands, as upper bounds by name in the probe's unit, such as `{ good = 2, fair
    = 4 }`."""
    limit: PositiveFloat | None = None
    """The rate, in the probe's unit, over which a `corrosion` alert opens. The default is the top
    of the band "good". Without a limit or bands, the verdict is `no_limit`."""
    preset: Literal["paper_primary", "paper_secondary"] | None = None
    """Trains the published networks of a primary or a secondary circuit, and searches XGBoost's
    published ranges: 100 to 500 trees, a learning rate of 0.3 to 0.5, a leaf weight of 3 to 10, L1
    and L2 of 1 to 6, and a subsample of 0.5 to 1."""
    cleanings: tuple[Moment, ...] = ()
    """The dates or times at which the probes were cleaned. A time without an offset is in the
    site's zone."""
    exclude: tuple[Ruling, ...] = ()
    """Periods whose readings are set aside."""
    trust: tuple[Ruling, ...] = ()
    """Periods whose readings are real, in which nothing is flagged `stuck`, `dead`, `spike` or
    `cleaning`."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        coupons_alone = self.coupons and not (self.probes_by_key or self.like or self.sources)
        if not (self.variables or coupons_alone):
            raise ValueError("sensors: missing; only a probe or coupons alone need none")
        if self.variables and not self.sources:
            raise ValueError("sources: missing; name at least one")
        if self.like and self.probes_by_key:
            raise ValueError("like is for a circuit that has no probe of its own")
        if self.probes:
            check_keys({**self.probes})
            if not self.probe and (self.limit or self.bands):
                raise ValueError("with a table probes, give each probe its own limit")
            for key in self.probes.keys() & self.sensors.keys():
                raise ValueError(f"{key!r} names both a sensor and a probe")
        for key in self.pitting_indices.keys() & {*self.sensors, *self.probes}:
            raise ValueError(f"the key {key!r} is taken by a probe's pitting index; rename it")
        check_sources(self.sources, self.variables)
        for key, sensor in self.sensors.items():
            if sensor.nature.text:
                raise ValueError(f"the sensor {key!r} must be a number, not a {sensor.kind}")
        if self.coupons and COUPONS in self.variables:
            raise ValueError(f"the key {COUPONS!r} is taken by the circuit's coupons; rename it")
        known = [*self.variables, *([COUPONS] if self.coupons else [])]
        for period in (*self.exclude, *self.trust):
            if period.sensor is not None and period.sensor not in known:
                hint = suggest(period.sensor, known)
                raise ValueError(f"a period names the unknown sensor {period.sensor!r}; {hint}")
        return self

    @property
    def probes_by_key(self) -> dict[str, Probe]:
        """The probe that has no name has the key `rate`."""
        return {**({RATE: self.probe} if self.probe else {}), **self.probes}

    @property
    def pitting_indices(self) -> dict[str, Variable]:
        """An even attack leaves an index at zero for as long as it lasts."""
        return {
            pitting_key(key): Variable(column=probe.pitting, source=probe.source, rests_at=(0.0,))
            for key, probe in self.probes_by_key.items()
            if probe.pitting
        }

    @property
    def all_sources(self) -> tuple[str, ...]:
        return (*self.sources, *(self.coupons.sources if self.coupons else ()))

    @property
    def variables(self) -> dict[str, Variable]:
        return {**self.sensors, **self.probes_by_key, **self.pitting_indices}

    def unrated_metal(self, key: str) -> Metal | None:
        """Gives the metal without bands that a probe's key names, unless its entry settles that.

        The circuit's limit can raise its alarm, but is too loose to clear it.
        """
        named, alloy = self.probes.get(key), find_alloy(key)
        if not (named and alloy) or named.metal or named.limit or _rated_metal(key):
            return None
        return alloy.metal if self.metal not in (None, alloy.metal) else None

    def with_probe(self, key: str) -> "ProbedCircuit":
        """Gives the circuit with that probe alone, and without what no model may learn from."""
        probe = self.probes_by_key[key]
        own = {name: getattr(probe, name) for name in Probe.model_fields} | {"pitting": None}
        table = {name: getattr(self, name) for name in Circuit.model_fields}
        if named := self.probes.get(key):
            own["column"] = named.column or key
            table |= {
                "metal": named.metal or _rated_metal(key) or self.metal,
                "limit": named.limit,
                "bands": None,
            }
        table |= {"probe": Probe.model_construct(**own), "probes": {}, "coupons": None}
        table["sensors"] = {k: s for k, s in self.sensors.items() if not s.nature.effect}
        for rulings in ("exclude", "trust"):
            table[rulings] = tuple(
                ruling.model_copy(update={"sensor": RATE}) if ruling.sensor == key else ruling
                for ruling in table[rulings]
                if ruling.sensor in (key, None, *table["sensors"])
            )
        return ProbedCircuit.model_construct(**table)


class ProbedCircuit(Circuit):
    """A model learns from a circuit with one probe alone, whose key is then `rate`."""

    probe: Probe

    @cached_property
    def rating(self) -> Rating:
        if self.bands:
            return Rating.of(self.bands, self.probe.unit, self.probe.unit)
        tops = COOLING_WATER_MPY.get((self.loop or "", self.metal or ""), {})
        return Rating.of(tops, "mpy", self.probe.unit)

    @property
    def alarm_limit(self) -> float | None:
        return self.limit or self.rating.tops.get("good")
