"""Scores the peers on the real sites, under the folds and the error that Corrocast is held to.

It imports nothing of Corrocast, because the peers need an environment of their own:

    python -m venv peers && peers/bin/pip install -r benchmarks/peers-requirements.txt
    peers/bin/python benchmarks/peers.py SITE_FOLDER [PEER ...]
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

HORIZON = 7
LEARNING_SECONDS = {"daily": 20, "hourly": 40}  # AutoGluon has so long for each fold.
HALF_LIVES_HOURS = (2, 12, 72)
PUBLISHED_XGBOOST = {  # These are the cooling-water paper's settings for its primary circuit.
    "n_estimators": 500,
    "learning_rate": 0.3,
    "min_child_weight": 3,
    "reg_alpha": 1.3444,
    "reg_lambda": 6.0,
    "subsample": 0.73063,
}

Regressor = Callable[[pd.DataFrame, pd.Series, pd.DataFrame], np.ndarray]
Forecaster = Callable[[list[np.ndarray]], np.ndarray]


def _stock(make: Callable[[], object]) -> Regressor:
    """These learn the rate itself, as in the papers. The other peers learn its log."""

    def regress(x: pd.DataFrame, y: pd.Series, test: pd.DataFrame) -> np.ndarray:
        from sklearn.impute import SimpleImputer
        from sklearn.pipeline import make_pipeline

        x = pd.get_dummies(x, dtype=float)
        test = pd.get_dummies(test, dtype=float).reindex(columns=x.columns, fill_value=0)
        model = make_pipeline(SimpleImputer(strategy="median"), make()).fit(x, np.exp(y))
        return np.log(np.maximum(model.predict(test), np.exp(y.min())))

    return regress


def autogluon(x: pd.DataFrame, y: pd.Series, test: pd.DataFrame, rows: str = "daily") -> np.ndarray:
    from autogluon.tabular import TabularPredictor

    with tempfile.TemporaryDirectory() as folder:
        predictor = TabularPredictor("rate", "regression", "mae", folder, verbosity=0)
        predictor.fit(x.assign(rate=y), time_limit=LEARNING_SECONDS[rows])
        return predictor.predict(test).to_numpy()


def regressors() -> dict[str, Regressor]:
    from sklearn.dummy import DummyRegressor
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.linear_model import LinearRegression
    from xgboost import XGBRegressor

    return {
        "median": _stock(partial(DummyRegressor, strategy="median")),
        "linear": _stock(LinearRegression),
        "random_forest": _stock(partial(RandomForestRegressor, random_state=0)),
        "xgboost": _stock(partial(XGBRegressor, **PUBLISHED_XGBOOST)),
        "autogluon": autogluon,
    }


def _statistical(name: str, pasts: list[np.ndarray]) -> np.ndarray:
    from statsforecast import models

    model = getattr(models, name)().fit(pasts[0])
    return np.array([model.forward(past, HORIZON)["mean"] for past in pasts])


@cache
def _chronos_2() -> object:
    from chronos import Chronos2Pipeline

    return Chronos2Pipeline.from_pretrained("amazon/chronos-2")


def _chronos(pasts: list[np.ndarray]) -> np.ndarray:
    medians, _ = _chronos_2().predict_quantiles(pasts, HORIZON, quantile_levels=[0.5])
    return np.array([median.numpy().ravel() for median in medians])


FORECASTERS: dict[str, Forecaster] = {
    "persistence": lambda pasts: np.array([past[-1:].repeat(HORIZON) for past in pasts]),
    "auto_ets": partial(_statistical, "AutoETS"),
    "auto_arima": partial(_statistical, "AutoARIMA"),
    "chronos_2": _chronos,
}


def _misses(predicted: np.ndarray, measured: pd.Series, trained: pd.Series) -> np.ndarray:
    """All are ln(rate). No prediction is under the lowest training value."""
    return np.abs(np.maximum(predicted, trained.min()) - np.asarray(measured)).ravel()


def _forward(days: pd.DataFrame) -> Iterator[tuple[pd.Series, pd.Series]]:
    for fold in sorted(days.fold[days.fold >= 0].unique()):
        yield days.fold < fold, days.fold == fold


def tabular_error(regress: Regressor, rows: pd.DataFrame, in_time: bool) -> float:
    x, y = rows.drop(columns=["rate", "fold", "group"], errors="ignore"), np.log(rows.rate)
    held_out = ((rows.fold != fold, rows.fold == fold) for fold in rows.fold.unique())
    misses = [
        _misses(regress(x[train], y[train], x[test]), y[test], y[train])
        for train, test in (_forward(rows) if in_time else held_out)
    ]
    return float(np.concatenate(misses).mean())


def hourly_error(readings: pd.DataFrame, days: pd.DataFrame) -> float:
    """AutoGluon learns from hourly means and their fading means, and is averaged to the day."""
    hours = readings.resample("h").mean()
    sensors = hours.drop(columns=["rate", "fold"])
    fading = [sensors.ewm(halflife=h).mean().add_suffix(f"_{h}") for h in HALF_LIVES_HOURS]
    read = hours.rate > 0
    x, y, misses = pd.concat([sensors, *fading], axis=1)[read], np.log(hours.rate[read]), []
    for train, test in _forward(hours[read]):
        rates = pd.Series(np.exp(autogluon(x[train], y[train], x[test], "hourly")), x[test].index)
        daily = np.log(rates.resample("D").mean().dropna())
        trained = np.log(days.rate[: daily.index[0]].iloc[:-1])
        misses.append(_misses(daily.to_numpy(), np.log(days.rate[daily.index]), trained))
    return float(np.concatenate(misses).mean())


def forecast_error(forecast: Forecaster, days: pd.DataFrame) -> float:
    y, misses = np.log(days.rate).asfreq("D"), []
    for train, test in _forward(days):
        first, last = y.index.get_indexer(days.index[test][[0, -1]])
        issues = range(first, min(last, len(y) - HORIZON) + 1)
        ahead = np.array([y.iloc[day : day + HORIZON] for day in issues])
        predicted = forecast([y.ffill().to_numpy()[:day] for day in issues])
        misses.append(_misses(predicted, ahead, np.log(days.rate[train])))
    return float(np.nanmean(np.concatenate(misses)))


def trials(folder: Path) -> Iterator[tuple[str, str, Callable[[], float]]]:
    """Gives each problem's kind, a peer's name and the call that scores it."""
    rows = pd.read_csv(next(folder.glob("inbox/*.csv")))
    if "time" not in rows:
        for name, regress in regressors().items():
            yield "rate", name, partial(tabular_error, regress, rows, False)
        return
    readings = rows.drop(columns="time").set_index(pd.to_datetime(rows.time))
    days = readings.resample("D").mean().dropna(subset="rate")
    for name, regress in regressors().items():
        yield "sensor", name, partial(tabular_error, regress, days, True)
    yield "sensor", "autogluon_hourly", partial(hourly_error, readings, days)
    for name, forecast in FORECASTERS.items():
        yield "forecast", name, partial(forecast_error, forecast, days)


if __name__ == "__main__":
    site, *wanted = sys.argv[1:]
    for kind, peer, error in trials(Path(site)):
        if not wanted or peer in wanted:
            print(f"{Path(site).name}/{kind}\t{peer}\t{error():.3f}", flush=True)
