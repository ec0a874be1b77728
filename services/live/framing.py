"""Gives the navigation to the pages that have a frame of their own, and words a missing report."""

import re
from datetime import date

from fastapi import Request, Response

from corrocast.reports.archive import has_wells, night_folders
from corrocast.reports.pages import asset_files, templates
from corrocast.services.exchange import current_exchange
from corrocast.services.live.rendering import home, render

# A month's report centres its body, and the bar must span the window all the same.
_SPANNING = (
    "@media screen { body { padding-top: 0; margin-top: 0 } html { overflow-x: clip }"
    " header.bar { margin: 0 calc(50% - 50vw) 20px; padding: 0; border: 0 } }"
)


def with_navigation(request: Request, html: str, page: str) -> str:
    """The saved month's report stays one file to send on, so only the served one has the bar."""
    catalogue, root = request.app.state.answerer.catalogue, f"{home(request)}reports/"
    newest = next(iter(night_folders(catalogue.layout)), None)
    night = newest and f"{root}{newest.name}/"
    wells = newest and has_wells(newest)
    bar = vars(templates().get_template("navigation.html").module)["bar"]
    style = f"<style>{asset_files()['bar'].read_text('utf-8')}{_SPANNING}</style>"
    return html.replace("<body>", f"<body>{style}{bar(root, night, wells, page, True)}", 1)


def missing_report(request: Request, path: str) -> Response:
    nights = night_folders(request.app.state.answerer.catalogue.layout)
    asked = re.match(r"\d{4}-\d\d-\d\d", path)
    night = asked[0] if asked and asked[0] not in (folder.name for folder in nights) else None
    span = [date.fromisoformat(folder.name) for folder in (*nights[-1:], *nights[:1])]
    current_exchange().refusal = page = render(request, "missing", 404, night=night, span=span)
    return page
