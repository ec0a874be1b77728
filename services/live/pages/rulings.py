"""The list of rulings, and the forms that make and undo one."""

from typing import Annotated
from urllib.parse import quote, unquote

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import RedirectResponse

from corrocast.api.ruling_terms import MAX_NAME, MAX_NOTE
from corrocast.api.rulings import RuledSite, edition
from corrocast.api.site import OpenSite
from corrocast.domain.errors import ConfigurationError, InvalidInput
from corrocast.services.live.rendering import home, render
from corrocast.services.live.ruling_form import RulingForm
from corrocast.services.pages import SiteAnswerer
from corrocast.sources.withdrawal import standing_files
from corrocast.storage.alert_log import alert_by_id, open_alerts
from corrocast.storage.ruled_site import ruled_keys

router = APIRouter(prefix="/rulings")
_NAME = "corrocast_name"  # This cookie spares typing one's name again, and grants nothing.
_NAME_SECONDS = 365 * 86_400


def _opened(answerer: SiteAnswerer) -> RuledSite:
    """A ruling is checked against `site.toml` as the next run will read it."""
    return OpenSite(answerer.catalogue.layout.root)


def _render(request: Request, template: str, status: int = 200, /, **context: object) -> Response:
    name = unquote(request.cookies.get(_NAME, ""))
    shared = {"name": name, "max_name": MAX_NAME, "max_note": MAX_NOTE}
    return render(request, template, status, **shared, **context)


def _form(request: Request, ruled: RuledSite, form: RulingForm, fault: str = "") -> Response:
    site = ruled.declared
    choices: dict[str, object]
    if form.kind == "ack":
        alerts = open_alerts(ruled.layout)
        choices = {"alerts": alerts, "alert": next((a for a in alerts if a.id == form.alert), None)}
    elif form.kind == "withdraw":
        choices = {"files": standing_files(ruled.layout)}
    else:
        name = form.circuit = form.circuit or next(iter(site.circuits), "")
        circuit = site.circuits.get(name)
        choices = {"circuit": circuit, "keys": ruled_keys(circuit, form.kind) if circuit else []}
    context = {"form": form, "message": fault, "edition": edition, **choices}
    return _render(request, "ruling_form", 422 if fault else 200, **context)


def _done(request: Request, ruling: int, by: str) -> Response:
    """The list is another address, so that reloading it sends no form again."""
    response = RedirectResponse(f"{home(request)}rulings/?done={ruling}", 303)
    response.set_cookie(_NAME, quote(by.strip()), _NAME_SECONDS, httponly=True, samesite="strict")
    return response


@router.get("")
@router.get("/")
def listing(request: Request, answerer: SiteAnswerer, done: int | None = None) -> Response:
    rulings = _opened(answerer).rulings()
    latest = next((each for each in rulings if done and each["id"] == done), None)
    return _render(request, "rulings", rulings=rulings, done=latest)


@router.get("/new")
def new(request: Request, answerer: SiteAnswerer, form: Annotated[RulingForm, Query()]) -> Response:
    ruled = _opened(answerer)
    try:
        form.fill_in(ruled.declared, ruled.layout)
    except InvalidInput as error:
        return _form(request, ruled, form, str(error))
    return _form(request, ruled, form)


@router.post("/new")
def make(request: Request, answerer: SiteAnswerer, form: Annotated[RulingForm, Form()]) -> Response:
    ruled = _opened(answerer)
    try:
        return _done(request, form.send(ruled)["id"], form.by)
    except (InvalidInput, ConfigurationError) as error:
        return _form(request, ruled, form, str(error))


@router.post("/{ruling}/undo")
def undo(
    request: Request,
    answerer: SiteAnswerer,
    ruling: int,
    by: Annotated[str, Form()],
    note: Annotated[str, Form()],
) -> Response:
    return _done(request, _opened(answerer).undo(ruling, note, by)["id"], by)


@router.get("/alerts/{alert}")
def beside_alert(request: Request, answerer: SiteAnswerer, alert: int) -> Response:
    """A saved page asks for this, since an acknowledgement may be newer than its night."""
    if not (found := alert_by_id(answerer.catalogue.layout, alert)):
        return Response(status_code=204)
    return render(request, "ruling_beside", alert=found)
