"""Reading, validating and storing simulated exports, beside `pandas.read_csv` on the same file."""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.figures import Figure, show
from corrocast.config.site import Site
from corrocast.storage.layout import Layout

TAGS = [*(f"AI-{101 + number}" for number in range(9)), "CR-103"]
LAST_DAY = date(2024, 12, 31)
LONG = {"tag": "Tag", "value": "Value", "quality": "Quality", "good": [192]}


def _site(long: bool) -> Site:
    source = {"files": "inbox/*.csv", "time": "Timestamp"} | (LONG if long else {})
    circuit = {
        "sources": ["historian"],
        "probe": {"column": TAGS[-1], "unit": "mpy"},
        "sensors": {f"s{number}": {"column": tag} for number, tag in enumerate(TAGS[:-1])},
    }
    return Site.model_validate(
        {
            "name": "Simulated",
            "timezone": "Europe/Madrid",
            "sources": {"historian": source},
            "circuits": {"loop": circuit},
        }
    )


def _table(last_day: date, rows: int, minutes: int, long: bool = False) -> pa.Table:
    """Daily and slower waves with noise, in local time; a long table has a few bad readings."""
    rng = np.random.default_rng(1000 + last_day.toordinal())
    end = np.datetime64(last_day + timedelta(1), "m")
    stamps = end - np.arange(rows, 0, -1) * minutes
    days = stamps.astype(float)[:, None] / 1440 + np.arange(len(TAGS))
    waves = np.sin(2 * np.pi * days) + 2 * np.sin(days / 9) + rng.normal(0, 0.2, days.shape)
    values, stamps = np.round(20 + waves, 3), stamps.astype("datetime64[s]")
    if not long:
        return pa.table({"Timestamp": stamps, **dict(zip(TAGS, values.T, strict=True))})
    return pa.table(
        {
            "Tag": pa.array(TAGS).take(np.tile(np.arange(len(TAGS)), rows)),
            "Timestamp": np.repeat(stamps, len(TAGS)),
            "Value": values.ravel(),
            "Quality": np.where(rng.random(values.size) < 1e-4, 0, 192),
        }
    )


def _write(path: Path, table: pa.Table) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))


def _write_export(path: Path, rows: int, long: bool) -> None:
    _write(path, _table(LAST_DAY, rows, 1, long))


def _night(root: Path, long: bool, as_of: date) -> tuple[float, float, int]:
    """Seconds to ingest, seconds to validate, and the readings that validation saw."""
    from corrocast.expectations.validation import validate
    from corrocast.sources.inbox import ingest

    site, layout, start = _site(long), Layout(root), time.perf_counter()
    deliveries = ingest(site, layout)
    middle = time.perf_counter()
    tallies = validate(site, layout, "loop", as_of, deliveries).tallies
    return middle - start, time.perf_counter() - middle, sum(t.readings for t in tallies.values())


def _warm_up() -> None:
    """Start-up is set aside: a tiny site loads every library."""
    with tempfile.TemporaryDirectory() as folder:
        _write(Path(folder, "inbox/a.csv"), _table(LAST_DAY, 500, 20))
        _night(Path(folder), False, LAST_DAY)


def _ours(root: Path, long: bool) -> tuple[float, float, int, float]:
    _warm_up()
    night = _night(root, long, LAST_DAY)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return *night, peak * (1 if sys.platform == "darwin" else 1024) / 1e9


def _pandas(path: Path) -> float:
    import pandas as pd

    start = time.perf_counter()
    pd.read_csv(path, parse_dates=["Timestamp"])
    return time.perf_counter() - start


def _apart(function, *arguments):
    """In a process of its own, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _large_file(readings: int, long: bool) -> list[Figure]:
    name = f"Ingest and validate {readings / 1e6:g} million simulated readings"
    name += ", long" if long else ", wide"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "inbox/export.csv")
        _apart(_write_export, path, readings // len(TAGS), long)
        peer = _apart(_pandas, path)
        reading, validating, seen, peak = _apart(_ours, Path(folder), long)
    assert seen > 0.999 * readings  # The hours that spring skips are lost.
    detail = f"{reading:.1f} s to store and {validating:.1f} s to validate; pandas {peer:.1f} s"
    return [
        Figure(f"{name}: times pandas", (reading + validating) / peer, at_most=5, detail=detail),
        Figure(f"{name}: peak GB", peak, at_most=2),
    ]


def _added_day(years: int) -> float:
    """Gives the median of five nights, each of which screens the whole history."""
    _warm_up()
    days, rows = 365 * years, 144
    with tempfile.TemporaryDirectory() as folder:
        root, table, nights = Path(folder), _table(LAST_DAY, (days + 5) * rows, 10), []
        for number in range(days + 5):
            day = LAST_DAY - timedelta(days + 4 - number)
            _write(root / f"inbox/{day}.csv", table.slice(number * rows, rows))
            if number >= days - 1:
                nights.append(sum(_night(root, False, day)[:2]))
    return median(nights[1:])


def measure(readings: int = 10_000_000, years: int = 10) -> list[Figure]:
    short, long = _apart(_added_day, 1), _apart(_added_day, years)
    return [
        *_large_file(readings, long=False),
        *_large_file(readings, long=True),
        Figure(
            f"One added day: cost on {years} years over cost on one",
            long / short,
            detail=f"{long:.2f} s and {short:.2f} s, with a file a day kept in the inbox",
        ),
    ]


if __name__ == "__main__":
    show(measure())
