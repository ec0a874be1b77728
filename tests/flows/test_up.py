import shutil
import signal
import sys
from datetime import UTC, datetime, timedelta
from functools import partial

import httpx
import psutil
import pytest

from corrocast.demo.loop import ZONE
from corrocast.runtime.helpers import free_port
from corrocast.storage.attempts import latest_night, load_attempt
from corrocast.storage.layout import Layout, slug
from corrocast.storage.ledger import ledger
from corrocast.storage.runs import last_run
from tests.support.commands import answer, eventually, started, wait_until_ready
from tests.support.sites import add_to_site, correct_last_days


class Up:
    def __init__(self, site):
        self.site, self.port, self.prefect_port = site, free_port(), free_port()
        self.url, self.api = (f"http://127.0.0.1:{p}" for p in (self.port, self.prefect_port))
        self.args = ["up", "--site", site, "--port", self.port, "--prefect-port", self.prefect_port]

    def read(self, what, **query):
        auth = tuple((self.site / "state/prefect/password").read_text().split(":"))
        try:
            return httpx.post(f"{self.api}/api/{what}/filter", json=query, auth=auth).json()
        except httpx.TransportError:
            return []

    def names(self, what, **query):
        return {each["name"] for each in self.read(what, **query)}

    def ended(self):
        final = {"state": {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED"]}}}
        return [run for run in self.read("flow_runs", flow_runs=final) if run["deployment_id"]]

    def version(self):
        return httpx.post(f"{self.url}/v1/estimate", json={"circuit": "primary"}).json()["version"]


@pytest.mark.acceptance
def test_the_scheduler_fires_a_run_and_the_service_picks_up_its_champion(site_copy):
    correct_last_days(site_copy)
    soon = datetime.now(ZONE) + timedelta(seconds=90)
    add_to_site(site_copy, f"[policy]\nrun_at = {soon:%H:%M}:00")
    up = Up(site_copy)
    with started(*up.args) as process:
        wait_until_ready(process, up.url)
        (run,) = eventually(up.ended, seconds=600)
        assert (run["state_type"], run["auto_scheduled"]) == ("COMPLETED", True)
        eventually(lambda: up.version() == "2")
        of_run = {"flow_runs": {"id": {"any_": [run["id"]]}}}
        children = {"flow_runs": {"parent_flow_run_id": {"any_": [run["id"]]}}}
        eventually(lambda: {"ingest", "report"} <= up.names("task_runs", **of_run))
        assert up.names("flow_runs", **children) == {"primary", "secondary", "casing"}
        assert "primary/sensor" in up.read("artifacts", **of_run)[0]["data"]
        assert httpx.post(f"{up.api}/api/flow_runs/filter").status_code == 401
        assert (
            "<html"
            in httpx.get(up.api, follow_redirects=True, headers={"accept": "text/html"}).text
        )
        children = psutil.Process(process.pid).children(recursive=True)
        listening = {
            c.laddr.ip for p in children for c in p.net_connections() if c.status == "LISTEN"
        }
        assert listening == {"127.0.0.1"}
    assert process.returncode == 0
    assert not psutil.wait_procs(children, timeout=10)[1]


@pytest.mark.acceptance
def test_one_run_catches_up_and_a_broken_site_file_is_reported(site_copy):
    layout = Layout(site_copy)
    night = last_run(layout, "night").as_of
    miss_nights(site_copy)
    add_to_site(site_copy, f"[policy]\nrun_at = {datetime.now(ZONE) - timedelta(hours=1):%H:%M}:00")
    up = Up(site_copy)
    with started(*up.args):
        (run,) = eventually(up.ended)
        assert (run["name"], run["state_type"]) == ("catch-up", "COMPLETED")
        assert answer("status", "--site", site_copy)["as_of"] == str(night)

        nights = {
            "state": {"type": {"any_": ["COMPLETED"]}},
            "parent_task_run_id": {"is_null_": True},
        }
        known = len(up.read("flow_runs", flow_runs=nights))
        answer("run", "--site", site_copy)
        assert len(up.read("flow_runs", flow_runs=nights)) == known + 1

        auth = tuple((site_copy / "state/prefect/password").read_text().split(":"))
        start = f"{up.api}/api/deployments/{run['deployment_id']}/create_flow_run"
        httpx.post(start, json={"parameters": {"only": "casing"}}, auth=auth).raise_for_status()
        eventually(lambda: len(up.ended()) == 2)
        assert last_run(layout, "asset").outcome["problems"].keys() == {"casing/rate"}

        add_to_site(site_copy, "run_att = 03:00:00")
        httpx.post(start, json={}, auth=auth)
        eventually(lambda: "FAILED" in {run["state_type"] for run in up.ended()})
        assert "did you mean 'run_at'" in answer("status", "--site", site_copy)["failures"][0]


def hour_ago():
    return f"run_at = {datetime.now(UTC) - timedelta(hours=1):%H:%M}:00"


def miss_nights(site):
    with ledger(Layout(site), write=True) as db:
        db.execute("UPDATE runs SET as_of = date(as_of, '-5 days')")


def test_a_night_killed_under_up_is_told_of_and_the_site_keeps_one_schedule(wired):
    """The watchdog dies with the night here, so it is `up` that tells."""
    miss_nights(wired.site)
    add_to_site(wired.site, hour_ago())
    up, layout = Up(wired.site), Layout(wired.site)
    with started(*up.args, env=wired.env) as process:
        night = psutil.Process(eventually(lambda: load_attempt(layout, "begun")).process)
        for doomed in (*night.children(), night):
            doomed.kill()
        eventually(lambda: wired.told("interrupted"))
        wired.assert_failed_everywhere("interrupted")
        wait_until_ready(process, up.url)
        [first] = up.read("deployments")

    up = Up(shutil.move(wired.site, wired.site.with_name("moved")))
    with started(*up.args, env=wired.env):
        eventually(lambda: "COMPLETED" in {run["state_type"] for run in up.ended()})
        assert [each["id"] != first["id"] for each in up.read("deployments")] == [True]
        assert answer("status", "--site", up.site)["failures"] == []


@pytest.mark.acceptance
def test_the_service_outlasts_the_teams_prefect_server(wired, tmp_path):
    """Once the server is back, the site has one schedule there, and other sites keep theirs."""
    miss_nights(wired.site)
    add_to_site(wired.site, hour_ago())
    up, port = Up(wired.site), free_port()
    api = f"http://127.0.0.1:{port}/api"

    def post(route, **body):
        try:
            reply = httpx.post(f"{api}/{route}", json=body)
        except httpx.TransportError:
            return None
        # Prefect answers 503 while its SQLite database is locked, and its own client tries again.
        return None if reply.status_code == 503 else reply.raise_for_status().json()

    def team_server(port):
        home = {"PREFECT_HOME": str(tmp_path / "team"), "PREFECT_SERVER_UI_ENABLED": "false"}
        args = ["server", "start", "--host", "127.0.0.1", "--port", port]
        return started(*args, env=home, command=[sys.executable, "-m", "prefect"])

    with team_server(port):
        flow = eventually(lambda: post("flows/", name="corrocast-nightly"))["id"]
        folder = {"folder": str(wired.site)}
        on_old_host, neighbour = (slug(f"{name} f00d /site") for name in ("Small works", "Mill"))
        for name in (on_old_host, neighbour):
            eventually(partial(post, "deployments/", name=name, flow_id=flow, parameters=folder))

    with started(*up.args, env=wired.env | {"PREFECT_API_URL": api}) as process:
        eventually(lambda: wired.told("Prefect did not start the night"))
        wired.assert_failed_everywhere("Prefect did not start the night")
        wait_until_ready(process, up.url)
        with team_server(port):
            eventually(lambda: latest_night(Layout(wired.site), True).outcome["failures"] == [])
            names = {each["name"] for each in post("deployments/filter")}
        assert names == {neighbour, slug(f"Small works {wired.site}")}
        wait_until_ready(process, up.url)


@pytest.mark.parametrize("command", [["serve", "--workers", 2], ["up", "--prefect-port", 0]])
def test_a_background_job_stops_at_sigint(wired, command):
    """A shell starts such a job with the signal ignored."""
    port, ignoring = free_port(), partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
    with started(*command, "--site", wired.site, "--port", port, preexec_fn=ignoring) as process:
        wait_until_ready(process, f"http://127.0.0.1:{port}")
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 0
