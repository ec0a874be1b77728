"""What a data team sees of a real night through Prefect's own client."""

import json
import os
import shutil
from unittest.mock import patch

import pytest
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter

from corrocast.runtime.helpers import free_port
from corrocast.runtime.prefect_server import API_URL, AUTH, own_server
from corrocast.storage.layout import Layout


@pytest.fixture(scope="module")
def client(trained_site, tmp_path_factory):
    layout = Layout(tmp_path_factory.mktemp("graph"))
    shutil.copytree(Layout(trained_site).home("prefect"), layout.home("prefect"))
    with patch.dict(os.environ), own_server(layout, free_port(), ui=False) as (_, ready):
        ready()
        with SyncPrefectClient(os.environ[API_URL], auth_string=os.environ[AUTH]) as client:
            yield client


def runs(client, **where):
    return client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(where))


@pytest.fixture(scope="module")
def night(client):
    [run] = runs(client, parent_task_run_id={"is_null_": True})
    return run


@pytest.fixture(scope="module")
def subflows(client, night):
    return {run.name: run for run in runs(client, parent_flow_run_id={"any_": [night.id]})}


def edges(client, run):
    """Gives those of the graph that Prefect's UI draws, by the names of their ends."""
    nodes = dict(
        client.request("GET", "/flow_runs/{id}/graph-v2", path_params={"id": run.id}).json()[
            "nodes"
        ]
    )
    name = {key: node["label"].removeprefix("corrocast-asset / ") for key, node in nodes.items()}
    return {(name[up["id"]], name[key]) for key, node in nodes.items() for up in node["parents"]}


def test_each_circuit_and_study_has_a_subflow_between_ingest_and_publishing(
    client, night, subflows
):
    assert subflows.keys() == {"primary", "secondary", "casing"}
    assert all(run.state.is_completed() for run in (night, *subflows.values()))
    assert edges(client, night) >= {
        *(("ingest", asset) for asset in subflows),
        *((asset, "alert") for asset in subflows),
        ("primary", "judge primary"),
        ("judge primary", "alert"),
        ("casing", "judge wells"),
        ("judge wells", "alert"),
        ("alert", "report"),
        ("report", "notify"),
    }


@pytest.mark.parametrize(
    ("asset", "kinds"), [("primary", ["sensor", "forecast"]), ("casing", ["rate"])]
)
def test_the_tasks_of_a_subflow_are_joined_as_their_data_flows(client, subflows, asset, kinds):
    expected = {(f"validate {asset}", f"{to} {asset}") for to in ("watch", "materialize", "issue")}
    for problem in (f"{asset}/{kind}" for kind in kinds):
        expected |= {
            (f"watch {asset}", f"plan {problem}"),
            (f"materialize {asset}", f"plan {problem}"),
            (f"plan {problem}", f"train {problem}"),
            (f"train {problem}", f"promote {problem}"),
            (f"promote {problem}", f"issue {asset}"),
        }
    assert edges(client, subflows[asset]) >= expected


def test_the_next_asset_is_validated_without_waiting_for_a_training(subflows):
    assert subflows["secondary"].start_time < subflows["primary"].end_time


def test_the_summary_lists_each_well_with_its_verdict(client, first_night):
    [summary] = client.read_artifacts()
    for name, asset in json.loads(first_night[1].stdout)["assets"].items():
        assert f"| {name} | {asset['verdict']} |" in summary.data
