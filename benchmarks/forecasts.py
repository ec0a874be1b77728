"""Forecasts on simulated plants of varied kinds, without a plan and with whole and partial ones."""

import numpy as np

from benchmarks.figures import Figure, show
from benchmarks.forecast_plants import simulate_plant
from benchmarks.protocol import Trial
from corrocast.config.spec import HORIZON_DAYS, ProblemSpec
from corrocast.domain.history import RATE, History

SEEDS = range(1000, 1024)  # The forecasters were developed on the seeds under 100.
TRAINED_SHARE = 0.6
MOST_ISSUES = 40
PLANS = ("every sensor and day", "one sensor", "half of the values")


def try_plans(spec: ProblemSpec, history: History, seed: int = 0) -> dict[str, Trial]:
    """Trains once, and forecasts the later days. A plan holds true daily means."""
    start, random = int(TRAINED_SHARE * len(history)), np.random.default_rng(seed)
    past = history.between(history.first_day, history.days[start - 1])
    trials = {name: Trial() for name in ("persistence", "none", *PLANS)}
    baseline = trials["persistence"].champion(spec, past, ())
    champion = trials["none"].champion(spec, past, None)
    sensors = history.select({key: sensor.unit for key, sensor in spec.circuit.sensors.items()})
    issues = random.permutation(np.arange(start - 1, len(history) - HORIZON_DAYS))
    for issue in issues[:MOST_ISSUES]:
        window, ahead = history.window(history.days[issue]), issue + 1 + np.arange(HORIZON_DAYS)
        measured, week = history.column(RATE)[ahead], sensors.daily[ahead]
        trials["persistence"].add(baseline.forecast(window), measured)
        trials["none"].add(champion.forecast(window), measured)
        if count := week.shape[1]:
            one, half = np.arange(count) == random.integers(count), random.random(week.shape) < 0.5
            for name, kept in zip(PLANS, (True, one, half), strict=True):
                trials[name].add(champion.forecast(window, np.where(kept, week, np.nan)), measured)
    return trials


def figures_of(plants: list[dict[str, Trial]]) -> list[Figure]:
    def ratio(name: str, over: str, title: str, target: float) -> Figure:
        ratios = [own[name].error / own[over].error for own in plants if own[name].parts]
        detail = f"{len(ratios)} plants, from {min(ratios):.2f} to {max(ratios):.2f}"
        return Figure(title, float(np.exp(np.log(ratios).mean())), at_most=target, detail=detail)

    figures = [ratio("none", "persistence", "Simulated forecasts: error over the baseline's", 1)]
    for name, target in zip(PLANS, (0.7, 1, 1), strict=True):
        figures.append(ratio(name, "none", f"Simulated plan of {name}: error over none's", target))
        covers = [own[name].coverage for own in plants if own[name].parts]
        detail = f"from {min(covers):.2f} to {max(covers):.2f}"
        title = f"Simulated plan of {name}: cover of the 90% interval"
        figures.append(Figure(title, float(np.mean(covers)), 0.83, 0.97, detail))
    return figures


def measure() -> list[Figure]:
    return figures_of([try_plans(*simulate_plant(seed), seed) for seed in SEEDS])


if __name__ == "__main__":
    show(measure())
