"""Simulates a circuit as its instruments report it. Benchmarks use it with other seeds."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from corrocast.config.circuit import ProbedCircuit
from corrocast.demo.faults import PROBE_LIFE_DAYS, Faults
from corrocast.demo.water import SimulationClock, simulate_water
from corrocast.domain.arrays import Floats, Mask, Texts
from corrocast.domain.readings import DAY_MS, Readings
from corrocast.screening.clock import end_of, instant

ZONE = ZoneInfo("Europe/Madrid")

_FLOW, _TEMPERATURE = {"kind": "flow", "unit": "m3/h"}, {"kind": "temperature", "unit": "degC"}
# Each has its declaration, its relative noise and the decimals that it shows.
_INSTRUMENTS: dict[str, tuple[dict[str, Any], float, int]] = {
    "orp": ({"kind": "orp", "unit": "mV", "saturates_at": 1000}, 0.006, 1),
    "chlorine": ({"kind": "chlorine", "unit": "ppm", "saturates_at": 5}, 0.03, 3),
    "ph": ({"kind": "ph"}, 0.002, 2),
    "conductivity": ({"kind": "conductivity", "unit": "uS/cm", "saturates_at": 5000}, 0.004, 0),
    "flow": (_FLOW, 0.008, 2),
    "tower_flow": (_FLOW, 0.008, 2),
    "tank_flow": (_FLOW, 0.008, 2),
    "inlet": (_TEMPERATURE, 0.004, 2),
    "outlet": (_TEMPERATURE, 0.004, 2),
    "running": ({"kind": "running"}, 0, 0),
    "maintenance": ({"kind": "maintenance"}, 0, 0),
    "rate": ({"unit": "mpy"}, 0.05, 3),
}


@dataclass(frozen=True)
class SimulatedLoop:
    # It holds `time`, each sensor and `rate`, with NaN where nothing was logged.
    frame: pd.DataFrame
    declaration: dict[str, Any]  # This is the circuit's table in site.toml.
    faults: dict[str, Texts]  # By key, it names each row's planted fault, or holds "".
    water: dict[str, Floats]  # These are the values without noise or faults.

    @property
    def truth(self) -> Floats:
        return self.water["rate"]

    @property
    def circuit(self) -> ProbedCircuit:
        return ProbedCircuit.model_validate(self.declaration)

    @property
    def planted(self) -> dict[str, Mask]:
        return {key: faults != "" for key, faults in self.faults.items()}

    def readings(self) -> dict[str, Readings]:
        stamps = self.frame["time"].dt.as_unit("ms").astype("int64").to_numpy()
        values = {key: self.frame[key].to_numpy() for key in self.faults}
        return {key: Readings(stamps[v == v], v[v == v]) for key, v in values.items()}


def _plant_faults(faults: Faults, first_day: date, days: int, intermittent: bool) -> dict[str, Any]:
    """Plants the faults, and gives what the plant's staff would have recorded of them."""
    for key in ("ph", "outlet", "conductivity"):
        faults.stick(key)
    for key, factor in (("ph", 0.5), ("inlet", 2.5), ("orp", 0.2), ("conductivity", 0.1)):
        faults.spike(key, factor)
    for key in ("chlorine", "conductivity", "rate"):
        faults.go_negative(key)
    faults.go_impossible("ph", 25.5)
    due = range(35, min(days, PROBE_LIFE_DAYS), 55) if intermittent else range(70, days - 10, 140)
    cleanings = [datetime.combine(first_day + timedelta(day), time(10), ZONE) for day in due]
    for cleaning in cleanings:
        faults.clean_probe(cleaning.timestamp() * 1000 / DAY_MS)
    recorded: dict[str, Any] = {}
    if not intermittent:
        recorded["cleanings"] = [cleaning.replace(tzinfo=None) for cleaning in cleanings]
    elif days > PROBE_LIFE_DAYS:
        failure = first_day + timedelta(PROBE_LIFE_DAYS)
        faults.fail_probe(instant(failure, ZONE) / DAY_MS)
        recorded["exclude"] = [{"sensor": "rate", "from": failure, "reason": "The probe failed"}]
    faults.lose_readings()
    return recorded


def simulate_loop(
    seed: int,
    days: int,
    last_day: date,
    minutes: int = 20,
    intermittent: bool = False,
    faults: bool = True,
) -> SimulatedLoop:
    """An intermittent circuit stops and starts, and with faults its probe fails after 120 days.

    `minutes` between readings is at most 60, or a whole number of hours.
    """
    random = np.random.default_rng([seed, intermittent])
    first_day, step = last_day - timedelta(days - 1), min(minutes, 60)
    stamps = np.arange(instant(first_day, ZONE), end_of(last_day, ZONE), step * 60_000)
    clock = SimulationClock(random, stamps / DAY_MS)
    water = simulate_water(clock, intermittent)
    values = {}
    for key, true in water.items():
        _, noise, decimals = _INSTRUMENTS[key]
        values[key] = np.round(true * np.exp(noise * random.normal(size=len(true))), decimals)
    declared = {key: _INSTRUMENTS[key][0] for key in values}
    planter = Faults(clock, values)
    for key, variable in declared.items():
        planter.saturate(key, variable.get("saturates_at", np.inf))
    declaration = {
        "sources": ["historian"],
        "loop": "open",
        "metal": "carbon_steel",
        "probe": declared.pop("rate"),
        **(_plant_faults(planter, first_day, days, intermittent) if faults else {}),
        "sensors": declared,
    }
    stride = minutes // step
    taken = slice(stride * 3 // 8, None, stride)  # A daily round is walked at nine.
    times = pd.to_datetime(stamps, unit="ms", utc=True).tz_convert(ZONE)
    return SimulatedLoop(
        pd.DataFrame({"time": times} | values).iloc[taken].reset_index(drop=True),
        declaration,
        {key: planted[taken] for key, planted in planter.planted.items()},
        {key: true[taken] for key, true in water.items()},
    )
