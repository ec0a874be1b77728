import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from corrocast.inference import answers
from tests.support.service import RATE, ROW, InProcess, rate

KEY = "s3cret:with a colon"
GUARDED = [
    "/",
    "/docs.json",
    "/metrics",
    "/schema.json",
    "/reports/",
    "/v1/problems",
    "/v1/rate",
    "/elsewhere",
]


@pytest.fixture
def keyed(championed, monkeypatch):
    monkeypatch.setenv("CORROCAST_API_KEY", KEY)
    return InProcess(championed)


@pytest.mark.parametrize("path", GUARDED)
def test_with_a_key_set_every_route_but_the_probes_needs_it(keyed, path):
    for wrong in ("", "Bearer", "Bearer s3cret", f"Token {KEY}", "Basic !!!", "Basic YQ", KEY):
        reply = keyed.get(path, headers={"authorization": wrong})
        assert (reply.status_code, reply.json()["error"]) == (401, "unauthorized")
        assert reply.headers["www-authenticate"].startswith("Basic")
    assert keyed.get(path, auth=(KEY, "")).status_code == 401
    assert keyed.get(path, headers={"authorization": f"Bearer {KEY}"}).status_code != 401
    assert keyed.get(path, auth=("anyone", KEY)).status_code != 401
    assert keyed.get("/livez").status_code == keyed.get("/readyz").status_code == 200


def test_without_a_key_only_loopback_is_answered(championed, client):
    # The address is only a value in the request's scope: no socket is opened.
    reached_elsewhere = InProcess(championed, "http://192.0.2.1")
    assert reached_elsewhere.get("/v1/problems", headers={"host": "localhost"}).status_code == 401
    assert client.get("/v1/problems", headers={"host": "example.test"}).status_code == 401
    for host in ("localhost:3000", "127.0.0.1", "[::1]:3000"):
        assert client.get("/v1/problems", headers={"host": host}).status_code == 200


def test_other_routes_and_methods_get_the_same_kind_of_error(client):
    for path in (
        "/docs",
        "/v1/rate/",
        "/static_content/index.css",
        "/assets/index.js",
        "/reportsx",
    ):
        assert client.get(path).json()["error"] == "not_found"
    reply = client.get("/v1/rate")
    assert (reply.status_code, reply.headers["allow"]) == (405, "POST")
    assert client.delete("/reports/index.html").json()["error"] == "method_not_allowed"


def test_reports_serves_that_folder_and_nothing_else(layout):
    night = layout.reports / "2025-03-01"
    night.mkdir(parents=True)
    (layout.reports / "index.html").write_text("newest")
    (night / "index.html").write_text("that night")
    (night / ".index.html.partial").write_text("half")
    (night / "link.toml").symlink_to(layout.root / "site.toml")
    (night / "up").symlink_to(layout.root)
    (night / "loop").symlink_to(night / "loop")
    client = InProcess(layout)
    assert client.get("/reports/").text == client.get("/reports").text == "newest"
    page = client.get("/reports/2025-03-01")
    assert (page.text, page.url.path) == ("that night", "/reports/2025-03-01/")
    assert page.headers["content-type"] == "text/html; charset=utf-8"
    again = client.get(page.url, headers={"if-none-match": page.headers["etag"]})
    assert (again.status_code, again.content) == (304, b"")
    for path in (
        "%2e%2e/site.toml",
        "..%2fsite.toml",
        f"/{layout.root}/site.toml",
        *(f"2025-03-01/{name}" for name in ("link.toml", "up/site.toml", "up/", "loop")),
        "2025-03-01/.index.html.partial",
        "index.html%00",
        "x" * 5000,
    ):
        assert client.get(f"/reports/{path}").json()["error"] == "not_found", path


def test_a_batch_under_way_holds_up_neither_probes_nor_small_requests(championed, monkeypatch):
    begun, released, rate_rows = threading.Event(), threading.Event(), answers.rate_rows

    def held(model, factors):
        if len(factors["pco2"]) > 1000:
            begun.set()
            assert released.wait(60)
        return rate_rows(model, factors)

    monkeypatch.setattr(answers, "rate_rows", held)
    client = InProcess(championed)
    with ThreadPoolExecutor() as pool:
        batch = pool.submit(rate, client, *[ROW] * 10_000)
        assert begun.wait(60)
        assert client.get("/livez").status_code == 200
        assert rate(client).status_code == rate(client, *[ROW] * 100).status_code == 200
        released.set()
        assert len(batch.result().json()["predictions"]) == 10_000


def test_the_docs_page_names_no_other_host_and_shows_names_as_text(client):
    page = client.get("/")
    assert "Works &lt;b&gt;&amp; co&lt;/b&gt;" in page.text
    assert not re.search(r"https?:|[\"'(]//", page.text)
    assert page.headers["content-security-policy"].startswith("default-src 'self'")


def test_the_description_is_the_same_however_often_it_is_asked_for(client):
    first, *later = (client.get("/docs.json").json() for _ in range(20))
    assert first["openapi"].startswith("3.1") and later == [first] * 19
    assert client.head("/docs.json").status_code == 200


def test_an_unexpected_failure_has_the_shape_of_any_error(client, monkeypatch):
    monkeypatch.setattr(answers, "rate_rows", lambda *_: 1 / 0)
    reply = rate(client)
    assert (reply.status_code, reply.json()["error"]) == (500, "internal_error")


def test_each_problem_lists_its_inputs_and_an_example_that_works(client):
    problems = client.get("/v1/problems").json()["problems"]
    assert len(problems) == 3
    for name, problem in problems.items():
        answer = client.post(problem["route"], json=problem["example"]).json()
        assert (answer["problem"], answer["model"]) == (name, problem["champion"])
        assert not any("outside" in text for text in answer["predictions"][0]["warnings"])
    inputs = problems[RATE]["inputs"]
    assert inputs["temperature"]["unit"] == "degC"
    assert 60 <= inputs["temperature"]["trained"]["low"] < inputs["temperature"]["trained"]["high"]
    assert set(inputs["material"]["levels"]) - set(inputs["material"]["trained_levels"]) == {"5Cr"}
