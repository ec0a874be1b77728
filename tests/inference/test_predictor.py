import subprocess
import sys
from dataclasses import replace
from datetime import timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from corrocast.domain.errors import CorrocastError, InvalidInput
from corrocast.domain.readings import HOUR_MS, Readings
from corrocast.inference.predictor import Predictor
from corrocast.screening.clock import end_of
from corrocast.screening.evenings import evenings
from tests.support.training import (
    FORECAST,
    LAST_DAY,
    RATE,
    SENSOR,
    make_history,
    make_specimens,
    quick_predictor,
    quick_train,
)

DAY, UTC = timedelta(1), ZoneInfo("UTC")
LONG = make_history(500)
PAST = LONG.between(LONG.first_day, LAST_DAY - 250 * DAY)
USUAL = {"material": "P110", "temperature": 100.0, "pco2": 20.0, "brine": "field"}


@pytest.fixture(scope="module")
def lab():
    return quick_predictor(RATE, make_specimens(80))


@pytest.fixture(scope="module")
def sensor():
    return quick_predictor(SENSOR, PAST)


@pytest.fixture(scope="module")
def forecaster():
    return quick_predictor(FORECAST, PAST)


def rows(*changes):
    filled = [USUAL | change for change in changes]
    return {
        key: np.array([row[key] for row in filled], object if isinstance(cell, str) else float)
        for key, cell in USUAL.items()
    }


def widths(answers):
    return np.log(answers.high / np.maximum(answers.low, 1e-9))


def without(history, key, days=slice(None)):
    daily, hourly, place = history.daily.copy(), history.hourly.copy(), history.keys.index(key)
    daily[days, place] = hourly[days, :, place] = np.nan
    return replace(history, daily=daily, hourly=hourly)


def covered(answers, measured):
    return np.mean((answers.low <= measured) & (measured <= answers.high))


def test_new_specimens_are_covered_and_their_loss_adds_up(lab):
    new = make_specimens(5000, seed=1)
    answers = lab.rate(new.factors)
    assert 0.85 < covered(answers, new.rate) < 0.98
    assert answers.mean.sum() / new.rate.sum() == pytest.approx(1, abs=0.04)
    alone = lab.rate({key: cells[4321:4322] for key, cells in new.factors.items()})
    assert (alone.rate[0], alone.high[0]) == pytest.approx((answers.rate[4321], answers.high[4321]))


def test_outside_the_trained_range_the_interval_widens_and_the_factor_is_named(lab):
    answers = lab.rate(rows({}, {"temperature": 150}, {"temperature": 300}))
    assert answers.warnings[0] == []
    assert answers.warnings[1] == ["temperature is outside the trained range, 60 to 135 degC"]
    assert (np.diff(widths(answers)) > 0.1).all()


@pytest.mark.parametrize("key", ["pco2", "material"])
def test_a_missing_factor_is_named_and_widens_the_interval(lab, key):
    answers = lab.rate(rows({}, {key: None}))
    assert answers.warnings[1] == [f"{key} is missing; a typical value is used"]
    assert widths(answers)[1] > 3 * widths(answers)[0]
    absent = lab.rate({other: cells for other, cells in rows({}).items() if other != key})
    assert absent.rate[0] == pytest.approx(answers.rate[1])


def test_a_steel_without_coupons_is_placed_by_its_chromium(lab):
    answers = lab.rate(
        rows({"material": "P110-3Cr"}, {"material": "5Cr"}, {"material": "P110-9Cr"})
    )
    assert answers.rate[0] > answers.rate[1] > answers.rate[2]
    assert answers.high[1] > answers.rate[0]
    assert answers.warnings[1] == ["material 5Cr has no coupons; predicted from its 5% chromium"]


