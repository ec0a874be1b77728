"""The footing of the live pages: their frame, their guard, and the saved pages' links to them."""

import re
from typing import Annotated

import pytest
from fastapi import APIRouter, Form, Request

from corrocast.domain.errors import UnknownProblem
from corrocast.services.live import mounting
from corrocast.services.live.rendering import render
from corrocast.services.service import service_for
from tests.support.service import InProcess

KEY = "a key"


@pytest.fixture
def written(monkeypatch):
    """Adds a page that keeps what is posted to it, and gives that list."""
    router, notes, others = APIRouter(prefix="/trial"), [], mounting._routers()

    @router.post("/{name}")
    def write(request: Request, name: str, note: Annotated[str, Form()]):
        if name != "known":
            raise UnknownProblem(f"unknown {name}")
        notes.append(note)
        return render(request, "refusal", message=note)

    monkeypatch.setattr(mounting, "_routers", lambda: [*others, router])
    return notes


def post(client, name="known", **options):
    return client.post(f"/trial/{name}", data={"note": "<b>seen</b>"}, **options)


def test_a_live_page_has_the_reports_frame_and_its_assets_before_any_night(layout, written):
    client = InProcess(layout)
    page = post(client)
    assert "&lt;b&gt;seen" in page.text and "Works &lt;b&gt;" in page.text
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
    links = re.findall(r'(?:src|stylesheet" href)="([^"]+)"', page.text)
    assert [client.get(page.url.join(link)).status_code for link in links] == [200] * 5
    assert "htmx" in client.get("/reports/assets/served-0123abcd.js").text


def test_a_refusal_is_a_page_or_for_htmx_a_notice(layout, written):
    client = InProcess(layout)
    page, part = post(client, "other"), post(client, "other", headers={"hx-request": "true"})
    assert page.status_code == part.status_code == 404
    assert "unknown other" in part.text and "<html" not in part.text and "<html" in page.text
    assert "note: Field required" in client.post("/trial/known").text
    assert client.get("/v1/life/nothing").json()["error"] == "not_found"


@pytest.mark.parametrize("path", ["/validation", "/review/ph", "/rulings/1/undo", "/a/<b>/c"])
def test_a_mistyped_address_leads_a_person_back_and_gives_a_program_json(layout, path):
    client = InProcess(layout)
    page = client.get(path, headers={"accept": "text/html,*/*"})
    assert page.status_code == client.get(path).status_code in (404, 405)
    assert page.url.join(re.findall(r'<a href="([^"]+)"', page.text)[0]).path == "/reports/"
    assert "<b>" not in page.text and client.get(path).json()["error"]


@pytest.mark.parametrize("key", ["", KEY])
def test_writes_need_the_key_and_are_refused_from_other_origins(layout, written, monkeypatch, key):
    monkeypatch.setenv("CORROCAST_API_KEY", key)
    client, auth = InProcess(layout), ("anyone", KEY)
    for headers in (
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site", "origin": "http://127.0.0.1"},
        {"origin": "http://127.0.0.1:8080"},
        {"origin": "null"},
    ):
        assert post(client, headers=headers, auth=auth).status_code == 403
    if key:
        assert post(client).status_code == post(client, auth=("a", "b")).status_code == 401
    assert not written
    for headers in ({"sec-fetch-site": "same-origin"}, {"origin": "http://127.0.0.1"}, {}):
        assert post(client, headers=headers, auth=auth).status_code == 200
    assert len(written) == 3


def test_a_bundle_has_no_live_page(layout, written):
    def routes(bundled):
        return service_for(layout, bundled).middlewares[0][1]["routes"]

    assert "/trial/" in routes(bundled=False) - routes(bundled=True)
