"""The routes that take GET, as a FastAPI app which the BentoML service mounts.

Its `/` and `/docs.json` come before BentoML's, whose page would load scripts from outside.
"""

import re
from collections.abc import Callable
from html import escape
from typing import Annotated, Any
from urllib.parse import quote

import orjson
from fastapi import Depends, FastAPI, Request
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from corrocast.api.answering import Answerer
from corrocast.domain.errors import CorrocastError
from corrocast.records.plan import Plan
from corrocast.services.errors import HttpError
from corrocast.services.exchange import REPORTS, current_exchange
from corrocast.services.limits import LIMITS
from corrocast.services.openapi import error_responses, openapi
from corrocast.services.schemas import ProblemList

# BentoML serves these two from its own package.
SWAGGER_FILES = ("/static_content/swagger-ui-bundle.js", "/static_content/swagger-ui.css")
SERVED_SCRIPT = "assets/served-"  # The saved pages load this script, which is empty on the disk.
MONTH_PAGE = re.compile(r"month-\d{4}-\d\d\.html")
ONLY_THIS_HOST = "default-src 'self' 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


def _answerer(request: Request) -> Answerer:
    answerer: Answerer = request.app.state.answerer
    return answerer


SiteAnswerer = Annotated[Answerer, Depends(_answerer)]


def problems(answerer: SiteAnswerer) -> ProblemList:
    """Lists each problem's inputs, champion and error."""
    return ProblemList(problems=answerer.problems(), limits=LIMITS)


def status(answerer: SiteAnswerer) -> Response:
    """Gives the last night, the verdicts and the alerts."""
    if answerer.catalogue.bundled:
        raise HttpError("not_found", "a bundle runs no night, so it has no status")
    from corrocast.storage.summary import site_status  # A bundle lacks what this imports.

    summary = site_status(answerer.catalogue.layout)
    return Response(orjson.dumps(summary), media_type="application/json")


def plan(answerer: SiteAnswerer) -> Plan:
    """Gives every well's life and next inspection, worst first."""
    if answerer.catalogue.bundled:
        raise HttpError(
            "not_found", "a bundle holds no alerts or probe histories, so it has no plan"
        )
    return answerer.plan()


def _framed(request: Request, html: str, page: str) -> str:
    if _answerer(request).catalogue.bundled:  # A bundle has no other page to lead to.
        return html
    from corrocast.services.live.framing import with_navigation

    return with_navigation(request, html, page)


async def reports(request: Request, answerer: SiteAnswerer) -> Response:
    """Gives the newest morning page. The other reports lie below it."""
    path = request.path_params.get("path", "")
    missing = HttpError("not_found", "no such report; each `corrocast run` writes one")
    if any(part.startswith(".") for part in path.split("/")):  # A night is still writing these.
        raise missing
    if path.startswith(SERVED_SCRIPT) and not answerer.catalogue.bundled:
        from corrocast.services.live.assets import served_script

        return Response(served_script(), media_type="text/javascript")
    files = StaticFiles(directory=answerer.catalogue.layout.reports, html=True, check_dir=False)
    try:
        response = await files.get_response(path, request.scope)
    except (HTTPException, OSError):
        if answerer.catalogue.bundled or "text/html" not in request.headers.get("accept", ""):
            raise missing from None
        from corrocast.services.live.framing import missing_report

        return missing_report(request, path)
    if MONTH_PAGE.fullmatch(path):
        page = (answerer.catalogue.layout.reports / path).read_text("utf-8")
        response = HTMLResponse(_framed(request, page, "month"))
    if "location" in response.headers:  # Behind a proxy, only the path is known to be right.
        response.headers["location"] = quote(f"{request.scope['path']}/")
    response.headers["cache-control"] = "private, no-cache"  # Each night replaces the pages.
    return response


def description(request: Request, answerer: SiteAnswerer) -> dict[str, Any]:
    """Gives this description, as OpenAPI."""
    return openapi(request.app, answerer)


def index(request: Request, answerer: SiteAnswerer) -> Response:
    """Gives a page to try the routes on, which loads nothing from outside."""
    script, style = SWAGGER_FILES
    page = get_swagger_ui_html(
        openapi_url="docs.json",
        title=escape(f"Corrocast: {answerer.catalogue.snapshot.site.name}"),
        swagger_js_url=f".{script}",
        swagger_css_url=f".{style}",
        swagger_favicon_url="data:,",
        swagger_ui_parameters={"tryItOutEnabled": True},
    )
    html = _framed(request, bytes(page.body).decode(), "api")
    return HTMLResponse(html, headers={"content-security-policy": ONLY_THIS_HOST})


PAGES: dict[str, Callable[..., object]] = {
    "/": index,
    "/v1/problems": problems,
    "/v1/status": status,
    "/v1/life/all": plan,
    REPORTS: reports,
    "/docs.json": description,
}


async def _refuse(request: Request, error: CorrocastError) -> Response:
    return current_exchange().refuse(error)


def pages_app() -> FastAPI:
    """The service sets `state.answerer` and `state.apis`."""
    app = FastAPI(openapi_url=None, exception_handlers={CorrocastError: _refuse})
    for path, page in PAGES.items():
        media = HTMLResponse if page in (index, reports) else JSONResponse
        app.get(path, responses=error_responses(401, 404), response_class=media)(page)
        app.head(path, include_in_schema=False)(page)
    for path in ("/reports", "/reports/{path:path}"):
        app.api_route(path, methods=["GET", "HEAD"], include_in_schema=False)(reports)
    return app
