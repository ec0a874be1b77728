"""Gathers all that `site.toml` says of one problem. A model card keeps a copy."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from corrocast.config.circuit import ProbedCircuit
from corrocast.config.study import Material, Study
from corrocast.config.targets import target_name
from corrocast.config.variable import Variable
from corrocast.domain.bands import Rating
from corrocast.domain.history import RATE

ProblemKind = Literal["sensor", "forecast", "rate"]
HORIZON_DAYS = 7  # A forecast covers the coming week.


class ProblemSpec(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    subject: str  # This is the circuit's or study's name.
    kind: ProblemKind
    declared: ProbedCircuit | Study
    probe: str = RATE  # This is the key of the target's rate in its circuit's tables.
    timezone: str = "UTC"
    materials: dict[str, Material] = {}
    simulated: bool = False

    @property
    def name(self) -> str:
        return f"{self.target}/{self.kind}"

    @property
    def target(self) -> str:
        return target_name(self.subject, self.probe)

    @property
    def circuit(self) -> ProbedCircuit:
        assert isinstance(self.declared, ProbedCircuit)
        return self.declared

    @property
    def study(self) -> Study:
        assert isinstance(self.declared, Study)
        return self.declared

    @property
    def inputs(self) -> dict[str, Variable]:
        if self.kind == "rate":
            return self.study.factors
        return self.circuit.sensors if self.kind == "sensor" else self.circuit.variables

    @property
    def lack(self) -> str | None:
        """Says why the problem can have no model, whatever data arrives."""
        if self.inputs:
            return None
        return (
            f"The virtual sensor has no inputs, as {self.subject} has no sensor that may cause "
            "corrosion. Its probe is watched, and forecast from its own past."
        )

    @property
    def input_units(self) -> dict[str, str | None]:
        return {key: variable.unit for key, variable in self.inputs.items()}

    @property
    def baseline(self) -> str:
        """Names the model that a champion must beat to have skill."""
        return "persistence" if self.kind == "forecast" else "median"

    @property
    def unit(self) -> str:
        return self.study.unit if self.kind == "rate" else self.circuit.probe.unit

    @property
    def rating(self) -> Rating:
        return self.declared.rating
