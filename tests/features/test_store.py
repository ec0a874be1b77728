import shutil
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from feast import FeatureStore

from corrocast.config.site import load_site
from corrocast.domain.history import History
from corrocast.expectations.validation import validate
from corrocast.features.materialize import materialize
from corrocast.features.offline import training_table
from corrocast.features.online import OnlineStore
from corrocast.features.store import open_store
from corrocast.sources.inbox import ingest
from corrocast.storage.feature_files import load_history, save_history
from corrocast.storage.layout import Layout
from corrocast.training.job import fingerprint, from_table
from tests.support.sites import add_to_site, postgres

CIRCUIT = "Tower 'A'; --"
ODD_KEYS = ("pH", "ph", "ph_hourly", "<b>orp</b>", "a:b", "circuit", "rn", "Inlet temp", "entrée")
ODD_KEYS += ("Time", "Rate")
SITE = """
name = "Plant"
timezone = "America/New_York"
sources.plant = {{ files = "plant.csv", time = "time" }}
sources.lab = {{ files = "lab*.csv" }}

[circuits."{circuit}"]
sources = ["plant"]
{probes}
sensors = {{ {sensors} }}

[studies.coupons]
sources = ["lab"]
id = "tag"
factors = {{ Steel = {{ kind = "category" }}, "t °C" = {{}} }}

[studies.coupons.weight_loss]
loss = {{ column = "loss", unit = "g" }}
area = "22 cm2"
density = "7.86 g/cm3"
period = {{ start = "in", end = "out" }}
"""


@pytest.fixture
def layout(tmp_path):
    (root := tmp_path / "plant [2] 100%?").mkdir()
    return Layout(root)


def declare(layout, *keys, circuit=CIRCUIT, probes='probe = { unit = "mpy" }'):
    sensors = ", ".join(f'"{key}" = {{}}' for key in keys)
    text = SITE.format(circuit=circuit, sensors=sensors, probes=probes)
    (layout.root / "site.toml").write_text(text)
    return load_site(layout.root)


def publish(site, layout, days, seed):
    """The days take in the start of summer time, and the newest of them lacks the probe."""
    [(name, circuit)] = site.circuits.items()
    random = np.random.default_rng(seed)
    units = {key: variable.unit for key, variable in circuit.variables.items()}
    hourly = random.uniform(2, 3, size=(days, 24, len(units)))
    daily = hourly.mean(axis=1)
    hourly[random.random(hourly.shape) < 0.03] = daily[-1:, -1] = np.nan
    save_history(layout, name, history := History(date(2024, 3, 1), units, daily, hourly))
    return history, materialize(site, layout, name, str(seed))


def assert_same(found, wanted):
    assert (found.first_day, found.units) == (wanted.first_day, wanted.units)
    np.testing.assert_array_equal(found.select(wanted.units).daily, wanted.daily)
    np.testing.assert_array_equal(found.select(wanted.units).hourly, wanted.hourly)


def trained_on(site, layout, problem):
    spec = site.problem(problem)
    return from_table(spec, training_table(site, layout, spec))


def client(layout):
    return FeatureStore(repo_path=str(layout.root / "state/feast"))


def test_a_running_reader_follows_corrections_and_edited_sensors(layout):
    online = OnlineStore(layout, declare(layout, "ph").policy)
    assert online.window(CIRCUIT) is None
    assert not layout.state.exists()
    for seed, (keys, days) in enumerate([(["ph", "x"], 60), (["ph", "x"], 10), (ODD_KEYS, 61)]):
        history, revision = publish(site := declare(layout, *keys), layout, days, seed)
        spec = site.problem(f"{CIRCUIT}/forecast")
        table = training_table(site, layout, spec)
        assert_same(from_table(spec, table), history)
        assert fingerprint(spec, table) == revision.fingerprints[spec.name]
        assert_same(online.window(CIRCUIT), history.window(history.last_day))
    assert online.window("another") is None
    _, revision = publish(site, layout, 0, 0)
    assert not revision.fingerprints and not online.window(CIRCUIT).days_with_values


