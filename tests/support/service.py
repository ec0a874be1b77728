"""A site with quickly trained champions, and a real server on it."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from functools import cache

import httpx

from corrocast.domain.site import load_site
from corrocast.services.registry import promote
from corrocast.storage.layout import Layout
from tests.support.training import make_history, make_specimens, quick_train

SITE_TOML = """
name = "Works <b>& co</b>"
timezone = "Europe/Madrid"

[sources.plant]
files = "inbox/plant/*.csv"
time = "time"

[sources.lab]
files = "inbox/lab/*.csv"

[circuits.loop]
sources = ["plant"]
loop = "open"
metal = "carbon_steel"
probe = { unit = "mpy" }

[circuits.loop.sensors]
ph = { kind = "ph" }
inlet = { kind = "temperature", unit = "degC" }
turbidity = {}

[studies.coupons]
sources = ["lab"]
rate = { unit = "mm/y" }

[studies.coupons.factors]
material = { kind = "material" }
temperature = { kind = "temperature", unit = "degC" }
pco2 = { kind = "co2_pressure", unit = "MPa" }
brine = { kind = "category" }

[materials.5Cr]
chromium = 5

[wells.injector]
study = "coupons"
material = "P110-9Cr"
wall = "6.88 mm"
required_wall = "3 mm"
installed = 2021-01-01
conditions = [{ temperature = 80, pco2 = 20, brine = "field" }]
"""
RATE, SENSOR, FORECAST = "coupons/rate", "loop/sensor", "loop/forecast"
ROW = {"material": "P110", "temperature": 90, "pco2": 20, "brine": "field"}
_outcomes = {}


def new_site(folder):
    folder.mkdir(exist_ok=True)
    (folder / "site.toml").write_text(SITE_TOML)
    return Layout(folder)


def outcome(layout, problem, seed=0):
    if (problem, seed) not in _outcomes:
        data = make_specimens(seed=seed) if problem == RATE else make_history(seed=seed)
        _outcomes[problem, seed] = quick_train(load_site(layout.root).problem(problem), data)
    return _outcomes[problem, seed]


def train(layout, problem=RATE, seed=0):
    """Each seed is other data, and so another version."""
    trained = outcome(layout, problem, seed)
    return promote(layout, trained.card, trained.files, trained.reason)


def readings(days=10, seed=5, first=date(2025, 2, 1)):
    """Hourly, in the site's local time."""
    history = _history(days, seed)
    start = datetime.combine(first, time())
    return [
        {"time": (start + timedelta(hours=hour)).isoformat()}
        | dict(zip(history.keys, values.round(4).tolist(), strict=True))
        for hour, values in enumerate(history.hourly.reshape(days * 24, -1))
    ]


@cache
def _history(days, seed):
    return make_history(days, seed)


def write_csv(path, rows):
    lines = [rows[0].keys(), *(row.values() for row in rows)]
    cells = (",".join("" if cell is None else str(cell) for cell in line) for line in lines)
    path.write_text("\n".join(cells) + "\n")
    return path


@contextmanager
def server(folder, *options, **env):
    """Yields the process and a client of it."""
    command = [
        sys.executable,
        "-m",
        "corrocast",
        "serve",
        "--site",
        folder,
        "--port",
        "0",
        "--json",
    ]
    inherited = {name: value for name, value in os.environ.items() if name != "CORROCAST_API_KEY"}
    with subprocess.Popen(
        [*command, *options], stdout=subprocess.PIPE, env=inherited | env, text=True
    ) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            with httpx.Client(base_url=url, timeout=180, trust_env=False) as client:
                client.get("/readyz").raise_for_status()
                yield process, client
        finally:
            process.terminate()
            process.wait(60)
