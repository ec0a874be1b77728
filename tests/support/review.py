"""A small plant with a fault of each kind that a chart must mark, and its night's pages."""

import numpy as np

from corrocast.expectations.validation import validate
from corrocast.reports.night_pages import NightReport, write_night
from corrocast.sources.inbox import ingest
from tests.screening.test_lab import ROWS
from tests.support.screening import Plant, at_hours, day, hourly, lively

DAYS, SENSOR = 100, "<b>x</b>"
SPIKE, STATUS, STUCK, HUGE, NEGATIVE = 2200, 2210, slice(2230, 2270), 2280, 2290  # These are hours.
TABLES = f"""
"{SENSOR}" = {{ kind = "conductivity", unit = "uS/cm", column = "x" }}
narrow = {{ min = 0, max = 1e6 }}
running = {{ kind = "running" }}

[sources.lab]
files = "inbox/lab/*.csv"
[studies.lab]
sources = ["lab"]
rate = {{ column = "rate", unit = "mm/y" }}
factors = {{ steel = {{ kind = "material" }}, ph = {{ kind = "ph" }} }}
"""


def faulty_readings():
    x, narrow = lively(24 * DAYS, 2000, 0.02), lively(24 * DAYS, 100_000.44, 1e-7, seed=2)
    x[[100, SPIKE]], x[STATUS], x[STUCK], x[HUGE], x[NEGATIVE] = 9000, np.nan, 2001.5, 5e6, -7
    narrow[[500, 900, 1300, HUGE]] = -1, 2e6, np.nan, 2e6  # Five digits cannot place its marks.
    return {
        "x": hourly(x),
        "narrow": hourly(narrow),
        "rate": hourly(lively(24 * DAYS, 2, 0.03, seed=1)),
        "running": at_hours([0, 2300, 2306], [1, 0, 1]),
    }


def run_night(plant, offset=DAYS - 1):
    """Takes the night's own steps, without Prefect and without training."""
    site = plant.site
    night = NightReport(day(offset), "ok", deliveries=ingest(site, plant.layout))
    for name in (*site.circuits, *site.studies):
        night.screenings[name] = validate(site, plant.layout, name, day(offset), night.deliveries)
        night.alerts.extend(night.screenings[name].alerts)
    return write_night(site, plant.layout, night).with_name("validation.html")


def faulty_plant(root):
    plant = Plant(root, TABLES)
    plant.deliver("export", faulty_readings())
    plant.write("rows", ROWS, "lab")
    return plant, run_night(plant)
