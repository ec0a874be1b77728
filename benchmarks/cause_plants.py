"""Simulated cooling towers whose true causes are known. Nothing here is measured.

Each plant draws its own forms, lags and nuisances. The effects model shares none of this code, and
cannot express all of it: there are delays, two-part lags and an interaction.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from corrocast.config.circuit import ProbedCircuit
from corrocast.config.spec import ProblemSpec
from corrocast.demo.water import SimulationClock
from corrocast.domain.history import History

LAST_DAY = date(2026, 12, 31)
PPM = {"unit": "ppm"}
SENSORS = {
    "ph": {"kind": "ph"},
    "dose": {"kind": "inhibitor", "unit": "ppb"},
    "conductivity": {"kind": "conductivity", "unit": "uS/cm"},
    "inlet": {"kind": "temperature", "unit": "degC"},
    "outlet": {"kind": "temperature", "unit": "degC"},
    "orp": {"kind": "orp", "unit": "mV"},
    "flow": {"kind": "flow", "unit": "m3/h"},
    "turbidity": {},  # It is irrelevant.
    "level": {},  # It is irrelevant, and tightly controlled.
    "analyser": {},  # It reads iron, which follows the rate, under a name that does not say so.
    "chloride": {"kind": "chloride", **PPM},
    "calcium": {"kind": "calcium_hardness", **PPM},
    "makeup": {"kind": "makeup_conductivity", "unit": "uS/cm"},
}
# Each sensor measures one of the true causes, or none.
CAUSE_OF = {"conductivity": "cycles", "chloride": "cycles", "calcium": "cycles"}
CAUSE_OF |= {"inlet": "heat", "outlet": "heat"} | {
    key: key for key in ("ph", "dose", "orp", "flow")
}
# A unit of each cause is so much of each of its sensors.
WORTH = {"conductivity": 520.0, "chloride": 80.0, "calcium": 125.0}


@dataclass(frozen=True)
class Tower:
    spec: ProblemSpec
    history: History
    forms: dict[str, Callable]  # Each gives a cause's lasting part of ln(rate).
    crossing: float  # Heat makes a low pH worse by this much.
    causes: dict[str, np.ndarray]  # These are the causes' true daily means.
    parts: dict[str, np.ndarray]  # These are their daily parts of ln(rate), with their lags.
    drift: np.ndarray  # This is the daily part that nothing measures.
    rates: np.ndarray  # These are the true daily rates.

    def log_rate(self, causes: dict[str, float]) -> float:
        """Gives the true lasting ln(rate), without the drift."""
        both = self.crossing * (8 - causes["ph"]) * (causes["heat"] - 30)
        return np.log(2) + both + sum(form(causes[key]) for key, form in self.forms.items())

    def moved(self, day: int, steps: dict[str, float]) -> dict[str, float]:
        """Gives a day's causes once those sensors have moved by so much."""
        causes = {key: values[day] for key, values in self.causes.items()}
        for key, step in steps.items():
            if key in CAUSE_OF:
                causes[CAUSE_OF[key]] += step / WORTH.get(key, 1)
        return causes


def _forms(random: np.random.Generator) -> dict[str, Callable]:
    a, b, c, d, e, f = random.uniform(0.6, 1.4, 6)
    edge = random.uniform(7.6, 8.0)
    choices = {
        "ph": [
            lambda x: -0.9 * a * (x - 8),
            lambda x: 1.3 * a * np.logaddexp(0, 8 * (edge - x)) / 8,
            lambda x: np.log(0.7 + 0.3 * 10 ** (0.7 * a * (8 - x))),
        ],
        "dose": [
            lambda x: -1.1 * b * np.log(x / 100),
            lambda x: np.log(0.4 + 2.4 / (1 + 3 * (x / 100) ** (2.5 * b))),
            lambda x: 0.022 * b * np.maximum(90 - x, 0),
        ],
        "cycles": [lambda x: 0.7 * c * np.log(x / 4), lambda x: np.log(1 + 0.17 * c * (x - 4))],
        "heat": [
            lambda x: 2400 * d * (1 / 303 - 1 / (273 + x)),
            lambda x: 0.3 * d * np.tanh((x - 30) / 9),
        ],
        "orp": [
            lambda x: 0 * x,
            lambda x: 0.0016 * e * (x - 450),
            lambda x: 0.003 * e * np.maximum(x - 480, 0),
        ],
        "flow": [
            lambda x: 0 * x,
            lambda x: 0.4 * f * np.log(x / 40),
            lambda x: 1.2 * f * np.maximum(1 - x / 36, 0),
        ],
    }
    return {key: forms[random.integers(len(forms))] for key, forms in choices.items()}


