"""A simulated circuit whose nights go from files to a verdict, with quick champions if asked."""

import numpy as np

from corrocast.features.materialize import believed_features
from corrocast.flows.judge import (
    circuit_verdict,
    verdict_alerts,
)
from corrocast.inference.champion import load_champion
from corrocast.monitoring import nightly_checks
from corrocast.services.registry import promote
from corrocast.storage.alert_log import open_alerts, reconcile
from tests.support.screening import SITE, Plant, day, hourly
from tests.support.training import quick_train, wander

SENSORS = """
ph = { kind = "ph" }
inlet = { kind = "temperature", unit = "degC" }
dose = { kind = "inhibitor" }
flow = { kind = "flow", unit = "m3/h" }
running = { kind = "running" }
maintenance = { kind = "maintenance" }
"""
DAYS = 120


def at(days):
    return round(24 * days)


class Loop(Plant):
    """Its usual rate is 2 mpy and its limit 5. Change `values`, which are hourly, and ask."""

    def __init__(self, root):
        site = SITE.replace("Europe/Madrid", "UTC").replace('"mpy" }', '"mpy" }\nlimit = 5')
        super().__init__(root, SENSORS, site)
        self.random, hours, self.champions = np.random.default_rng(0), 24 * DAYS, {}
        ph, inlet, dose, flow = (wander(self.random, hours, 0.98) for _ in range(4))
        self.values = {
            "ph": 8 + 0.12 * ph,
            "inlet": 25 + 2 * inlet,
            "dose": 100 + 4 * dose,
            "flow": 40 + flow,
            "running": np.ones(hours),
            "maintenance": np.zeros(hours),
            "rate": 2 * np.exp(-0.12 * ph + 0.05 * inlet) * self.noise(0.03),
        }
        self.rate = self.values["rate"]

    def noise(self, share):
        return np.exp(share * self.random.normal(size=24 * DAYS))

    def declare(self, line):
        self.edit("limit = 5", f"limit = 5\n{line}")

    def kill_probe(self, since):
        self.rate[at(since) :] = (0.02 * self.noise(0.3))[at(since) :]

    def clean(self, when, times=10, days=1.0):
        hours = np.arange(len(self.rate) - at(when))
        self.rate[at(when) :] *= 1 + (times - 1) * np.exp(-hours / 24 / days)
        self.declare(f"cleanings = [{day(when)}T{at(when) % 24:02}:00:00]")

    def send(self):
        """An infinite value is a reading that was never logged."""
        series = {key: hourly(values.round(3)) for key, values in self.values.items()}
        self.deliver("all", {key: its.take(~np.isinf(its.value)) for key, its in series.items()})

    def train(self, night):
        self.send()
        self.night(night)
        history = self.training_data()
        for name, spec in self.site.problems.items():
            outcome = quick_train(spec, history, day(night))
            promote(self.layout, outcome.card, outcome.files, outcome.reason)
            self.champions[name] = load_champion(self.layout, name).predictor

    def training_data(self):
        return believed_features(self.site, self.layout, "loop")

    def verdict(self, night):
        self.send()
        given, holding = (self.site, self.layout, "loop", day(night)), self.night(night).alerts
        if self.champions:
            holding += nightly_checks.watch(*given, self.champions).alerts
        issued = nightly_checks.issue(*given, self.champions)
        found, raised = circuit_verdict(*given, issued.outlooks, holding := holding + issued.alerts)
        holding += raised
        holding += verdict_alerts(self.layout, day(night), {"loop": found})
        self.opened, self.closed = reconcile(self.layout, day(night), holding, set())
        self.open = {(alert.kind, alert.subject): alert for alert in open_alerts(self.layout)}
        return found

    def levels(self, *nights):
        return [self.verdict(night).level for night in nights]

    def trains_on(self):
        """The days of the probe that a training would learn from."""
        history = self.training_data()
        return set(np.flatnonzero(np.isfinite(history.column("rate"))).tolist())
