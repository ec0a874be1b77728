"""Every command, flow step and route, on the demo and on ten times its history (simulated)."""

import sqlite3
import statistics
import tempfile
import time
from collections import Counter
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import httpx
import pandas as pd

from benchmarks.figures import Figure, show
from benchmarks.inboxes import hold_back_last_day
from benchmarks.timing import corrocast, floor
from corrocast.demo.site import write_demo
from corrocast.services.openapi import GAS
from tests.support.commands import answer, serving
from tests.support.sites import yesterday

SEED, DAYS = 1207, 730
TRIFLING_SECONDS = 1  # A shorter step is left out of the table.
ROW = {"material": "P110", "temperature": 80, "pco2": 25, "chloride": 900, "velocity": 3}
PAGES = [
    "/v1/life/all",
    "/v1/status",
    "/v1/problems",
    "/ask/rate?study=casing",
    "/ask/life?well=field",
    "/ask/what-if?problem=primary/sensor",
    "/compare/?problem=primary/sensor",
    f"/review/?asset=primary&sensor=ph&at={yesterday()}",
    "/rulings/",
    "/reports/",
    f"/reports/{yesterday()}/validation.html",
    f"/reports/{yesterday()}/models.html",
    f"/reports/{yesterday()}/fleet.html",
    "/metrics",
]
NIGHTS = {"first run": 2.5, "next night": 1.3, "night with nothing new": 0.35}  # These are floors.


def _plan() -> list[dict[str, object]]:
    return [{"date": str(yesterday() + timedelta(day)), "ph": 8.1} for day in range(1, 7)]


def _steps(site: Path) -> Counter[str]:
    """Seconds by step in the latest run, as Prefect recorded them. Training overlaps the rest."""
    steps: Counter[str] = Counter()
    with closing(sqlite3.connect(site / "state/prefect/database/prefect.db")) as db:
        for name, *span in db.execute(
            "SELECT name, start_time, end_time FROM task_run WHERE end_time IS NOT NULL AND "
            "name NOT LIKE 'corrocast-asset%' AND start_time >= "
            "(SELECT max(start_time) FROM flow_run WHERE parent_task_run_id IS NULL)"
        ):
            start, end = map(datetime.fromisoformat, span)
            steps[name.split()[0]] += (end - start).total_seconds()
    return steps


def _commands(site: Path, week: pd.DataFrame) -> dict[str, float]:
    week.to_csv(recent := site.parent / "recent.csv", index=False)
    pd.DataFrame(_plan()).to_csv(plan := site.parent / "plan.csv", index=False)
    questions = {
        "status": ["status"],
        "predict */sensor": ["predict", "primary/sensor", recent],
        "predict */forecast": ["predict", "primary/forecast", recent],
        "predict --plan": ["predict", "primary/forecast", recent, "--plan", plan],
        "predict */rate": ["predict", "casing/rate", site / "inbox/lab/casing.csv"],
        "life": ["life", "field"],
        "life --all": ["life", "--all"],
        "why": ["why", "primary"],
        "what-if": ["what-if", "primary", "--set", "ph=7.9", "--change", "conductivity=+20%"],
        "window": ["window", "primary", "ph", "conductivity"],
        "explain": ["explain", "casing/rate"],
        "compare": ["compare", "primary/sensor"],
        "suggest": ["suggest", "casing"],
        "rulings": ["rulings"],
        "export daily": ["export", "daily", "primary"],
        "export flags": ["export", "flags", "primary"],
        "export coupons": ["export", "coupons", "primary"],
        "export record": ["export", "record", "primary/forecast"],
        "export training": ["export", "training", "primary/sensor", "--version", "1"],
        "export corrections": ["export", "corrections", "primary_historian"],
    }
    lines = {name: [*args, "--site", site] for name, args in questions.items()} | {
        "--help": ["--help"],
        "schema": ["schema"],
        "co2": ["co2", "--temperature=60 degC", "--pressure=40 bar", "--co2=1 %", "--shear=19 Pa"],
    }
    return {
        name: statistics.median(corrocast(*args).seconds for _ in range(3))
        for name, args in lines.items()
    }


def _tasks(site: Path) -> dict[str, float]:
    """These change the site or write files, so each runs once, in this order."""
    day, note = str(yesterday()), ("--note", "A benchmark")
    tasks = [
        ["check"],
        ["report"],
        ["bundle"],
        ["rollback", "primary/sensor"],
        ["pin", "primary/sensor", "2"],
        ["unpin", "primary/sensor"],
        ["trust", "primary", "--sensor", "orp", "--from", day, *note],
        ["undo", "1", *note],
        ["exclude", "primary", "--from", str(yesterday() - timedelta(20)), *note],
        ["cleaning", "primary", "--at", day, *note],
        ["unit-change", "primary", "--sensor", "inlet", "--from", day, "--unit", "degF", *note],
        ["withdraw", "inbox/secondary/next.csv"],
        ["repair"],
    ]
    seconds = {args[0]: corrocast(*args, "--site", site).seconds for args in tasks}
    export = site / "inbox/primary/simulated.csv"
    seconds["run --only"] = corrocast("run", "--only", "primary", "--site", site).seconds
    alert = answer("status", "--site", site)["alerts"][0]["id"]  # The exclusion has raised it.
    return seconds | {
        "ack": corrocast("ack", alert, *note, "--site", site).seconds,
        "init": corrocast("init", site.parent / "drafted", "--from", export).seconds,
    }


