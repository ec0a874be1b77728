"""Real `corrocast serve` processes."""

import shutil
import signal
import socket
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from corrocast.domain.errors import ConfigurationError
from corrocast.services import address
from corrocast.services.limits import MAX_BODY_BYTES
from corrocast.storage.layout import Layout
from corrocast.storage.served import served_requests
from tests.support.browser import chromium, opened
from tests.support.commands import answer, corrocast, environment, eventually
from tests.support.service import RATE, ROW, days_ago, rate, server, store_online, train


@pytest.fixture(scope="module")
def live(championed, tmp_path_factory):
    """With stored readings, and a record of every module that the worker imports."""
    folder = tmp_path_factory.mktemp("live")
    layout = Layout(shutil.copytree(championed.root, folder / "site"))
    store_online(layout, days_ago(1))
    (folder / "home").mkdir()
    env = {"PYTHONPROFILEIMPORTTIME": "1", "HOME": str(folder / "home")}
    with (folder / "stderr").open("w") as stderr, server(layout, env=env, stderr=stderr) as running:
        yield folder, running[1]


def test_every_example_of_the_openapi_document_works(live):
    _, client = live
    tried = 0
    for path, item in client.get("/docs.json").json()["paths"].items():
        body = item.get("post", {}).get("requestBody", {"content": {}})["content"]
        for name, example in body.get("application/json", {}).get("examples", {}).items():
            reply = client.post(path, json=example["value"])
            assert reply.status_code == 200, (path, name, reply.text)
            tried += 1
    assert tried == 12


