import re

import numpy as np
import pytest

from tests.support.screening import SITE, Plant, at_hours, day, hourly, lively

SENSORS = 'x = { kind = "conductivity", unit = "uS/cm" }\ny = {}\n'
HOURS = 24 * 30 - 1  # to midnight in the site's zone


def healthy():
    levels = {"x": 2000, "y": 10, "rate": 2}
    return {key: hourly(lively(HOURS, level, seed=level)) for key, level in levels.items()}


@pytest.fixture
def plant(tmp_path):
    return Plant(tmp_path, SENSORS)


def test_a_feed_that_is_missing_then_empty_then_sound_then_stale(plant):
    assert list(plant.alerts(29)) == [("plant", "missing")]
    plant.write("header", "time,x,y,rate\n")
    assert list(plant.alerts(29)) == [("plant", "empty")]
    file = plant.deliver("month", healthy())
    assert plant.alerts(29) == plant.alerts(30) == {}
    file.unlink()
    alerts = plant.alerts(32)
    assert list(alerts) == [("plant", "stale")]
    assert alerts["plant", "stale"].since == day(29)


def test_an_empty_export_is_reported_the_first_night(plant):
    plant.deliver("day 01 to 30", healthy())
    plant.write("day 31", "time,x,y,rate\n")
    assert "day 31.csv, is empty" in plant.alerts(30)["plant", "stale"].message


def test_each_feed_is_stale_by_its_own_rhythm(tmp_path):
    site = SITE.replace('["plant"]', '["plant", "lab"]')
    plant = Plant(tmp_path, SENSORS + '[sources.lab]\nfiles = "inbox/lab/*"\ntime = "time"', site)
    readings = {key: hourly(lively(24 * 90)) for key in ("x", "rate")}
    plant.deliver("plant", readings)
    assert list(plant.alerts(40)) == [("lab", "missing")]
    plant.deliver("lab", {"y": at_hours(np.arange(5) * 168, lively(5))}, source="lab")
    assert plant.alerts(40) == {}
    assert list(plant.alerts(60)) == [("lab", "stale")]


def test_a_renamed_column_is_named_the_first_night(plant):
    readings = healthy()
    plant.deliver("month", readings, stop=29)
    readings["y (new)"] = readings.pop("y")
    plant.deliver("today", readings, first=29)
    alerts = plant.alerts(29)
    assert list(alerts) == [("loop/y", "missing")]
    assert "renamed" in alerts["loop/y", "missing"].message


def test_a_column_that_never_came(plant):
    plant.deliver("month", {key: its for key, its in healthy().items() if key != "y"})
    assert list(plant.alerts(29)) == [("loop/y", "missing")]


def test_an_unreadable_file_is_named_and_the_others_go_on(plant):
    plant.write("broken", "nothing,declared\n1,2\n")
    assert list(plant.alerts(29)) == [("plant", "unreadable inbox/plant/broken.csv")]
    plant.deliver("month", healthy())
    assert plant.night(29).tallies["x"].readings == HOURS


def test_a_feed_of_statuses_is_one_alert(plant):
    readings = healthy()
    for its in readings.values():
        its.value[600:] = np.nan
    plant.deliver("month", readings)
    assert list(plant.alerts(29)) == [("plant", "empty")]


def test_a_dead_probe_alerts_until_a_person_excludes_it(plant):
    readings = healthy()
    readings["rate"].value[500:] = 0
    plant.deliver("month", readings)
    assert list(plant.alerts(29)) == [("loop/rate", "faulty")]
    excluded = f'exclude = [{{ sensor = "rate", from = {day(20)}, reason = "Shorted" }}]\nprobe ='
    plant.edit("probe =", excluded)
    screening = plant.night(29)
    assert screening.alerts == []
    assert [(f.flag, f.detail) for f in screening.findings] == [
        ("excluded", "excluded as “Shorted”")
    ]


@pytest.mark.parametrize("changed", [slice(500, None), slice(500)])
def test_the_entry_that_a_unit_alert_proposes_settles_it(plant, changed):
    readings = healthy()
    readings["x"].value[changed] /= 1000
    plant.deliver("month", readings)
    screening = plant.night(29)
    (alert,) = screening.alerts
    assert (alert.subject, alert.cause, alert.since) == ("loop/x", "unit_change", day(20))
    assert screening.tallies["x"].flags == {"unit_change": HOURS - 500}
    proposed = re.search(r"unit_changes = \[.*\]", alert.message)[0]
    plant.edit('unit = "uS/cm"', f'unit = "uS/cm", {proposed}')
    screening = plant.night(29)
    assert (screening.alerts, screening.tallies["x"].set_aside) == ([], 0)
