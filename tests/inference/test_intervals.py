import numpy as np
import pytest

from corrocast.inference.intervals import PointPrediction, calibrate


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
