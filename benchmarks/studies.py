"""How does a study's champion compare with the best stock model, on varied simulated studies?

The peers see the declared columns and the log of the rate. The best of them is picked in hindsight
for each study, on the very rows that score it.
"""

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
from xgboost import XGBRegressor

from benchmarks.figures import Figure, show
from benchmarks.protocol import Trial, among
from benchmarks.simulated_studies import simulate
from corrocast.datasets.cases import StudyCases
from corrocast.datasets.lab_preprocessors import Declared
from corrocast.datasets.problem import pose


def error_ratio(seed: int) -> float:
    spec, specimens, unseen = simulate(seed)
    known, test, trial = among(specimens, ~unseen), among(specimens, unseen), Trial()
    answers = trial.champion(spec, known, None).rate(test.factors)
    answered = np.isfinite(answers.rate)  # An impossible input or an unseen level gets no answer.
    trial.add(answers, np.where(answered, test.rate, np.nan))

    whole, test = pose(spec, known).whole, among(test, answered)
    columns = Declared.fit(spec, whole)
    data, asked = columns.training_data(spec, whole), columns.encode(StudyCases(test.factors))
    peers = (
        LinearRegression(),
        RandomForestRegressor(random_state=0),
        XGBRegressor(n_estimators=150, learning_rate=0.08, max_depth=4, subsample=0.8, n_jobs=1),
    )
    logs = [peer.fit(data.x, data.y[:, 0]).predict(asked) for peer in peers]
    misses = np.abs(np.clip(logs, *columns.bounds) - np.log(test.rate))
    return trial.error / float(misses.mean(axis=1).min())


def measure(seeds: range = range(1000, 1021)) -> list[Figure]:
    ratios = np.array([error_ratio(seed) for seed in seeds])
    name = "Simulated studies: the champion's error over the best peer's"
    detail = f"{len(ratios)} studies, of which the champion wins {(ratios < 1).sum()}"
    return [
        Figure(f"{name}, geometric mean", np.exp(np.log(ratios).mean()), None, 0.85, detail),
        Figure(f"{name}, at worst", ratios.max(), at_most=1.05),
    ]


if __name__ == "__main__":
    show(measure())
