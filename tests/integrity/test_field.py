"""The field corrects the lab."""

from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from benchmarks import fleets
from corrocast.assessment.well_verdict import judge_well
from corrocast.integrity.remaining_life import assess
from corrocast.records.life import LifeQuestion
from tests.support.wells import TODAY, ask, says

DEPTHS = ("1000 m", "2000 m", "3000 m")
YEARS = 10


@pytest.fixture(scope="module")
def champion():
    return fleets.lab_champion(0)


def well(*lost, **keys):
    """It is predicted to have lost about 2 mm at each depth, and was surveyed from the top down."""
    surveys = [
        {"date": TODAY, "depth": depth, "wall": f"{10 - mm} mm"}
        for depth, mm in zip(DEPTHS, lost, strict=False)
    ]
    return {
        "study": "lab",
        "material": "P110",
        "wall": "10 mm",
        "required_wall": "4 mm",
        "installed": date(TODAY.year - YEARS, 1, 1),
        "throughout": {"temperature": 90, "pco2": 5},
        "conditions": [{"depth": depth} for depth in DEPTHS],
        "surveys": surveys,
    } | keys


def life(champion, own, *others, **question):
    site = fleets.site_of({"a": own} | {str(place): keys for place, keys in enumerate(others)})
    return ask(site, champion, well="a", **question)


def years(found):
    return found.remaining_years, found.conservative_years


HARSH = {"throughout": {"temperature": 128, "pco2": 19}, "installed": "1994-01-01"}


def test_a_refuted_model_no_longer_governs(champion):
    assert life(champion, well(**HARSH)).remaining_years == 0
    found = life(champion, well(0.18, 0.18, 0.18, **HARSH))
    row = found.governing
    assert row.surveys[0].predicted_loss.expected > 100 * 0.18
    assert (row.basis, row.rate.expected) == ("long-term", approx(0.18 / 30, rel=1e-3))
    assert found.conservative_years > 50 and judge_well(found).level == "ok"
    assert found.field_check.refuted and says(found.findings, "refute the model")


def test_a_measured_loss_is_never_overruled_by_milder_neighbours(champion):
    found = life(champion, well(3, 3, 3), *[well(0.5, 0.5, 0.5)] * 12)
    assert found.governing.rate.expected >= 0.3 * 0.999 and found.governing.wall.expected == 7


def test_one_lucky_survey_clears_neither_the_fleet_nor_other_depths(champion):
    alone = life(champion, well())
    neighbour = life(champion, well(), well(0.02, 0.02, 0.02))
    assert neighbour.conservative_years == approx(alone.conservative_years)
    assert neighbour.remaining_years > alone.remaining_years
    top, *below = life(champion, well(0.8)).depths
    assert top.conservative_years > 2 * alone.conservative_years
    assert [row.conservative_years for row in below] == approx([alone.conservative_years] * 2)


def test_one_refuting_survey_gives_its_well_a_life_but_no_all_clear(champion):
    found = life(champion, well(0.18, **HARSH))
    below = found.depths[-1]
    assert found.conservative_years > 5 and judge_well(found).level == "suspect"
    assert below.rate.high > 3 * below.rate.expected
    assert "too few surveys" in judge_well(found).reason
    assert judge_well(life(champion, well(**HARSH), well(0.18, **HARSH))).level == "over"


def test_two_mild_neighbours_do_not_clear_a_well_that_the_model_ends(champion):
    found = life(champion, well(**HARSH), *[well(0.1, 0.1, 0.1, **HARSH)] * 2)
    assert found.conservative_years > 1 and judge_well(found).level == "suspect"


def test_slight_wear_of_a_resistant_steel_says_nothing_of_a_far_faster_one(champion):
    cool = {"material": "P110-3Cr", "throughout": {"temperature": 50, "pco2": 1}}
    worn = well(2.5, 2.5, 2.5, **cool, installed="1984-01-01", mill_tolerance=0)
    assert life(champion, worn).field_check.factor.expected > 1.5
    own = well(**HARSH | {"installed": "2023-01-01"})
    assert years(life(champion, own, worn)) == approx(years(life(champion, own)), rel=0.02)


def test_among_ordinary_wells_a_lucky_survey_moves_nothing_but_its_own_depth(champion):
    ordinary = [well(2, 2, 2)] * 4
    without = life(champion, well(), *ordinary).governing.rate
    for lucky in (well(0.02), well(0.02, 0.02, 0.02), well(2, 0.02, 2)):
        rate = life(champion, well(), lucky, *ordinary).governing.rate
        assert (rate.expected, rate.high) == approx((without.expected, without.high), rel=0.15)
    assert life(champion, well(0.02), *ordinary).depths[1].rate.high > 0.85 * without.high


def test_a_survey_with_no_loss_bounds_its_depth_whatever_the_neighbours_show(champion):
    mild = {"installed": "2022-06-01"}
    found = life(champion, well(0, **mild), *[well(5, 5, 5, **mild)] * 4)
    top, below, _ = (row.rate.high for row in found.depths)
    assert top < 0.6 < 3 < below


def test_surveys_that_find_no_loss_never_shorten_a_life(champion):
    young = {"installed": "2022-01-01"}
    alone, informed = (life(champion, well(**young), *[well(0, **young)] * n) for n in (0, 4))
    assert informed.conservative_years >= alone.conservative_years * (1 - 1e-9)


@pytest.mark.parametrize("since", ["2023-11-01", "2024-06-01"])
def test_a_survey_does_not_clear_changed_conditions(champion, since):
    hotter = [{"depth": depth, "temperature": 125, "from": since} for depth in DEPTHS]
    changed = {"conditions": well()["conditions"] + hotter}
    rates = (
        life(champion, well(*lost, **changed), today=date(2025, 1, 1)).governing.rate
        for lost in ((), (0.02,) * 3)
    )
    assert next(rates).model_dump() == approx(next(rates).model_dump())


