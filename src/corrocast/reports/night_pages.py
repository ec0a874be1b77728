"""Writes a night's pages."""

from datetime import datetime
from pathlib import Path

from corrocast.config.site import Site
from corrocast.reports import headlines, words
from corrocast.reports.archive import Summary, enter, prune, report_folder, write_lists
from corrocast.reports.contents import NightReport, load_problems
from corrocast.reports.drift_section import DriftSection, evidently_page
from corrocast.reports.fleet import write_wells
from corrocast.reports.latest import publish_tables
from corrocast.reports.models_page import write_models
from corrocast.reports.morning import Morning
from corrocast.reports.pages import Pages
from corrocast.reports.validation_page import write_validation
from corrocast.storage.layout import Layout, write_file

__all__ = ["NightReport", "prune", "write_night"]

Context = dict[str, object]


def write_night(site: Site, layout: Layout, night: NightReport, newest: bool = True) -> Path:
    """Gives the night's morning page. Each page is written after those that it leads to."""
    folder = report_folder(layout, night.as_of, night.only)
    problems = load_problems(site, layout, night)
    subjects = {name: site.is_simulated(name) for name in (*site.circuits, *site.studies)}
    evidently = {name: evidently_page(layout, name, night) for name in subjects}
    changes = headlines.changes(night, problems) if newest else headlines.CHANGES_UNKNOWN
    morning = Morning(site, layout, night, problems)
    summary = Summary(
        site=site.name,
        simulated=site.has_simulated_data,
        as_of=night.as_of,
        status=night.status,
        alerts=len(night.alerts),
        changes=changes.headline,
        corrosion=(morning.corrosion.tone, morning.corrosion.headline),
    )
    drift = [DriftSection(n, night.drift.get(n), subjects[n], evidently[n]) for n in subjects]
    context = morning.context(changes) | {"evidently": evidently}

    pages = Pages(layout, folder, page_frame(site, night, summary, newest))
    write_validation(pages, site, night)
    write_models(pages, site, night, problems)
    pages.write(folder / "drift.html", "drift", {"panels": drift})
    write_wells(pages, morning.fleet, newest)
    morning.write_circuits(pages, context)
    pages.write(folder / "index.html", "morning", context)
    if night.only:
        if not (layout.reports / "tables.html").exists():  # An earlier release wrote none.
            write_lists(layout)
        for page in filter(None, evidently.values()):
            _take_page(layout.report(night.as_of) / page, folder)
    else:
        if newest:
            publish_tables(site, pages, night.as_of, morning.verdicts, night.alerts)
        enter(layout, summary)
        if newest:
            pages.write(layout.reports / "index.html", "morning", context)
    return folder / "index.html"


def page_frame(site: Site, night: NightReport, summary: Summary, newest: bool) -> Context:
    """Gives what all the pages of a night share."""
    subjects = {name: site.is_simulated(name) for name in (*site.circuits, *site.studies)}
    simulated = {name: source.simulated for name, source in site.sources.items()} | subjects
    return {
        "night": night,
        "summary": summary,
        "newest": newest,
        "written": datetime.now(site.zone),
        "subjects": list(subjects),
        "has_wells": bool(site.wells),
        "simulated": words.listed((name for name in subjects if subjects[name]), most=6),
        "is_simulated": lambda subject: simulated.get(subject.split("/")[0], False),
        "credits": {name: source.credit for name, source in site.sources.items() if source.credit},
    }


def _take_page(page: Path, folder: Path) -> None:
    """Monitoring writes to the whole night's folder, which keeps the page only if it has others."""
    write_file(folder / page.name, page.read_bytes())
    if not page.with_name("index.html").exists():
        page.unlink()
