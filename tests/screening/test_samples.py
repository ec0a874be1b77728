"""A lab's result reaches every day until the next one, for a bounded time and never backwards."""

import shutil
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from corrocast.config.site import load_site
from corrocast.domain.errors import ConfigurationError
from corrocast.sources.direct import read_readings
from corrocast.storage.feature_files import load_history
from tests.support.screening import SITE, Plant, at_hours, circuit_of, daily, day, hourly, lively

CALCIUM = {"kind": "calcium_hardness", "unit": "ppm"}


def held(days, declared=CALCIUM, length=200, hour=0):
    """Each sample's value is 100 more than its day."""
    days = np.array(days)
    lab = at_hours(24 * days + hour, 100 + days)
    return daily(
        "lab", circuit_of({"x": {}, "lab": declared}), x=hourly(lively(24 * length)), lab=lab
    )


@pytest.mark.parametrize("declared", [CALCIUM, {}])
@pytest.mark.parametrize(
    "days",
    [
        [0, 7, 14, 22, 28, 42, 49, 56],
        [0, 7, 8, 14, 25, 29, 38, 51, 55],
        [0, 2, 4, 7, 9, 11, 14, 16, 18, 21],
        [0, 14, 44, 75, 109, 138],
    ],
    ids=["late and missed", "irregular", "thrice a week", "monthly"],
)
def test_each_day_has_the_newest_sample(days, declared):
    later = np.arange(days[2], days[-1] + 1)
    newest = np.array(days)[np.searchsorted(days, later, "right") - 1]
    assert held(days, declared)[later] == approx(100 + newest)


def test_a_lab_s_first_sample_stands_from_its_own_day():
    found = held([3], hour=15)
    assert np.isnan(found[:3]).all()
    assert found[3:17] == approx([103] * 14)


def test_a_lab_that_rests_at_weekends_leaves_no_gap():
    assert np.isfinite(held([n for n in range(60) if n % 7 < 5], hour=9)[:60]).all()


@pytest.mark.parametrize(("every", "lasts"), [(3, 7), (7, 15), (30, 45)])
def test_the_hold_follows_the_rhythm_and_ends(every, lasts):
    days = range(0, 121, every)
    assert np.isfinite(held(days)[days[-1] :]).sum() == lasts


def test_an_instrument_s_outage_is_still_one():
    hours = np.r_[0:240, 480:720]
    circuit = circuit_of({"x": {"kind": "chloride", "unit": "ppm"}})
    assert np.isnan(daily("x", circuit, x=at_hours(hours, lively(480)))[10:20]).all()


@given(st.lists(st.integers(2, 20), min_size=2, max_size=9))
def test_a_later_sample_changes_no_earlier_value(spacings):
    days = np.cumsum(spacings)
    known, before = held(days)[: days[-1]], held(days[:-1])[: days[-1]]
    both = np.isfinite(known) & np.isfinite(before)
    assert known[both] == approx(before[both])
    assert (known[both] <= 100 + np.flatnonzero(both) + 1e-9).all()


LAB_SOURCES = """
[sources.lab]
files = "inbox/lab/*.csv"
time = "time"

[sources.makeup]
files = "inbox/makeup/*.csv"
time = "time"
"""
LAB_SENSORS = """
x = { kind = "conductivity", unit = "uS/cm" }
calcium = { kind = "calcium_hardness", unit = "ppm" }
makeup = { kind = "makeup_conductivity", unit = "uS/cm", column = "x", source = "makeup" }
"""


@pytest.fixture
def plant(tmp_path):
    site = SITE.replace('["plant"]', '["plant", "lab", "makeup"]')
    return Plant(tmp_path, LAB_SENSORS + LAB_SOURCES, site)


def test_a_lab_is_stale_only_when_it_stops_and_make_up_rows_do_not_mix_in(plant):
    weeks, count = 24 * np.array([0, 7, 14, 22, 28]), 24 * 60
    x, lab = hourly(lively(count, 2000)), at_hours(weeks, [500, 510, 490, 505, 495])
    makeup = {"x": at_hours(weeks, 500), "calcium": at_hours(weeks, 120)}
    files = [
        plant.deliver("all", {"x": x, "rate": hourly(lively(count, 2))}),
        plant.deliver("all", {"calcium": lab}, source="lab"),
        plant.deliver("all", makeup, source="makeup"),
    ]
    assert not plant.alerts(41)
    history = load_history(plant.layout, "loop")
    assert history.column("calcium")[1:].min() == approx(490)
    assert history.column("cycles")[1:] == approx([4] * 41, rel=0.02)
    assert plant.alerts(55).keys() == {("lab", "stale"), ("makeup", "stale")}
    asked = read_readings(plant.site, "loop", files)
    assert (asked["calcium"].value.min(), asked["makeup"].value.max()) == (490, 500)


