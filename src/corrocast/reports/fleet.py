"""The inspection plan's page, a page for each well, and the wells on the morning page."""

import time
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from corrocast.assessment.plan import plan_row, worst_first
from corrocast.config.site import Site
from corrocast.domain.alerts import Alert
from corrocast.records.plan import PlanRow
from corrocast.reports.contents import Fact, NightReport
from corrocast.reports.headlines import VERDICTS, verdicts_of
from corrocast.reports.pages import Pages, well_page
from corrocast.reports.tables import ReportTable
from corrocast.reports.wells import WellSection

# The morning page details the worst wells, names the next, and counts the rest.
MORNING_WELLS, NAMED_WELLS = 10, 100
CSV_WELLS = 100  # The tables of a larger fleet would fill the disk if every night kept them.
_DAY_SECONDS = 86_400


@dataclass(frozen=True)
class FleetSection:
    site: Site
    night: NightReport
    rows: list[PlanRow]  # The worst comes first.

    @classmethod
    def of(cls, site: Site, night: NightReport) -> Self:
        verdicts = verdicts_of(site, night)
        rows = (plan_row(well, night.lives.get(well), verdicts[well]) for well in site.wells)
        return cls(site, night, worst_first(rows))

    @cached_property
    def needy(self) -> list[PlanRow]:
        return [row for row in self.rows if row.verdict != "ok"]

    @property
    def worst(self) -> list[PlanRow]:
        return self.needy[:MORNING_WELLS]

    @property
    def further(self) -> int:
        return len(self.needy[MORNING_WELLS:])

    @property
    def named(self) -> list[PlanRow]:
        return self.needy[MORNING_WELLS:NAMED_WELLS]

    def leading(self, alerts: list[Alert]) -> list[Alert]:
        """Puts the wells' verdicts last and in the plan's order, without those beyond the worst."""
        ranks = {r.well: at for at, r in enumerate(self.needy) if r.well not in self.site.circuits}
        ranked = [
            (ranks.get(alert.subject, -1) if alert.verdict else -1, alert) for alert in alerts
        ]
        return [a for rank, a in sorted(ranked, key=lambda pair: pair[0]) if rank < MORNING_WELLS]

    @property
    def facts(self) -> list[Fact]:
        counts, of_all = Counter(row.verdict for row in self.rows), f"of {len(self.rows):,}"
        due = sum(row.due_this_year for row in self.rows)
        facts = [Fact(VERDICTS[level][1], f"{many:,}", of_all) for level, many in counts.items()]
        return [*facts, Fact("Due this year", f"{due:,}", of_all, "within twelve months")]

    @property
    def table(self) -> ReportTable:
        rows = [[value for _, value in row] for row in self.rows]
        return ReportTable("plan", list(PlanRow.model_fields), rows)


def write_wells(pages: Pages, fleet: FleetSection, newest: bool) -> None:
    """A night keeps its plan. A well's page is the newest night's, unless there is none yet."""
    site, night, reports = fleet.site, fleet.night, pages.layout.reports
    verdicts, written = verdicts_of(site, night), set()
    taken, with_csv = Counter[str](), not site.fleets or len(fleet.rows) <= CSV_WELLS
    for rank, row in enumerate(fleet.rows, 1):
        written.add(path := reports / well_page(row.well))
        life = night.lives.get(row.well)
        section = life and WellSection(row.well, life, site.wells[row.well], site.studies)
        # Programs know these files by the name of the morning page.
        tables = section.tables if section and with_csv else {}
        files = {key: pages.download(table, "morning", taken) for key, table in tables.items()}
        if newest or not path.exists():
            context = {"row": row, "rank": rank, "well": section, "found": verdicts[row.well]}
            pages.write(path, "well", context | {"fleet": fleet, "looks": VERDICTS, "files": files})
    if fleet.rows:
        pages.write(pages.folder / "fleet.html", "fleet", {"fleet": fleet, "looks": VERDICTS})
    # The page of a well that has left lasts as long as the nights that link to it.
    oldest = time.time() - site.policy.keep_report_days * _DAY_SECONDS
    for path in set(reports.glob("wells/*.html")) - written:
        if not night.only and path.stat().st_mtime < oldest:
            path.unlink()
