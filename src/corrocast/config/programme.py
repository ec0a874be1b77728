"""Settles what a circuit's coupons and borrowed sensor are held against: a unit and limits."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Self

from corrocast.config.circuit import Circuit, ProbedCircuit
from corrocast.config.coupons import MetalColumn
from corrocast.config.source import Source, folded
from corrocast.config.strict import suggest
from corrocast.config.study import CouponStudy, Material
from corrocast.config.targets import USUAL_METAL, ProbeTarget
from corrocast.config.variable import Probe, Variable, fed_by
from corrocast.domain.alloys import METALS, Alloy, Metal, find_alloy
from corrocast.domain.bands import COOLING_WATER_MPY, Rating
from corrocast.domain.history import RATE
from corrocast.domain.units import conversion, convert

ALLOY = "alloy"  # This is the key of a coupon's one factor.
_USUAL_UNIT = "mpy"  # Cooling water is rated in it.


@dataclass(frozen=True)
class Programme:
    """This is how one circuit's corrosion is watched."""

    name: str
    circuit: Circuit
    probes: list[ProbeTarget]
    lender: ProbeTarget | None  # The circuit borrows the virtual sensor of this probe.
    materials: dict[str, Material]
    simulated: bool  # An estimate that is borrowed from simulated data is simulated too.

    @classmethod
    def of(
        cls,
        name: str,
        circuit: Circuit,
        targets: dict[str, ProbeTarget],
        materials: dict[str, Material],
        sources: dict[str, Source],
    ) -> Self:
        if circuit.like and circuit.like not in targets:
            hint = suggest(circuit.like, targets)
            raise ValueError(f"circuits.{name}.like: {circuit.like!r} is no probe; {hint}")
        _refuse_mixed_points(name, circuit, sources)
        own = [target for target in targets.values() if target.asset == name]
        lender = targets.get(circuit.like or "")
        feeds = (*circuit.all_sources, *(lender.circuit.sources if lender else ()))
        return cls(name, circuit, own, lender, materials, any(sources[s].simulated for s in feeds))

    @cached_property
    def unit(self) -> str:
        """Gives the unit of the coupons' rates, and of a circuit's limit if it has no probe."""
        if (coupons := self.circuit.coupons) and coupons.rate:
            return coupons.rate.unit
        return next((target.circuit.probe.unit for target in self._models), _USUAL_UNIT)

    @property
    def _models(self) -> list[ProbeTarget]:
        return [self.lender] if self.lender else self.probes

    @cached_property
    def metal(self) -> Metal:
        """Gives the metal that the circuit's own `limit`, `bands` and pipes are about."""
        if self.circuit.metal:
            return self.circuit.metal
        if self.lender or self.circuit.probe:
            return self._models[0].metal
        named = self.circuit.coupons and self.circuit.coupons.metal
        alloy = self.alloy(named) if isinstance(named, str) else None
        return alloy.metal if alloy else USUAL_METAL

    def alloy(self, name: str) -> Alloy | None:
        """A material in site.toml comes before what is known of its name."""
        known = find_alloy(name)
        for declared, material in self.materials.items():
            metal = material.metal or (known and known.metal)
            if folded(declared) == folded(name) and metal and material.density:
                return Alloy(metal, material.density)
        return known

    def probes_of(self, metal: Metal | None) -> list[ProbeTarget]:
        return [target for target in self.probes if target.metal == metal]

    def rating(self, metal: Metal) -> Rating:
        circuit = self.circuit
        if circuit.bands and metal == self.metal:
            return Rating.of(circuit.bands, self._own_unit, self.unit)
        loop = circuit.loop or (self.lender and self.lender.circuit.loop) or ""
        return Rating.of(COOLING_WATER_MPY.get((loop, metal), {}), "mpy", self.unit)

    @property
    def _own_unit(self) -> str:
        return self.circuit.probe.unit if self.circuit.probe else self.unit

    def limit(self, metal: Metal) -> float | None:
        """Takes the coupons' own limit, or else the circuit's, a probe's, or that of the bands."""
        own = self.circuit.coupons.limit if self.circuit.coupons else None
        if isinstance(own, dict):
            own = own.get(metal)
        if own:
            return own
        if metal == self.metal and self.circuit.limit:
            return convert(self.circuit.limit, self._own_unit, self.unit)
        good = self.rating(metal).tops.get("good")
        if metal == self.metal and self.circuit.bands:
            return good
        set_for_probes = [
            convert(limit, target.circuit.probe.unit, self.unit)
            for target in self._models
            if (limit := target.circuit.alarm_limit) and target.metal == metal
        ]
        if self.lender and good:  # Another circuit's limit may tighten this one's, not loosen it.
            set_for_probes.append(good)
        return min(set_for_probes, default=good)

    @cached_property
    def study(self) -> CouponStudy | None:
        """Gives the coupons as a study, whose rows the readers of lab files know how to take in."""
        if not (coupons := self.circuit.coupons):
            return None
        factors, weighed = {}, coupons.weight_loss
        if isinstance(coupons.metal, MetalColumn):
            factors[ALLOY] = Variable(kind="material", column=coupons.metal.column)
        elif weighed and not weighed.density and (alloy := self.alloy(self.sole_alloy)):
            weighed = weighed.model_copy(update={"density": f"{alloy.density} g/cm3"})
        return CouponStudy.model_construct(
            sources=coupons.sources,
            rate=Probe(column=coupons.rate.column if coupons.rate else None, unit=self.unit),
            weight_loss=weighed,
            factors=factors,
            id=coupons.id,
            period=coupons.period,
        )

    @property
    def sole_alloy(self) -> str:
        """Gives the alloy of all coupons, where no column names each one's."""
        named = self.circuit.coupons and self.circuit.coupons.metal
        return named if isinstance(named, str) else self.metal

    @property
    def watched_metal(self) -> Metal | None:
        """Gives the metal that a circuit without a probe names, and so needs evidence of."""
        circuit = self.circuit
        named = circuit.metal or circuit.like or circuit.limit or circuit.bands
        return self.metal if named and not self.probes else None

    def unprobed(self, metal: Metal) -> ProbedCircuit:
        """Gives the circuit as it would be with a probe of that metal, in the coupons' unit."""
        as_if = {
            "probe": Probe(unit=self.unit),
            "probes": {},
            "like": None,
            "metal": metal,
            "limit": self.limit(metal),
            "bands": self.rating(metal).tops or None,
        }
        return self.circuit.model_copy(update=as_if).with_probe(RATE)

    def check(self) -> None:
        """Raises ValueError if the circuit's keys do not fit the rest of the site."""
        if self.circuit.coupons and not self.alloy(self.sole_alloy):
            raise ValueError(
                f"circuits.{self.name}.coupons: unknown metal {self.sole_alloy!r}; "
                f"{suggest(self.sole_alloy, METALS)} A [materials.NAME] can declare another."
            )
        if not self.lender:
            return
        lent = f"circuits.{self.name}.like: {self.lender.name}"
        if self.lender.circuit.metal not in (None, self.metal):
            raise ValueError(f"{lent} is of {self.lender.circuit.metal}, not of {self.metal}")
        if not paired_sensors(self.lender.circuit.sensors, self.circuit.sensors):
            raise ValueError(
                f"{lent} has none of this circuit's sensors; give them the same keys, or the same "
                "kinds with their units"
            )