def test_rows_that_cannot_be_answered_leave_the_others_alone(lab):
    asked = rows(
        {"material": "P111"},
        {"material": " p110", "brine": "FIELD"},
        {"brine": "sea"},
        {"pco2": -1},
        {"temperature": np.inf},
    )
    answers = lab.rate(asked)
    assert np.isnan(answers.rate).tolist() == [True, False, True, True, True]
    assert answers.rate[1] == lab.rate(rows({})).rate[0]
    assert {row: answers.warnings[row][0] for row in (0, 2, 3, 4)} == {
        0: "material: 'P111' is not a declared material; did you mean 'P110'?",
        2: "brine: 'sea' was not seen in training; choose from field, synthetic",
        3: "pco2: -1 MPa is impossible; it must be from 0 to 300 MPa",
        4: "temperature: inf degC is impossible; it must be from -90 to 1700 degC",
    }
    assert answers.warnings[3] == ["pco2: -1 MPa is impossible; it must be from 0 to 300 MPa"]
    assert np.isnan(lab.rate(rows({"pco2": -1})).rate).all()
    assert len(lab.rate(rows())) == 0


def test_every_answer_tells_of_simulated_data_and_of_no_skill():
    spec = SENSOR.model_copy(update={"simulated": True})
    answers = quick_predictor(spec, PAST, models=()).estimate(PAST)
    assert {tuple(warnings) for warnings in answers.warnings} == {
        ("no skill: the model does not beat the baseline beyond noise", "trained on simulated data")
    }


def test_the_virtual_sensor_covers_later_days_and_adds_up_to_the_loss():
    shares = []
    for seed in range(6):
        history = make_history(300, seed)
        predictor = quick_predictor(SENSOR, history.between(history.first_day, history.days[149]))
        answers = predictor.estimate(history, history.days[150:])
        measured = history.column("rate")[150:]
        assert answers.mean.sum() / measured.sum() == pytest.approx(1, abs=0.05)
        shares.append(covered(answers, measured))
    assert 0.85 < np.mean(shares) < 0.96


def test_the_virtual_sensor_never_sees_the_probe(sensor):
    blind = sensor.estimate(without(LONG, "rate"))
    np.testing.assert_array_equal(blind.rate, sensor.estimate(LONG).rate)


@pytest.mark.parametrize("model", ["log_linear", "hourly_boosting"])
def test_a_days_estimate_needs_only_its_own_four_weeks(model):
    history = without(make_history(70), "ph", slice(10, 45))
    predictor = quick_predictor(SENSOR, history, models=[model])
    day = history.days[40]
    alone = predictor.estimate(history.window(day), [day])
    assert alone.rate[0] == pytest.approx(predictor.estimate(history).rate[40], rel=1e-6)


def test_days_without_sensor_values_are_not_estimated(sensor):
    assert sensor.estimate(LONG.between(LAST_DAY, LAST_DAY + 3 * DAY)).dates == [LAST_DAY]
    assert len(sensor.estimate(LONG.between(LAST_DAY + DAY, LAST_DAY + 3 * DAY))) == 0


def test_a_forecast_gives_the_next_seven_days_from_four_weeks(forecaster):
    answers = forecaster.forecast(LONG)
    assert answers.dates == [LAST_DAY + ahead * DAY for ahead in range(1, 8)]
    assert answers.issued == [LAST_DAY] * 7
    assert widths(answers)[6] > widths(answers)[0]
    np.testing.assert_array_equal(forecaster.forecast(LONG.window(LAST_DAY)).rate, answers.rate)


def test_a_forecast_needs_a_week_of_recent_readings(forecaster):
    assert len(forecaster.forecast(LONG.between(LAST_DAY - 6 * DAY, LAST_DAY))) == 7
    for window in (LONG.between(LAST_DAY - 5 * DAY, LAST_DAY), LONG.window(LAST_DAY + 7 * DAY)):
        with pytest.raises(InvalidInput, match="at least 7 days"):
            forecaster.forecast(window)


@pytest.mark.parametrize("silent", [5, 28])
def test_with_a_dead_probe_the_forecast_leans_on_the_virtual_sensor(forecaster, silent):
    live, dead, hits = [], [], []
    for place in range(len(PAST), len(LONG) - 7, 5):
        window, coming = LONG.window(LONG.days[place]), LONG.column("rate")[place + 1 : place + 8]
        answers = forecaster.forecast(without(window, "rate", slice(-silent, None)))
        assert "leans on the virtual sensor" in answers.warnings[0][-1]
        live.append(np.log(forecaster.forecast(window).rate[0] / coming[0]))
        dead.append(np.log(answers.rate[0] / coming[0]))
        hits.append(covered(answers, coming))
    assert np.abs(dead).mean() < 1.3 * np.abs(live).mean()
    assert np.mean(hits) > 0.8


