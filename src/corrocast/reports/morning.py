"""Puts the morning page together: each circuit's things in one place, and the worst first."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from corrocast.config.site import Site
from corrocast.domain.alerts import Alert
from corrocast.domain.verdict import WORST_FIRST, Verdict
from corrocast.reports import headlines
from corrocast.reports.circuits import CircuitSection, circuit_sections
from corrocast.reports.contents import NightReport, ProblemReport
from corrocast.reports.fleet import FleetSection
from corrocast.reports.pages import Pages, well_page
from corrocast.reports.studies import StudySection
from corrocast.reports.water import WaterSection, water_sections
from corrocast.storage.layout import Layout, slug

MOST_CIRCUITS = 6  # More would make the page long and slow, so each then has a page of its own.
_MOST_ALERTS = 6  # These fill a screen, and the rest are folded by kind.
_KINDS = ("corrosion", "inspection", "chemistry", "data", "model", "drift")


@dataclass(frozen=True)
class CircuitOverview:
    name: str
    verdict: Verdict
    metals: list[CircuitSection]  # The one nearest to its limit comes first.
    water: WaterSection | None
    alerts: list[Alert]
    page: str | None  # A circuit of a large site has this page in the night's folder.

    @property
    def address(self) -> str:
        return self.page or f"#{slug(self.name)}"

    @property
    def is_out_of_range(self) -> bool:
        return any(alert.kind == "chemistry" for alert in self.alerts)


def _overviews(
    site: Site, layout: Layout, night: NightReport, verdicts: dict[str, Verdict]
) -> list[CircuitOverview]:
    metals, alerts = defaultdict(list), defaultdict(list)
    sections = circuit_sections(site, layout, night)
    for section in sorted(sections, key=lambda each: -each.share_of_limit):
        metals[section.asset].append(section)
    for alert in night.alerts:
        target = site.probe_targets.get(alert.asset)
        alerts[target.asset if target else alert.asset].append(alert)
    waters = {water.name: water for water in water_sections(site, layout, night.as_of)}
    apart = len(metals) > MOST_CIRCUITS
    overviews = (
        CircuitOverview(
            name,
            verdicts[name],
            own,
            waters.get(name),
            sorted(alerts[name], key=_severity),
            f"circuit-{slug(name)}.html" if apart else None,
        )
        for name, own in metals.items()
    )
    return sorted(overviews, key=lambda circuit: circuit.verdict.rank)


def _in_turns(kinds: Iterable[list[str]], found: dict[str, Verdict]) -> dict[str, Verdict]:
    """Within a verdict circuits and wells take turns, so the worst of neither hides."""
    ranked = [
        ((rank, turn), name)
        for names in kinds
        for rank, alike in groupby(names, key=lambda name: found[name].rank)
        for turn, name in enumerate(alike)
    ]
    return {name: found[name] for _, name in sorted(ranked, key=lambda each: each[0])}


def _severity(alert: Alert) -> int:
    if alert.verdict:
        return WORST_FIRST.index(alert.verdict)
    return len(WORST_FIRST) + _KINDS.index(alert.kind)


class Morning:
    def __init__(
        self, site: Site, layout: Layout, night: NightReport, problems: dict[str, ProblemReport]
    ) -> None:
        self.site, self.night, self.problems = site, night, problems
        found = headlines.verdicts_of(site, night)
        self.circuits = _overviews(site, layout, night, found)
        self.fleet = FleetSection.of(site, night)
        kinds = [each.name for each in self.circuits], [row.well for row in self.fleet.rows]
        self.verdicts = _in_turns(kinds, found)
        self.places = {well: well_page(well) for well in site.wells}
        self.places |= {study: f"#{slug(study)}" for study in site.studies}
        self.places |= {circuit.name: circuit.address for circuit in self.circuits}
        self.corrosion = headlines.corrosion(self.verdicts, self.places, site.wells)

    @property
    def alerts(self) -> list[Alert]:
        """Gives the worst first, without those of the wells that only the plan has room for."""
        order = {name: place for place, name in enumerate(self.verdicts)}
        shown = self.fleet.leading(self.night.alerts)
        return sorted(shown, key=lambda a: (_severity(a), order.get(a.asset, len(order))))

    def context(self, changes: headlines.Headline) -> dict[str, object]:
        night, problems, alerts = self.night, self.problems, self.alerts
        further = defaultdict(list)
        for alert in alerts[_MOST_ALERTS:]:
            further[alert.kind].append(alert)
        success, trust = headlines.success(night, problems), headlines.trust(self.site, night)
        return {
            "answers": [self.corrosion, trust, success, changes],
            "looks": headlines.VERDICTS,
            "places": self.places,
            "alerts": alerts,
            "most_alerts": _MOST_ALERTS,
            "further_alerts": further,
            "circuits": self.circuits,
            "fleet": self.fleet,
            "wells_lead": next(iter(self.verdicts), None) not in self.site.circuits,
            "problems": problems,
            "studies": [StudySection(c) for c in problems.values() if c.spec.kind == "rate"],
        }

    def write_circuits(self, pages: Pages, context: dict[str, object]) -> None:
        for circuit in self.circuits:
            if circuit.page:
                # Their tables keep the names that they have on the page of a small site.
                own = context | {"panel": circuit}
                pages.write(pages.folder / circuit.page, "circuit", own, tables_of="morning")
