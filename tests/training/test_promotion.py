import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrocast.training.blend import weigh
from corrocast.training.promotion import Incumbent, decide
from corrocast.training.scores import Gain, gain_by_group, gain_in_time, score
from tests.support.training import wander

ERRORS = {"median": 0.5, "linear": 0.2, "dense": 0.15}


def judge(errors=ERRORS, incumbent=None, noise=0.001, tracking=None):
    def gain(winner, loser):
        return Gain(errors[loser] - errors[winner], noise, 50, tracking)

    return decide(errors, gain, "median", incumbent)


def serving(model, **facts):
    return Incumbent(model, **{"error": 0.2, "skill": True} | facts)


def test_the_first_champion_has_the_lowest_error_however_small_its_lead():
    decision = judge(noise=0.1)
    assert (decision.model, decision.promote, decision.skill) == ("dense", True, True)


def test_the_baseline_may_win_and_then_has_no_skill():
    decision = judge({"linear": 0.5, "median": 0.5})
    assert (decision.model, decision.promote, decision.skill) == ("median", True, False)
    assert "No skill" in decision.reason


@pytest.mark.parametrize(
    ("errors", "noise", "champion"),
    [
        (ERRORS, 0.01, "dense"),
        (ERRORS, 0.04, "linear"),
        (ERRORS | {"dense": 0.198}, 1e-6, "linear"),
    ],
)
def test_a_challenger_needs_a_margin_beyond_noise(errors, noise, champion):
    decision = judge(errors, serving("linear"), noise)
    assert (decision.model, decision.promote) == (champion, True)
    assert "dense" in decision.reason
    assert "linear" in decision.reason


def test_a_sensor_that_follows_the_daily_changes_has_skill_and_unseats_the_baseline():
    baseline = serving("median", skill=False)
    assert judge(incumbent=baseline, noise=0.3).model == "median"
    decision = judge(incumbent=baseline, noise=0.3, tracking=5)
    assert (decision.model, decision.skill) == ("dense", True)
    assert not judge({"median": 0.5, "dense": 0.48}, noise=0.3, tracking=5).skill
    assert not judge(tracking=0).skill


def test_a_champion_that_cannot_be_fitted_is_replaced():
    decision = judge(incumbent=serving("de_waard"), noise=0.1)
    assert (decision.model, decision.promote) == ("dense", True)


def test_unchanged_data_changes_nothing():
    assert not judge(incumbent=serving("dense", same_data=True)).promote


def test_a_collapsed_refit_is_held_back_unless_the_served_model_has_decayed_too():
    ruined = {"median": 0.9, "dense": 0.9}
    assert not judge(ruined, serving("dense")).promote
    assert judge(ruined, serving("dense", trusted=False)).promote


def test_replicates_are_no_extra_evidence():
    gains, group = np.random.default_rng(0).normal(0.1, 1, 12), np.arange(12)
    once, tenfold = gain_by_group(gains, group), gain_by_group(gains.repeat(10), group.repeat(10))
    assert tenfold.noise == pytest.approx(once.noise)
    assert once.noise == pytest.approx(gains.std(ddof=1) / 12**0.5)


def test_slow_luck_rarely_passes_for_a_gain():
    random = np.random.default_rng(0)
    lucky = [gain_in_time(wander(random, 200, 0.9)).beyond_noise(0.95) for _ in range(300)]
    assert np.mean(lucky) < 0.08
    assert gain_in_time(1.2 + wander(random, 200, 0.9)).beyond_noise(0.95)


def test_scores_by_hand():
    scored = score(np.array([2, 1, 0.05, 7]), np.array([1, 2, 0, np.nan]), floor=0.1)
    assert scored.rows == 3
    assert scored.error == pytest.approx(2 * np.log(2) / 3)
    assert scored.mape == pytest.approx((100 + 50 + 50) / 3)
    assert (scored.mae, scored.mse) == pytest.approx((2.05 / 3, 2.0025 / 3))
    assert scored.r2 == pytest.approx(1 - 2.0025 / 2)


@given(st.dictionaries(st.text(max_size=3), st.floats(0, 10), min_size=1))
def test_a_blend_favours_the_better_and_leaves_out_the_poor(errors):
    weights = weigh(errors, "rate")
    assert sum(weights.values()) == pytest.approx(1)
    assert list(weights.values()) == sorted(weights.values(), reverse=True)
    assert max(errors[name] for name in weights) <= 2.2 * min(errors.values()) + 1e-8


def test_every_model_that_is_nearly_as_good_has_a_weight():
    errors = {f"model {place}": 0.3 + place / 100 for place in range(9)}
    assert weigh(errors, "rate").keys() == weigh(errors, "sensor").keys() == errors.keys()


@pytest.mark.parametrize(
    ("blend", "noise", "incumbent", "champion"),
    [
        (0.14, 0.1, None, "blend"),
        (0.14, 0.1, "dense", "blend"),
        (0.16, 1e-6, None, "blend"),  # The lead is sure but small.
        (0.19, 0.02, None, "blend"),  # The lead is wide but may be luck.
        (0.19, 0.02, "blend", "blend"),
        (0.19, 0.001, "blend", "dense"),
        (0.19, 0.02, "dense", "dense"),  # It need not win its place again each night.
        (0.19, 0.1, "dense", "blend"),
        (0.19, 0.02, "linear", "blend"),
        (0.19, 0.02, "de_waard", "blend"),
    ],
)
def test_a_single_model_displaces_the_blend_only_on_strong_evidence(
    blend, noise, incumbent, champion
):
    decision = judge(ERRORS | {"blend": blend}, incumbent and serving(incumbent), noise)
    assert (decision.model, decision.promote) == (champion, True)
