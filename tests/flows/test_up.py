from datetime import datetime, timedelta

import httpx
import psutil
import pytest

from corrocast.demo.loop import ZONE
from corrocast.flows.processes import free_port
from corrocast.storage.layout import Layout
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

    def ended(self):
        final = {"state": {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED"]}}}
        return [run for run in self.read("flow_runs", flow_runs=final) if run["deployment_id"]]

    def version(self):
        return httpx.post(f"{self.url}/v1/estimate", json={"circuit": "primary"}).json()["version"]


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
        wanted = {"ingest", "validate primary", "train primary/sensor", "report"}
        eventually(lambda: wanted <= {task["name"] for task in up.read("task_runs", **of_run)})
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
    with ledger(layout, write=True) as db:
        db.execute("UPDATE runs SET as_of = ?", (str(night - timedelta(5)),))
    add_to_site(site_copy, f"[policy]\nrun_at = {datetime.now(ZONE) - timedelta(hours=1):%H:%M}:00")
    up = Up(site_copy)
    with started(*up.args):
        (run,) = eventually(up.ended)
        assert (run["name"], run["state_type"]) == ("catch-up", "COMPLETED")
        assert answer("status", "--site", site_copy)["as_of"] == str(night)

        known = len(up.read("flow_runs", flow_runs={"state": {"type": {"any_": ["COMPLETED"]}}}))
        answer("run", "--site", site_copy)
        completed = up.read("flow_runs", flow_runs={"state": {"type": {"any_": ["COMPLETED"]}}})
        assert len(completed) == known + 1

        add_to_site(site_copy, "run_att = 03:00:00")
        auth = tuple((site_copy / "state/prefect/password").read_text().split(":"))
        httpx.post(
            f"{up.api}/api/deployments/{run['deployment_id']}/create_flow_run", json={}, auth=auth
        )
        eventually(lambda: "FAILED" in {run["state_type"] for run in up.ended()})
        assert "did you mean 'run_at'" in answer("status", "--site", site_copy)["failures"][0]
