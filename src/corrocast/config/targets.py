"""Names what is predicted: the rate that one of a circuit's probes reads, or a study's rate."""

from dataclasses import dataclass

from corrocast.config.circuit import ProbedCircuit
from corrocast.domain.alloys import Metal, find_alloy, metal_words
from corrocast.domain.history import RATE, History

USUAL_METAL: Metal = "carbon_steel"


def target_name(asset: str, key: str) -> str:
    """A study, or a circuit that has only `probe`, gives its own name to its one target."""
    return asset if key == RATE else f"{asset}.{key}"


@dataclass(frozen=True)
class ProbeTarget:
    """This is one probe of a circuit, whose tables hold its readings under `key`."""

    asset: str
    key: str
    circuit: ProbedCircuit
    unrated_metal: Metal | None = None  # Its key names this metal, but its limit is another's.

    @property
    def metal(self) -> Metal:
        """A probe that declares no metal is of the one that its key names, or else of steel."""
        named = find_alloy(self.key)
        return self.circuit.metal or (named.metal if named else USUAL_METAL)

    @property
    def name(self) -> str:
        return target_name(self.asset, self.key)

    @property
    def doubt_of_limit(self) -> str:
        """Says why a rate within its limit is no all-clear, or nothing if it is one."""
        if not self.unrated_metal:
            return ""
        return (
            f"The probe {self.key!r} may be of {metal_words(self.unrated_metal)}, for which the "
            f"limit of {metal_words(self.metal)} does not hold."
        )

    def own(self, history: History) -> History:
        """Gives the circuit's history with this probe's column as `rate`.

        A probe that was declared since the last run has none, and must not take another's.
        """
        if self.key not in history.units:
            history = history.select(history.units | {self.key: None})
        return history.with_rate(self.key)
