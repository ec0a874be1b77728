"""The workspace, through Evidently's own client and its own web service."""

import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from evidently.ui.workspace import Workspace

from corrocast.config.policy import Policy
from corrocast.runtime.helpers import free_port
from tests.support.commands import eventually
from tests.support.monitoring import Plant, ago, changed
from tests.support.training import SITE, make_history

CALM = make_history(200)
SHIFTED = changed(CALM, "ph", ago(CALM, 20), lambda ph: ph + 2)
NIGHTS = [ago(CALM, 30), ago(CALM, 0)]


def snapshots(root, name="loop"):
    workspace = Workspace(str(root / "state" / "evidently"))
    [project] = workspace.search_project(name)
    runs = (workspace.get_run(project.id, run) for run in workspace.list_runs(project.id))
    return {run.timestamp.date(): run for run in runs}


def values(snapshot):
    return {result.display_name: result.value for result in snapshot.metric_results.values()}


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    plant = Plant(tmp_path_factory.mktemp("watched"))
    for night in NIGHTS:
        plant.night(SHIFTED, night, retrain=False)
    return plant.layout.root


def test_a_real_run_leaves_a_snapshot_of_each_circuit_and_study(trained_site):
    for name in ("primary", "secondary", "casing"):
        [snapshot] = snapshots(trained_site, name).values()
        assert "Columns that have drifted" in values(snapshot)
        assert ("simulated" in snapshot.tags) == (name != "casing")


def test_each_night_has_our_verdict_as_a_metric(watched):
    calm, shifted = (values(snapshots(watched)[night]) for night in NIGHTS)
    assert (calm["Columns that have drifted"], shifted["Columns that have drifted"]) == (0, 1)
    ph = "Distance over threshold for ph (inputs)"
    assert calm[ph] < 1 <= shifted[ph]


def test_evidently_ui_draws_the_verdict_over_time(watched):
    port, ui = free_port(), Path(sys.executable).with_name("evidently")
    options = [
        "--workspace",
        watched / "state/evidently",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}

    def projects():
        assert server.poll() is None
        try:
            return client.get("/projects").json()
        except httpx.TransportError:
            return None

    with (
        httpx.Client(base_url=f"http://127.0.0.1:{port}/api") as client,
        subprocess.Popen([ui, "ui", *options], **quiet) as server,
    ):
        try:
            [project] = eventually(projects)
            panels = client.get(f"/v2/dashboards/{project['id']}").json()["panels"]
            asked = [{"series_filter": panel["values"]} for panel in panels]
            route = f"/v2/snapshots/{project['id']}/data_series_batch"
            counts, shares = (client.post(route, json=each).json()["series"] for each in asked)
        finally:
            server.terminate()
    assert [series["values"] for series in counts] == [[0, 1]]
    assert [len(series["values"]) for series in shares] == [2, 2, 2]


def test_a_damaged_file_does_not_keep_the_workspace_shut(watched, tmp_path):
    for damaged in ("metadata.json", "dashboard.json", "snapshots/*"):
        root = Path(shutil.copytree(watched, tmp_path / damaged[:4]))
        path = max(root.glob(f"state/evidently/*/{damaged}"))
        path.write_bytes(path.read_bytes()[:50])
        Plant(root).night(SHIFTED, NIGHTS[-1], retrain=False)
        assert sorted(snapshots(root)) == NIGHTS


def test_snapshots_are_kept_as_long_as_reports(watched, tmp_path):
    root = Path(shutil.copytree(watched, tmp_path / "site"))
    site = SITE.model_copy(update={"policy": Policy(keep_report_days=7)})
    Plant(root, site).night(SHIFTED, NIGHTS[-1], retrain=False)
    assert list(snapshots(root)) == NIGHTS[-1:]
