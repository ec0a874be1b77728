"""False alarms and caught steps of the drift check, on simulated circuits.

Each has 8 sensors with daily AR(1) noise, a yearly season and two years of history, and an
estimated rate that follows them. Sigma is the noise's, about the seasonal mean.
"""

from datetime import date

import numpy as np
import pandas as pd
from evidently.legacy.calculations.stattests.registry import get_stattest
from evidently.legacy.core import ColumnType
from scipy.signal import lfilter

from benchmarks.figures import Figure, show
from corrocast.monitoring.expected_level import SETTLING
from corrocast.monitoring.shifts import follow
from corrocast.physics.wall import YEAR

SENSORS, HISTORY, MONTH, MONTHS, WITHIN = 8, 730, 30, 6, 14
FIRST_DAY = date(2023, 1, 1)


def sensor(random: np.random.Generator, memory: float, days: int) -> np.ndarray:
    shocks = random.normal(size=days + 200) * np.sqrt(1 - memory**2)
    angle = 2 * np.pi * (np.arange(days) / YEAR + random.uniform())
    return lfilter([1], [1, -memory], shocks)[200:] + random.uniform(1, 4) * np.sin(angle)


def openings(daily: np.ndarray) -> list[int]:
    """The nights after the history, counted from 0, on which a nightly run opens an alert."""
    course = follow(FIRST_DAY, daily, SENSORS + 1)
    shifts = [*(shift for shift, _ in course.ended), *course.accepted, course.shift]
    nights = [shift.found + SETTLING - HISTORY for shift in shifts if shift]
    return [night for night in nights if night >= 0]


def by_default(daily: np.ndarray, end: int) -> bool:
    """Evidently's own choice of test and threshold, on the month before `end`."""
    reference, current = pd.Series(daily[: end - MONTH]), pd.Series(daily[end - MONTH : end])
    test = get_stattest(reference, current, ColumnType.Numerical, None)
    return bool(test(reference, current, ColumnType.Numerical, None).drifted)


def false_alarms(memory: float, seeds: range, at_most: float) -> list[Figure]:
    ours = theirs = 0
    for seed in seeds:
        random = np.random.default_rng(seed)
        sensors = [sensor(random, memory, HISTORY + MONTHS * MONTH) for _ in range(SENSORS)]
        estimated = np.exp(random.normal(0, 0.05, SENSORS) @ np.array(sensors))
        ours += len(
            {night // MONTH for daily in [*sensors, estimated] for night in openings(daily)}
        )
        ends = HISTORY + MONTH * np.arange(1, MONTHS + 1)
        theirs += sum(any(by_default(daily, end) for daily in sensors) for end in ends)
    months = len(seeds) * MONTHS
    name = f"Drift-free circuit-months with an alert, AR {memory}"
    return [
        Figure(name, ours / months, at_most=at_most, detail=f"{ours} of {months}, tested nightly"),
        Figure(f"{name}, Evidently's defaults", theirs / months, detail="tested once a month"),
    ]


def caught(memory: float, size: float, seeds: range, at_least: float | None) -> list[Figure]:
    ours = theirs = 0
    for seed in seeds:
        random = np.random.default_rng(seed)
        daily = sensor(random, memory, HISTORY + WITHIN)
        daily[HISTORY:] += size * random.choice([-1, 1])
        ours += bool(openings(daily))
        theirs += by_default(daily, len(daily))
    name = f"Lasting {size}σ steps caught within {WITHIN} days, AR {memory}"
    return [
        Figure(name, ours / len(seeds), at_least, detail=f"{ours} of {len(seeds)} simulated steps"),
        Figure(
            f"{name}, Evidently's defaults", theirs / len(seeds), detail="false alarms included"
        ),
    ]


def measure(first_seed: int = 1000, circuits: int = 50) -> list[Figure]:
    def seeds(count: int) -> range:
        return range(first_seed, first_seed + count)

    return [
        *false_alarms(0.8, seeds(circuits), at_most=0.05),
        *caught(0.8, 3, seeds(6 * circuits), at_least=0.9),
        *caught(0.8, 2, seeds(2 * circuits), at_least=None),
        *false_alarms(0.95, seeds(circuits), at_most=0.1),
        *caught(0.95, 3, seeds(2 * circuits), at_least=None),
        *caught(0.95, 2, seeds(2 * circuits), at_least=None),
    ]


if __name__ == "__main__":
    show(measure())
