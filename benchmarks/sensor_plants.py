"""Simulated circuits of six kinds, which trouble a virtual sensor in different ways.

Nothing here is measured. Each plant draws its own length, effects and noise from its seed.
"""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

import numpy as np

from benchmarks.cause_plants import LAST_DAY, simulate_tower
from corrocast.config.circuit import ProbedCircuit
from corrocast.config.spec import ProblemSpec
from corrocast.demo.water import SimulationClock, simulate_water
from corrocast.domain.arrays import Floats
from corrocast.domain.history import RATE, History

Plant = tuple[ProblemSpec, History]
Columns = dict[str, Floats]
CELSIUS = {"kind": "temperature", "unit": "degC"}
DECLARED = {"air": CELSIUS, "surface": CELSIUS, "inlet": CELSIUS, "outlet": CELSIUS}


def as_plant(columns: Columns, declared: dict[str, Any] = DECLARED) -> Plant:
    """The columns hold whole days of hours, with NaN in gaps. One of them is `rate`."""
    sensors = {key: declared.get(key, {}) for key in columns if key != RATE}
    circuit = ProbedCircuit.model_validate(
        {"sources": ["log"], "sensors": sensors, "probe": {"unit": "mpy"}}
    )
    units = {key: variable.unit for key, variable in circuit.variables.items()}
    hourly = np.stack([columns[key] for key in units], axis=1).reshape(-1, 24, len(units))
    daily = np.ma.masked_invalid(hourly).mean(axis=1).filled(np.nan)
    spec = ProblemSpec(subject="plant", kind="sensor", declared=circuit, simulated=True)
    return spec, History(LAST_DAY - timedelta(len(daily) - 1), units, daily, hourly)


def _noise(clock: SimulationClock, size: float) -> Floats:
    return size * clock.random.standard_t(5, len(clock.day))


def _cycle(clock: SimulationClock, days: float) -> Floats:
    return np.cos(2 * np.pi * (clock.day / days + clock.random.uniform()))


def _held(values: Floats, hours: int) -> Floats:
    return values[np.arange(len(values)) // hours * hours]


def _loop(clock: SimulationClock) -> Columns:
    """The demo's cooling loop has upsets, lags and an inhibitor that nothing measures."""
    water = simulate_water(clock, intermittent=False)
    return {key: values * np.exp(_noise(clock, 0.01)) for key, values in water.items()}


def _outdoors(clock: SimulationClock) -> Columns:
    """A surface corrodes while it is wet, and salt gathers on it until rain washes it off."""
    random, wander, noon = clock.random, clock.wander, _cycle(clock, 1)
    air = 12 + 9 * _cycle(clock, 365) + 3 * wander(3) + 4 * noon
    rain = clock.episodes(6, (2, 14))
    humidity = np.clip(72 - 13 * noon - 0.5 * (air - 12) + 11 * wander(1.5) + 30 * rain, 15, 100)
    salt = np.exp(0.5 * wander(random.uniform(5, 40)) - 3 * clock.lag(rain, 3))
    wet = clock.lag(1 / (1 + np.exp((random.uniform(75, 90) - humidity) / 4)), 0.06)
    rate = wet * salt * np.exp(0.05 * air + 0.4 * wander(0.3))
    rate *= np.exp(-clock.day / random.uniform(300, 3000))  # Rust protects more as it thickens.
    return {
        "air": air,
        "surface": air + 2 * noon + 0.5 * wander(0.2),
        "humidity": humidity + _noise(clock, 1),
        "conductance": 1 + 50 * wet * salt ** random.uniform() * np.exp(0.5 * wander(1)),
        RATE: np.maximum(rate, 0.01),
    }


def _ageing(clock: SimulationClock) -> Columns:
    """Several sensors see the rate's cause, but each drifts and also answers to the weather."""
    random, wander = clock.random, clock.wander
    air = 15 + 8 * _cycle(clock, 365) + 3 * wander(3) + 3 * _cycle(clock, 1)
    cause = 0.35 * wander(2) + 0.4 * _cycle(clock, 1) + 0.15 * _cycle(clock, 7) + 0.2 * wander(0.1)
    columns = {"air": air, RATE: np.exp(cause + 0.06 * wander(1) + _noise(clock, 0.1))}
    for place in range(random.integers(2, 6)):
        drift = random.uniform(0.05, 0.3) * wander(150) + random.normal(0, 0.25) * clock.day / 365
        seen = cause + drift + random.normal(0, 0.015) * air + 0.12 * wander(1)
        columns[f"cell{place}"] = np.exp(random.uniform(0.3, 1) * seen + _noise(clock, 0.03))
    return columns


def _weak(clock: SimulationClock) -> Columns:
    """Operators move many set points that matter little, and a laboratory's result is held."""
    random, wander = clock.random, clock.wander
    columns = {
        f"setting{place}": _held(wander(random.choice([1, 5, 30])), random.choice([1, 8, 120]))
        + _noise(clock, 0.2)
        for place in range(random.integers(5, 12))
    }
    logs = sum(random.laplace(0, 0.03) * values for values in columns.values())
    logs += 0.2 * wander(1) + random.uniform(0, 0.15) * wander(25) + _noise(clock, 0.15)
    return columns | {RATE: _held(np.exp(logs), random.choice([2, 8, 24]))}


def _logbook(clock: SimulationClock) -> Columns:
    """All is read once a day. Effects bend and drift, the level steps, and some rates are wild."""
    random, wander, shared = clock.random, clock.wander, _cycle(clock, 365)
    bends = [np.positive, np.tanh, np.abs, lambda x: np.maximum(x, 0), np.zeros_like]
    columns, logs = {}, _noise(clock, 0.07) + 0.06 * wander(5)
    for place in range(random.integers(3, 8)):
        values = wander(random.choice([1, 3, 10])) + random.normal() * shared
        effect = random.normal(0, 0.2) * (1 + 0.3 * wander(120))
        logs += effect * bends[random.integers(len(bends))](values)
        columns[f"reading{place}"] = values + _noise(clock, 0.15)
    logs += random.normal(0, 0.2) * (clock.day > random.uniform(0, clock.day[-1]))
    logs += random.normal(size=len(logs)) * (random.uniform(size=len(logs)) < 0.03)
    return {key: _held(values, 24) for key, values in (columns | {RATE: np.exp(logs)}).items()}


KINDS: dict[str, Callable[[SimulationClock], Columns] | None] = {
    "tower": None,
    "loop": _loop,
    "outdoors": _outdoors,
    "ageing": _ageing,
    "weak": _weak,
    "logbook": _logbook,
}


def simulate_plant(kind: str, seed: int) -> Plant:
    random = np.random.default_rng([seed, list(KINDS).index(kind)])
    days = int(np.exp(random.uniform(np.log(90), np.log(600))))
    if (simulate := KINDS[kind]) is None:
        tower = simulate_tower(seed, days)
        return tower.spec, tower.history
    clock = SimulationClock(random, np.arange(days * 24) / 24)
    columns = simulate(clock)
    columns[RATE][clock.episodes(60, (6, 70))] = np.nan
    return as_plant(columns)