def test_a_sensor_s_source_must_be_one_of_its_circuit_s(plant):
    plant.edit('source = "makeup"', 'source = "make_up"')
    with pytest.raises(ConfigurationError, match="did you mean 'makeup'"):
        load_site(plant.root)


TOWER = """
name = "Simulated tower"
timezone = "America/Chicago"

[sources]
plant = { files = "inbox/plant/*.csv", time = "Date/Time" }
lab = { files = "inbox/plant/*.xlsx", time = "Sample Date", where = { "Sample Point" = "Tower B" } }
mu = { files = "inbox/plant/*.xlsx", time = "Sample Date", where = { "Sample Point" = "Make-up" } }

[circuits.loop]
sources = ["plant", "lab", "mu"]

[circuits.loop.sensors]
ph = { kind = "ph" }
cond = { kind = "conductivity", unit = "uS/cm", column = "Conductivity (uS/cm)" }
heat = { kind = "temperature", unit = "degF", column = "Temperature (F)" }
calcium = { kind = "calcium_hardness", unit = "ppm", column = "Ca Hardness (ppm CaCO3)" }
alkalinity = { kind = "alkalinity", unit = "ppm", column = "M-Alkalinity (ppm CaCO3)" }

[circuits.loop.sensors.makeup]
kind = "makeup_conductivity"
unit = "uS/cm"
column = "Lab Conductivity (uS/cm)"
source = "mu"
"""


def test_one_workbook_of_every_sample_point_gives_indices_on_each_day(shared, tmp_path):
    plant = Plant(tmp_path, "", TOWER)
    for name in ("TowerB_controller.csv", "weekly_lab.xlsx"):
        shutil.copy(shared / "plants" / "towers" / name, tmp_path / "inbox" / "plant")
    assert not plant.alerts((date(2026, 2, 3) - day(0)).days)
    history = load_history(plant.layout, "loop").between(date(2025, 11, 5), date(2026, 2, 3))
    assert history.column("calcium")[:8] == approx([525] * 7 + [536])
    assert np.isfinite(history.column("lsi")).all()
    assert history.column("cycles") == approx([4] * len(history), abs=1)


UNNAMED = """
x = { kind = "conductivity", unit = "uS/cm" }
calcium = { kind = "calcium_hardness", unit = "ppm" }
alkalinity = { kind = "alkalinity", unit = "ppm" }
[sources.lab]
files = "inbox/lab/*.csv"
time = "time"
[sources.more]
files = "inbox/more/*.csv"
time = "time"
"""
WEEKS = 24 * 7 * np.arange(6)


def with_analyses(tmp_path, name, source, hours, **others):
    plant = Plant(tmp_path, UNNAMED, SITE.replace('["plant"]', '["plant", "lab", "more"]'))
    count = 24 * 42
    plant.deliver("all", {"x": hourly(lively(count, 2000)), "rate": hourly(lively(count, 2))})
    tower = {"calcium": at_hours(WEEKS, 500), "alkalinity": at_hours(WEEKS, 90)}
    plant.deliver("analysis", tower, source="lab")
    plant.night(41)
    plant.deliver(name, {k: at_hours(hours, v) for k, v in others.items()}, source=source)
    return plant, [alert for alert in plant.night(41).alerts if "other water" in alert.cause]


@pytest.mark.parametrize(
    ("name", "source", "hours", "values"),
    [
        ("well", "more", WEEKS, {"calcium": 120, "alkalinity": 140}),
        ("well", "lab", WEEKS, {"calcium": 120, "alkalinity": 140}),
        ("well", "lab", WEEKS + 48, {"calcium": 300}),
        ("once", "more", WEEKS[3:4] + 48, {"x": 500, "alkalinity": 140}),
        ("make-up", "more", WEEKS, {"alkalinity": 140}),
    ],
)
def test_another_water_under_the_tower_s_headings_is_left_out(
    tmp_path, name, source, hours, values
):
    plant, (alert,) = with_analyses(tmp_path, name, source, hours, **values)
    assert alert.message.startswith(f"inbox/{source}/{name}.csv seems to be of another water")
    history = load_history(plant.layout, "loop")
    assert history.column("calcium")[1:] == approx(500)
    assert history.column("alkalinity")[1:] == approx(90)


@pytest.mark.parametrize(
    ("hours", "calcium"), [(WEEKS + 48, 450), (WEEKS[3] + [30, 54, 78], 1100), (WEEKS[2:3], 1250)]
)
def test_a_second_lab_an_upset_or_a_correction_is_the_same_water(tmp_path, hours, calcium):
    plant, alerts = with_analyses(tmp_path, "extra", "lab", hours, calcium=calcium)
    days = load_history(plant.layout, "loop").column("calcium")
    assert not alerts and days[1] == approx(500) and np.isclose(days, calcium).any()