def test_each_probe_trains_on_its_own_feature_service(layout):
    probes = 'probes = { steel = { unit = "mpy" }, copper = { unit = "mm/y" } }'
    site = declare(layout, "ph", circuit="cooling_tower", probes=probes)
    history, _ = publish(site, layout, 20, 0)
    steel = history.with_rate("steel").select({"ph": None, "rate": "mpy"})
    assert_same(trained_on(site, layout, "cooling_tower.steel/sensor"), steel)
    asked = ["cooling_tower_daily:steel", "cooling_tower_daily:copper"]
    row = client(layout).get_online_features(asked, [{"circuit": "cooling_tower"}]).to_dict()
    assert (row["steel"], row["copper"]) == ([history.column("steel")[-1]], [None])
    publish(site := declare(layout, "ph", circuit="cooling_tower"), layout, 20, 0)
    services = {service.name for service in client(layout).list_feature_services()}
    assert services == {"cooling_tower_sensor", "cooling_tower_forecast"}


def test_problems_share_a_join_only_if_they_train_on_the_same_features(layout):
    probes = 'probes = { steel = { unit = "mpy" }, copper = { unit = "mm/y" } }'
    _, revision = publish(site := declare(layout, "ph", probes=probes), layout, 20, 0)
    joins = {}
    for spec in site.problems_of(CIRCUIT):
        table = training_table(site, layout, spec, joins)
        assert fingerprint(spec, table) == revision.fingerprints[spec.name]
    assert (len(revision.fingerprints), len(joins)) == (4, 2)


@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_site_reads_its_own_features(layout, tmp_path, relocate):
    history, _ = publish(site := declare(layout, "ph"), layout, 40, 0)
    other = Layout(relocate(layout.root, tmp_path / "other"))
    if layout.root.exists():
        publish(site, layout, 30, 1)
    assert_same(OnlineStore(other, site.policy).window(CIRCUIT), history.window(history.last_day))
    materialize(site, other, CIRCUIT, "0")
    paths = [view.batch_source.path for view in client(other).list_feature_views()]
    assert len(paths) == 3 and all(path.startswith(str(other.root)) for path in paths)
    assert_same(trained_on(site, other, f"{CIRCUIT}/sensor"), history)


def test_a_deleted_store_is_filled_where_it_is_opened(layout):
    history, _ = publish(site := declare(layout, "ph", circuit="loop"), layout, 40, 0)
    online = OnlineStore(layout, site.policy)
    online.window("loop")
    shutil.rmtree(layout.home("feast"))
    assert_same(online.window("loop"), history.window(history.last_day))
    shutil.rmtree(layout.home("feast"))
    assert open_store(layout, site.policy).get_feature_view("loop_daily").online


def test_specimens_keep_their_ids_and_dates(layout):
    site = declare(layout, "ph")

    def deliver(*rows):
        lines = ["tag,Steel,t °C,loss,in,out", *(f"{row},2024-01-01,2024-03-01" for row in rows)]
        (layout.root / "lab.csv").write_text("\n".join(lines) + "\n")
        screening = validate(site, layout, "coupons", date(2024, 4, 1), ingest(site, layout))
        revision = materialize(site, layout, "coupons", screening.fingerprint)
        table = training_table(site, layout, spec := site.problem("coupons/rate"))
        assert fingerprint(spec, table) == revision.fingerprints[spec.name]
        return table.to_pandas().set_index("specimen/id")

    first = deliver("K-7,a,20,0.1", ",b,,0.2", ",b,,0.2")
    assert first.index[0] == "K-7" and first.index.is_unique
    assert list(first.Steel) == ["a", "b", "b"] and first["t °C"].isna().sum() == 2
    later = deliver(",c,30,0.4", ",b,,0.2", ",b,,0.2", "K-7,a,20,0.3")
    assert list(later.rate[first.index] / first.rate) == pytest.approx([3, 1, 1])

    out = datetime(2024, 3, 1, 5, tzinfo=UTC)  # This is midnight in New York.
    asked = pd.DataFrame({"specimen": "K-7", "event_timestamp": [out, out + timedelta(400)]})
    store = client(layout)
    found = store.get_historical_features(asked, store.get_feature_service("coupons_rate")).to_df()
    before, after = (row for _, row in found.sort_values("event_timestamp").iterrows())
    assert np.isnan(before.rate) and after.rate == later.rate["K-7"]
    assert (after.exposed_from, after.exposed_to) == (out - timedelta(60), out)


