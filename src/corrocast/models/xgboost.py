"""XGBoost's settings are found by Bayesian search inside the training rows."""

from collections import Counter

import numpy as np
import optuna
from optuna.distributions import FloatDistribution, IntDistribution
from pydantic import JsonValue

from corrocast.datasets.lab_preprocessors import Declared
from corrocast.datasets.sensor_preprocessors import Daily
from corrocast.models.estimator import Estimator, Fitted, TrainingData
from corrocast.models.forms.boosted import Boosted, boost, matrix

optuna.logging.set_verbosity(optuna.logging.ERROR)

TRIALS, RANDOM_TRIALS, WARM_TRIALS = 10, 4, 2  # Each trial is a fit, and every fold searches.
FOLD_TRIALS = 3  # A circuit's folds only weigh the model, and a longer search there gains little.
SEARCH_ROWS = 3000  # A draw of the rows bounds the cost of a trial.
# These ranges are Tables 2 and 3 of the cooling-water paper, which leaves the rest at defaults.
PUBLISHED = {
    "n_estimators": IntDistribution(100, 500),
    "learning_rate": FloatDistribution(0.3, 0.5),
    "min_child_weight": IntDistribution(3, 10),
    "reg_alpha": FloatDistribution(1, 6),
    "reg_lambda": FloatDistribution(1, 6),
    "subsample": FloatDistribution(0.5, 1),
}
# Four of the six values in Table 2 sit on a bound, so these reach further.
WIDER = {
    "n_estimators": IntDistribution(40, 200, log=True),
    "learning_rate": FloatDistribution(0.03, 0.4, log=True),
    "max_depth": IntDistribution(2, 6),
    "min_child_weight": IntDistribution(1, 12, log=True),
    "reg_alpha": FloatDistribution(0.001, 6, log=True),
    "reg_lambda": FloatDistribution(0.1, 20, log=True),
    "subsample": FloatDistribution(0.5, 1),
    "colsample_bynode": FloatDistribution(0.3, 1),
}


def search(data: TrainingData) -> dict[str, float]:
    """Starts from last night's best when there is one, and then makes only a few new trials."""
    published = data.preset in ("paper_primary", "paper_secondary")
    ranges = PUBLISHED if published else WIDER
    train, validation = data.at_most(SEARCH_ROWS).split()
    rows = matrix(train)
    sampler = optuna.samplers.TPESampler(seed=len(data.x), n_startup_trials=RANDOM_TRIALS)
    study, trials = optuna.create_study(sampler=sampler), TRIALS
    if data.day is not None and not (data.final or published):
        trials = FOLD_TRIALS
    if isinstance(last := data.notes.get("best"), dict) and last.keys() == ranges.keys():
        study.enqueue_trial(last)
        trials = 1 + WARM_TRIALS
    for _ in range(trials):
        trial = study.ask(ranges)
        predicted = boost(rows, trial.params).predict(validation.x)
        study.tell(trial, float(np.abs(predicted - validation.y).mean()))
    data.notes.update(best=study.best_params, trials=trials)
    return dict(study.best_params)


def _importances(fitted: Boosted, inputs: list[str]) -> dict[str, JsonValue]:
    gains: Counter[str] = Counter()
    for column, gain in fitted.booster.get_score(importance_type="total_gain").items():
        gains[inputs[int(column.removeprefix("f"))]] += gain
    return {key: gains[key] / (gains.total() or 1) for key in inputs}


def fit(data: TrainingData) -> Fitted:
    fitted = boost(matrix(data), search(data))
    data.notes["importances"] = _importances(fitted, data.inputs)
    return fitted


MODEL = Estimator(fit, {"sensor": Daily, "rate": Declared})
