"""What every model owes, whatever its kind. A new file in the package is tested by this."""

import sys
from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import corrocast.models
from corrocast.datasets.problem import pose
from corrocast.datasets.sensor_preprocessors import Daily, Lagged
from corrocast.inference.pipeline import Pipeline
from corrocast.inference.predictor import Predictor
from corrocast.models import xgboost
from corrocast.models.discovery import find_models
from corrocast.models.forms.bayesian import KernelObjective
from corrocast.physics import co2
from corrocast.training.cross_validation import fit_pipeline
from tests.support.training import (
    FORECAST,
    RATE,
    SENSOR,
    make_history,
    make_specimens,
    quick_train,
)

MODELS = find_models()
PROBLEMS = {
    "rate": pose(RATE, make_specimens(60)),
    "sensor": pose(SENSOR, make_history(120)),
    "forecast": pose(FORECAST, make_history(120)),
}
SERVED = [(name, kind) for name, model in MODELS.items() for kind in model.preprocessors]


@pytest.fixture(autouse=True)
def one_thread_as_in_training():
    with threadpool_limits(1):
        yield


def sensor_sample(preprocessor=Daily, **changes):
    train = PROBLEMS["sensor"].whole
    return replace(preprocessor.fit(SENSOR, train).training_data(SENSOR, train), **changes)


def test_the_papers_models_and_the_baselines_are_all_there():
    wanted = {
        "sensor": "median linear xgboost dense",
        "forecast": "persistence cnn lstm",
        "rate": "median de_waard linear svr random_forest xgboost cnn_lstm",
    }
    assert {(n, kind) for kind, names in wanted.items() for n in names.split()} <= set(SERVED)


@pytest.mark.parametrize(("name", "kind"), SERVED)
def test_a_model_learns_exports_and_repeats_itself(name, kind):
    problem = PROBLEMS[kind]
    train = problem.whole
    pipeline = fit_pipeline(problem.spec, MODELS[name], train)  # which checks the export
    predicted = pipeline.predict(train.cases)
    assert predicted.shape == train.measured.shape

    truth = np.log(train.measured[:, :1])
    spread = np.nanmean(np.abs(truth - np.nanmedian(truth)))
    assert np.nanmean(np.abs(predicted[:, :1] - truth)) < spread * (
        1.001 if name == "median" else 0.9
    )

    again = fit_pipeline(problem.spec, MODELS[name], train)
    stored = Pipeline.unpack(name, again.pack(name))
    np.testing.assert_array_equal(stored.predict(train.cases), predicted)

    alone = pipeline.predict(train.cases.take(np.array([17])))
    np.testing.assert_allclose(alone, predicted[[17]], atol=1e-5)


def test_a_graph_is_never_given_a_missing_value():
    pipeline = fit_pipeline(SENSOR, MODELS["hourly_trees"], PROBLEMS["sensor"].whole)
    with pytest.raises(FloatingPointError):
        pipeline.run(np.full((1, 12), np.nan))


NEW_MODEL = """
from corrocast.models.estimator import Estimator
from corrocast.models.forms.affine import Affine, least_squares
from corrocast.datasets.lab_preprocessors import Physical

class Twofaced(Affine):
    def predict(self, x):
        return super().predict(x) + 0.01

def fit(data):
    fitted = least_squares(data.x, data.y, 0.1)
    {last_line}

MODEL = Estimator(fit, {{"rate": Physical}})
"""


@pytest.fixture
def add_model(tmp_path, monkeypatch):
    def add(last_line):
        (tmp_path / "newcomer.py").write_text(NEW_MODEL.format(last_line=last_line))
        monkeypatch.setattr(
            corrocast.models, "__path__", [*corrocast.models.__path__, str(tmp_path)]
        )
        return quick_train(RATE, make_specimens(), models=["newcomer", "linear"])

    yield add
    del sys.modules["corrocast.models.newcomer"]


def test_a_new_model_is_one_file(add_model):
    outcome = add_model("return fitted")
    assert outcome.card.model == "newcomer"
    answers = Predictor(outcome.card, outcome.files).rate(make_specimens(seed=1).factors)
    assert np.abs(np.log(answers.rate / make_specimens(seed=1).rate)).mean() < 0.1


@pytest.mark.parametrize(
    ("last_line", "failure"),
    [
        ("raise MemoryError('too large')", "too large"),
        ("return Twofaced(fitted.weights, fitted.offset)", "the export differs"),
    ],
)
def test_a_model_that_fails_is_listed_and_stops_no_other(add_model, last_line, failure):
    outcome = add_model(last_line)
    assert outcome.card.model == "linear"
    assert outcome.leaderboard[-1].model == "newcomer"
    assert failure in outcome.leaderboard[-1].failure


@pytest.mark.parametrize("curved", [False, True])
def test_the_gaussian_process_follows_its_true_gradient(curved):
    data = sensor_sample(Lagged).at_most(40)
    objective = KernelObjective(data, data.y[:, 0] - data.y.mean(), curved)
    logs = objective.usual + np.random.default_rng(0).normal(size=len(objective.usual))
    steps = 1e-5 * np.eye(len(logs))
    measured = [(objective(logs + step)[0] - objective(logs - step)[0]) / 2e-5 for step in steps]
    np.testing.assert_allclose(objective(logs)[1], measured, atol=1e-5)


def test_a_preset_searches_the_published_ranges(monkeypatch):
    monkeypatch.setattr(xgboost, "TRIALS", 2)
    best = xgboost.search(sensor_sample(preset="paper_primary"))
    assert {name: (xgboost.PUBLISHED[name].low, xgboost.PUBLISHED[name].high) for name in best} == {
        "n_estimators": (100, 500),
        "learning_rate": (0.3, 0.5),
        "min_child_weight": (3, 10),
        "reg_alpha": (1, 6),
        "reg_lambda": (1, 6),
        "subsample": (0.5, 1),
    }


def test_de_waard_recovers_a_factor_for_each_material():
    specimens = make_specimens()
    celsius, bar = specimens.factors["temperature"], 10 * specimens.factors["pco2"]
    share = np.where(specimens.factors["material"] == "P110", 0.2, 0.004)
    exact = replace(specimens, rate=share * co2.de_waard(celsius, co2.fugacity(celsius, bar, bar)))
    assert quick_train(RATE, exact, models=["de_waard"]).card.error < 0.002


def test_de_waard_stays_out_of_a_study_without_its_inputs():
    factors = {key: factor for key, factor in RATE.inputs.items() if key != "pco2"}
    spec = RATE.model_copy(update={"declared": RATE.study.model_copy(update={"factors": factors})})
    outcome = quick_train(spec, make_specimens(), models=["de_waard"])
    assert [entry.model for entry in outcome.leaderboard] == ["median"]
