import json
import shutil
from contextlib import ExitStack, contextmanager

import httpx
import psycopg
import pytest
from distributed import Client
from feast.infra.utils.postgres.connection_utils import _get_conn

from corrocast.config.policy import Policy
from corrocast.features.store import open_store
from corrocast.runtime.children import spawn
from corrocast.runtime.helpers import free_port
from corrocast.storage.layout import Layout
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


@pytest.mark.acceptance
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


@pytest.mark.parametrize("scheduler", ["has no worker", "is down"])
def test_a_cluster_that_cannot_train_fails_the_night_after_the_stated_wait(wired, scheduler):
    rows = "".join(f"{6 + n / 10},{9 - n / 5 + n % 3 / 10}\n" for n in range(30))
    (wired.site / "inbox/more.csv").write_text(f"ph,rate\n{rows}")
    port = free_port()
    add_to_site(wired.site, f'dask = "tcp://127.0.0.1:{port}"\ndask_wait_seconds = 3')
    with ExitStack() as stack:
        if scheduler == "has no worker":
            where = ["--port", str(port), "--host", "127.0.0.1", "--no-dashboard"]
            where += ["--dashboard-address", "127.0.0.1:0"]
            stack.enter_context(spawn("dask", ["scheduler", *where]))
            Client(f"tcp://127.0.0.1:{port}", timeout=120, set_as_default=False).close()
        [failure] = wired.run(status=1)["failures"]
    cause = "no worker for 3 seconds" if scheduler == "has no worker" else "cannot be used"
    assert failure.startswith("train young/rate: the Dask") and cause in failure
    assert cause in wired.page() and len(wired.told(cause)) == 1


@pytest.mark.parametrize("by", ["role", "url"])
def test_the_online_store_takes_the_schema_and_certificate_of_the_url(tmp_path, monkeypatch, by):
    with postgres() as url:
        with psycopg.connect(url, autocommit=True) as db:
            db.execute("CREATE ROLE plant LOGIN; CREATE SCHEMA water AUTHORIZATION plant")
            if by == "role":
                db.execute("ALTER ROLE plant SET search_path = water")
        query = f"?sslrootcert={tmp_path}/ca.pem" + "&options=-csearch_path%3Dwater" * (by == "url")
        monkeypatch.setenv("PLANT_DATABASE", url.replace("corrocast:", "plant:") + query)
        (layout := Layout(tmp_path)).home("feast").mkdir(parents=True)
        store = open_store(layout, Policy(postgres="PLANT_DATABASE"))
        with _get_conn(store.config.online_store) as online:
            assert online.execute("SELECT current_schema()").fetchone() == ("water",)
            assert online.info.get_parameters()["sslrootcert"] == f"{tmp_path}/ca.pem"
