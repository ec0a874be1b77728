from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrocast.config.circuit import Ruling
from corrocast.config.site import load_site
from corrocast.domain.errors import ConfigurationError
from corrocast.domain.units import convert, quantity
from corrocast.reports.csv_cells import csv_cell
from corrocast.storage.layout import slug

SITE = """
name = "Plant"
timezone = "Europe/Madrid"
[sources.historian]
files = "inbox/*.csv"
time = "Timestamp"
[circuits.tower]
sources = ["historian"]
loop = "open"
metal = "carbon_steel"
probe = { column = "CR-103", unit = "mpy" }
[circuits.tower.sensors]
inlet = { kind = "temperature", unit = "degC" }
"""


def load(folder, old="", new=""):
    (folder / "site.toml").write_text(SITE.replace(old, new))
    return load_site(folder)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("timezone", "timezon", "did you mean 'timezone'"),
        ("Madrid", "Madird", "did you mean 'Europe/Madrid'"),
        ('timezone = "Europe/Madrid"', "", "need a timezone"),
        ("column", "colum", "circuits.tower.probe: unknown key 'colum'; did you mean 'column'"),
        ('"temperature"', '"temprature"', "did you mean 'temperature'"),
        ('["historian"]', '"historian"', "sources: must be a list"),
        ('{ column = "CR-103", unit = "mpy" }', '"CR-103"', "probe: must be a table"),
        ('"temperature", unit = "degC"', '"co2_pressure", unit = "mPa"', "did you mean 'MPa'"),
        ("degC", "C", "did you mean 'degC'"),
        ("degC", "mV", "'mV' cannot be converted"),
        ("degC", "9**9**9", "unknown unit"),
        ("mpy", "mm", "cannot be converted"),
        ('["historian"]', '["historain"]', "did you mean 'historian'"),
        ('time = "Timestamp"', "", "needs the key time"),
        ("inlet =", "rate =", "reserved"),
        ('name = "Plant"', "name = Plant", "line 2"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, message):
    with pytest.raises(ConfigurationError, match=message):
        load(tmp_path, old, new)


def test_bands_and_the_limit_follow_the_probes_unit(tmp_path):
    tower = load(tmp_path, "mpy", "mm/y").circuits["tower"].with_probe("rate")
    assert tower.alarm_limit == pytest.approx(0.127)
    rates = (0.0254, 0.0255, 0.127, 0.254, 0.255)
    bands = ["excellent", "very good", "good", "poor", "severe"]
    assert [tower.rating.band(rate) for rate in rates] == bands
    assert load(tmp_path, 'loop = "open"', "").probe_target("tower").circuit.rating.band(1) is None


@pytest.mark.parametrize(
    ("text", "unit", "value"),
    [
        ("1 mpy", "mm/y", 0.0254),
        ("1000 um/y", "mm/a", 1),
        ("1 gpm", "m3/h", 0.2271247),
        ("3 ppm", "mg/L", 3),
        ("212 degF", "degC", 100),
        ("10 mil", "mm", 0.254),
        ("2 y", "day", 730.5),
    ],
)
def test_the_trades_units(text, unit, value):
    assert quantity(text, unit) == pytest.approx(value)


@given(st.floats(-1e6, 1e6), st.sampled_from([("degF", "K"), ("mpy", "um/y"), ("psi", "MPa")]))
def test_a_conversion_can_be_undone(value, units):
    assert convert(convert(value, *units), *reversed(units)) == pytest.approx(value, abs=1e-6)


@given(st.text(), st.text())
def test_any_name_gives_its_own_safe_folder(one, other):
    assert slug(one).isidentifier()
    assert slug(one).isascii()
    assert (slug(one) == slug(other)) == (one == other)


def test_a_cell_is_never_a_formula():
    cells = ["=1+1", " @x", "-cmd", -1.5, float("nan"), True]
    assert list(map(csv_cell, cells)) == ["'=1+1", "' @x", "'-cmd", "-1.5", "", "true"]


@pytest.mark.parametrize(
    "line", ['notify = ["slack://s3cret"]', 'postgres = "postgresql://u:s3cret@db"']
)
def test_a_secret_pasted_into_the_policy_is_refused_unrepeated(tmp_path, line):
    with pytest.raises(ConfigurationError, match="name of an environment variable") as refusal:
        load(tmp_path, "[circuits.tower]", f"[policy]\n{line}\n[circuits.tower]")
    assert "s3cret" not in str(refusal.value)


def test_a_whole_day_stays_one_in_a_model_card():
    ruling = Ruling.model_validate(
        {"from": datetime(2025, 5, 1), "to": date(2025, 6, 1), "reason": "r"}
    )
    assert Ruling.model_validate_json(ruling.model_dump_json()) == ruling


@pytest.mark.parametrize(
    ("source", "said"),
    [("a = { files = 'a/*', tme = 'T' }", "did you mean 'time'"), ("", "unknown source 'a'")],
)
def test_a_mistake_in_the_sources_is_named_beside_a_well(tmp_path, source, said):
    (tmp_path / "site.toml").write_text(f"""
        name = "Works"
        timezone = "UTC"
        circuits.tower = {{ sources = ["a"], probe.unit = "mpy" }}
        wells.w = {{ wall = "6 mm", required_wall = "3 mm", rate = "1 mpy", installed = 2020-01-01}}
        [sources]
        {source}
    """)
    with pytest.raises(ConfigurationError, match=said):
        load_site(tmp_path)
