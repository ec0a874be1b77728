"""Brings the newest Models page up to date when a person chooses which version serves."""

from datetime import datetime

from corrocast.config.site import Site
from corrocast.records.standing import Standing
from corrocast.reports.archive import listed_nights
from corrocast.reports.contents import NightReport, load_problems
from corrocast.reports.models_page import write_models
from corrocast.reports.night_pages import page_frame
from corrocast.reports.pages import Pages
from corrocast.storage.alert_log import open_alerts
from corrocast.storage.layout import Layout
from corrocast.storage.standings import with_champion
from corrocast.storage.summary import site_status
from corrocast.storage.versions import champions


def revise_models_page(site: Site, layout: Layout) -> None:
    """The night's other pages stay, as the record of what was predicted and raised."""
    nights = (night for night in listed_nights(layout) if not night.broke_off)
    if (summary := next(nights, None)) is None:
        return
    recorded, serving = site_status(layout)["problems"], champions(layout)
    problems = {
        name: with_champion(
            Standing(reason=recorded.get(name, {}).get("reason", "No run has reached it.")),
            serving.get(name),
        )
        for name in site.problems
    }
    night = NightReport(summary.as_of, summary.status, [], problems, open_alerts(layout))
    folder = layout.report(night.as_of)
    # The page must go on showing how long ago the last run was.
    written = datetime.fromtimestamp((folder / "index.html").stat().st_mtime, site.zone)
    pages = Pages(layout, folder, page_frame(site, night, summary, True) | {"written": written})
    write_models(pages, site, night, load_problems(site, layout, night), datetime.now(site.zone))
