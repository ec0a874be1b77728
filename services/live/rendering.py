"""Renders a live page in the frame of the reports."""

from functools import cache

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader

from corrocast.api.answering import Answerer
from corrocast.reports.archive import has_wells, night_folders
from corrocast.reports.pages import templates
from corrocast.services.exchange import way_home
from corrocast.services.live.assets import asset_links

# No script in a page's own text runs, and no other site can frame a form to have it clicked.
# Plotly's WebGL traces need `eval`.
POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-eval'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; form-action 'self'; frame-ancestors 'none'"
)


@cache
def _templates() -> Environment:
    loaders = [PackageLoader(f"corrocast.{name}") for name in ("services.live", "reports")]
    return templates().overlay(loader=ChoiceLoader(loaders))


def home(request: Request) -> str:
    return way_home(request.url.path)


def render(
    request: Request, template: str, status: int = 200, /, **context: object
) -> HTMLResponse:
    """Gives the template `site`, and `home`, `root` and `folder` to begin its links with.

    Those lead to the service, its reports and the newest night's. A fragment for htmx is a
    template that extends nothing.
    """
    answerer: Answerer = request.app.state.answerer
    site, nights = answerer.catalogue.snapshot.site, night_folders(answerer.catalogue.layout)
    root = f"{home(request)}reports/"
    frame = {
        "page": template,
        "served": True,
        "site": site,
        "summary": {"site": site.name, "simulated": site.has_simulated_data},
        "has_wells": bool(nights) and has_wells(nights[0]),
        "home": home(request),
        "root": root,
        "folder": f"{root}{nights[0].name}/" if nights else root,
        "assets": asset_links(),
    }
    page = _templates().get_template(f"{template}.html").render(frame | context)
    headers = {"content-security-policy": POLICY, "cache-control": "no-store"}
    return HTMLResponse(page, status, headers)
