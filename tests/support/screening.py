"""Small simulated circuits with faults planted at known places."""

from datetime import date, timedelta
from zoneinfo import ZoneInfo

import numpy as np
from hypothesis import strategies as st

from corrocast.config.circuit import Circuit
from corrocast.domain.readings import DAY_MS, EVER, HOUR_MS, Flag, Readings
from corrocast.expectations.validation import validate
from corrocast.screening.clock import instant
from corrocast.screening.features import build_history, screen
from corrocast.sources.inbox import ingest
from corrocast.storage.layout import Layout
from corrocast.storage.ruled_site import load_ruled_site

UTC = ZoneInfo("UTC")
FIRST_DAY = date(2023, 1, 1)
START = instant(FIRST_DAY, UTC)
CONDUCTIVITY = {"kind": "conductivity", "unit": "uS/cm"}


def day(offset):
    return FIRST_DAY + timedelta(int(offset))


def circuit_of(sensors=None, probe=None, **more):
    table = {"probe": probe or {"unit": "mpy"}, "sensors": sensors or {"x": {}}, **more}
    return Circuit.model_validate({"sources": ["plant"], **table})


def at_hours(hours, values):
    time = START + np.round(np.asarray(hours, float) * HOUR_MS).astype(np.int64)
    return Readings(time, np.broadcast_to(np.asarray(values, float), len(time)).copy())


def hourly(values):
    return at_hours(np.arange(len(values)), values)


def lively(hours, level=100.0, noise=0.01, seed=0):
    """With a daily swing of three times the noise."""
    swing = 3 * np.sin(np.arange(hours) * 2 * np.pi / 24)
    return level * (1 + noise * (swing + np.random.default_rng(seed).normal(size=hours)))


def flagged(circuit, now=EVER, **readings):
    """By key and flag, the indices of the readings."""
    return {
        key: {Flag(f).name.lower(): np.flatnonzero(flags == f).tolist() for f in set(flags) - {0}}
        for key, flags in screen(circuit, UTC, readings, now).items()
    }


def sensor_flags(values, **declared):
    return flagged(circuit_of({"x": declared}), x=hourly(values))["x"]


def probe_flags(values, **more):
    return flagged(circuit_of(**more), rate=hourly(values))["rate"]


def daily(key, circuit=None, zone=UTC, **readings):
    return build_history(circuit or circuit_of(), zone, readings).column(key)


SITE = """
name = "Simulated"
timezone = "Europe/Madrid"

[sources.plant]
files = "inbox/plant/*.csv"
time = "time"

[circuits.loop]
sources = ["plant"]
probe = { unit = "mpy" }

[circuits.loop.sensors]
"""
TROUBLED_SENSORS = """
x = { kind = "conductivity", unit = "uS/cm", saturates_at = 2150 }
weekly = {}
running = { kind = "running" }
maintenance = { kind = "maintenance" }
"""
TROUBLED_DAYS = 420
FAULTS = ("stuck", "unit", "stop", "floor", "wild", "silence", "cleaning", "status")
troubles = st.lists(
    st.tuples(
        st.sampled_from(FAULTS),
        st.integers(24 * 10, 24 * (TROUBLED_DAYS - 20)),
        st.sampled_from([5, 30, 24 * 9, 24 * 70, 24 * 250]),
    ),
    min_size=2,
    max_size=7,
)


def troubled(faults):
    """Hourly readings, weekly chemistry and states written on change, with long faults."""
    count = 24 * TROUBLED_DAYS
    hours, heard = np.arange(count), np.ones(count, bool)
    x, rate = lively(count, 2000, 0.02), lively(count, 2, 0.03, seed=1)
    running, maintenance = np.ones(count), np.zeros(count)
    x[::701] /= 2
    rate[::977] = -1
    for fault, start, length in faults:
        span = slice(start, start + length)
        match fault:
            case "stuck":
                x[span] = x[start]
            case "unit":
                x[span] /= 1000
            case "stop":
                running[span] = 0
            case "floor":
                rate[span] = 0.05
            case "dead":
                rate[span] /= 200
            case "wild":
                rate[span] = np.random.default_rng(start).uniform(0, 80, len(rate[span]))
            case "silence":
                heard[span] = False
            case "cleaning":
                maintenance[start - 3 : start] = 1
                rate[start:] *= 1 + 3 * np.exp(-hours[: count - start] / 30)
            case "status":
                x[span] = np.nan
    weekly = heard & (hours % 168 == 9)
    readings = {
        "x": at_hours(hours[heard], x[heard]),
        "weekly": at_hours(hours[weekly], lively(count, 50, 0.1, seed=2)[weekly]),
        "rate": at_hours(hours[heard], rate[heard]),
    }
    for key, state in (("running", running), ("maintenance", maintenance)):
        changes = np.flatnonzero(np.diff(state, prepend=-1))
        readings[key] = at_hours(changes, state[changes])
    return readings


class Plant:
    """A site's folder, to deliver files to and to validate as a night does."""

    def __init__(self, root, sensors="x = {}", site=SITE):
        self.root, self.layout = root, Layout(root)
        (root / "inbox" / "plant").mkdir(parents=True)
        (root / "site.toml").write_text(site + sensors)

    @property
    def site(self):
        return load_ruled_site(self.layout)

    def edit(self, old, new):
        text = (self.root / "site.toml").read_text()
        assert old in text
        (self.root / "site.toml").write_text(text.replace(old, new))

    def write(self, name, text, source="plant"):
        path = self.root / "inbox" / source / f"{name}.csv"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return path

    def deliver(self, name, readings, first=-(10**5), stop=10**5, source="plant"):
        """The readings of those days, counted from the first."""
        rows = {}
        for key, every in readings.items():
            some = every.between(START + first * DAY_MS, START + stop * DAY_MS)
            for time, value in zip(some.time.tolist(), some.value.tolist(), strict=True):
                rows.setdefault(time, {})[key] = repr(value) if value == value else "Bad Input"
        lines = [",".join(["time", *readings])]
        for time in sorted(rows):
            stamp = f"{np.datetime64(time // 1000, 's')}Z"
            lines.append(",".join([stamp, *(rows[time].get(key, "") for key in readings)]))
        return self.write(name, "\n".join(lines) + "\n", source)

    def night(self, offset, subject="loop"):
        site = self.site
        return validate(site, self.layout, subject, day(offset), ingest(site, self.layout))

    def alerts(self, offset, subject="loop"):
        return {(a.subject, a.cause): a for a in self.night(offset, subject).alerts}
