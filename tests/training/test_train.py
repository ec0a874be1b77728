import os
import pickle
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from corrocast.config.variable import Variable
from corrocast.inference.predictor import Predictor
from corrocast.models.discovery import find_models
from corrocast.records.card import Holdout
from corrocast.training import cross_validation
from corrocast.training.job import Job, as_table, fingerprint
from corrocast.training.model_selection import train
from tests.support.training import (
    FORECAST,
    LAST_DAY,
    QUICK,
    RATE,
    SENSOR,
    make_history,
    make_specimens,
    quick_train,
)

WITHOUT_NETWORKS = [name for name, model in find_models().items() if not model.network]
DAY = timedelta(1)


def scores(outcome):
    return {entry.model: entry.score for entry in outcome.leaderboard}


def assert_sound(answers):
    assert np.isfinite([answers.rate, answers.mean, answers.low, answers.high]).all()
    assert (answers.low >= 0).all()
    assert (answers.low < answers.rate).all()
    assert (answers.rate < answers.high).all()
    assert (answers.rate <= answers.mean).all()


def assert_serves(spec, data, models):
    outcome = train(Job(spec, as_table(spec, data), LAST_DAY), models)
    assert {entry.model: entry.failure for entry in outcome.leaderboard if entry.failure} == {}
    predictor = Predictor(
        outcome.card.model_validate_json(outcome.card.model_dump_json()), outcome.files
    )
    if spec.kind == "rate":
        assert_sound(predictor.rate(data.factors))
    else:
        assert_sound(
            predictor.estimate(data) if spec.kind == "sensor" else predictor.forecast(data)
        )
    return outcome


def blanked(history, days, columns=slice(None), value=np.nan):
    daily, hourly = history.daily.copy(), history.hourly.copy()
    daily[days, columns], hourly[days, :, columns] = value, value
    return replace(history, daily=daily, hourly=hourly)


def test_the_card_tells_what_drives_a_study():
    specimens = make_specimens()
    outcome = quick_train(RATE, specimens, models=["log_linear", "xgboost"])
    card = outcome.card
    assert (card.model, card.skill, card.rows) == ("log_linear", True, 40)
    assert card.fingerprint == fingerprint(RATE, as_table(RATE, specimens))
    assert list(card.drivers) == ["material", "pco2", "temperature", "brine"]
    assert max(card.importances, key=card.importances.get) == "material"
    assert sum(card.importances.values()) == pytest.approx(1)
    assert set(card.leaderboard[0].by) == set(specimens.factors["material"])
    curve = card.curves["pco2"]
    assert np.polyfit(np.log(curve.x), np.log(curve.rate), 1)[0] == pytest.approx(0.4, abs=0.07)
    holdout = Holdout.model_validate_json(outcome.files["holdout.json"])
    assert holdout.measured == specimens.rate.tolist()
    assert np.abs(np.log(holdout.predicted / specimens.rate)).mean() == pytest.approx(card.error)
    assert pickle.loads(pickle.dumps(outcome)) == outcome


def test_a_forecast_is_scored_by_day_ahead():
    by = quick_train(FORECAST, make_history(150)).leaderboard[0].by
    assert list(by) == [f"day {day}" for day in range(1, 8)]
    assert by["day 1"].error < by["day 7"].error


def test_unrelated_inputs_give_no_skill_and_related_ones_do():
    models = [*QUICK, "gaussian_process", "blend"]
    for seed in range(6):
        unrelated = make_history(120, seed, related=False)
        assert not quick_train(SENSOR, unrelated, models=models).card.skill
        assert quick_train(SENSOR, make_history(60, seed)).card.skill


