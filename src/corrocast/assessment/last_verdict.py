"""Puts a circuit's verdict ahead of a model's answer, for every interface.

A model sees neither the coupons nor what no sensor measures, so it cannot overrule the verdict.
"""

from dataclasses import dataclass
from typing import TypeVar, cast

from corrocast.assessment.cause_words import in_doubt
from corrocast.assessment.champions import limit_for
from corrocast.config.site import Site
from corrocast.domain.verdict import DOUBTFUL, Level
from corrocast.inference.champion import LoadedModel
from corrocast.records.answer import Answer
from corrocast.records.causes import Basis, Window
from corrocast.storage.layout import Layout

Found = TypeVar("Found", bound=Answer | Basis)


@dataclass(frozen=True)
class LastVerdict:
    circuit: str
    level: Level
    reason: str

    @property
    def warnings(self) -> list[str]:
        said = f"The verdict on {self.circuit} is {self.level}. {self.reason}"
        return [said] if self.level in DOUBTFUL else []


def last_verdicts(site: Site, layout: Layout) -> dict[str, LastVerdict]:
    """Gives each circuit's verdict as `status` shows it now."""
    from corrocast.storage.summary import standing_verdicts  # A bundle lacks what this imports.

    return {
        circuit: LastVerdict(circuit, cast(Level, found["verdict"]), found["reason"])
        for circuit, found in standing_verdicts(layout, site.circuits).items()
    }


def led_by(verdict: LastVerdict | None, found: Found) -> Found:
    """Gives the answer with the verdict as its first field and, if in doubt, its first warning."""
    if verdict is None:
        return found
    warnings = [*verdict.warnings, *found["warnings"]]
    return cast(Found, {"verdict": verdict.level, **found, "warnings": warnings})


def window_led_by(verdict: LastVerdict | None, found: Window) -> Window:
    """While the circuit is in doubt, no range is safe. The model's own still show where to go."""
    if in_doubt(found := led_by(verdict, found)):
        return {**found, "ranges": [], "probe_ranges": [], "unconfirmed_ranges": found["ranges"]}
    return found


def rates_led_by(
    verdict: LastVerdict | None, found: Answer, site: Site, model: LoadedModel
) -> Answer:
    """A table is often read without its answer's warnings, so each current row is marked too."""
    if verdict and verdict.warnings:
        said = f"{verdict.circuit} is judged {verdict.level}, so this rate is no all-clear"
        limit, today = limit_for(site, model), site.today()
        for row in found["predictions"]:
            if (today - row["date"]).days > site.policy.stale_after_days:
                continue
            row["warnings"] = [said, *row["warnings"]]
            if not (limit and (row["rate"] or 0) > limit):
                row["band"] = None
    return led_by(verdict, found)
