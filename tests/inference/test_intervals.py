from dataclasses import replace

import numpy as np
import pytest

from corrocast.config.variable import Variable
from corrocast.inference.doubts import Doubts
from corrocast.inference.intervals import (
    Calibration,
    PointPrediction,
    calibrate,
    discord_of,
    lift_alone,
)
from corrocast.inference.trained_ranges import EDGE, InputRange


def calm(predicted):
    return PointPrediction(
        predicted, np.full((len(predicted), 1), np.nan), np.zeros((len(predicted), 1))
    )


def calibrated(predicted, truth, group=None):
    rows = np.arange(len(truth))
    return calibrate(calm(predicted), truth, rows if group is None else group, rows % 5)


def test_the_interval_and_the_mean_of_lognormal_errors():
    random = np.random.default_rng(0)
    predicted = random.normal(0, 0.3, (20_000, 1))
    calibration = calibrated(predicted, predicted + random.normal(0, 0.5, predicted.shape))
    assert np.ravel(calibration.around(calm(np.zeros((1, 1))))) == pytest.approx(
        [1.645 * 0.5, 1.645 * 0.5, 0.5**2 / 2], abs=0.03
    )


def test_the_mean_counts_the_spikes_that_the_typical_value_misses():
    random = np.random.default_rng(0)
    rates = np.where(random.random((3000, 1)) < 0.1, 25.0, 1.0)
    lift = calibrated(np.zeros(rates.shape), np.log(rates)).around(calm(np.zeros((1, 1))))[2]
    assert np.exp(lift.item()) == pytest.approx(rates.mean())


def test_each_day_ahead_is_covered_nine_times_in_ten():
    walks = np.random.default_rng(0).normal(0, 0.1, (4000, 7)).cumsum(axis=1)
    below, above, _ = calibrated(np.zeros((2000, 7)), walks[:2000]).around(calm(np.zeros((1, 7))))
    covered = ((walks[2000:] > -below) & (walks[2000:] < above)).mean(axis=0)
    assert covered == pytest.approx(0.9, abs=0.035)


def test_many_rows_of_one_easy_condition_do_not_narrow_the_interval():
    errors = np.r_[np.random.default_rng(0).normal(0, 1, 40), np.zeros(1000)][:, None]
    group = np.minimum(np.arange(len(errors)), 40)
    below, above, _ = calibrated(np.zeros(errors.shape), errors, group).around(
        calm(np.zeros((1, 1)))
    )
    assert min(below.item(), above.item()) > 1


def test_the_lift_alone_is_that_of_the_whole_calibration():
    random, days = np.random.default_rng(0), np.arange(200)
    point = calm(random.normal(size=(200, 7)))
    given = (point, point.predicted + random.exponential(size=(200, 7)), days // 7, days // 40)
    whole, alone = (fit(*given, True).around(point)[2] for fit in (calibrate, lift_alone))
    np.testing.assert_array_equal(whole, alone)


def in_weeks(errors):
    """Gives the upper side that a circuit with those daily errors gets."""
    days = np.arange(len(errors))
    point, fold = calm(np.zeros((len(errors), 1))), 5 * days // len(days)
    calibration = calibrate(point, errors[:, None], days // 7, fold, in_time=True)
    return calibration.around(calm(np.zeros((1, 1))))[1].item()


def test_a_circuits_newer_errors_count_for_more():
    errors = np.random.default_rng(0).normal(0, np.linspace(0.1, 0.5, 700))
    assert in_weeks(errors) > 1.15 * in_weeks(errors[::-1])


def test_errors_that_last_or_come_in_spells_widen_a_circuits_interval():
    random = np.random.default_rng(0)
    lasting = random.normal(0, 0.2, 100).repeat(7)
    spells = random.normal(0, np.repeat([0.4, 0.05, 0.4, 0.05, 0.2], 140))
    for errors in (lasting, spells):
        assert in_weeks(errors) > 1.1 * in_weeks(random.permutation(errors))


def test_a_short_pasts_errors_are_discounted():
    rows = np.arange(2000)
    handicap = np.where(rows < 1000, 2.0, 1.0)[:, None]
    errors = np.random.default_rng(0).normal(0, 0.1 * handicap)
    point = replace(calm(np.zeros(errors.shape)), handicap=handicap)
    above = calibrate(point, errors, rows, rows % 5).around(calm(np.zeros((1, 1))))[1]
    assert above.item() == pytest.approx(0.1645, abs=0.015)


def test_rows_on_which_the_models_differ_get_wider_intervals_and_the_cover_stays():
    random, rows = np.random.default_rng(0), np.arange(4000)
    apart = random.choice([0.02, 0.4], (4000, 1))
    discord = discord_of([apart, -apart], {"one": 0.5, "other": 0.5})
    np.testing.assert_allclose(discord, apart)
    point, errors = replace(calm(0 * apart), discord=discord), random.normal(0, 0.2 + apart / 2)
    below, above, _ = calibrate(point, errors, rows, rows % 5).around(point)
    assert above[apart > 0.1].min() > 1.4 * above[apart < 0.1].max()
    assert np.mean((-below < errors) & (errors < above)) == pytest.approx(0.9, abs=0.01)


def test_a_calibration_of_an_earlier_release_keeps_its_widths():
    stored = {"levels": [0], "below": [0.2], "above": [0.3], "lift": [0], "horizons": [1]}
    point = replace(calm(np.zeros((1, 1))), discord=np.ones((1, 1)))
    assert np.ravel(Calibration(**stored, unrest=0).around(point)).tolist() == [0.2, 0.3, 0]


def test_a_lab_sample_within_its_repeatability_of_a_circuits_range_is_at_the_edge():
    makeup, values = Variable(kind="makeup_conductivity"), np.array([705.0, 560, 730, 540])
    assert InputRange(makeup, 586, 683, EDGE).outside(values).tolist() == [False, False, True, True]
    assert InputRange(makeup, 586, 683).outside(values).all()


@pytest.mark.parametrize("growth", [0, 0.01, 5])
def test_well_predicted_edges_do_not_lower_the_floor_for_acid(growth):
    doubts, acid = Doubts.none(1, []), np.array([4.5])
    ph = InputRange(Variable(kind="ph"), 7.5, 8.5, EDGE, (growth, growth))
    doubts.extrapolate(np.ones(1, bool), ph, acid)
    assert doubts.widen(np.array([[0.2]])).item() >= 0.2 * (1 + np.log(4)) + 3 * 0.7 - 1e-9
