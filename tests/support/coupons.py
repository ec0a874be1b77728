"""Coupons as a lab sends them, and a circuit whose stored days need no night to make."""

import numpy as np

from corrocast.domain.history import History, flag_key
from corrocast.flows.judge import circuit_verdict, verdict_alerts
from corrocast.sources.coupons import read_coupons
from corrocast.sources.inbox import ingest
from corrocast.storage.alert_log import open_alerts, reconcile
from corrocast.storage.coupon_files import save_rack
from corrocast.storage.feature_files import save_history
from tests.support.screening import Plant, day
from tests.support.training import wander

HEAD = """
name = "Simulated"
timezone = "UTC"

[sources.plant]
files = "inbox/plant/*.csv"
time = "time"

[sources.rack]
files = "inbox/rack/*.csv"

[circuits.b]
loop = "open"
limit = 3
"""
COUPONS = """
[circuits.b.coupons]
sources = ["rack"]
metal = { column = "alloy" }
rate = { column = "mpy", unit = "mpy" }
period = { start = "in", end = "out" }
"""
SENSORS = """sources = ["plant"]
sensors = { ph = { kind = "ph" }, inlet = { kind = "temperature", unit = "degC" } }
"""
PROBE = SENSORS + 'probe = { unit = "mpy", pitting = "imbalance" }\n'
DAYS = 400


def steel(start, end, rate, alloy="C1010"):
    return alloy, "" if start is None else day(start), "" if end is None else day(end), rate


class Tower(Plant):
    """Its limit is 3 mpy, and any probe reads about 2. Its `values` are by day and hour."""

    def __init__(self, root, keys="", coupons=COUPONS, rest=""):
        super().__init__(root, keys + coupons + rest, HEAD)
        random = np.random.default_rng(0)
        ph, inlet, noise = (wander(random, 24 * DAYS, 0.9).reshape(-1, 24) for _ in range(3))
        self.values = {
            "ph": 8 + 0.1 * ph,
            "inlet": 25 + inlet,
            "rate": 2 + 0.05 * noise,
            "pitting": 0.3 + 0.02 * noise,
        }

    def weigh(self, *rows, name="all", header="alloy,in,out,mpy"):
        lines = [header, *(",".join(map(str, row)) for row in rows)]
        self.write(name, "\n".join(lines) + "\n", "rack")
        ingest(self.site, self.layout)
        save_rack(self.layout, "b", rack := read_coupons(self.site, self.layout, "b").rack)
        return rack.coupons

    def store(self):
        if not (variables := self.site.circuits["b"].variables):
            return
        units = {key: variable.unit for key, variable in variables.items()}
        hourly = np.dstack([self.values[key] for key in units])
        save_history(self.layout, "b", History(day(0), units, hourly.mean(axis=1), hourly))
        flags = dict.fromkeys(map(flag_key, self.site.circuits["b"].probes_by_key or ["rate"]))
        hourly = np.dstack([hourly, np.zeros((DAYS, 24, len(flags)))])
        as_read = History(day(0), units | flags, hourly.mean(axis=1), hourly)
        save_history(self.layout, "b", as_read, as_read=True)

    def verdict(self, night):
        self.store()
        found, raised = circuit_verdict(self.site, self.layout, "b", day(night), {}, [])
        raised += verdict_alerts(self.layout, day(night), {"b": found})
        reconcile(self.layout, day(night), raised, set())
        self.open = {(alert.kind, alert.subject): alert for alert in open_alerts(self.layout)}
        return found

    def levels(self, *nights):
        return [self.verdict(night).level for night in nights]
