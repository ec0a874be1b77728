"""Intervals follow the misses of issued predictions, whoever asks."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from corrocast.api.answering import Answerer
from corrocast.inference.adaptation import (
    LEAST_FACTOR,
    MOST_FACTOR,
    Adaptation,
    save_adaptation,
)
from corrocast.inference.champion import load_champion
from corrocast.monitoring.issued import adapt_intervals, record
from corrocast.services.bundle import _gather
from corrocast.services.registry import pin, rollback
from corrocast.storage.derived import check_caches
from corrocast.storage.layout import Layout
from tests.support.monitoring import Plant, ago, changed
from tests.support.service import FORECAST, SENSOR, new_site, readings, train
from tests.support.training import LAST_DAY, make_history, quick_predictor
from tests.support.training import SENSOR as SENSOR_SPEC

CALM = make_history(120)
TODAY = LAST_DAY.toordinal()


def after(missed, versions=None, last=TODAY):
    days = np.arange(last - len(missed), last) + 1
    versions = np.ones(len(days)) if versions is None else np.array(versions, float)
    return Adaptation.of(days, versions, np.array(missed, float))


def factor(adaptation, day=TODAY, version=1):
    return adaptation.after(np.array([day]), version).item()


@pytest.mark.parametrize(("scale", "uncorrected"), [(0.85, 0.95), (1, 0.9), (2, 0.59)])
def test_the_cover_comes_back_towards_nine_in_ten(scale, uncorrected):
    errors, missed = np.abs(np.random.default_rng(0).normal(0, scale, 500)), []
    for error in errors:
        missed.append(error > 1.645 * factor(after(missed[-120:])))
    assert np.mean(errors < 1.645) == pytest.approx(uncorrected, abs=0.04)
    assert 0.8 < 1 - np.mean(missed) < 0.94


def test_it_is_quick_to_widen_slow_to_narrow_and_bounded():
    assert factor(after([1] * 3)) > 1.45
    assert factor(after([1] * 3 + [0] * 7)) > 1.2
    assert (factor(after([1] * 99)), factor(after([0] * 99))) == (MOST_FACTOR, LEAST_FACTOR)


def test_a_silent_probe_ends_a_narrowing_and_keeps_a_widening():
    assert factor(after([0] * 30), TODAY + 6) < 1 == factor(after([0] * 30), TODAY + 7)
    assert factor(after([1] * 3), TODAY + 400) == factor(after([1] * 3))


def test_a_newer_versions_success_narrows_no_older_one():
    assert factor(after([0] * 30, range(1, 31)), version=31) < 1
    assert factor(after([0] * 30, range(1, 31)), version=12) == 1
    assert factor(after([0] * 31, [*range(1, 31), 12]), version=12) > 0.98


@pytest.fixture(scope="module")
def sensor():
    return quick_predictor(SENSOR_SPEC, CALM)


def ratios(sensor, adaptation, history=CALM):
    sensor.adaptation = Adaptation()
    plain = sensor.estimate(history)
    sensor.adaptation = adaptation
    adapted = sensor.estimate(history)
    np.testing.assert_array_equal([plain.rate, plain.mean], [adapted.rate, adapted.mean])
    return adapted.high / plain.high


def test_a_days_estimate_knows_only_the_misses_before_it(sensor):
    wider = ratios(sensor, after([1, 1], last=TODAY - 1)) > 1
    assert wider.tolist() == [False] * 118 + [True] * 2


@pytest.mark.parametrize("change", [lambda ph: ph - 3, lambda ph: ph * np.nan])
def test_a_doubted_answer_is_never_narrowed(sensor, change):
    doubted = changed(CALM, "ph", LAST_DAY, change)
    *_, usual, today = ratios(sensor, after([0] * 30, [0] * 30), doubted)
    assert usual < today == 1


def test_a_record_in_another_unit_does_not_count(sensor):
    held = after([0] * 30, [0] * 30)
    assert ratios(sensor, held.model_copy(update={"unit": "mpy"}))[-1] < 1
    assert ratios(sensor, held.model_copy(update={"unit": "mm/y"}))[-1] == 1


def test_a_night_widens_both_problems_after_misses_and_says_so(tmp_path):
    plant = Plant(tmp_path)
    noise = np.exp(np.resize([0.6, -0.6], (10, 1)))
    wild = changed(
        CALM, "rate", ago(CALM, 9), lambda rate: (rate.T * noise.T).T.reshape(rate.shape)
    )
    plant.night(wild, ago(CALM, 10))
    assert not load_champion(plant.layout, SENSOR).predictor.adaptation.days
    plant.night(wild, LAST_DAY)
    for problem in (SENSOR, FORECAST):
        assert factor(plant.champions[problem].adaptation) > 2
    warnings = plant.champions[FORECAST].forecast(wild).warnings[0]
    assert "recent intervals have often missed, so this one is wider" in warnings


def test_a_corrected_probe_takes_its_misses_back(tmp_path):
    layout = new_site(tmp_path)
    train(layout, SENSOR)
    predictor = load_champion(layout, SENSOR).predictor
    answers = predictor.estimate(CALM, CALM.days[-5:])
    record(layout, predictor.card, [replace(answers, low=answers.low / 2, high=answers.high * 2)])
    factors = []
    for history in (changed(CALM, "rate", ago(CALM, 4), lambda rate: rate * 50), CALM):
        adapt_intervals(layout, predictor.card, history)
        factors.append(factor(load_champion(layout, SENSOR).predictor.adaptation))
    assert factors[0] > 1.5 > 1 > factors[1]


def test_the_service_a_held_version_and_a_bundle_all_follow_the_record(tmp_path):
    layout, rows = new_site(tmp_path / "site"), readings()
    train(layout, SENSOR), train(layout, SENSOR, seed=1)
    service = Answerer(layout)

    def width(answerer=service):
        answerer.refresh()
        row = answerer.estimate("loop", readings=rows)["predictions"][-1]
        return np.log(row["high"] / row["low"])

    missed = after([1] * 4, last=(LAST_DAY - timedelta(40)).toordinal())
    for hold in (lambda: None, lambda: rollback(layout, SENSOR), lambda: pin(layout, SENSOR, "2")):
        hold()
        save_adaptation(layout, SENSOR, Adaptation())
        plain = width()
        save_adaptation(layout, SENSOR, missed)
        assert width() > 1.3 * plain
    _gather(layout, tmp_path / "bundle")
    assert width(Answerer(Layout(tmp_path / "bundle/site"), bundled=True)) == (widened := width())
    layout.adaptation(SENSOR).write_text('{"days": [1], "versions"')
    assert width() > widened
    assert "at their widest" in next(check_caches(layout))
    assert width() > widened
