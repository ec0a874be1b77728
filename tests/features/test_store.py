import shutil
from datetime import date

import numpy as np
import pytest

from corrocast.config.site import Site
from corrocast.domain.history import History
from corrocast.domain.specimens import Specimens
from corrocast.features.materialize import Features
from corrocast.features.online import OnlineStore
from corrocast.storage.feature_files import save_history, save_specimens
from corrocast.storage.layout import Layout

CIRCUIT = "Tower 'A'; --"


def site_with(*sensors):
    circuit = {"sources": ["s"], "probe": {"unit": "mpy"}, "sensors": {key: {} for key in sensors}}
    factors = {"Steel": {"kind": "category"}, "t °C": {}}
    return Site.model_validate(
        {
            "name": "Plant",
            "timezone": "UTC",
            "sources": {"s": {"files": "*", "time": "t"}},
            "circuits": {CIRCUIT: circuit},
            "studies": {"lab": {"sources": ["s"], "rate": {"unit": "mm/y"}, "factors": factors}},
        }
    )


def publish(site, layout, days, seed):
    random = np.random.default_rng(seed)
    units = {key: variable.unit for key, variable in site.circuits[CIRCUIT].variables.items()}
    hourly = random.normal(size=(days, 24, len(units)))
    hourly[random.random(hourly.shape) < 0.03] = np.nan
    history = History(date(2024, 1, 1), units, hourly.mean(axis=1), hourly)
    history.daily[-1, 0] = 1.0
    save_history(layout, CIRCUIT, history)
    features = Features(site, layout, CIRCUIT)
    features.materialize(str(seed))
    return history, features


def assert_same(found, wanted):
    assert (found.first_day, found.units) == (wanted.first_day, wanted.units)
    np.testing.assert_array_equal(found.daily, wanted.daily)
    np.testing.assert_array_equal(found.hourly, wanted.hourly)


@pytest.fixture
def layout(tmp_path):
    return Layout(tmp_path / "plant [2] 100%?")


def test_a_running_reader_follows_corrections_and_new_sensors(layout):
    site = site_with("pH", "ph")
    online = OnlineStore(layout, site.policy)
    assert online.window(CIRCUIT) is None
    assert not layout.root.exists()
    for seed, (edited, days) in enumerate(
        [(site, 60), (site, 60), (site, 10), (site_with("ph", "<b>orp</b>", "flow"), 61)]
    ):
        history, features = publish(edited, layout, days, seed)
        assert_same(features.offline, history)
        assert_same(online.window(CIRCUIT), history.window(history.last_day))
    assert online.window("another") is None


def test_a_moved_site_reads_its_own_features(layout, tmp_path):
    site = site_with("ph")
    history, _ = publish(site, layout, 40, 0)
    moved = Layout(shutil.move(layout.root, tmp_path / "moved"))
    assert_same(OnlineStore(moved, site.policy).window(CIRCUIT), history.window(history.last_day))
    assert_same(Features(site, moved, CIRCUIT).offline, history)


def test_identical_specimens_and_empty_cells_survive(layout):
    factors = {"Steel": np.array(["a", "a", None], object), "t °C": np.array([1.0, 1.0, np.nan])}
    stored = Specimens(factors, np.array([0.5, 0.5, 0.0]), np.array(["g", "g", "h"], object))
    save_specimens(layout, "lab", stored)
    found = Features(site_with("ph"), layout, "lab").offline
    assert list(found.factors["Steel"]) == ["a", "a", None]
    np.testing.assert_array_equal(found.factors["t °C"], factors["t °C"])
    assert (list(found.rate), list(found.group)) == ([0.5, 0.5, 0.0], ["g", "g", "h"])