def _causes(clock: SimulationClock) -> dict[str, np.ndarray]:
    random, wander = clock.random, clock.wander
    summer = -np.cos(2 * np.pi * (clock.day / 365 + random.uniform()))

    def upsets(every: float, hours: tuple[float, float], lag: float) -> np.ndarray:
        return clock.lag(clock.episodes(every, hours), lag) * np.exp(0.2 * wander(20))

    control = random.choice([0.02, 0.08, 0.15])  # Some plants hold their pH very tightly.
    cycles = 4 * np.exp(0.08 * wander(10) + random.uniform(0, 0.12) * summer)
    return {
        "ph": 8 + control * wander(4) + 0.02 * wander(0.1) - upsets(90, (10, 60), 0.1),
        "dose": 100 * np.exp(0.06 * wander(5) - 0.75 * upsets(90, (36, 120), 0.6)),
        "cycles": cycles * (1 + 0.7 * upsets(200, (96, 200), 1.5)),
        "heat": 30 + 5 * summer + 1.8 * wander(4) - 1.2 * np.cos(2 * np.pi * clock.day),
        "orp": 450 + 25 * wander(2) + 230 * upsets(120, (12, 60), 0.1),
        "flow": 40 * np.exp(0.05 * wander(6) - 0.6 * upsets(250, (24, 90), 0.05)),
    }


def _delayed(clock: SimulationClock, part: np.ndarray) -> np.ndarray:
    lag, late = clock.random.choice([0.05, 0.15, 0.5, 1.2, 2.5]), clock.random.choice([0, 0, 0.3])
    delay = clock.random.integers(0, 5)
    part = np.append(np.full(delay, part[0]), part[: len(part) - delay])
    return (1 - late) * clock.lag(part, lag) + late * clock.lag(part, 4)


def _read(clock: SimulationClock, causes: dict[str, np.ndarray], rate: np.ndarray) -> np.ndarray:
    """Gives each sensor's hours, and then the probe's."""
    random, wander, hours = clock.random, clock.wander, len(rate)

    def noisy(true: np.ndarray, share: float) -> np.ndarray:
        return true * np.exp(share * random.normal(size=hours))

    def weekly(true: np.ndarray, share: float) -> np.ndarray:
        return noisy(true, share)[np.arange(hours) // 168 * 168]

    iron = 0.1 * clock.lag(rate, random.choice([0.1, 0.5])) * np.exp(0.04 * wander(3))
    read = {key: noisy(causes[key], 0.003) for key in ("ph", "dose", "orp", "flow")}
    read |= {
        "conductivity": noisy(WORTH["conductivity"] * causes["cycles"], 0.005),
        "inlet": noisy(causes["heat"] - 8 + 0.6 * wander(3), 0.004),
        "outlet": noisy(causes["heat"], 0.004),
        "turbidity": 8 * np.exp(0.4 * wander(random.choice([2, 10, 40]))),
        "level": 70 + 0.1 * wander(1),
        "analyser": weekly(iron, 0.06) if random.uniform() < 0.5 else noisy(iron, 0.05),
        "makeup": weekly(np.full(hours, WORTH["conductivity"]), 0.02),
    }
    read |= {key: weekly(WORTH[key] * causes["cycles"], 0.04) for key in ("chloride", "calcium")}
    table = np.stack([*(read[key] for key in SENSORS), noisy(rate, 0.06)], axis=1)
    table[clock.episodes(60, (6, 70)), -1] = np.nan
    return table.reshape(-1, 24, len(SENSORS) + 1)


def simulate_tower(seed: int, days: int | None = None) -> Tower:
    random = np.random.default_rng(seed)
    days = days or int(random.integers(200, 730))
    clock = SimulationClock(random, np.arange(days * 24) / 24)
    forms, causes, crossing = _forms(random), _causes(clock), random.choice([0, 0.012])
    parts = {key: _delayed(clock, form(causes[key])) for key, form in forms.items()}
    parts["ph"] += crossing * clock.lag((8 - causes["ph"]) * (causes["heat"] - 30), 0.15)
    drift = random.uniform(0.03, 0.12) * clock.wander(random.choice([6, 20, 60]))
    drift += 0.02 * clock.wander(1)
    rate = 2 * np.exp(drift + sum(parts.values()))
    hourly = _read(clock, causes, rate)
    daily = np.ma.masked_invalid(hourly).mean(axis=1).filled(np.nan)

    def by_day(values: np.ndarray) -> np.ndarray:
        return values.reshape(-1, 24).mean(axis=1)

    declared = {"sources": ["log"], "loop": "open", "metal": "carbon_steel", "sensors": SENSORS}
    limit = round(float(np.median(rate) * random.uniform(1.3, 1.7)), 1)
    circuit = ProbedCircuit.model_validate(declared | {"probe": {"unit": "mpy"}, "limit": limit})
    units = {key: variable.unit for key, variable in circuit.variables.items()}
    return Tower(
        ProblemSpec(subject="tower", kind="sensor", declared=circuit, simulated=True),
        History(LAST_DAY - timedelta(days - 1), units, daily, hourly),
        forms,
        crossing,
        {key: by_day(values) for key, values in causes.items()},
        {key: np.log(by_day(np.exp(part))) for key, part in parts.items()},
        by_day(drift),
        by_day(rate),
    )