def test_a_folds_labels_change_neither_its_predictions_nor_its_blend():
    history, models = make_history(90), [*QUICK, "gaussian_process", "blend"]
    blend = quick_train(SENSOR, history, models=models).card.model_copy(update={"model": "blend"})
    holdouts = []
    for data in (history, blanked(history, slice(-3, None), -1, 3.0)):
        outcome = quick_train(SENSOR, data, champion=blend, models=models)
        assert outcome.card.model == "blend"
        holdouts.append(Holdout.model_validate_json(outcome.files["holdout.json"]))
    assert holdouts[0].measured != holdouts[1].measured
    assert holdouts[0].predicted == holdouts[1].predicted


@pytest.mark.parametrize("spec", [SENSOR, FORECAST])
def test_the_next_night_refits_each_model_once_and_ends_as_a_first_would(spec, monkeypatch):
    history = make_history(90)
    first = quick_train(spec, history.between(history.first_day, LAST_DAY - DAY))
    afresh = quick_train(spec, history, champion=first.card, memory=first.memory[:-40])
    fits, fit = [], cross_validation.fit_pipeline
    monkeypatch.setattr(
        cross_validation, "fit_pipeline", lambda *given: fits.append(1) or fit(*given)
    )
    second = quick_train(spec, history, champion=first.card, memory=first.memory)
    assert len(fits) == len(second.leaderboard) + (spec is FORECAST)  # and its virtual sensor
    assert (second.files, scores(second)) == (afresh.files, scores(afresh))
    assert second.promote
    assert not quick_train(spec, history, champion=second.card, memory=second.memory).promote


def test_a_corrected_old_reading_reopens_the_folds():
    history = make_history(90)
    corrected = blanked(history, 3, -1, 9.0)
    remembering = quick_train(SENSOR, corrected, memory=quick_train(SENSOR, history).memory)
    assert scores(remembering) == scores(quick_train(SENSOR, corrected))


def test_a_search_starts_from_last_nights_best_unless_a_full_one_is_asked():
    job = Job(SENSOR, as_table(SENSOR, make_history(40)), LAST_DAY)
    first = train(job, ["xgboost"])
    warm = replace(job, memory=first.memory)
    outcomes = [
        first,
        train(warm, ["xgboost"]),
        train(replace(warm, full_search=True), ["xgboost"]),
    ]
    assert [outcome.card.settings["xgboost"]["trials"] for outcome in outcomes] == [10, 3, 10]


def test_the_number_of_cores_changes_nothing(monkeypatch):
    outcomes = []
    for cores in (1, 4):
        monkeypatch.setattr(os, "cpu_count", lambda cores=cores: cores)
        outcomes.append(quick_train(SENSOR, make_history(32), models=[*WITHOUT_NETWORKS, "blend"]))
    assert outcomes[0].memory == outcomes[1].memory
    assert outcomes[0].files == outcomes[1].files


def test_a_changed_sensor_breaks_neither_the_champion_nor_the_next_night():
    history = make_history()
    served = quick_train(SENSOR, history)
    sensors = {"ph": SENSOR.inputs["ph"], "inlet": SENSOR.inputs["inlet"], "oxygen": Variable()}
    circuit = SENSOR.circuit.model_copy(update={"sensors": sensors})
    changed = history.select({key: variable.unit for key, variable in circuit.variables.items()})
    answers = Predictor(served.card, served.files).estimate(changed, [LAST_DAY])
    assert any("turbidity is missing" in warning for warning in answers.warnings[0])
    spec = SENSOR.model_copy(update={"declared": circuit})
    after = quick_train(spec, changed, champion=served.card, memory=served.memory)
    assert after.promote
    assert after.card.skill


def test_labels_that_turn_to_noise_do_not_replace_a_good_champion():
    specimens = make_specimens()
    served = quick_train(RATE, specimens).card
    shuffled = replace(specimens, rate=np.random.default_rng(0).permutation(specimens.rate))
    outcome = quick_train(RATE, shuffled, champion=served)
    assert not outcome.promote
    assert "Check the new data" in outcome.reason


