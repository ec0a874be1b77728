"""A site with quickly trained champions, and a real server on it."""

import atexit
import gc
import json
import subprocess
from contextlib import ExitStack, contextmanager
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import bentoml
import httpx
from starlette.testclient import TestClient

from corrocast.config.site import load_site
from corrocast.features.materialize import materialize
from corrocast.services.registry import promote
from corrocast.services.service import app_of, service_for
from corrocast.storage.feature_files import save_history
from corrocast.storage.layout import Layout
from corrocast.storage.versions import version_folder
from tests.support.commands import started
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
_running = ExitStack()
atexit.register(_running.close)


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


def spoil(layout, version, problem=RATE):
    with (version_folder(layout, problem, version) / "recipe.json").open("ab") as opened:
        opened.write(b" ")


def readings(days=10, seed=5, first=date(2025, 2, 1)):
    """Hourly, in the site's local time."""
    history = make_history(days, seed)
    start = datetime.combine(first, time())
    return [
        {"time": (start + timedelta(hours=hour)).isoformat()}
        | dict(zip(history.keys, values.round(4).tolist(), strict=True))
        for hour, values in enumerate(history.hourly.reshape(days * 24, -1))
    ]


def write_csv(path, rows):
    lines = [rows[0].keys(), *(row.values() for row in rows)]
    cells = (",".join("" if cell is None else str(cell) for cell in line) for line in lines)
    path.write_text("\n".join(cells) + "\n")
    return path


def store_online(layout, last_day, seed=7, history=None):
    """As a night does. Returns the history."""
    history = history or make_history(40, seed, last_day)
    save_history(layout, "loop", history)
    materialize(load_site(layout.root), layout, "loop", f"{last_day} {seed}")
    return history


def days_ago(days):
    return datetime.now(ZoneInfo("Europe/Madrid")).date() - timedelta(days)


class InProcess(TestClient):
    """The BentoML service without a socket. Nothing refreshes it but the test."""

    def __init__(self, layout, base_url="http://127.0.0.1"):
        service = service_for(layout)
        service.config["metrics"] = {"enabled": False}  # A process can register them only once.
        super().__init__(app_of(service), base_url)
        _running.enter_context(self)
        worker = bentoml.get_current_service()
        worker.stop()
        gc.unfreeze()
        self.layout, self.answerer = layout, worker.answerer
        self.catalogue, self.served_log = self.answerer.catalogue, self.answerer.served_log


def ask(client, route, **body):
    return client.post(f"/v1/{route}", json=body)


def rate(client, *rows):
    return ask(client, "rate", study="coupons", rows=list(rows or [ROW]))


@contextmanager
def server(layout, *options, **popen):
    """A real `corrocast serve`. Yields the process and a client of it."""
    args = ("serve", "--site", layout.root, "--port", 0, "--json", *options)
    with started(*args, stdout=subprocess.PIPE, **popen) as process:
        url = json.loads(process.stdout.readline())["url"]
        with httpx.Client(base_url=url, timeout=180, trust_env=False) as client:
            client.get("/readyz").raise_for_status()
            yield process, client
