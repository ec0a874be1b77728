"""A new sensor, circuit or material is one entry in site.toml, and a new model is one file.

Each goes from files to an answer over HTTP, through Great Expectations, Feast and the registry.
"""

import shutil
import sys
from datetime import date

import numpy as np
import pytest

import corrocast.models
from corrocast.config.site import load_site
from corrocast.expectations.validation import validate
from corrocast.features.materialize import materialize
from corrocast.flows.train import plan, settle
from corrocast.models.discovery import find_models
from corrocast.sources.inbox import ingest
from corrocast.storage.layout import Layout
from corrocast.training.model_selection import train
from tests.support.service import InProcess, ask, readings, write_csv

SITE_TOML = """
name = "Works"
timezone = "UTC"
policy = { stale_after_days = 100000 }

[sources]
plant = { files = "inbox/plant.csv", time = "time" }
lab = { files = "inbox/lab.csv" }

[studies.coupons]
sources = ["lab"]
rate = { unit = "mm/y" }
factors = { steel = { kind = "material" }, heat = { kind = "temperature", unit = "degC" } }

[circuits.loop]
sources = ["plant"]
probe = { unit = "mpy" }

[circuits.loop.sensors]
turbidity = {}
"""
AS_OF = date(2025, 4, 1)
STEELS = {"P110": 2.0, "P110-9Cr": 0.1, "Duplex": 0.004}
MODEL_FILE = '''
"""Least squares on the declared factors."""

from corrocast.models.estimator import Estimator
from corrocast.models.forms.affine import least_squares
from corrocast.datasets.lab_preprocessors import Declared


def fit(data):
    return least_squares(data.x, data.y)


MODEL = Estimator(fit, {"rate": Declared})
'''


def night(layout, *subjects, models=("linear",)):
    """The nightly flow's steps up to promotion. Gives the screenings and the cards."""
    site, screenings, cards = load_site(layout.root), {}, {}
    deliveries = ingest(site, layout)
    for subject in subjects:
        screenings[subject] = validate(site, layout, subject, AS_OF, deliveries)
        revision = materialize(site, layout, subject, screenings[subject].fingerprint)
        for name, spec in site.problems.items():
            if spec.subject == subject and (
                job := plan(site, layout, name, revision, AS_OF, False)
            ):
                outcome = train(job, models)
                assert settle(layout, outcome)
                cards[name] = outcome.card
    return screenings, cards


def declare(layout, entry):
    (layout.root / "site.toml").write_text(SITE_TOML + entry)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """A trained site whose files hold more than it declares. The rate follows pH and inlet."""
    layout = Layout(tmp_path_factory.mktemp("running"))
    declare(layout, "")
    (inbox := layout.root / "inbox").mkdir()
    rows = [row | {"second": 10 * row["rate"]} for row in readings(60)]
    rows[100]["ph"] = 25
    write_csv(inbox / "plant.csv", rows)
    coupons = [
        {"steel": steel, "heat": heat, "rate": rate * np.exp((heat - 80) / 100)}
        for steel, rate in STEELS.items()
        for heat in range(50, 130, 10)
    ]
    write_csv(inbox / "lab.csv", coupons)
    return layout, night(layout, "loop", "coupons")[1]


@pytest.fixture
def layout(running, tmp_path):
    return Layout(shutil.copytree(running[0].root, tmp_path / "site"))


def test_a_sensor_is_one_entry(running, layout):
    def estimate():
        return ask(InProcess(layout), "estimate", circuit="loop", readings=[row])

    row = {"time": "2025-04-02T09:00", "ph": 8.1}
    assert "ph: unknown field" in estimate().json()["message"]
    declare(layout, 'ph = { kind = "ph" }')
    screenings, cards = night(layout, "loop")
    assert screenings["loop"].tallies["ph"].flags["impossible"] == 1
    assert cards["loop/sensor"].error < 0.7 * running[1]["loop/sensor"].error
    assert next(iter(cards["loop/sensor"].drivers)) == "ph"
    assert "ph" in cards["loop/forecast"].ranges
    assert estimate().json()["version"] == "2"
    stored = ask(InProcess(layout), "estimate", circuit="loop").json()["predictions"][0]
    assert not any("missing" in warning for warning in stored["warnings"])


