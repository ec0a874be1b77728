"""A lone fast coupon may be real, so no answer near it reads as safe."""

import numpy as np
import pytest

from benchmarks.simulated_studies import study_spec
from corrocast.domain.specimens import Specimens
from corrocast.inference import fast_coupons
from tests.support.training import RATE, make_specimens, quick_predictor

FAST = 3.0
CORNER = {"celsius": 112.0, "ph": 3.9, "speed": 2.0}
KINDS = {"celsius": {"kind": "temperature", "unit": "degC"}, "ph": {"kind": "ph"}, "speed": {}}


def law(factors):
    return 0.02 * np.exp((factors["celsius"] - 60) / 60 - 0.3 * (factors["ph"] - 5))


def study(rows, seed=0):
    random = np.random.default_rng(seed)
    factors = dict(zip(CORNER, random.uniform([30, 4, 1], [110, 6.5, 3], (rows, 3)).T, strict=True))
    return factors, law(factors) * random.lognormal(0, 0.1, rows)


def with_corner(rows, seed=0):
    factors, rates = study(rows, seed)
    for key, value in CORNER.items():
        factors[key][0] = value
    rates[0] = FAST
    return factors, rates


def champion(factors, rates, models=("gaussian_process",), kinds=KINDS):
    specimens = Specimens(factors, rates, np.arange(len(rates)).astype(str).astype(object))
    return quick_predictor(study_spec(kinds), specimens, models=models)


def rows(*changes):
    return {key: np.array([(CORNER | own)[key] for own in changes]) for key in CORNER}


@pytest.fixture(scope="module")
def cornered():
    return champion(*with_corner(60))


@pytest.mark.parametrize(("count", "seed"), [(10, 0), (25, 1), (100, 2)])
@pytest.mark.parametrize("model", ["gaussian_process", "log_linear"])
def test_answers_at_near_and_beyond_a_fast_coupon_reach_it(count, seed, model):
    near = {"celsius": 110, "ph": 3.95}, {"speed": 2.3}, {"speed": np.nan}
    asked = rows({}, *near, {"celsius": 200, "ph": 3})
    answers = champion(*with_corner(count, seed), [model]).rate(asked)
    assert (answers.high >= FAST).all()
    assert answers.extrapolated.all()
    assert "measured 3 mm/y" in answers.warnings[0][-1]
    assert "celsius 112 degC, ph 3.9, speed 2" in answers.warnings[0][-1]


def test_the_rest_of_the_study_keeps_its_rates_and_its_bands(cornered):
    unseen, _ = study(400, seed=9)
    answers = cornered.rate(unseen)
    assert np.abs(np.log(answers.rate / law(unseen))).mean() < 0.05
    assert len(answers.contradicted) < 20
    assert all(unseen["celsius"][row] > 85 for row in answers.contradicted)


def test_a_clean_study_and_a_slow_coupon_raise_no_doubt():
    factors, rates = study(60)
    rates[0] /= 100
    assert not champion(factors, rates).rate(factors).contradicted


def test_rows_keep_their_places_among_refused_ones_and_across_parts(cornered, monkeypatch):
    monkeypatch.setattr(fast_coupons, "CELLS_AT_ONCE", 6)
    mild, empty = {"celsius": 60, "ph": 5}, dict.fromkeys(CORNER, np.nan)
    answers = cornered.rate(rows({"ph": 99}, mild, {}, empty, {"ph": 99}, mild, {}))
    assert sorted(answers.contradicted) == np.flatnonzero(answers.high >= FAST).tolist() == [2, 6]
    assert not cornered.rate(rows({"ph": 99})).contradicted


@pytest.mark.parametrize(("repeats", "heeded"), [(3, True), (30, False)])
def test_one_fast_repeat_counts_unless_very_many_are_slow(repeats, heeded):
    factors, rates = with_corner(80)
    for key, value in CORNER.items():
        factors[key][:repeats] = value
    rates[1:repeats] = law(CORNER)
    assert champion(factors, rates).rate(rows({})).extrapolated[0] == heeded


def test_a_fast_coupon_with_no_inputs_does_not_speak_for_the_whole_study():
    factors, rates = with_corner(60)
    for cells in factors.values():
        cells[0] = np.nan
    assert len(champion(factors, rates).rate(study(200, seed=9)[0]).contradicted) < 20


def test_a_real_far_setting_is_not_written_off_as_a_slip():
    factors, rates = study(40)
    factors["speed"][0] = 60
    rates[0] *= 40
    asked = rows({"celsius": 40, "ph": 6, "speed": 60}, {"celsius": 100, "ph": 4.3, "speed": 60})
    answers = champion(factors, rates).rate(asked)
    assert (answers.high > 0.8 * 40 * law(asked)).all()


def test_a_fast_coupon_speaks_for_its_own_steel_alone():
    specimens = make_specimens(60)
    specimens.rate[3] *= 30
    asked = {key: cells[[3, 3]] for key, cells in specimens.factors.items()}
    asked["material"][1] = "P110-9Cr"
    answers = quick_predictor(RATE, specimens).rate(asked)
    assert list(answers.contradicted) == [0]
    assert answers.high[0] >= specimens.rate[3] > 3 * answers.high[1]


def test_a_study_of_categories_alone_heeds_its_fast_coupon():
    cells = np.indices((4, 4, 3))[:2].reshape(2, -1)
    rates = np.exp(cells.sum(axis=0) / 3 + np.random.default_rng(0).normal(0, 0.05, 48))
    rates[0] *= 50
    factors = dict(zip("ab", cells.astype(str).astype(object), strict=True))
    kinds = {key: {"kind": "category"} for key in factors}
    assert list(champion(factors, rates, kinds=kinds).rate(factors).contradicted) == [0, 1, 2]
