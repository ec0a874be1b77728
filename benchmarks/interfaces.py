"""Every command, flow step and route, on the demo and on ten times its history (simulated)."""

import sqlite3
import statistics
import tempfile
import time
from collections import Counter
from contextlib import closing
from datetime import datetime
from pathlib import Path

import httpx
import pandas as pd

from benchmarks.figures import Figure, show
from benchmarks.inboxes import hold_back_last_day
from benchmarks.timing import corrocast, floor
from corrocast.demo.site import write_demo
from corrocast.services.openapi import GAS
from tests.support.commands import serving
from tests.support.sites import yesterday

SEED, DAYS = 1007, 730
ROW = {"material": "P110", "temperature": 80, "pco2": 25, "chloride": 900, "velocity": 3}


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
    commands = {
        "status": ["status"],
        "predict */sensor": ["predict", "primary/sensor", recent],
        "predict */forecast": ["predict", "primary/forecast", recent],
        "predict */rate": ["predict", "casing/rate", site / "inbox/lab/casing.csv"],
        "life": ["life", "field"],
        "export daily": ["export", "daily", "primary"],
        "export flags": ["export", "flags", "primary"],
        "why": ["why", "primary"],
        "what-if": ["what-if", "primary", "--set", "ph=7.9", "--change", "conductivity=+20%"],
        "window": ["window", "primary", "ph", "conductivity"],
        "explain": ["explain", "casing/rate"],
        "life --all": ["life", "--all"],
        "export record": ["export", "record", "primary/forecast"],
        "export training": ["export", "training", "primary/sensor", "--version", "1"],
        "export corrections": ["export", "corrections", "primary_historian"],
        "compare": ["compare", "primary/sensor"],
    }
    lines = {"--help": ["--help"]} | {n: [*args, "--site", site] for n, args in commands.items()}
    quick = {
        name: statistics.median(corrocast(*args).seconds for _ in range(3))
        for name, args in lines.items()
    }
    slow = {
        "check": ["check", "--site", site],
        "init": ["init", site.parent / "drafted", "--from", site / "inbox/primary/simulated.csv"],
        "report": ["report", "--site", site],
        "suggest": ["suggest", "casing", "--site", site],
        "rollback": ["rollback", "primary/sensor", "--site", site],
        "pin": ["pin", "primary/sensor", "2", "--site", site],
        "unpin": ["unpin", "primary/sensor", "--site", site],
        "bundle": ["bundle", "--site", site],
    }
    return quick | {name: corrocast(*args).seconds for name, args in slow.items()}


def _routes(site: Path, week: pd.DataFrame) -> dict[str, float]:
    readings = week.iloc[::3].astype(object).where(week.notna(), None).to_dict("records")
    circuit = {"circuit": "primary"}
    questions = {
        "/v1/estimate": circuit,
        "/v1/forecast": circuit,
        "/v1/forecast with readings": circuit | {"readings": readings},
        "/v1/rate": {"study": "casing", "rows": [ROW]},
        "/v1/life": {"well": "field"},
        "/v1/why": circuit,
        "/v1/what-if": circuit | {"change": {"conductivity": "+20%"}},
        "/v1/window": circuit | {"inputs": ["ph", "conductivity"]},
        "/v1/co2": GAS,
        "/v1/life/all": None,
        "/ask/rate?study=casing": None,
        "/ask/life?well=field": None,
        "/ask/what-if?problem=primary/sensor": None,
        "/rulings/": None,
        "/v1/problems": None,
        "/reports/": None,
        "/metrics": None,
    }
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


def _timings(days: int) -> tuple[dict[str, float], float]:
    """Seconds by what was timed, and the first run's peak gigabytes."""
    with tempfile.TemporaryDirectory() as folder:
        write_demo(site := Path(folder) / "site", days, SEED, plain=True)
        deliver = hold_back_last_day(site)
        first = corrocast("run", "--site", site, "--as-of", yesterday() - pd.Timedelta(days=1))
        seconds = {"first run": first.seconds}
        seconds |= {f"first run: {step}": took for step, took in _steps(site).items()}
        deliver()
        seconds["next night"] = corrocast("run", "--site", site).seconds
        seconds |= {f"next night: {step}": took for step, took in _steps(site).items()}
        seconds["night with nothing new"] = corrocast("run", "--site", site).seconds
        week = pd.read_csv(site / "inbox/primary/simulated.csv").tail(72 * 10)
        return seconds | _commands(site, week) | _routes(site, week), first.gigabytes


def _target(name: str) -> float | None:
    if name.split()[0] in ("predict", "life", "export", "explain", "why", "what-if"):
        return 0.1
    runs = {"first run": 2.5, "next night": 1.3, "night with nothing new": 0.35}
    return (runs | {"--help": 0.03, "status": 0.03}).get(name)


def measure() -> list[Figure]:
    unit = floor()
    (small, gigabytes), (large, large_gigabytes) = _timings(DAYS), _timings(10 * DAYS)
    figures = [
        Figure("Floor, seconds", unit),
        Figure(
            "First run, peak GB",
            gigabytes,
            at_most=4,
            detail=f"{large_gigabytes:.1f} GB on 20 years",
        ),
    ]
    for name, most in (("first run", 10), ("next night", 1.5)):
        figures.append(Figure(f"20 years over 2, {name}", large[name] / small[name], at_most=most))
    for name, took in small.items():
        if ":" not in name or max(took, large.get(name, 0)) > 0.3:  # leaves out trifling steps
            detail = f"{took:.3g} s on 2 years, {large.get(name, 0):.3g} s on 20"
            if name.startswith("/"):
                most_ms = 50 if name in ("/v1/why", "/v1/what-if") else None
                on_20 = f"{1000 * large[name]:.2g} ms on 20 years"
                figures.append(Figure(f"Milliseconds, {name}", 1000 * took, None, most_ms, on_20))
            else:
                figures.append(Figure(f"Floors, {name}", took / unit, None, _target(name), detail))
    return figures


if __name__ == "__main__":
    show(measure())