def test_another_team_reads_a_real_run_with_the_client_of_feast(trained_site):
    layout, site = Layout(trained_site), load_site(trained_site)
    store, history = client(layout), load_history(layout, "primary")
    view = store.get_feature_view("primary_daily")
    assert view.entities == ["circuit"]
    assert {field.name: str(field.dtype) for field in view.features} == dict.fromkeys(
        site.circuits["primary"].variables, "Float64"
    )
    assert {service.tags["problem"] for service in store.list_feature_services()} == {
        *site.problems
    }
    online = store.get_online_features(["primary_daily:ph"], [{"circuit": "primary"}]).to_dict()
    assert online["ph"] == [history.column("ph")[-1]]

    # Each noon gets the mean of the day before, and the first and the last have none.
    days = pd.date_range(history.first_day, periods=len(history) + 2)
    noons = (days + pd.Timedelta(hours=12)).tz_localize(site.timezone)
    asked = pd.DataFrame({"circuit": "primary", "event_timestamp": noons})
    joined = store.get_historical_features(asked, ["primary_daily:ph"]).to_df()
    wanted = [np.nan, *history.column("ph"), np.nan]
    np.testing.assert_array_equal(joined.sort_values("event_timestamp").ph, wanted)

    # The lab's file gives no dates, so its runs are known from their arrival.
    now = datetime.now(UTC)
    asked = pd.DataFrame({"specimen": "1", "event_timestamp": [now - timedelta(1), now]})
    joined = store.get_historical_features(asked, ["casing_specimens:rate"]).to_df()
    assert list(joined.sort_values("event_timestamp").rate.notna()) == [False, True]


def test_the_client_of_feast_opens_postgresql_with_its_own_password(layout, monkeypatch):
    declare(layout, "ph", circuit="loop")
    add_to_site(layout.root, '[policy]\npostgres = "PLANT_DATABASE"')
    with postgres() as url:
        monkeypatch.setenv("PLANT_DATABASE", url)
        history, _ = publish(load_site(layout.root), layout, 30, 0)
        assert "s3cret" not in (layout.home("feast") / "feature_store.yaml").read_text()
        monkeypatch.setenv("PGPASSWORD", password := "s3cret' #: too")
        store = client(layout)
        assert store.config.online_store.password == password
        row = store.get_online_features(["loop_daily:ph"], [{"circuit": "loop"}]).to_dict()
        assert row["ph"] == [history.column("ph")[-1]]


def test_a_copy_and_its_original_share_nothing_in_postgresql(layout, tmp_path, monkeypatch):
    declare(layout, "ph", circuit="loop")
    add_to_site(layout.root, '[policy]\npostgres = "PLANT_DATABASE"')
    with postgres() as url:
        monkeypatch.setenv("PLANT_DATABASE", url)
        site = load_site(layout.root)

        def assert_holds(where, history):
            window = OnlineStore(where, site.policy).window("loop")
            assert_same(window, history.window(history.last_day))
            assert_same(trained_on(site, where, "loop/sensor"), history)

        first, _ = publish(site, layout, 30, 0)
        copy = Layout(shutil.copytree(layout.root, tmp_path / "copy"))
        second, _ = publish(site, layout, 31, 1)
        assert_holds(copy, first)
        third, _ = publish(site, copy, 32, 2)
        assert_holds(layout, second)
        assert_holds(copy, third)
