"""Writes the Models page, with the worst problem first."""

from dataclasses import replace
from datetime import datetime

from corrocast.config.site import Site
from corrocast.integrity.range_analysis import range_analysis
from corrocast.reports.contents import NightReport, ProblemReport
from corrocast.reports.leaderboards import LeaderboardSection
from corrocast.reports.pages import Pages
from corrocast.reports.range_section import RangeSection
from corrocast.reports.record_section import record_sections
from corrocast.storage.feature_files import load_specimens
from corrocast.storage.versions import promotions


def write_models(
    pages: Pages,
    site: Site,
    night: NightReport,
    problems: dict[str, ProblemReport],
    revised: datetime | None = None,
) -> None:
    """`revised` is the time of a person's choice of version, if that is why it is written."""
    layout, boards = pages.layout, []
    for name, problem in problems.items():
        # A night is dated the day before it runs, so today's rollback would be missing from it.
        history = promotions(layout, name) if pages.shared["newest"] else problem.history
        boards.append(
            LeaderboardSection(replace(problem, history=history), night.alerts_of("model"))
        )
    context: dict[str, object] = {
        "boards": sorted(boards, key=lambda board: board.standing.rank),
        "records": record_sections(site, layout, night.as_of),
        "revised": revised,
        "ranges": {
            name: RangeSection(name, range_analysis(study, specimens), site.is_simulated(name))
            for name, study in site.studies.items()
            if (specimens := load_specimens(layout, name))
        },
    }
    pages.write(pages.folder / "models.html", "models", context)
