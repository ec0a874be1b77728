"""Simulates the rest of a circuit's programme: a copper probe, weekly chemistry and coupons.

These draw their own random numbers, so a circuit's other series are the same without them.
"""

from dataclasses import replace
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from corrocast.demo.loop import SimulatedLoop
from corrocast.demo.water import SimulationClock
from corrocast.domain.arrays import Floats
from corrocast.domain.readings import DAY_MS

_SAMPLING_WEEKDAY, _SAMPLING_TIME = 2, "09:00"  # The lab samples on Wednesday mornings.
_LAB_NOISE = 0.03  # A titration in the field is good to a few percent.
_EXPOSURE_DAYS, _WEIGHING_DAYS = 90, 5  # A coupon's result comes some days after it is pulled.
_COUPON_OVER_PROBE, _COUPON_NOISE = 1.25, 0.06  # A coupon also holds its first, faster days.

_PPM = {"unit": "ppm"}
_LAB = {
    "calcium": {"kind": "calcium_hardness", **_PPM, "target": [300, 800]},
    "alkalinity": {"kind": "alkalinity", **_PPM},
    "chloride": {"kind": "chloride", **_PPM, "target": {"max": 550}},
    "sulfate": {"kind": "sulfate", **_PPM},
    "makeup": {"kind": "makeup_conductivity", "unit": "uS/cm"},
}
_TARGETS = {"ph": [7.6, 8.6], "conductivity": {"max": 4000}}


def _chemistry(clock: SimulationClock, water: dict[str, Floats]) -> dict[str, Floats]:
    """The salts follow the cycles of concentration, and the alkalinity follows the pH."""
    makeup = 650 * np.exp(0.05 * clock.wander(40))
    cycles = water["conductivity"] / makeup
    return {
        "calcium": 115 * cycles * np.exp(0.05 * clock.wander(30)),
        "alkalinity": 130 * 10 ** ((water["ph"] - 8.1) / 1.465),
        "chloride": 75 * cycles * np.exp(0.05 * clock.wander(30)),
        "sulfate": 130 * cycles,
        "makeup": makeup,
    }


def _coupons(clock: SimulationClock, time: pd.Series, rates: dict[str, Floats]) -> pd.DataFrame:
    days, rows = time.dt.date.to_numpy(), []
    pulled = days[-1] - timedelta(_WEIGHING_DAYS)
    while (put_in := pulled - timedelta(_EXPOSURE_DAYS)) >= days[0]:
        for alloy, rate in rates.items():
            mean = rate[(days >= put_in) & (days < pulled)].mean()
            scatter = np.exp(_COUPON_NOISE * clock.random.normal())
            rows.append((alloy, put_in, pulled, round(_COUPON_OVER_PROBE * mean * scatter, 3)))
        pulled = put_in
    return pd.DataFrame(rows[::-1], columns=["alloy", "in", "out", "mpy"])


def with_programme(loop: SimulatedLoop, seed: int) -> tuple[SimulatedLoop, pd.DataFrame]:
    """Gives the circuit with its copper probe, lab results and targets, and its coupons."""
    water, time = loop.water, loop.frame["time"]
    random = np.random.default_rng([seed, "running" in water, 1])
    clock = SimulationClock(random, time.dt.as_unit("ms").astype("int64").to_numpy() / DAY_MS)
    logged = loop.frame.drop(columns="time").notna().any(axis=1).to_numpy()

    def read(true: Floats, noise: float, decimals: int) -> Floats:
        return np.round(true * np.exp(noise * random.normal(size=len(true))), decimals)

    # Oxidising biocide is what attacks copper.
    copper = 0.11 * np.exp(0.0025 * clock.lag(water["orp"] - 620, 0.3) + 0.08 * clock.wander(15))
    columns = {"copper": np.where(logged, read(copper, 0.05, 4), np.nan)}
    wednesdays = time[time.dt.weekday == _SAMPLING_WEEKDAY]
    mornings = wednesdays.index[wednesdays.dt.strftime("%H:%M") == _SAMPLING_TIME]
    sampled = time.index.isin(mornings) & (water.get("running", 1) == 1)
    for key, true in _chemistry(clock, water).items():
        columns[key] = np.where(sampled, read(true, _LAB_NOISE, 0), np.nan)

    sensors: dict[str, Any] = loop.declaration["sensors"] | _LAB
    sensors |= {key: sensors[key] | {"target": target} for key, target in _TARGETS.items()}
    probes = {"copper": {"unit": "mpy", "metal": "copper_alloy"}}
    declaration = loop.declaration | {"probes": probes, "sensors": sensors}
    coupons = _coupons(clock, time, {"C1010": water["rate"], "CDA110": copper})
    return replace(loop, frame=loop.frame.assign(**columns), declaration=declaration), coupons
