"""What `explain` says of a problem's champion."""

from dataclasses import dataclass
from typing import Any, Self

from corrocast.config.site import Site
from corrocast.inference.champion import load_champion
from corrocast.integrity.range_analysis import RangeAnalysis, range_analysis
from corrocast.records.card import ModelCard
from corrocast.records.papers import paper_of
from corrocast.storage.feature_files import load_specimens
from corrocast.storage.layout import Layout
from corrocast.storage.versions import champions


@dataclass(frozen=True)
class Explanation:
    card: ModelCard
    warnings: list[str]
    range_analysis: RangeAnalysis | None  # Only a study has one.

    @classmethod
    def of(cls, site: Site, layout: Layout, problem: str) -> Self:
        site.refuse_inputless(problem)
        spec, champion = site.problem(problem), load_champion(layout, problem)
        card, warnings = champion.card, list(champion.warnings)
        if (chosen := champions(layout)[problem]).held:
            warnings.append(f"A {chosen.held} holds version {chosen.version} until `unpin`.")
        if card.spec.simulated:
            warnings.append("The data is simulated.")
        if not card.skill:
            warnings.append(
                "The champion has no skill: it does not beat the baseline beyond noise."
            )
        specimens = load_specimens(layout, spec.subject) if spec.kind == "rate" else None
        return cls(card, warnings, range_analysis(spec.study, specimens) if specimens else None)

    def as_json(self) -> dict[str, Any]:
        card, analysis = self.card, self.range_analysis
        return {
            "problem": card.spec.name,
            "champion": card.model,
            "unit": card.spec.unit,
            "simulated": card.spec.simulated,
            "warnings": self.warnings,
            **card.model_dump(mode="json", exclude={"spec", "model"}),
            "leaderboard": [
                entry.model_dump(mode="json")
                | {"fold_spread": entry.fold_spread, "paper": paper_of(card.spec, entry.model)}
                for entry in card.leaderboard
            ],
            "range_analysis": analysis.model_dump(mode="json") if analysis else None,
        }
