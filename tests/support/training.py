"""Real champions in a second or two, and small made-up data to train them on."""

from datetime import date, timedelta

import numpy as np

from corrocast.config.site import Site
from corrocast.domain.history import History
from corrocast.domain.specimens import Specimens
from corrocast.inference.predictor import Predictor
from corrocast.training.job import Job, as_table
from corrocast.training.model_selection import train

QUICK = ("linear", "log_linear", "damped_level")
LAST_DAY = date(2025, 3, 1)
STEELS = {"P110": 2.4, "P110-3Cr": 1.5, "P110-9Cr": 0.07, "P110-13Cr": 0.04}

SITE = Site.model_validate(
    {
        "name": "Test works",
        "timezone": "UTC",
        "sources": {
            "plant": {"files": "inbox/plant/*.csv", "time": "time"},
            "lab": {"files": "inbox/lab/*.csv"},
        },
        "circuits": {
            "loop": {
                "sources": ["plant"],
                "loop": "open",
                "metal": "carbon_steel",
                "probe": {"unit": "mpy"},
                "sensors": {
                    "ph": {"kind": "ph"},
                    "inlet": {"kind": "temperature", "unit": "degC"},
                    "turbidity": {},
                },
            }
        },
        "studies": {
            "coupons": {
                "sources": ["lab"],
                "rate": {"unit": "mm/y"},
                "factors": {
                    "material": {"kind": "material"},
                    "temperature": {"kind": "temperature", "unit": "degC"},
                    "pco2": {"kind": "co2_pressure", "unit": "MPa"},
                    "brine": {"kind": "category"},
                },
            }
        },
        "materials": {"5Cr": {"chromium": 5}},
    }
)
SENSOR, FORECAST, RATE = (SITE.problem(n) for n in ("loop/sensor", "loop/forecast", "coupons/rate"))


def quick_train(spec, data, as_of=LAST_DAY, champion=None, memory=None, models=QUICK):
    """The `Outcome` of any problem, from the few models that need no heavy library."""
    return train(Job(spec, as_table(spec, data), as_of, champion, memory), models)


def quick_predictor(spec, data, **options):
    outcome = quick_train(spec, data, **options)
    return Predictor(outcome.card, outcome.files)


def wander(random, steps, keep):
    """An autoregressive series of variance 1."""
    values = random.normal(size=steps)
    for step in range(1, steps):
        values[step] = keep * values[step - 1] + (1 - keep**2) ** 0.5 * values[step]
    return values


def make_history(days=90, seed=0, last_day=LAST_DAY, related=True):
    """For SENSOR and FORECAST. The rate follows pH and inlet, unless not `related`."""
    random = np.random.default_rng(seed)
    ph, inlet, turbidity, unmeasured = (wander(random, days * 24, 0.995) for _ in range(4))
    logs = -0.3 * ph + 0.2 * inlet + 0.04 * unmeasured if related else 0.4 * unmeasured
    rate = 2.5 * np.exp(logs + 0.03 * random.normal(size=days * 24))
    hourly = np.stack([8 + 0.3 * ph, 25 + 3 * inlet, 10 + turbidity, rate], 1).reshape(days, 24, 4)
    units = {key: variable.unit for key, variable in FORECAST.inputs.items()}
    return History(last_day - timedelta(days - 1), units, hourly.mean(axis=1), hourly)


def make_specimens(rows=40, seed=0):
    """For RATE: a power law in CO2 pressure and an exponential in temperature, for each steel."""
    random = np.random.default_rng(seed)
    material = np.array(list(STEELS), object)[np.arange(rows) % len(STEELS)]
    temperature, pco2 = random.uniform(60, 135, rows).round(), random.uniform(2, 40, rows).round(1)
    rate = np.array([STEELS[name] for name in material]) * (pco2 / 20) ** 0.4
    rate *= np.exp((temperature - 100) / 150 + 0.05 * random.normal(size=rows))
    brine = random.choice(np.array(["field", "synthetic"], object), rows)
    factors = {"material": material, "temperature": temperature, "pco2": pco2, "brine": brine}
    return Specimens(factors, rate, np.array([f"run {row}" for row in range(rows)], object))
