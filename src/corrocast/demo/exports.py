"""Writes the guides' example files, shaped as a plant's own systems would export them."""

import sqlite3
from contextlib import closing
from datetime import date, datetime, time, timedelta
from pathlib import Path

import pandas as pd

from corrocast.demo.field import LOGGED_WELL, caliper_log, survey_sheet, well_sheet
from corrocast.demo.loop import ZONE, simulate_loop
from corrocast.demo.programme import with_programme
from corrocast.domain.errors import ConfigurationError
from corrocast.storage.layout import SIMULATED_FOLDER, replacing, write_file

# This simulation ends in a fall of pH that lifts the rate, which gives the guides an alarm to show.
_DAYS, _SEED, _SIMULATED_END = 280, 346, date(2025, 12, 31)
_LOG_AGE = timedelta(60)
_HEADINGS = {
    "time": "Date/Time",
    "ph": "pH",
    "orp": "ORP (mV)",
    "chlorine": "Free chlorine (ppm)",
    "conductivity": "Conductivity (uS/cm)",
    "flow": "Flow (m3/h)",
    "outlet": "Return temperature (°C)",
    "rate": "Mild steel corrosion (mpy)",
}
_COUPON_HEADINGS = {"alloy": "Alloy", "in": "Date in", "out": "Date out", "mpy": "Rate (mpy)"}
_TAGS = {"ph": "CT1.PH", "conductivity": "CT1.COND", "outlet": "CT1.TEMP", "rate": "CT1.CORR"}


def _write_historian(path: Path, readings: pd.DataFrame) -> None:
    tagged = readings.rename(columns=_TAGS | {"time": "stamp"})
    rows = tagged.melt("stamp", list(_TAGS.values()), "tag").dropna()
    with replacing(path) as scratch, closing(sqlite3.connect(scratch)) as database:
        rows.sort_values("stamp", kind="stable").to_sql("history", database, index=False)


def _tower(last_day: date) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Gives readings and coupons. They are moved in time, so that every reader gets the same."""
    loop, coupons = with_programme(simulate_loop(_SEED, _DAYS, _SIMULATED_END, minutes=60), _SEED)
    last_hour = datetime.combine(last_day, time(23), ZONE)
    hours = pd.date_range(end=last_hour, periods=len(loop.frame), freq="h").tz_localize(None)
    # This controller logs no rate while a cleaned probe settles.
    rate = loop.frame["rate"].mask(loop.faults["rate"] == "cleaning")
    coupons[["in", "out"]] += last_day - _SIMULATED_END
    return loop.frame.assign(time=hours, rate=rate), coupons[coupons["alloy"] == "C1010"]


def write_exports(parent: Path, last_day: date | None = None) -> list[Path]:
    """The readings end yesterday, so that a run finds them fresh. It replaces no file."""
    folder = parent / SIMULATED_FOLDER
    if folder.exists():
        raise ConfigurationError(f"{folder} exists. Use its files, or remove it to get fresh ones.")
    last_day = last_day or datetime.now(ZONE).date() - timedelta(1)
    readings, coupons = _tower(last_day)
    texts = {
        "tower.csv": readings[list(_HEADINGS)].rename(columns=_HEADINGS).to_csv(index=False),
        "coupons.csv": coupons.rename(columns=_COUPON_HEADINGS).to_csv(index=False),
        "wells.csv": well_sheet(last_day).to_csv(index=False),
        "survey.csv": survey_sheet(last_day).to_csv(index=False),
        f"{LOGGED_WELL}_caliper.las": caliper_log(last_day - _LOG_AGE, _SEED),
    }
    for name, text in texts.items():
        write_file(folder / name, text)
    _write_historian(folder / "historian.db", readings)
    return [folder / name for name in (*texts, "historian.db")]
