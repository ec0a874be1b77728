"""What to do about an alert, and the page that has its details."""

from dataclasses import replace
from datetime import date

from corrocast.config.site import Site
from corrocast.domain.alerts import Alert
from corrocast.reports.pages import well_page
from corrocast.storage.layout import slug

_PAGES = {"data": "validation.html", "drift": "drift.html", "model": "models.html"}
# These are by the first word of the cause or, failing that, by the kind.
_ACTIONS = {
    "unreadable": "Mend or remove the file. The other files are still read.",
    "down": "Check the server, the network and the credentials. The gap fills when it is back.",
    "missing": "Check the export job, and the source's files and columns in site.toml.",
    "empty": "Check the export job and the instruments behind it.",
    "stale": "Restart the export. The gap fills when the readings arrive.",
    "faulty": "Have the instrument checked.",
    "unit_change": "Ask whether the transmitter or the export was changed, and record the answer.",
    "undeclared_material": "Declare the material in site.toml, or correct its spelling.",
    "overwritten": "Find out whose export the file is.",
    "decay": "Read the data and drift alerts first, and rely on the probe until this closes.",
    "lost": "Base your own sums of wall loss on the probe or on surveys.",
    "refit": "Look for bad data since the champion was trained.",
    "drift": "Find out whether the process or the instrument changed, or a caller's units.",
    "data": "Look at the readings in the validation report.",
}


def with_advice(alert: Alert, site: Site, night: date | None) -> Alert:
    """`night` is the one whose report is being written, if there is one."""
    general = _ACTIONS.get(alert.cause.partition(" ")[0]) or _ACTIONS.get(alert.kind, "")
    alert = replace(alert, action=alert.action or general)
    if night is None:
        return alert
    if alert.verdict and alert.subject in site.wells and alert.subject not in site.circuits:
        return replace(alert, link=well_page(alert.subject))
    page = "index.html" if alert.verdict else _PAGES.get(alert.kind, "index.html")
    sections = (*site.circuits, *site.studies)
    asset = target.asset if (target := site.probe_targets.get(alert.asset)) else alert.asset
    anchor = f"#{slug(asset)}" if asset in sections else ""
    if alert.kind == "chemistry":
        anchor = f"#water-{slug(asset)}"
    return replace(alert, link=f"{night}/{page}{anchor}")