def test_a_survey_does_not_clear_a_new_service(champion):
    row = life(champion, well(0.02, 0.02, 0.02, service_changed="2023-10-01")).governing
    assert row.rate.high == approx(row.predicted_rate.high)


def test_several_witnesses_clear_similar_wells_only(champion):
    mild = [well(0.4, 0.4, 0.4)] * 4
    assert life(champion, well(), *mild).conservative_years > life(champion, well()).remaining_years
    other = well(material="P110-3Cr")
    assert years(life(champion, other, *mild)) == approx(years(life(champion, other)))


@pytest.mark.parametrize("material", ["P110", "P110-3Cr"])
def test_one_neighbour_s_bad_news_shortens_lives(champion, material):
    own = well(material=material)
    before, after = life(champion, own), life(champion, own, well(5.5))
    assert after.remaining_years < 0.7 * before.remaining_years
    assert after.conservative_years < 0.5 * before.conservative_years
    assert after.governing.predicted_rate == before.governing.predicted_rate
    assert material == "P110" or not after.field_check.refuted


def test_only_bad_news_reaches_the_candidates(champion):
    mild, plain, harsh = (
        life(champion, well(*lost)).candidates[0].remaining_years
        for lost in ((0.5,) * 3, (), (4,) * 3)
    )
    assert mild == plain == approx(2 * harsh, rel=0.05)


def test_the_interval_narrows_with_evidence(champion):
    rates = [life(champion, well(), *[well(4, 4, 4)] * n).governing.rate for n in (1, 3, 10, 30)]
    widths = [rate.high / rate.low for rate in rates[1:]]
    assert widths == sorted(widths, reverse=True)
    assert rates[0].high > rates[-1].high > rates[-1].expected == approx(0.4, rel=0.03)


def test_neighbours_that_disagree_widen_the_interval(champion):
    even, uneven = (
        life(champion, well(), *[well(mm, mm, mm) for mm in lost * 4]).governing.rate
        for lost in ([2, 2], [0.8, 5])
    )
    assert uneven.high > 1.5 * even.high


def test_a_loss_too_small_to_see_is_only_a_bound(champion):
    unseen = life(champion, well(), *[well(0, 0, 0)] * 20).governing.rate
    assert unseen.expected * YEARS == approx(0.36, rel=0.1)
    young = well(0, 0, 0, installed="2023-03-01")
    assert life(champion, well(), *[young] * 5).field_check is None


def test_gains_pits_and_later_surveys_correct_nothing(champion):
    pit = [{"date": TODAY, "depth": DEPTHS[0], "wall": "5 mm", "pit": True}]
    assert life(champion, well(), *[well(-1, -1, -1), well(surveys=pit)] * 3).field_check is None
    assert life(champion, well(), well(5), today=date(2023, 1, 1)).field_check is None
    pitted = well(surveys=[pit[0] | {"mean_wall": "8 mm"}])
    assert says(life(champion, well(), pitted).warnings, "Pits were found in 1 similar well")


def test_a_loss_that_has_quickened_is_the_one_that_neighbours_learn(champion):
    early = {"date": "2022-01-01", "depth": DEPTHS[0], "wall": "9.5 mm"}
    steady = well(2)
    quickened = well(surveys=[early, *steady["surveys"]])
    slow, fast = (life(champion, well(), each).governing.rate for each in (steady, quickened))
    assert fast.expected > 2 * slow.expected


def test_a_well_described_in_the_question_learns_like_a_declared_one(champion):
    own, others = well(3), [well(4, 4)] * 3
    declared = life(champion, own, *others)
    site = fleets.site_of({str(place): keys for place, keys in enumerate(others)})
    assert years(ask(site, champion, **own)) == approx(years(declared))
    assert years(life(champion, well(0.1), *others, surveys=own["surveys"])) == approx(
        years(declared)
    )


def test_a_brief_life_has_the_same_figures(champion):
    site, question = fleets.site_of({"a": well(1, 3)}), LifeQuestion(well="a")
    full, brief = (
        assess(question, site, lambda _: champion, lambda _: None, TODAY, brief=flag)
        for flag in (False, True)
    )
    no_curves = {"depths": {"__all__": {"curve"}}}
    assert brief.model_dump(exclude=no_curves) == full.model_dump(exclude=no_curves)
    assert brief.worst.curve == full.worst.curve and not brief.depths[0].curve


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.floats(-0.5, 9), max_size=3), min_size=1, max_size=5))
def test_whatever_the_surveys_the_measured_loss_and_the_order_of_bounds_hold(champion, losses):
    for row in life(champion, *(well(*lost) for lost in losses)).depths:
        assert 0 <= row.rate.low <= row.rate.expected <= row.rate.high < np.inf
        assert row.rate.expected >= (row.long_term_rate or 0) * (1 - 1e-9)


def test_a_quarter_surveyed_halves_the_error_of_simulated_fleets(champion):
    trials = [fleets.trial(fleets.simulate(seed, 0.125, 24, 4), champion) for seed in range(8)]
    before, after, others, surveyed = np.mean(trials, axis=0)
    assert after <= before / 2 and min(others, surveyed) >= 0.9


def test_a_lone_survey_puts_off_no_inspection_elsewhere(champion):
    young = HARSH | {"installed": "2022-01-01", "mill_tolerance": 0}
    alone, found = (life(champion, well(*lost, **young)) for lost in ((), (0.02,)))
    assert found.conservative_years > 5 * alone.conservative_years
    assert found.next_inspection == alone.next_inspection > TODAY
