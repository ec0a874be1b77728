"""The corrosion alert from files, through validation, before any model exists."""

import pytest

from corrocast.flows import monitor
from corrocast.storage.alerts import reconcile
from tests.support.screening import Plant, at_hours, day, hourly, lively


@pytest.fixture
def plant(tmp_path):
    plant = Plant(tmp_path)
    plant.edit('probe = { unit = "mpy" }', 'probe = { unit = "mpy" }\nlimit = 5')
    return plant


def night(plant, offset):
    found = plant.night(offset).alerts
    found += monitor.issue(plant.site, plant.layout, "loop", day(offset), {}).alerts
    reconcile(plant.layout, day(offset), found, set())
    return {alert.kind: alert for alert in found}


def deliver(plant, rate):
    plant.deliver("all", {"x": hourly(lively(len(rate))), "rate": hourly(rate)})


def test_a_probe_pegged_over_the_limit_raises_the_alarm(plant):
    rate = lively(24 * 50, 2)
    rate[24 * 30 : 24 * 40] = 9
    deliver(plant, rate)
    assert night(plant, 29) == {}
    alerts = night(plant, 38)
    assert alerts.keys() == {"corrosion", "data"}
    assert alerts["corrosion"].since == day(30)
    assert "stood at 9" in alerts["corrosion"].message
    assert night(plant, 48) == {}


def test_an_excluded_probe_raises_none(plant):
    rate = lively(24 * 40, 2)
    rate[24 * 30 :] = 9
    deliver(plant, rate)
    exclusion = f'exclude = [{{ sensor = "rate", from = {day(30)}, reason = "Broken" }}]'
    plant.edit("limit = 5", f"limit = 5\n{exclusion}")
    assert night(plant, 38) == {}


def test_a_cumulative_probe_that_stops_counting_is_a_data_alert(plant):
    plant.edit('unit = "mpy" }', 'unit = "mpy", cumulative = "um" }')
    hours = range(24 * 200)
    loss = [100 + min(hour, 24 * 60) * 0.006 for hour in hours]
    plant.deliver("all", {"x": hourly(lively(len(hours))), "rate": at_hours(hours, loss)})
    for offset in (64, 198):
        alerts = night(plant, offset)
        assert alerts.keys() == {"data"}
        assert (alerts["data"].subject, alerts["data"].cause) == ("loop/rate", "faulty")
