"""What a night hands to its report, and what the report adds from storage."""

from dataclasses import dataclass, field
from datetime import date

from corrocast.config.site import Site
from corrocast.config.spec import ProblemSpec
from corrocast.domain.alerts import UNWATCHED, Alert
from corrocast.domain.verdict import Verdict
from corrocast.records.card import Holdout, ModelCard
from corrocast.records.drift import Drift
from corrocast.records.life import Life
from corrocast.records.screening import Delivery, Screening
from corrocast.records.standing import Outlook, Promotion, Standing, Status
from corrocast.reports.words import miss
from corrocast.storage.layout import Layout
from corrocast.storage.versions import Hold, champions, damage, load_card, load_holdout, promotions


@dataclass(frozen=True)
class NightReport:
    """A circuit, study or well whose step failed is absent from that step's table."""

    as_of: date
    status: Status
    failures: list[str] = field(default_factory=list)
    problems: dict[str, Standing] = field(default_factory=dict)
    alerts: list[Alert] = field(default_factory=list)  # These are the open ones.
    opened: list[Alert] = field(default_factory=list)
    closed: list[Alert] = field(default_factory=list)
    deliveries: list[Delivery] = field(default_factory=list)
    screenings: dict[str, Screening] = field(default_factory=dict)
    outlooks: dict[str, Outlook] = field(default_factory=dict)
    drift: dict[str, Drift] = field(default_factory=dict)
    lives: dict[str, Life] = field(default_factory=dict)
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # The worst comes first.
    only: str | None = None  # This names the circuit or study of a `run --only`.

    @property
    def unreadable(self) -> list[Delivery]:
        return [
            file for file in self.deliveries if file.outcome == "unreadable" and not file.outage
        ]

    @property
    def resolved(self) -> list[Alert]:
        """These are the closed alerts, less those whose asset is merely no longer watched."""
        gone = {alert.subject for alert in self.alerts if alert.cause == UNWATCHED}
        return [alert for alert in self.closed if alert.asset not in gone]

    def alerts_of(self, kind: str) -> list[Alert]:
        return [alert for alert in self.alerts if alert.kind == kind]


@dataclass(frozen=True)
class Fact:
    """A figure set large, with what it is."""

    name: str
    value: str
    unit: str = ""
    detail: str = ""
    tag: str | None = None


@dataclass(frozen=True)
class ProblemReport:
    """A problem, with its champion if it has one that can be read."""

    spec: ProblemSpec
    standing: Standing
    history: list[Promotion]  # The newest comes first.
    card: ModelCard | None = None
    holdout: Holdout | None = None
    held: Hold | None = None
    damage: str | None = None

    @property
    def title(self) -> str:
        """Names the problem as a plant engineer would."""
        what = {"sensor": "estimate", "forecast": "forecast", "rate": "predicted rate"}
        return f"the {what[self.spec.kind]} for {self.spec.target}"

    @property
    def caution(self) -> str | None:
        """Says why not to rely on this problem's numbers."""
        if self.damage:
            return f"The model of {self.title} is damaged: {self.damage}"
        if not self.standing.champion:
            return f"No model gives {self.title} yet: {self.standing.reason}"
        if self.standing.skill:
            return None
        guess = "the latest rate" if self.spec.kind == "forecast" else "the median rate"
        return f"Take {self.title} as a guess: it does no better than repeating {guess}"

    @property
    def facts(self) -> list[Fact]:
        standing = self.standing
        if not standing.champion or standing.error is None or standing.baseline_error is None:
            return []
        hold = {"pin": "pinned", "rollback": "rolled back", None: None}[self.held]
        against = f"a simple guess: {miss(standing.baseline_error)}"
        skill = None if standing.skill else "no better"
        facts = [
            Fact("Model", standing.champion, detail=f"version {standing.version}", tag=hold),
            Fact("Typical miss", miss(standing.error), detail=against, tag=skill),
        ]
        if self.card:
            total = f"{self.card.loss_ratio:.0%}"
            facts.append(Fact("Metal loss predicted", total, detail="of the measured total"))
        return facts


def load_problems(site: Site, layout: Layout, night: NightReport) -> dict[str, ProblemReport]:
    serving, problems = champions(layout), {}
    for name, spec in site.problems.items():
        standing = night.problems.get(name) or Standing(reason="the run did not reach it")
        history = [step for step in promotions(layout, name) if step.day <= night.as_of]
        champion = serving.get(name)
        if champion is None or not standing.champion:
            problems[name] = ProblemReport(spec, standing, history)
        elif fault := damage(champion.folder):
            problems[name] = ProblemReport(spec, standing, history, damage=fault)
        else:
            holdout = load_holdout(champion.folder)
            card = load_card(champion.folder)
            problems[name] = ProblemReport(spec, standing, history, card, holdout, champion.held)
    return problems
