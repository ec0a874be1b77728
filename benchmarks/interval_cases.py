"""Simulated studies and plants whose errors are hard to foresee. Nothing here is measured.

Each seed draws its own size, design, shapes and noise, with no regard to what any model can fit.
"""

from datetime import date, timedelta

import numpy as np

from corrocast.config.circuit import ProbedCircuit
from corrocast.config.spec import ProblemKind, ProblemSpec
from corrocast.config.study import Study
from corrocast.demo.water import SimulationClock
from corrocast.domain.arrays import Floats
from corrocast.domain.history import History
from corrocast.domain.specimens import Specimens

LAST_DAY = date(2026, 12, 31)
NEW_ROWS = 300  # A study's cover is measured on so many further specimens.
SHAPES = (  # Each takes a factor that runs from about 0 to 1.
    lambda x: x,
    lambda x: x**2,
    lambda x: np.log1p(9 * np.abs(x)) / 2.3,
    lambda x: np.tanh(4 * x - 2) / 2,
    lambda x: 2 * np.maximum(x - 0.6, 0),
    lambda x: x - 2.5 * np.maximum(x - 0.7, 0),
)


def _effects(random: np.random.Generator, x: Floats, size: float) -> Floats:
    """The first column matters most, and raises the rate."""
    count = x.shape[1]
    weights = size * np.r_[1, random.uniform(-0.8, 0.8, count - 1) * 0.8 ** np.arange(count - 1)]
    parts = [SHAPES[random.integers(len(SHAPES))](column) for column in x.T]
    return weights @ parts + random.choice([0, 0.8]) * size * (x[:, 0] - 0.5) * (x[:, 1] - 0.5)


def simulate_study(seed: int) -> tuple[ProblemSpec, Specimens, int]:
    """Also gives the number of rows that were tested. The rest are new conditions."""
    random = np.random.default_rng(seed)
    conditions, repeats = int(random.choice([20, 30, 60, 150])), int(random.choice([1, 1, 3]))
    count, factors = conditions + NEW_ROWS, int(random.integers(2, 7))
    designs = (
        lambda: random.uniform(size=count),
        lambda: random.beta(1.5, 4, count) * 1.4,
        lambda: random.integers(0, 6, count) / 5,
    )
    x = np.stack([designs[random.integers(len(designs))]() for _ in range(factors)], axis=1)
    steel = random.integers(0, random.choice([1, 1, 3]), count)
    logs = _effects(random, x, random.uniform(0.7, 3)) + random.normal(0, 1, 3)[steel]
    noise = random.choice([0.04, 0.1, 0.25]) * np.exp(random.choice([0, 0, 1.5]) * (x[:, 1] - 0.5))
    logs += noise * random.standard_t(random.choice([3, 30]), count)
    rows = np.r_[np.arange(conditions).repeat(repeats), conditions:count]
    rate = np.exp(logs[rows] + noise[rows] / 2 * random.normal(size=len(rows)))
    rate += random.choice([0, 0.05]) * np.median(rate) * np.abs(random.normal(size=len(rows)))
    columns = {
        "temperature": 20 + 100 * x[rows, 0],
        "steel": np.array([*"ABC"], object)[steel[rows]],
    }
    columns |= {f"factor{place}": 1 + 9 * x[rows, place] for place in range(1, factors)}
    declared = {key: {} for key in columns} | {"steel": {"kind": "category"}}
    if random.uniform() < 0.5:
        declared["temperature"] = {"kind": "temperature", "unit": "degC"}
    study = Study.model_validate(
        {"sources": ["lab"], "rate": {"unit": "mm/y"}, "factors": declared}
    )
    spec = ProblemSpec(subject="study", kind="rate", declared=study, simulated=True)
    return spec, Specimens(columns, rate, rows.astype(str).astype(object)), conditions * repeats


def daily_plant(kind: ProblemKind, daily: Floats) -> tuple[ProblemSpec, History]:
    """Takes a column for each sensor, and then the probe's."""
    sensors = {f"sensor{place}": {} for place in range(daily.shape[1] - 1)}
    circuit = ProbedCircuit.model_validate(
        {"sources": ["log"], "sensors": sensors, "probe": {"unit": "mpy"}}
    )
    units = {key: variable.unit for key, variable in circuit.variables.items()}
    hourly = daily[:, None].repeat(24, axis=1)
    history = History(LAST_DAY - timedelta(len(daily) - 1), units, daily, hourly)
    return ProblemSpec(subject="plant", kind=kind, declared=circuit, simulated=True), history


def simulate_plant(kind: ProblemKind, seed: int) -> tuple[ProblemSpec, History]:
    """The noise may follow the seasons or come in spells, and the probe may drift or rest."""
    random = np.random.default_rng(seed)
    days = int(random.choice([100, 180, 400, 700]))
    clock = SimulationClock(random, np.arange(days * 24) / 24)

    def wander(*memories: float) -> Floats:
        return clock.wander(random.choice(memories))[::24]

    season = np.cos(2 * np.pi * (np.arange(days) / 365 + random.uniform()))
    x = np.stack(
        [
            0.5 + random.choice([0, 0.1, 0.3]) * season + 0.12 * wander(1, 3, 10)
            for _ in range(random.integers(2, 7))
        ],
        axis=1,
    )
    noise = random.choice([0.04, 0.1, 0.25]) * np.exp(
        random.choice([0, 0.5]) * season + random.choice([0, 0.4]) * wander(10, 40)
    )
    logs = _effects(random, x, random.uniform(0.7, 3))
    logs += noise * random.standard_t(random.choice([3, 30]), days)
    logs += noise.mean() * random.choice([0.3, 0.7, 1.2]) * wander(3, 15, 60)
    logs = np.maximum(logs, np.quantile(logs, random.choice([0, 0, 0, 0.3])))
    logs[random.uniform(size=days) < random.choice([0, 0.15])] = np.nan
    return daily_plant(kind, np.c_[10 + 10 * x, np.exp(logs)])
