"""The probe is found by its name, wherever its column stands."""

import numpy as np
import pytest

from corrocast.config.circuit import Circuit
from corrocast.datasets.forecast_preprocessors import LastWeek
from corrocast.datasets.problem import pose
from corrocast.domain.history import RATE
from corrocast.inference.predictor import Predictor
from corrocast.models.discovery import find_models
from corrocast.training.cross_validation import fit_pipeline
from tests.support.training import FORECAST, SENSOR, make_history, quick_train

FORECASTERS = {name: own for name, own in find_models().items() if "forecast" in own.preprocessors}


@pytest.fixture
def move_probe(monkeypatch):
    """Gives a function that puts the probe at a place among every circuit's variables."""

    def move(place):
        def variables(circuit):
            pairs = list(circuit.sensors.items())
            pairs.insert(place, (RATE, circuit.probe))
            return dict(pairs)

        monkeypatch.setattr(Circuit, "variables", property(variables))
        assert list(FORECAST.inputs).index(RATE) == place

    return move


def gapped_history():
    history = make_history(45)
    return history.without(RATE, [history.days[day] for day in (9, 20, 21, 40)])


def answers(outcome, history):
    """Gives the figures and warnings with a live probe, a silent one and a dead one."""
    predictor, figures, warnings = Predictor(outcome.card, outcome.files), [], []
    ask = predictor.estimate if outcome.card.spec.kind == "sensor" else predictor.forecast
    for silent in (0, 1, 6):
        own = ask(history.without(RATE, history.days[len(history) - silent :]))
        figures.append([own.rate, own.mean, own.low, own.high, own.extrapolated])
        warnings.append([sorted(each) for each in own.warnings])
    return np.array(figures), warnings


@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize("spec", [SENSOR, FORECAST], ids=["sensor", "forecast"])
def test_training_and_answers_do_not_depend_on_the_probes_place(spec, place, move_probe):
    history, models = gapped_history(), ["hourly_trees", "leading_sensors"]
    usual = quick_train(spec, history, models=models)
    figures, warnings = answers(usual, history)

    move_probe(place)
    history = history.select(FORECAST.input_units)
    moved = quick_train(spec, history, models=models)
    errors = [{e.model: e.score.error for e in own.leaderboard} for own in (usual, moved)]
    assert errors[1] == pytest.approx(errors[0])
    for outcome in (moved, usual):  # The model that was stored before the move still serves.
        own_figures, own_warnings = answers(outcome, history)
        np.testing.assert_allclose(own_figures, figures, rtol=1e-6)
        assert own_warnings == warnings


@pytest.mark.parametrize("name", FORECASTERS)
def test_no_forecaster_depends_on_the_probes_place(name, move_probe):
    history = make_history(45)

    def predicted():
        train = pose(FORECAST, history).whole
        return fit_pipeline(FORECAST, FORECASTERS[name], train).predict(train.cases)

    usual = predicted()
    move_probe(0)
    np.testing.assert_allclose(predicted(), usual, atol=1e-5)


def test_a_network_is_told_which_column_is_the_rate(move_probe):
    move_probe(0)
    train = pose(FORECAST, make_history(45)).whole
    data = LastWeek.fit(FORECAST, train).training_data(FORECAST, train)
    place, centre, scale = data.rate_column
    today = np.log(train.cases.column(RATE))
    np.testing.assert_allclose(centre + scale * data.x[:, -1, place], today, atol=1e-5)
    np.testing.assert_allclose(centre + scale * data.future[..., place], data.y, atol=1e-5)