def _routes(site: Path, week: pd.DataFrame) -> dict[str, float]:
    week = week.drop(columns="copper")  # A question about one probe refuses the other.
    readings = week.iloc[::3].astype(object).where(week.notna(), None).to_dict("records")
    circuit = {"circuit": "primary"}
    questions = {
        "/v1/estimate": circuit,
        "/v1/forecast": circuit,
        "/v1/forecast with readings": circuit | {"readings": readings},
        "/v1/forecast with a plan": circuit | {"plan": _plan()},
        "/v1/rate": {"study": "casing", "rows": [ROW]},
        "/v1/life": {"well": "field"},
        "/v1/why": circuit,
        "/v1/what-if": circuit | {"change": {"conductivity": "+20%"}},
        "/v1/window": circuit | {"inputs": ["ph", "conductivity"]},
        "/v1/co2": GAS,
    } | dict.fromkeys(PAGES)
    medians = {}
    with serving(site) as url, httpx.Client(base_url=url) as client:
        for name, body in questions.items():
            times = []
            for _ in range(50):
                start = time.perf_counter()
                client.request(
                    "POST" if body else "GET", name.split()[0], json=body
                ).raise_for_status()
                times.append(time.perf_counter() - start)
            medians[name] = statistics.median(times)
    return medians


def _nights(site: Path, days: int, plain: bool = False) -> tuple[dict[str, float], float]:
    """Gives the seconds of each night and of its steps, and the first run's peak gigabytes."""
    write_demo(site, days, SEED, plain=plain)
    deliver = hold_back_last_day(site)
    first = corrocast("run", "--site", site, "--as-of", yesterday() - timedelta(1))
    seconds = {"first run": first.seconds}
    deliver()
    seconds["next night"] = corrocast("run", "--site", site).seconds
    seconds |= {f"next night: {step}": took for step, took in _steps(site).items()}
    seconds["night with nothing new"] = corrocast("run", "--site", site).seconds
    return seconds, first.gigabytes


def _timings(days: int) -> tuple[list[dict[str, float]], float]:
    """Gives the seconds of the nights, the questions, the routes and the other commands."""
    with tempfile.TemporaryDirectory() as folder:
        nights, gigabytes = _nights(site := Path(folder) / "site", days)
        week = pd.read_csv(site / "inbox/primary/simulated.csv").tail(72 * 10)
        return [nights, _commands(site, week), _routes(site, week), _tasks(site)], gigabytes


def measure() -> list[Figure]:
    unit = floor()
    (small, gigabytes), (large, large_gigabytes) = _timings(DAYS), _timings(10 * DAYS)
    with tempfile.TemporaryDirectory() as folder:
        plain, _ = _nights(Path(folder), DAYS, plain=True)
    nights, questions, routes, tasks = (
        {name: (took, more.get(name, 0)) for name, took in less.items()}
        for less, more in zip(small, large, strict=True)
    )
    figures = [
        Figure("Floor, seconds", unit),
        Figure("First run, peak GB", gigabytes, None, 4, f"{large_gigabytes:.1f} GB on 20 years"),
    ]
    for name, most in (("first run", 10), ("next night", 1.5)):
        figures.append(
            Figure(f"20 years over 2, {name}", nights[name][1] / nights[name][0], None, most)
        )
    for name, most in NIGHTS.items():
        figures.append(
            Figure(
                f"Floors, plain demo's {name}",
                plain[name] / unit,
                None,
                most,
                f"{plain[name]:.3g} s",
            )
        )
    targets = NIGHTS | dict.fromkeys(questions, 0.1)
    for name, (took, longer) in (nights | questions | tasks).items():
        if ":" not in name or max(took, longer) > TRIFLING_SECONDS:
            detail = f"{took:.3g} s on 2 years, {longer:.3g} s on 20"
            figures.append(Figure(f"Floors, {name}", took / unit, None, targets.get(name), detail))
    for name, (took, longer) in routes.items():
        most = 50 if name in ("/v1/why", "/v1/what-if") else None
        title = f"Milliseconds, {name.partition('?')[0].replace(str(yesterday()), 'NIGHT')}"
        figures.append(
            Figure(title, 1000 * took, None, most, f"{1000 * longer:.2g} ms on 20 years")
        )
    return figures


if __name__ == "__main__":
    show(measure())
