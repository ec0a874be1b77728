"""The virtual sensor against four peers, on simulated plants that it was not developed on.

Each is trained once, and then estimates the last fifth of the plant's days without the probe.
"""

from collections import defaultdict
from statistics import geometric_mean

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBRegressor

from benchmarks.figures import Figure, show
from benchmarks.protocol import Trial
from benchmarks.sensor_plants import KINDS, simulate_plant
from corrocast.domain.arrays import Floats
from corrocast.domain.history import RATE, History

SEEDS = (101, 102)  # The models were chosen on seeds 1 to 4.
TRAINED_SHARE = 0.8
HALF_LIVES_HOURS = (2, 12, 72)


def _peer(model: RegressorMixin, x: Floats, rates: Floats, trained: int) -> Floats:
    """Gives the rates of the rows after the first `trained`."""
    known = np.flatnonzero(np.isfinite(rates[:trained]))
    return np.exp(model.fit(x[known], np.log(rates[known])).predict(x[trained:]))


def peers(history: History, trained: int) -> list[Floats]:
    """Three learn from daily means, and one from the hours and their fading means."""
    boosting = XGBRegressor(n_estimators=150, learning_rate=0.06, max_depth=4, n_jobs=1)
    ridge = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-2, 3, 11)))
    days = pd.DataFrame(history.daily, columns=history.keys)
    rates = days.pop(RATE).to_numpy()
    daily = [
        _peer(model, days.to_numpy(), rates, trained)
        for model in (ridge, RandomForestRegressor(random_state=0), boosting)
    ]
    hours = pd.DataFrame(history.hourly.reshape(-1, len(history.keys)), columns=history.keys)
    rates = hours.pop(RATE).to_numpy()
    x = np.hstack([hours, *(hours.ewm(halflife=half).mean() for half in HALF_LIVES_HOURS)])
    return [*daily, _peer(boosting, x, rates, trained * 24).reshape(-1, 24).mean(axis=1)]


def errors(kind: str, seed: int) -> tuple[float, float, float]:
    """Gives the champion's error, its error without the carried drift, and the best peer's."""
    spec, history = simulate_plant(kind, seed)
    trained, days = int(TRAINED_SHARE * len(history)), history.days
    champion = Trial().champion(spec, history.between(days[0], days[trained - 1]), None)
    answers, measured = champion.estimate(history, days[trained:]), history.column(RATE)[trained:]
    own, steady, *others = (
        float(np.nanmean(np.abs(np.log(rates / measured))))
        for rates in (answers.rate, answers.without_drift().rate, *peers(history, trained))
    )
    return own, steady, min(others)


def measure() -> list[Figure]:
    ratios, gains = defaultdict(list), []
    for kind in KINDS:
        for seed in SEEDS:
            own, steady, best = errors(kind, seed)
            ratios[kind].append(own / best)
            gains.append(own / steady)
    every = [ratio for own in ratios.values() for ratio in own]
    by_kind = ", ".join(f"{kind} {geometric_mean(own):.2f}" for kind, own in ratios.items())
    name = "Virtual sensor's error over the best peer's"
    return [
        Figure(
            f"{name}, {len(every)} simulated plants", geometric_mean(every), None, 0.85, by_kind
        ),
        Figure(f"{name}, the worst of them", max(every), at_most=1.05),
        Figure("Virtual sensor's error with its drift, over without", geometric_mean(gains)),
    ]


if __name__ == "__main__":
    show(measure())