def _cells(source: Source) -> dict[str, set[str]]:
    return {
        folded(column): {folded(str(c)) for c in (cells if isinstance(cells, tuple) else [cells])}
        for column, cells in source.where.items()
    }


def _refuse_mixed_points(name: str, circuit: Circuit, sources: dict[str, Source]) -> None:
    """Two sample points of one table have the same columns, so one would replace the other."""
    for pair in combinations(circuit.sources, 2):
        if (
            len({(s.files, s.database, s.query, s.sheet) for s in map(sources.__getitem__, pair)})
            > 1
        ):
            continue
        one, other = (_cells(sources[source]) for source in pair)
        apart = any(one[column].isdisjoint(other[column]) for column in one.keys() & other.keys())
        if apart and fed_by(pair[0], circuit.variables).keys() & fed_by(pair[1], circuit.variables):
            raise ValueError(
                f"circuits.{name}.sources: {pair[0]!r} and {pair[1]!r} are different rows of one "
                "table, and both would feed the same sensors. Give the sensors of one of them "
                f'source = "{pair[1]}", or if they are one point, list both cells in one where'
            )


def paired_sensors(theirs: dict[str, Variable], ours: dict[str, Variable]) -> dict[str, str]:
    """Gives a lender's keys their borrower's: the same key, or else the last one of a kind."""
    pairs = {key: key for key in theirs if key in ours and _alike(theirs[key], ours[key])}
    for key in (key for key in theirs if key not in ours and theirs[key].kind != "number"):
        wanting, spare = (
            [k for k in some if some[k].kind == theirs[key].kind and k not in rest]
            for some, rest in ((theirs, ours), (ours, theirs))
        )
        if len(wanting) == len(spare) == 1 and _alike(theirs[key], ours[spare[0]]):
            pairs[key] = spare[0]
    return pairs


def _alike(theirs: Variable, ours: Variable) -> bool:
    """A value can stand in for another only if it is of that kind, and its unit converts."""
    if theirs.kind != ours.kind and "number" not in (theirs.kind, ours.kind):
        return False
    if not (theirs.unit and ours.unit):
        return theirs.unit == ours.unit
    try:
        conversion(ours.unit, theirs.unit)
    except ValueError:
        return False
    return True