def test_a_circuit_is_one_entry(layout):
    declare(
        layout,
        """
[circuits.chiller]
sources = ["plant"]
probe = { column = "second", unit = "mpy" }
sensors = { inlet = { kind = "temperature", unit = "degC" } }
""",
    )
    assert night(layout, "loop", "chiller")[1].keys() == {"chiller/sensor", "chiller/forecast"}
    client = InProcess(layout)
    old, new = (ask(client, "forecast", circuit=name).json() for name in ("loop", "chiller"))
    assert new["predictions"][0]["rate"] == pytest.approx(10 * old["predictions"][0]["rate"])
    assert ask(client, "estimate", circuit="chiller").json()["problem"] == "chiller/sensor"


def test_a_material_is_one_entry(running, layout):
    def duplex():
        rows = [{"steel": "Duplex", "heat": 80}]
        return ask(InProcess(layout), "rate", study="coupons", rows=rows).json()

    assert "is not a declared material" in duplex()["message"]
    declare(layout, "[materials.Duplex]\nchromium = 22")
    assert night(layout, "coupons")[1]["coupons/rate"].rows == running[1]["coupons/rate"].rows + 8
    assert duplex()["predictions"][0]["rate"] == pytest.approx(STEELS["Duplex"], rel=0.05)


def test_a_model_is_one_file(layout, tmp_path, monkeypatch):
    """The package's path takes in a second folder, so that the checkout is not written to."""
    (tmp_path / "by_steel.py").write_text(MODEL_FILE)
    with (layout.root / "inbox" / "lab.csv").open("a") as lab:
        lab.write("P110,85,2.1\n")
    with monkeypatch.context() as patch:
        patch.setattr(corrocast.models, "__path__", [*corrocast.models.__path__, str(tmp_path)])
        assert "by_steel" in find_models()
        card = night(layout, "coupons", models=["by_steel"])[1]["coupons/rate"]
    del sys.modules["corrocast.models.by_steel"], corrocast.models.by_steel
    assert card.model == "by_steel"
    rows = [{"steel": "P110", "heat": 85}]
    answer = ask(InProcess(layout), "rate", study="coupons", rows=rows).json()
    assert answer["model"] == "by_steel"
    assert answer["predictions"][0]["rate"] == pytest.approx(2.1, rel=0.02)


OWN_MODELS = """
from corrocast.datasets.lab_preprocessors import Declared
from corrocast.models.estimator import Estimator
from corrocast.models.linear import fit


class Mine(Declared): ...


GOOD, UNSERVABLE = Estimator(fit, {"rate": Declared}), Estimator(fit, {"rate": Mine})
"""


def test_another_package_adds_models_and_its_broken_ones_stop_nothing(
    layout, tmp_path, monkeypatch
):
    entries = {"good": "GOOD", "unservable": "UNSERVABLE", "bare": "fit", "absent": "NONE"}
    (tmp_path / "own_models.py").write_text(OWN_MODELS)
    (info := tmp_path / "own-2.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: own\nVersion: 2.0\n")
    lines = [f"{name} = own_models:{member}" for name, member in entries.items()]
    (info / "entry_points.txt").write_text("\n".join(["[corrocast.models]", *lines]))
    with (layout.root / "inbox" / "lab.csv").open("a") as lab:
        lab.write("P110,85,2.1\n")
    with monkeypatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        models = [f"{name}@2.0" for name in entries]
        card = night(layout, "coupons", models=models)[1]["coupons/rate"]
    del sys.modules["own_models"]
    failures = {entry.model: entry.failure for entry in card.leaderboard}
    assert "no preprocessor Mine" in failures["unservable@2.0"]
    assert "not an Estimator" in failures["bare@2.0"] and "NONE" in failures["absent@2.0"]
    rows = [{"steel": "P110", "heat": 85}]
    answer = ask(InProcess(layout), "rate", study="coupons", rows=rows).json()
    assert answer["model"] == "good@2.0"
    assert answer["predictions"][0]["rate"] == pytest.approx(2.1, rel=0.02)
