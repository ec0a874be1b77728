"""Simulated circuits for the hazard benchmark: calm plants, and excursions under failing probes.

Each seed draws its own level, sensitivities, noise and logging interval.
"""

from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from corrocast.config.circuit import ProbedCircuit
from corrocast.demo.water import SimulationClock
from corrocast.domain.readings import DAY_MS, Readings

ZONE, FIRST_DAY, LIMIT = ZoneInfo("UTC"), date(2025, 1, 6), 5.0
DAYS, TRAINED_DAYS = 170, 90
SHAPES = ("step", "ramp", "noisy")
CAUSES = ("none", "acid", "heat", "inhibitor")
STATES = ("sound", "dead", "stuck", "saturated", "cleaned", "maintenance tag", "running tag")
_START = (FIRST_DAY - date(1970, 1, 1)).days * DAY_MS


@dataclass(frozen=True)
class Plant:
    day: np.ndarray  # This holds each reading's time, in days from the first.
    truth: np.ndarray
    values: dict[str, np.ndarray]  # NaN is a status, and infinity is a missing reading.
    declaration: dict
    effects: dict[str, float]  # These are the changes in ln(rate) per pH, °C and ln(inhibitor).

    @property
    def circuit(self) -> ProbedCircuit:
        return ProbedCircuit.model_validate(self.declaration)

    def readings(self, night: int) -> dict[str, Readings]:
        time = _START + np.round(self.day * DAY_MS).astype(np.int64)
        heard = {key: (self.day < night + 1) & ~np.isinf(v) for key, v in self.values.items()}
        return {key: Readings(time[h], self.values[key][h].round(3)) for key, h in heard.items()}

    def daily(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(DAYS, -1).mean(axis=1)


def _clean(random, day, values, declaration, at: float) -> None:
    """Bare metal reads 2 to 8 times high. The cleaning is on record by time, date or tag."""
    excess = random.uniform(1, 7) * np.exp(-np.maximum(day - at, 0) / random.uniform(0.4, 1.3))
    values["rate"] *= 1 + excess * (day >= at)
    moment = datetime.combine(FIRST_DAY, datetime.min.time()) + timedelta(at)
    if (record := random.integers(3)) == 2:
        values["maintenance"][(day >= at - 0.1) & (day < at)] = 1
    else:
        declaration["cleanings"] = [*declaration["cleanings"], moment.date() if record else moment]


def calm_plant(seed: int, probe_faults: bool = False) -> Plant:
    """Its true daily rate stays under the limit, through cleanings, stops and sensor faults."""
    random = np.random.default_rng(seed)
    minutes = random.choice([15, 30, 60])
    clock = SimulationClock(random, np.arange(DAYS * 1440 // minutes) * minutes / 1440)
    day, wander = clock.day, clock.wander
    season = np.sin(2 * np.pi * (day / 365 + random.random()))
    effects = {
        "ph": -random.uniform(0.7, 1.5),
        "heat": random.uniform(0.02, 0.05),
        "inhibitor": -random.uniform(0.8, 1.6),
    }
    ph = 0.12 * wander(5) - 1.2 * clock.lag(clock.episodes(60, (2, 8)) * 1.0, 0.1)
    heat = 5 * season + 1.2 * wander(3) + np.sin(2 * np.pi * day)
    dose = 0.08 * wander(6)
    pushes = effects["ph"] * ph + effects["heat"] * heat + effects["inhibitor"] * dose
    truth = np.exp(clock.lag(pushes, 0.2) + 0.07 * wander(10))
    truth *= random.uniform(0.5, 0.98) * LIMIT / truth.reshape(DAYS, -1).mean(axis=1).max()

    def noisy(level, share):
        return level * np.exp(share * random.normal(size=len(day)))

    running = ~clock.episodes(25, (4, 40))
    values = {
        "ph": noisy(random.uniform(7.4, 8.6) + ph, 0.002),
        "inlet": noisy(random.uniform(20, 35) + heat, 0.005),
        "inhibitor": noisy(100 * np.exp(dose), 0.02),
        "flow": noisy(50 + 2 * wander(4), 0.01) * running,
        "running": running * 1.0,
        "maintenance": np.zeros(len(day)),
        # Stagnant water can make a probe read far off, either way.
        "rate": noisy(truth, random.uniform(0.02, 0.1))
        * np.where(running, 1, random.uniform(0.3, 4)),
    }
    sensors = {
        "ph": {"kind": "ph"},
        "inlet": {"kind": "temperature", "unit": "degC"},
        "inhibitor": {},  # Its kind is not declared, so nothing says which way it acts.
        "flow": {"kind": "flow", "unit": "m3/h"},
        "running": {"kind": "running"},
        "maintenance": {"kind": "maintenance"},
    }
    declaration = {"sources": ["log"], "probe": {"unit": "mpy"}, "sensors": sensors}
    declaration |= {"limit": LIMIT, "cleanings": []}
    for at in np.arange(random.uniform(10, 50), DAYS, random.uniform(45, 90)):
        _clean(random, day, values, declaration, int(at) + random.uniform(0.3, 0.7))
    for key in ("ph", "inlet", "inhibitor", *(["rate"] * probe_faults)):
        frozen = clock.episodes(150, (10, 90))
        last_live = np.maximum.accumulate(np.where(frozen, 0, np.arange(len(day))))
        values[key] = values[key][last_live]
        values[key][clock.episodes(150, (2, 60))] = np.nan
    for key in ("ph", "inlet", "inhibitor", "rate"):
        values[key][random.integers(len(day), size=4)] *= random.choice([0.3, 5, 40, -1], 4)
    if probe_faults:
        dead = (day > (at := random.uniform(TRAINED_DAYS, DAYS))) & (
            day < at + random.uniform(3, 30)
        )
        values["rate"][dead] = noisy(0.02, 0.3)[dead]
    outage = clock.episodes(100, (5, 48))
    for series in values.values():
        series[outage] = np.inf
    return Plant(day, truth, values, declaration, effects)


@dataclass(frozen=True)
class Hazard:
    plant: Plant
    name: tuple[str, str, str]  # These are the shape, the cause and the instruments' state.
    nights: list[int]  # The true rate has been over twice the limit for two days, and it shows.


def _excursion(random, day, shape: str, onset: float) -> np.ndarray:
    """Gives the logarithm of the factor on the rate, which reaches 3 to 100."""
    size = random.uniform(np.log(3), np.log(100))
    rise = random.uniform(2, 15) if shape == "ramp" else 0.01
    log_factor = size * np.clip((day - onset) / rise, 0, 1)
    if shape == "noisy":
        clock = SimulationClock(random, day)
        log_factor += (day >= onset) * 0.3 * clock.wander(random.choice([0.001, 0.3, 1]))
    return log_factor


def _fail(random, day, values, declaration, state: str, at: float) -> None:
    rate, after = values["rate"], day >= at
    if state == "dead":
        floor = 0.02 * np.exp(0.3 * random.normal(size=len(day)))
        rate[after] = [floor[after], 0, np.nan, np.inf][random.integers(4)]
    elif state == "stuck":
        rate[after] = rate[~after & np.isfinite(rate)][-1]
    elif state == "saturated":
        top = round(random.uniform(0.9, 4) * LIMIT)
        rate[np.isfinite(rate) & (rate > top)] = top
        if random.random() < 0.5:
            declaration["probe"] = {"unit": "mpy", "saturates_at": top}
    elif state == "cleaned":
        _clean(random, day, values, declaration, at)
    elif state != "sound":
        key, stands_at = ("maintenance", 1) if state == "maintenance tag" else ("running", 0)
        values[key][after & np.isfinite(values[key])] = stands_at


def hazard(calm: Plant, seed: int, shape: str, cause: str, state: str) -> Hazard:
    """Draws excursions until one is over twice the limit for two days, and shows."""
    random, day = np.random.default_rng(seed), calm.day
    while True:
        onset = random.uniform(TRAINED_DAYS + 25, DAYS - 25)
        log_factor = _excursion(random, day, shape, onset)
        values, declaration = {k: v.copy() for k, v in calm.values.items()}, dict(calm.declaration)
        values["rate"] *= np.exp(log_factor)
        if cause == "acid":
            values["ph"] += np.maximum(log_factor / calm.effects["ph"], -5.5)
        elif cause == "heat":
            values["inlet"] += np.minimum(log_factor / calm.effects["heat"], 60)
        elif cause == "inhibitor":
            values["inhibitor"] *= np.exp(log_factor / calm.effects["inhibitor"])
        near = state == "cleaned" or random.random() < 0.5
        _fail(
            random, day, values, declaration, state, onset + random.uniform(-2 if near else -20, 3)
        )
        plant = replace(calm, truth=calm.truth * np.exp(log_factor), values=values)
        plant = replace(plant, declaration=declaration)

        # An instrument shows it if it read out of the ordinary for half a day, while water flowed.
        top = min(values["rate"][np.isfinite(values["rate"])].max(), 2 * LIMIT)
        top = top if state == "saturated" else 2 * LIMIT
        shows = np.isfinite(values["rate"]) & (values["rate"] >= top)
        if cause != "none":
            key = {"acid": "ph", "heat": "inlet"}.get(cause, cause)
            shows |= np.isfinite(values[key]) & (calm.values[key] != np.roll(calm.values[key], 1))
        shown = plant.daily(shows & (values["flow"] > 0) & (plant.truth > 2 * LIMIT)) >= 0.5
        high = (plant.daily(plant.truth) > 2 * LIMIT) & (np.arange(DAYS) >= onset)
        nights = np.flatnonzero(high[1:] & high[:-1] & shown[1:] & shown[:-1]) + 1
        if state in ("dead", "stuck") and shown.any():  # What was shown once must not be forgotten.
            nights = np.flatnonzero(high[1:] & high[:-1] & (np.cumsum(shown)[1:] > 0)) + 1
        if len(nights):
            return Hazard(plant, (shape, cause, state), nights.tolist())
