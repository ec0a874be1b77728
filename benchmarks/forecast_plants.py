"""Simulated plants of varied kinds, on which forecasts are tried. Nothing here is measured.

Each seed draws its own memory, noise, working week, upsets and gaps, and the share of the rate that
the sensors explain. The forecasters share none of this code.
"""

from datetime import timedelta

import numpy as np

from benchmarks.cause_plants import LAST_DAY, simulate_tower
from corrocast.config.circuit import ProbedCircuit
from corrocast.config.spec import ProblemSpec
from corrocast.demo.water import SimulationClock
from corrocast.domain.arrays import Floats
from corrocast.domain.history import History


def as_plant(hourly: Floats, name: str = "plant") -> tuple[ProblemSpec, History]:
    """Takes (days, 24, columns), with the probe last. The sensors are declared without kinds."""
    sensors: dict[str, object] = {f"x{place}": {} for place in range(hourly.shape[2] - 1)}
    declared = {"sources": ["log"], "sensors": sensors, "probe": {"unit": "mpy"}}
    circuit = ProbedCircuit.model_validate(declared)
    units = {key: variable.unit for key, variable in circuit.variables.items()}
    daily = np.ma.masked_invalid(hourly).mean(axis=1).filled(np.nan)
    return (
        ProblemSpec(subject=name, kind="forecast", declared=circuit, simulated=True),
        History(LAST_DAY - timedelta(len(daily) - 1), units, daily, hourly),
    )


def _process(clock: SimulationClock) -> Floats:
    """Draws an input that wanders, steps between set points, or follows the working week."""
    random, day = clock.random, clock.day
    signal = clock.wander(np.exp(random.uniform(-0.7, 2.5)))
    signal += random.uniform(0, 0.8) * clock.wander(40)
    signal += random.uniform(0, 1) * np.cos(2 * np.pi * (day + random.uniform()))
    kind = random.integers(5)
    if kind == 0:
        campaign = np.cumsum(random.uniform(size=len(day)) < clock.step / random.uniform(4, 40))
        signal = 0.3 * signal + random.normal(size=campaign[-1] + 1)[campaign]
    elif kind == 1:
        signal -= random.uniform(0.5, 3) * ((day + random.integers(7)) % 7 < random.integers(1, 3))
    elif kind == 2:
        signal += random.uniform(1, 2) * np.cos(2 * np.pi * (day / 365 + random.uniform()))
    return np.asarray((signal - signal.mean()) / signal.std())


def simulate_plant(seed: int) -> tuple[ProblemSpec, History]:
    """Every fourth plant is a cooling tower, and the others are processes of no stated kind."""
    random = np.random.default_rng([seed, 7])
    days = int(np.exp(random.uniform(np.log(90), np.log(500))))
    if seed % 4 == 0:
        tower = simulate_tower(seed, days)
        return tower.spec.model_copy(update={"kind": "forecast"}), tower.history
    clock = SimulationClock(random, np.arange(days * 24) / 24)
    shared, count = _process(clock), int(random.integers(2, 8))
    inputs = [_process(clock) + random.uniform(-1, 1) * shared for _ in range(count)]
    shapes = [lambda x: x, np.tanh, lambda x: np.logaddexp(0, 3 * x) / 3, lambda x: x + x**2 / 5]
    caused = sum(
        random.normal()
        * 0.6**place
        * clock.lag(shapes[random.integers(4)](own), random.choice([0.05, 0.2, 1, 3]))
        for place, own in enumerate(inputs)
    )
    logs = caused / np.std(caused) + random.uniform(0.1, 0.8) * _process(clock)
    logs += random.uniform(0, 0.6) * clock.wander(0.3)
    logs += random.choice([0, 2, 4]) * clock.lag(clock.episodes(30, (4, 48)), 0.2)
    rate = np.exp(random.uniform(0.15, 1) * logs)
    if random.uniform() < 0.25:  # This probe rests at its limit of detection.
        rate = np.maximum(rate, np.quantile(rate, random.uniform(0.3, 0.7)))
    read = [own + random.uniform(0, 0.4) * clock.wander(random.choice([0.2, 60])) for own in inputs]
    table = np.stack([*read, rate * np.exp(0.05 * random.normal(size=len(rate)))], axis=1)
    table[clock.episodes(70, (6, 120)), -1] = np.nan
    return as_plant(table.reshape(days, 24, -1))
