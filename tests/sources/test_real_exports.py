"""Real files are checked against daily means worked out with the standard library alone."""

import csv
import shutil
from collections import defaultdict
from datetime import datetime, time, timedelta
from itertools import pairwise

import numpy as np
import pytest

from corrocast.screening.features import build_history
from tests.support.sources import Plant, values

ISO, DAY_FIRST = "%Y-%m-%d %H:%M:%S", "%d/%m/%Y %H:%M:%S"
# Each gives a file, its column or tag, its source's keys, and the check's separator and stamps.
EXPORTS = [
    ("campbell_toa5.dat", "pH_ORP600B", {"time": "TIMESTAMP"}, ",", ISO),
    ("river_raw_and_corrected.csv", "cond", {"time": "datetime"}, ",", "%Y-%m-%d %H:%M"),
    ("river_raw_and_corrected.csv", "do_cor", {"time": "datetime"}, ",", "%Y-%m-%d %H:%M"),
    ("cumulative_metal_loss.csv", "temp_in", {"time": "Datetime"}, ",", ISO),
    (
        "hobo.csv",
        "Water Temp, °C (LGR S/N: 10229567)",
        {"time": "Date Time, GMT-05:00", "timezone": "UTC"},
        ",",
        "%y/%m/%d %H:%M:%S",
    ),
    (
        "wastewater_bad_cells.txt",
        "TSS_line3",
        {"time": "Time", "time_format": "%d-%m-%y %H:%M"},
        "\t",
        "%d-%m-%y %H:%M",
    ),
    (
        "wincc_long.csv",
        "HumExt_RCEa",
        {"time": "TimeString", "time_format": DAY_FIRST, "tag": "VarName", "value": "VarValue"}
        | {"quality": "Validity", "good": [1]},
        ";",
        DAY_FIRST,
    ),
    (
        "historian_irregular.csv",
        "WWSCADA2.NIA33391_AB3_AMMONIA.F_CV",
        {
            "time": "TimeStamp",
            "time_format": "%m/%d/%Y %H:%M:%S",
            "tag": "Tagname",
            "value": "Value",
        },
        ",",
        "%m/%d/%Y %H:%M:%S",
    ),
]


def plain_readings(path, column, keys, separator, stamp):
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file, delimiter=separator))
    start = next(number for number, row in enumerate(rows) if keys["time"] in row)
    found = {}
    for row in (dict(zip(rows[start], cells, strict=False)) for cells in rows[start + 1 :]):
        cell = row.get(keys.get("value", column))
        if cell and row[keys["time"]][:1].isdigit() and row.get(keys.get("tag"), column) == column:
            bad = cell in ("NAN", "NULL", "Bad", "-9999", "7999") or row.get("Validity", "1") != "1"
            value = None if bad else float(cell.replace(",", "."))
            found[datetime.strptime(row[keys["time"]], stamp)] = value
    return sorted(found.items())


def plain_daily_means(readings):
    """A reading holds until the next, for eight hours at most. The last day is left out."""
    sums, seconds = defaultdict(float), defaultdict(float)
    for (start, value), (end, _) in pairwise(readings):
        end = min(end, start + timedelta(hours=8))
        while value is not None and start < end:
            stop = min(end, datetime.combine(start.date() + timedelta(1), time()))
            sums[start.date()] += value * (stop - start).total_seconds()
            seconds[start.date()] += (stop - start).total_seconds()
            start = stop
    last = readings[-1][0].date()
    return {day: sums[day] / seconds[day] for day in sums if seconds[day] > 43200 and day != last}


def loaded(shared, root, name, sensors, **keys):
    plant = Plant(root, sensors=sensors, **keys)
    shutil.copy(shared / "data/exports" / name, plant.inbox)
    assert [delivery.outcome for delivery in plant.ingest()] == ["stored"]
    return plant


@pytest.mark.parametrize(("name", "column", "keys", "separator", "stamp"), EXPORTS)
def test_readings_and_daily_values(shared, tmp_path, name, column, keys, separator, stamp):
    plant = loaded(shared, tmp_path, name, {"x": {"column": column}}, **keys)
    expected = plain_readings(shared / "data/exports" / name, column, keys, separator, stamp)
    readings = plant.load()
    assert readings["x"].time.astype("datetime64[ms]").tolist() == [at for at, _ in expected]
    assert values(readings["x"]) == [value for _, value in expected]

    # Only statuses are flagged, so that reading and averaging are judged and not the screening.
    flags = {key: np.isnan(found.value).astype(np.uint8) * 4 for key, found in readings.items()}
    history = build_history(plant.site.circuits["loop"], plant.site.zone, readings, flags)
    daily = dict(zip(history.days, history.column("x"), strict=True))
    means = plain_daily_means(expected)
    assert {day: daily[day] for day in means} == pytest.approx(means, rel=1e-9)
    assert means or name == "historian_irregular.csv"  # It spans an hour and a half.
    assert np.isfinite(history.column("x")).sum() <= len(means) + bool(means)


def test_a_logger_that_only_wrote_nan_has_no_daily_value(shared, tmp_path):
    sensors = {"ph": {"column": "pH600C"}}
    plant = loaded(shared, tmp_path, "campbell_toa5_all_missing.dat", sensors, time="TIMESTAMP")
    assert values(plant.load()["ph"]) == [None] * 796
    assert np.isnan(plant.history().daily).all()
    assert "pH600C holds no number" in plant.ingest()[0].remarks[-1]