@pytest.mark.parametrize("spec", [RATE, SENSOR, FORECAST], ids=lambda spec: spec.kind)
def test_the_least_data_gives_every_model_a_score(spec):
    data = make_specimens(10) if spec is RATE else make_history(30)
    assert "blend" in scores(assert_serves(spec, data, None))


def factors(specimens, **cells):
    columns = {
        key: np.full(len(specimens), cell, specimens.factors[key].dtype)
        for key, cell in cells.items()
    }
    return replace(specimens, factors=specimens.factors | columns)


AWKWARD_STUDIES = {
    "some zeros": lambda rows: replace(rows, rate=np.where(rows.rate < 0.05, 0, rows.rate)),
    "no noise": lambda rows: replace(rows, rate=rows.factors["pco2"] ** 0.5),
    "only zeros": lambda rows: replace(rows, rate=rows.rate * 0),
    "one group": lambda rows: replace(rows, group=np.full(len(rows), "all", object)),
    "two groups": lambda rows: replace(rows, group=np.array(["a"] + ["b"] * 11, object)),
    "one condition": lambda rows: replace(
        factors(rows, material="P110", temperature=60, pco2=0, brine="field"),
        group=np.full(len(rows), "all", object),
    ),
    "empty columns": lambda rows: factors(rows, pco2=np.nan, brine=None, material=None),
}
AWKWARD_CIRCUITS = {
    "zeros": lambda days: blanked(days, slice(0, None, 3), -1, 0),
    "a flat probe": lambda days: blanked(days, slice(None), -1, 2.0),
    "a flat and an empty sensor": lambda days: blanked(
        blanked(days, slice(None), 0, 7), slice(None), 1
    ),
    "a weekly probe": lambda days: blanked(days, np.arange(len(days)) % 7 > 0, -1),
    "a weekly round": lambda days: blanked(days, np.arange(len(days)) % 7 > 0),
    "a long stop": lambda days: blanked(days, slice(8, 188)),
    "a dead probe": lambda days: blanked(days, slice(30, None), -1),
}


@pytest.mark.parametrize("case", AWKWARD_STUDIES)
def test_awkward_studies(case, monkeypatch):
    monkeypatch.setattr("corrocast.models.xgboost.TRIALS", 2)
    assert_serves(RATE, AWKWARD_STUDIES[case](make_specimens(12)), [*WITHOUT_NETWORKS, "blend"])


@pytest.mark.parametrize("spec", [SENSOR, FORECAST], ids=lambda spec: spec.kind)
@pytest.mark.parametrize("case", AWKWARD_CIRCUITS)
def test_awkward_circuits(case, spec):
    models = [*QUICK, "recent_median", "leading_sensors", "hourly_boosting", "blend"]
    assert_serves(spec, AWKWARD_CIRCUITS[case](make_history(210)), models)


def test_a_probe_alone_can_be_forecast():
    assert_serves(FORECAST, blanked(make_history(40), slice(None), slice(-1)), QUICK)


def test_hourly_models_stay_out_when_readings_are_daily():
    history = make_history(40)
    daily = replace(history, hourly=history.daily[:, None].repeat(24, axis=1))
    assert set(scores(quick_train(SENSOR, daily, models=["hourly_trees"]))) == {"median"}


def test_hourly_fits_see_the_two_hours_that_corrode():
    history = make_history(60)
    random, hourly = np.random.default_rng(0), history.hourly.copy()
    hourly[:, :, 0] = 8 + random.normal(0, 0.5, (60, 1)) * np.sin(np.arange(24) / 24 * 2 * np.pi)
    hourly[:, :, -1] = np.where(hourly[:, :, 0] < 7.7, 20, 1) * random.lognormal(0, 0.02, (60, 24))
    swinging = replace(history, daily=hourly.mean(axis=1), hourly=hourly)
    errors = scores(quick_train(SENSOR, swinging, models=["hourly_boosting", "gaussian_process"]))
    assert errors["hourly_boosting"].error < errors["gaussian_process"].error / 3
