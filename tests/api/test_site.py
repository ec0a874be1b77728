"""The Python interface gives what the commands give, on a real run."""

import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from corrocast import CorrocastError, open_site
from tests.support.commands import answer, corrocast, environment

FIGURES = ["rate", "mean", "low", "high"]


@pytest.fixture(scope="module")
def site(trained_site):
    return open_site(str(trained_site))


@pytest.fixture(scope="module")
def recent(trained_site):
    return pd.read_csv(trained_site / "inbox/primary/simulated.csv").tail(72 * 10)


def printed(site, *args):
    return pd.read_csv(io.StringIO(corrocast(*args, "--site", site.layout.root).stdout))


def test_importing_changes_only_the_telemetry_switches():
    code = """
import json, logging, os, sys, warnings
def state(): return logging.root.handlers[:], logging.root.level, warnings.filters[:], sys.path[:]
before, variables = state(), dict(os.environ)
import corrocast
assert state() == before and "numpy" not in sys.modules
print(json.dumps([name for name in os.environ if os.environ[name] != variables.get(name)]))
"""
    bare = {name: value for name, value in environment().items() if name in ("PATH", "PYTHONPATH")}
    changed = json.loads(subprocess.check_output([sys.executable, "-c", code], env=bare))
    assert len(changed) == 7
    assert all(
        any(word in name for word in ("TRACK", "TELEMETRY", "ANALYTICS")) for name in changed
    )


def test_daily_values_and_flags_are_the_exports(site):
    daily, exported = site.daily("primary"), printed(site, "export", "daily", "primary")
    assert list(daily.index.strftime("%Y-%m-%d")) == list(exported.pop("date"))
    np.testing.assert_allclose(daily[list(exported)], exported, rtol=1e-5)
    flags = site.flags("primary")
    assert (flags.loc[flags["value"] == 25.5, "flag"] == "impossible").tolist() == [True]


@pytest.mark.parametrize("kind", ["sensor", "forecast"])
def test_a_frame_of_readings_gives_what_its_file_gives(site, recent, kind, tmp_path):
    recent.to_csv(file := tmp_path / "recent.csv", index=False)
    expected = site.predict(f"primary/{kind}", file)
    by_command = printed(site, "predict", f"primary/{kind}", file)
    assert list(expected) == list(by_command)
    np.testing.assert_allclose(expected[FIGURES], by_command[FIGURES], rtol=1e-5)
    local = pd.to_datetime(recent["time"]).dt.tz_localize("Europe/Madrid", ambiguous="infer")
    for frame in (
        recent,
        recent.rename(columns=str.upper).iloc[::-1, ::-1],
        recent.drop(columns="time").set_index(local.dt.tz_convert("UTC")),
    ):
        pd.testing.assert_frame_equal(site.predict(f"primary/{kind}", frame), expected)


def test_a_frame_is_in_the_declared_unit_whatever_the_files_changed_to(site, site_copy, recent):
    declaration, declared = site_copy / "site.toml", 'inlet = { kind = "temperature", unit = "degC"'
    changed = f'{declared}, unit_changes = [{{ from = 2000-01-01, unit = "degF" }}]'
    declaration.write_text(declaration.read_text().replace(declared, changed))
    edited = open_site(site_copy)
    assert edited.declared.circuits["primary"].sensors["inlet"].unit_changes
    pd.testing.assert_frame_equal(
        edited.predict("primary/sensor", recent), site.predict("primary/sensor", recent)
    )


def test_a_frame_of_coupons_takes_no_code_for_a_value(site_copy):
    declaration = site_copy / "site.toml"
    source = "[sources.autoclave]\n"
    declaration.write_text(declaration.read_text().replace(source, f"{source}missing = [999]\n"))
    coupons = pd.read_csv(site_copy / "inbox/lab/casing.csv").head(2).assign(chloride=[999, 998])
    coupons.to_csv(file := site_copy / "asked.csv", index=False)
    for data in (file, coupons):
        found = open_site(site_copy).predict("casing/rate", data)
        assert found["rate"].isna().tolist() == [True, False]
        assert found["warnings"][0] == ["chloride: '999' is not a number"]


def test_a_frame_of_coupons_keeps_its_index(site):
    file = site.layout.root / "inbox/lab/casing.csv"
    coupons = pd.read_csv(file).rename(index="coupon {}".format)
    found = site.predict("casing/rate", coupons)
    assert found.index.equals(coupons.index) and found.attrs["version"] == "1"
    pd.testing.assert_frame_equal(found.reset_index(drop=True), site.predict("casing/rate", file))
    lacking = site.predict("casing/rate", coupons[["material"]])
    assert "is missing" in " ".join(lacking["warnings"].iloc[0])


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda frame: frame.drop(columns="time"), "needs a DatetimeIndex"),
        (lambda frame: frame.assign(time="03/04/2022 10:00"), "ISO 8601"),
        (lambda frame: frame.assign(ph="7,5"), "ph must hold numbers"),
        (lambda frame: frame.assign(PH=7), "2 columns for ph"),
        (lambda frame: frame[["time"]], "columns among orp"),
        (lambda frame: frame.iloc[:0], "needs rows"),
    ],
)
def test_a_frame_that_could_be_misread_is_refused(site, recent, change, said):
    with pytest.raises(CorrocastError, match=said):
        site.predict("primary/sensor", change(recent))


def test_a_circuit_is_estimated_and_forecast_from_its_stored_days(site):
    last, forecast = site.daily("primary").index[-1], site.forecast("primary")
    assert list(forecast["date"]) == list(pd.date_range(last, periods=8)[1:])
    assert (forecast["low"] < forecast["rate"]).all() and forecast.attrs["simulated"]
    assert list(site.estimate("primary")["date"]) == [last]
    with pytest.raises(CorrocastError, match="did you mean 'primary'"):
        site.forecast("primery")


def test_the_other_questions_are_the_commands(site):
    folder = ("--site", site.layout.root)
    assert site.status() == answer("status", *folder)
    assert site.check()["studies"]["casing"]["usable"] == 15
    assert site.explain("casing/rate") == answer("explain", "casing/rate", *folder)
    life = answer("life", "injector", "--pressure", "40 MPa", *folder)
    assert site.life("injector", pressure="40 MPa") == life


def test_the_feature_store_is_feasts_own(site):
    from feast import FeatureStore

    store = site.feature_store()
    assert isinstance(store, FeatureStore) and store.get_entity("circuit")


def test_a_file_with_only_its_header_is_refused_in_words(site, tmp_path):
    header = (site.layout.root / "inbox/lab/casing.csv").read_text().splitlines()[0]
    (file := tmp_path / "empty.csv").write_text(f"{header}\n")
    with pytest.raises(CorrocastError, match="no row to predict for"):
        site.predict("casing/rate", file)
