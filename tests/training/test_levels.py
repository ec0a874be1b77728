"""No level of a study is lost among the others, and no alloy flatters or inflates another."""

import json
from dataclasses import replace

import numpy as np
import pytest

from corrocast.datasets.lab_preprocessors import Physical
from corrocast.datasets.problem import pose
from corrocast.domain.specimens import Specimens
from corrocast.inference.predictor import Predictor
from corrocast.integrity.range_analysis import range_analysis
from corrocast.storage.digests import checksum
from tests.support.training import RATE, make_specimens, quick_predictor, quick_train

SLOW, FAST = 0.2, 4.3


def coupons(brine, rate, material="P110", replicates=1, seed=0):
    """Under conditions that have no effect."""
    random, rows = np.random.default_rng(seed), len(rate)
    factors = {
        "material": np.broadcast_to(np.array(material, object), rows),
        "temperature": random.uniform(60, 90, rows // replicates).repeat(replicates),
        "pco2": random.uniform(2, 9, rows // replicates).repeat(replicates),
        "brine": np.broadcast_to(np.array(brine, object), rows),
    }
    return Specimens(factors, rate, np.array([str(n // replicates) for n in range(rows)], object))


def many_levels(levels, each):
    """The last level is the rarest, and the only fast one."""
    brine = np.array([f"well {n:04}" for n in range(levels)], object).repeat(each)[:-1]
    rate = np.where(brine == brine[-1], FAST, SLOW)
    return coupons(brine, rate * np.random.default_rng(1).lognormal(0, 0.1, len(rate)))


def first_and_last(specimens):
    usual = {"temperature": np.full(2, 75.0), "pco2": np.full(2, 5.0)}
    return {key: cells[[0, -1]] for key, cells in specimens.factors.items()} | usual


@pytest.mark.parametrize(
    ("levels", "each", "model"),
    [(61, 194, "linear"), (61, 8, "xgboost"), (200, 6, "log_linear"), (2000, 5, "linear")],
)
def test_the_rarest_of_many_levels_is_predicted_as_its_coupons(levels, each, model):
    specimens = many_levels(levels, each)
    predictor = quick_predictor(RATE, specimens, models=[model])
    answers = predictor.rate(first_and_last(specimens))
    assert answers.rate == pytest.approx([SLOW, FAST], rel=0.15)
    assert answers.mean == pytest.approx([SLOW, FAST], rel=0.15)
    assert answers.high[1] > FAST
    curve = predictor.card.curves["brine"]
    assert len(curve.x) == levels
    assert predictor.card.model == "median" or curve.rate[-1] > 10 * curve.rate[0]


def test_more_levels_take_no_more_columns():
    views = [Physical.fit(RATE, pose(RATE, many_levels(n, 3)).whole) for n in (61, 3000)]
    assert len(views[0].inputs) == len(views[1].inputs)


def test_many_levels_are_told_from_the_factors_that_go_with_them():
    random = np.random.default_rng(0)
    level = np.arange(150).repeat(6)
    specimens = coupons(level.astype(str).tolist(), np.ones(len(level)))
    specimens.factors["temperature"] += level / 5
    truth = np.exp(random.normal(0, 0.7, 150)[level] + specimens.factors["temperature"] / 30)
    specimens = replace(specimens, rate=truth * random.lognormal(0, 0.05, len(level)))
    hotter = specimens.factors | {"temperature": specimens.factors["temperature"] + 10}
    answers = quick_predictor(RATE, specimens, models=["linear"]).rate(hotter)
    assert np.abs(np.log(answers.rate / truth) - 10 / 30).mean() < 0.05


def test_a_level_that_the_champion_misses_follows_its_coupons_with_a_warning():
    specimens = many_levels(8, 12)
    answers = quick_predictor(RATE, specimens, models=()).rate(first_and_last(specimens))
    assert answers.rate == pytest.approx([SLOW, FAST], rel=0.15)
    assert "does not follow the coupons of brine well 0007" in answers.warnings[1][-1]
    assert answers.high[1] > 1.5 * FAST
    assert answers.extrapolated.tolist() == [False, True]


def test_a_model_stored_without_offsets_doubts_the_levels_that_it_lumped(monkeypatch):
    specimens = many_levels(61, 8)
    specimens.rate[:80] *= 3  # so that the baseline loses
    monkeypatch.setattr("corrocast.datasets.lab_preprocessors.net_effects", lambda *given: {})
    outcome = quick_train(RATE, specimens, models=["linear"])
    recipe, preprocessor = (
        json.loads(outcome.files[name]) for name in ("recipe.json", "linear.json")
    )
    del recipe["levels"], recipe["sparse"], recipe["hourly"], preprocessor["state"]["offsets"]
    old = {
        "recipe.json": json.dumps(recipe).encode(),
        "linear.json": json.dumps(preprocessor).encode(),
    }
    card = outcome.card.model_copy(update={"checksums": {n: checksum(old[n]) for n in old}})
    answers = Predictor(card, outcome.files | old).rate(first_and_last(specimens))
    assert "cannot tell brine well 0060 from other rare levels" in answers.warnings[1][-1]
    assert answers.extrapolated.tolist() == [False, True]
    assert answers.high[1] > FAST


def test_the_range_analysis_names_the_fastest_of_many_levels():
    factors = range_analysis(RATE.study, many_levels(61, 8)).factors
    assert factors[0].factor == "brine"
    assert max(factors[0].levels, key=lambda level: level.mean).label == "well 0060"


def test_a_factor_that_few_rows_state_is_no_evidence():
    specimens = make_specimens(80)
    specimens.factors["pco2"][5:] = np.nan
    answers = quick_predictor(RATE, specimens).rate(specimens.factors)
    assert answers.warnings[0][-1] == "pco2 is ignored: training had too few values of it"
    assert answers.extrapolated.tolist() == [True] * 5 + [False] * 75


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("fast", "slow", "scatter", "replicates"), [(12, 12, 0.1, 1), (8, 8, 1, 1), (4, 12, 0.2, 4)]
)
def test_a_slow_alloy_gives_another_neither_skill_nor_a_higher_mean(
    fast, slow, scatter, replicates, seed
):
    random = np.random.default_rng(100 + seed)  # apart from the draws of the conditions
    rate = np.r_[random.uniform(3.1, 4.2, fast), 0.05 * random.lognormal(0, scatter, slow)]
    material = ["P110"] * fast + ["P110-13Cr"] * slow
    specimens = coupons("field", rate, material, replicates, seed)
    predictor = quick_predictor(RATE, specimens, models=["linear", "log_linear", "blend"])
    assert not predictor.card.skill
    means = predictor.rate(specimens.factors).mean
    assert means[:fast].mean() == pytest.approx(rate[:fast].mean(), rel=0.1)


def test_the_baseline_is_each_materials_own_median():
    specimens = make_specimens(44)
    answers = quick_predictor(RATE, specimens, models=()).rate(specimens.factors)
    for steel in range(4):
        assert answers.rate[steel::4] == pytest.approx(np.median(specimens.rate[steel::4]))