def test_schemathesis_finds_no_server_error_and_no_mismatch(live, tmp_path):
    checks = (
        *("not_a_server_error", "status_code_conformance", "content_type_conformance"),
        *("response_schema_conformance", "negative_data_rejection", "unsupported_method"),
    )
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        f"{live[1].base_url}/docs.json",
    ]
    options = ["--seed=1", "--max-examples=25", "--generation-database=none", "--no-color"]
    phases = ["--phases=examples,coverage,fuzzing", "--suppress-health-check=all"]
    done = subprocess.run(
        [*command, *options, *phases, f"--checks={','.join(checks)}"],
        cwd=tmp_path,
        env=environment({"NO_PROXY": "127.0.0.1"}),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "passed" in done.stdout


def test_metrics_have_counts_and_latency_by_problem_and_version(live):
    def counts():
        families = text_string_to_metric_families(live[1].get("/metrics").text)
        return Counter(
            {
                (
                    sample.name,
                    *map(sample.labels.get, ("problem", "version", "status")),
                ): sample.value
                for family in families
                for sample in family.samples
                if sample.labels.get("route") == "/v1/rate"
                and sample.name.endswith(("total", "count"))
            }
        )

    before = counts()
    rate(live[1]), rate(live[1]), rate(live[1], ROW | {"pco2": -1})
    live[1].post("/v1/rate", json={"study": "made-up", "rows": [ROW]})
    assert counts() - before == {
        ("corrocast_requests_total", RATE, "1", "200"): 2,
        ("corrocast_requests_total", RATE, "1", "422"): 1,
        ("corrocast_requests_total", "", "", "404"): 1,
        ("corrocast_request_duration_seconds_count", RATE, "1", None): 3,
        ("corrocast_request_duration_seconds_count", "", "", None): 1,
    }


def test_bentoml_counts_the_routes_and_no_path_that_a_caller_makes_up(live):
    rate(live[1]), live[1].get("/made-up")
    families = text_string_to_metric_families(live[1].get("/metrics").text)
    [counted] = (family for family in families if family.name == "bentoml_service_request")
    endpoints = {sample.labels["endpoint"] for sample in counted.samples}
    assert "/v1/rate" in endpoints and "/made-up" not in endpoints


def test_a_clients_mistake_leaves_no_traceback_in_the_log(live):
    folder, client = live
    assert client.post("/v1/rate", content="{").status_code == 422
    assert "Traceback" not in (folder / "stderr").read_text()


def test_the_docs_page_sends_its_examples_and_asks_for_nothing_outside(live):
    url = str(live[1].base_url)
    with chromium() as browser, opened(browser, url, within=url) as page:
        page.get_by_text("/v1/estimate").first.click()
        page.get_by_role("button", name="Execute").click()
        shown = page.wait_for_selector(".live-responses-table .highlight-code").inner_text()
        assert '"problem": "loop/sensor"' in shown


def test_a_chunked_body_is_refused_at_the_limit(live):
    chunks = (b" " * 2**20 for _ in range(MAX_BODY_BYTES // 2**20 + 4))
    reply = live[1].post("/v1/rate", content=chunks)
    assert "content-length" not in reply.request.headers
    assert (reply.status_code, reply.json()["error"]) == (413, "too_large")


def test_the_worker_loads_no_training_library_and_leaves_the_home_folder_alone(live):
    folder, client = live
    for problem in client.get("/v1/problems").json()["problems"].values():
        client.post(problem["route"], json=problem["example"]).raise_for_status()
    client.post("/v1/forecast", json={"circuit": "loop"}).raise_for_status()
    client.post("/v1/life", json={"well": "injector"}).raise_for_status()
    lines = (folder / "stderr").read_text().splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert {"bentoml", "feast", "onnxruntime"} <= imported
    heavy = {"tensorflow", "keras", "great_expectations", "prefect", "evidently", "xgboost"}
    assert not imported & heavy
    assert not list((folder / "home").iterdir())


def test_a_port_in_use_is_a_clear_error(live):
    folder, client = live
    done = corrocast("serve", "--site", folder / "site", "--port", client.base_url.port, status=1)
    assert f"port {client.base_url.port}: Address already in use" in done.stderr


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "example.test"])
@pytest.mark.parametrize("key", [None, "", " "])
def test_another_address_without_a_key_is_refused_before_binding(monkeypatch, host, key):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it bound"))
    monkeypatch.delenv("CORROCAST_API_KEY", raising=False)
    if key is not None:
        monkeypatch.setenv("CORROCAST_API_KEY", key)
    with pytest.raises(ConfigurationError, match="set CORROCAST_API_KEY"):
        address.check_address(host, 0)


def test_promotion_rollback_and_pin_reach_steady_requests_and_none_fails(layout):
    train(layout)
    replies, done = [], threading.Event()

    def keep_asking(url):
        with httpx.Client(base_url=url, timeout=180, trust_env=False) as own:
            while not done.wait(0.005):
                replies.append(rate(own))

    def reaches(version):
        eventually(lambda: {r.json().get("version") for r in replies[-40:]} == {version}, 60)

    with server(layout) as (process, client), ThreadPoolExecutor() as pool:
        askers = [pool.submit(keep_asking, client.base_url) for _ in range(3)]
        try:
            reaches("1")
            train(layout, seed=1)
            reaches("2")
            assert answer("rollback", RATE, "--site", layout.root)["held"] == "rollback"
            reaches("1")
            train(layout, seed=2)
            assert answer("pin", RATE, 2, "--site", layout.root)["version"] == "2"
            reaches("2")
            assert "version 3" in corrocast("unpin", RATE, "--site", layout.root).stdout
            reaches("3")
        finally:
            done.set()
        assert [asker.result() for asker in askers] == [None] * 3
    assert process.returncode == 0
    assert {reply.status_code for reply in replies} == {200}
    distinct = {
        (reply.json()["version"], reply.json()["predictions"][0]["rate"]) for reply in replies
    }
    assert len(distinct) == len(dict(distinct)) == len({rate for _, rate in distinct}) == 3
    logged = {row["rate"] for row in served_requests(layout, RATE, days_ago(1))}
    assert dict(distinct)["2"] in logged <= set(dict(distinct).values())


def _ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 0), (signal.SIGKILL, -9)])
def test_workers_share_their_counts_and_end_with_the_command(layout, stop, status):
    train(layout)
    with server(layout, "--workers", 2) as (process, client):
        for _ in range(6):
            assert client.post("/v1/rate", headers={"connection": "close"}).status_code == 422
        assert 'route="/v1/rate",status="422",version=""} 6.0' in client.get("/metrics").text
        children = psutil.Process(process.pid).children(recursive=True)
        assert len(children) >= 2
        process.send_signal(stop)
        assert process.wait(120) == status
        eventually(lambda: all(map(_ended, children)), 60)