def test_a_forecast_follows_a_rate_beyond_all_that_training_saw(forecaster):
    window = LONG.window(LAST_DAY)
    surge = replace(
        window, daily=window.daily * [1, 1, 1, 100], hourly=window.hourly * [1, 1, 1, 100]
    )
    answers = forecaster.forecast(surge)
    assert answers.rate[0] > 50 * forecaster.forecast(window).rate[0]
    assert any("rate is outside the trained range" in text for text in answers.warnings[0])


@pytest.mark.parametrize("absurd", [1e300, -1e300, 1e-300])
def test_absurd_readings_still_give_finite_answers(sensor, forecaster, absurd):
    window = LONG.window(LAST_DAY)
    window.daily[-2:] = window.hourly[-2:] = absurd
    for answers in (sensor.estimate(window), forecaster.forecast(window)):
        assert np.isfinite([answers.rate, answers.mean, answers.low, answers.high]).all()
        assert "outside the trained range" in answers.warnings[-1][-1]


def test_recent_spikes_widen_the_forecast_and_raise_its_mean(forecaster):
    window = LONG.window(LAST_DAY)
    daily = window.daily.copy()
    daily[8:24:5, -1] *= 25
    calm, spiky = forecaster.forecast(window), forecaster.forecast(replace(window, daily=daily))
    assert (widths(spiky) > 1.5 * widths(calm)).all()
    assert (spiky.mean / spiky.rate > 1.5 * calm.mean / calm.rate).all()


@pytest.fixture
def folder(tmp_path):
    outcome = quick_train(RATE, make_specimens())
    for name, content in (
        outcome.files | {"card.json": outcome.card.model_dump_json().encode()}
    ).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    return tmp_path


