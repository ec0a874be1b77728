"""The page of a night that broke off, which takes the place of the last morning page."""

from contextlib import suppress
from datetime import date, datetime
from pathlib import Path

from corrocast.config.site import Site
from corrocast.domain.alerts import Alert
from corrocast.reports.archive import Summary, enter, has_wells, listed, write_lists
from corrocast.reports.latest import withdraw_verdicts
from corrocast.reports.pages import Pages
from corrocast.storage.layout import Layout

# The menu of nights opens the page of the same name in another night, so each must exist.
_PAGES = ("validation", "models", "drift", "index")


def write_failure(
    site: Site, layout: Layout, as_of: date, failures: list[str], alerts: list[Alert]
) -> Path:
    """The pages of a run of the same night that did finish stay in that night's folder."""
    morning, folder = layout.reports / "index.html", layout.report(as_of)
    # If the disk is full, no page at all is safer than an earlier night's answers.
    morning.unlink(missing_ok=True)
    summary = Summary(
        site=site.name,
        simulated=site.has_simulated_data,
        as_of=as_of,
        status="failed",
        alerts=len(alerts),
        changes="Nothing was assessed",
        corrosion=("warn", "Not assessed"),
        broke_off=failures,
    )
    written = datetime.now(site.zone)
    shared = {"summary": summary, "alerts": alerts, "written": written, "credits": {}}
    shared["has_wells"] = has_wells(folder)
    pages = Pages(layout, folder, shared)
    # A kept night must not link to another, so only the morning page leads to the alerts' details.
    linked = [a for a in alerts if (layout.reports / a.link.partition("#")[0]).is_file()]
    pages.write(morning, "failure", {"linked": linked})
    with suppress(OSError):
        withdraw_verdicts(site, layout, as_of, alerts)
        write_lists(layout)
    if (known := listed(layout, as_of)) and not known.broke_off:
        return morning
    with suppress(OSError):
        for name in (*_PAGES, *(["fleet"] if shared["has_wells"] else [])):
            pages.write(folder / f"{name}.html", "failure", {"linked": []})
        enter(layout, summary)
        return folder / "index.html"
    return morning
