import json
import shutil
from contextlib import contextmanager

import httpx
import psycopg
import pytest
from distributed import Client

from corrocast.domain.tether import spawn
from corrocast.flows.processes import free_port
from tests.support.commands import answer, corrocast, serving
from tests.support.sites import add_to_site, champions, postgres, predictions


@pytest.fixture
def fresh_site(trained_site, tmp_path):
    untrained = shutil.ignore_patterns("state", "reports")
    return shutil.copytree(trained_site, tmp_path / "site", ignore=untrained)


@contextmanager
def dask_cluster(folder):
    """A scheduler and two worker processes, started as an operator would."""
    address, local = f"tcp://127.0.0.1:{(port := free_port())}", ["--host", "127.0.0.1"]
    quiet = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    workers = [address, "--nworkers", "2", "--nthreads", "1", "--local-directory", str(folder)]
    with (
        spawn("dask", ["scheduler", "--port", str(port), *local, *quiet]),
        spawn("dask", ["worker", *workers, *local, *quiet], {"PREFECT_HOME": str(folder)}),
        Client(address, timeout=120, set_as_default=False) as client,
    ):
        client.wait_for_workers(2, timeout=120)
        yield address, client


def by_circuit(site, **options):
    with serving(site, **options) as url:
        ask = {"json": {"circuit": "primary"}}
        routes = ("estimate", "forecast")
        return [httpx.post(f"{url}/v1/{route}", **ask).json()["predictions"] for route in routes]


def test_dask_and_postgresql_give_what_the_embedded_default_does(
    first_night, fresh_site, site_copy, tmp_path
):
    with postgres() as url, dask_cluster(tmp_path / "workers") as (address, client):
        add_to_site(fresh_site, f'[policy]\ndask = "{address}"\npostgres = "PLANT_DATABASE"')
        env = {"PLANT_DATABASE": url}
        summary = answer("run", "--site", fresh_site, env=env)
        assert champions(summary) == champions(json.loads(first_night[1].stdout))
        assert by_circuit(fresh_site, env=env) == by_circuit(site_copy)
        trained = client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert sum(trained.values()) == 5
        with psycopg.connect(url) as db:
            views = {name for (name,) in db.execute("SELECT feature_view_name FROM feature_views")}
        assert {"primary_daily", "primary_hourly", "primary_window", "casing_specimens"} <= views
    assert predictions(fresh_site) == predictions(site_copy)
    assert not list(fresh_site.glob("state/feast/*.sqlite"))
    written = (path for path in fresh_site.rglob("*") if path.is_file())
    assert not [path for path in written if b"s3cret" in path.read_bytes()]


def test_an_unset_database_variable_is_a_configuration_error(fresh_site):
    add_to_site(fresh_site, '[policy]\npostgres = "NOT_SET_ANYWHERE"')
    assert "policy.postgres" in corrocast("run", "--site", fresh_site, status=2).stderr


@pytest.mark.acceptance
def test_a_local_cluster_gives_the_same_champions(first_night, fresh_site):
    add_to_site(fresh_site, '[policy]\ndask = "local"')
    summary = answer("run", "--site", fresh_site)
    assert champions(summary) == champions(json.loads(first_night[1].stdout))