@pytest.mark.parametrize("name", ["card.json", "recipe.json", "log_linear.onnx", "log_linear.json"])
def test_a_damaged_or_missing_file_is_refused(folder, name):
    content = bytearray((folder / name).read_bytes())
    content[0 if name == "card.json" else len(content) // 2] ^= 1
    (folder / name).write_bytes(content)
    with pytest.raises(CorrocastError, match="damaged"):
        Predictor.load(folder)
    (folder / name).unlink()
    with pytest.raises(CorrocastError, match="damaged"):
        Predictor.load(folder)


def test_answering_imports_no_training_library(folder):
    script = (
        "import sys, pathlib, numpy\n"
        "from corrocast.inference.predictor import Predictor\n"
        "Predictor.load(pathlib.Path(sys.argv[1])).rate({'pco2': numpy.ones(1)})\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, folder], text=True).split()
    assert "onnxruntime" in loaded
    assert not {"scipy.linalg", "sklearn", "xgboost", "tensorflow", "onnx", "pandas"} & set(loaded)


def test_readings_after_the_issue_date_do_not_change_a_forecast(forecaster):
    stamps = end_of(LAST_DAY, UTC) + HOUR_MS * np.arange(-60 * 24, 0)
    values = LONG.hourly[-60:].reshape(-1, 4).copy()
    issued, forecasts = LAST_DAY - 10 * DAY, []
    for factor in (1, 1.5):
        values[-240:] *= factor
        readings = {key: Readings(stamps, values[:, n]) for n, key in enumerate(LONG.keys)}
        (before, *_), (after, *_) = evenings(
            FORECAST.circuit, UTC, readings, [issued, issued + DAY]
        )
        forecasts.append([forecaster.forecast(window).high.tolist() for window in (before, after)])
    assert forecasts[0][0] == forecasts[1][0]
    assert forecasts[0][1] != forecasts[1][1]


def test_a_row_outside_the_range_untested_or_mostly_empty_is_no_evidence(lab):
    empty = dict.fromkeys(USUAL)
    doubted = [{"temperature": 136}, {"material": "5Cr"}, {"material": None}, empty, {"pco2": -1}]
    answers = lab.rate(rows({}, {"brine": None}, {"temperature": 135}, *doubted))
    assert answers.extrapolated.tolist() == [False] * 3 + [True] * len(doubted)


def test_an_empty_row_is_no_evidence_to_a_model_that_ignores_its_inputs():
    specimens = make_specimens()
    specimens.factors["material"][:] = "P110"
    answers = quick_predictor(RATE, specimens, models=()).rate(rows({}, dict.fromkeys(USUAL)))
    assert answers.extrapolated.tolist() == [False, True]


def upset(key, value, days=slice(-5, None), hours=slice(None), history=PAST):
    window = history.window(history.last_day)
    hourly = window.hourly.copy()
    hourly[days, hours, window.keys.index(key)] = value
    return replace(window, daily=hourly.mean(axis=1), hourly=hourly)


def test_acid_with_a_dead_probe_shows_in_the_interval_and_the_warning(sensor, forecaster):
    windows = [without(upset("ph", ph), "rate", slice(-10, None)) for ph in (8, 5, 3)]
    for usual, sour, acid in (map(sensor.estimate, windows), map(forecaster.forecast, windows)):
        assert [answers.extrapolated[-1] for answers in (usual, sour, acid)] == [False, True, True]
        assert acid.high[-1] > 3 * sour.high[-1] > 15 * usual.high[-1]
        assert any("ph is 3, so far outside the trained" in text for text in acid.warnings[-1])


def test_a_new_high_by_a_hair_keeps_its_band(sensor):
    top = sensor.card.ranges["inlet"].high
    hair, heat = (sensor.estimate(upset("inlet", top + more)) for more in (0.3, 4))
    assert hair.warnings[-1][0].startswith("inlet is at the edge of the trained range")
    assert (hair.extrapolated[-1], heat.extrapolated[-1]) == (False, True)


def test_ordinary_days_seldom_lose_their_band(sensor):
    assert sensor.estimate(LONG, LONG.days[len(PAST) :]).extrapolated.mean() < 0.05


def test_a_lost_dose_is_outside_however_wide_its_range():
    history = PAST.between(PAST.last_day - 60 * DAY, PAST.last_day)
    hourly = history.hourly.copy()
    hourly[:, :, 2] = np.resize([2, 50, 100], len(history))[:, None]
    history = replace(history, daily=hourly.mean(axis=1), hourly=hourly)
    answers = quick_predictor(SENSOR, history).estimate(upset("turbidity", 0, history=history))
    assert answers.extrapolated[-6:].tolist() == [False] + [True] * 5


@pytest.mark.parametrize(
    ("window", "when"),
    [
        (upset("ph", 3, slice(-6, -1)), "in the last days"),
        (without(upset("ph", 6.5, -2), "ph", -1), "in the last days"),
        (upset("ph", 5.5, -1, slice(3, 6)), "for some hours"),
    ],
)
def test_an_upset_that_the_days_mean_does_not_show_is_outside_too(sensor, window, when):
    answers = sensor.estimate(window)
    assert answers.extrapolated[-1]
    assert answers.warnings[-1][-1].startswith("ph was outside the trained range")
    assert answers.warnings[-1][-1].endswith(when)


@pytest.mark.parametrize(
    ("lost", "estimate", "forecast"),
    [
        (["turbidity"], False, False),
        (["ph"], True, False),
        (["inlet", "turbidity"], True, False),
        (["rate"], False, False),
        (["rate", "ph"], True, True),
    ],
)
def test_days_without_the_inputs_that_matter_are_no_evidence(
    sensor, forecaster, lost, estimate, forecast
):
    window = PAST.window(PAST.last_day)
    for key in lost:
        window = without(window, key, slice(-5, None))
    assert sensor.estimate(window).extrapolated[-1] == estimate
    assert forecaster.forecast(window).extrapolated.tolist() == [forecast] * 7


def test_a_rate_that_is_cut_off_though_each_input_is_in_range_says_so():
    specimens = make_specimens(80)
    heat, pco2 = specimens.factors["temperature"], specimens.factors["pco2"]
    pco2[:] = (140 - heat) / 2 + np.random.default_rng(1).uniform(0, 8, 80)
    specimens = replace(specimens, rate=np.exp((heat - 140) / 10 + pco2 / 5))
    answers = quick_predictor(RATE, specimens).rate(rows({}, {"temperature": 130, "pco2": 40}))
    assert answers.extrapolated.tolist() == [False, True]
    assert answers.warnings[1][-1].startswith("the rate is far above any in training")
