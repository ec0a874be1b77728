from math import pi

import pytest

from corrocast.physics.weight_loss import coupon_area, weight_loss_rate


def test_worked_rates():
    assert weight_loss_rate(0.25, 22.0, 90 * 24.0, 7.86) == pytest.approx(0.05863, abs=5e-6)
    assert coupon_area(50.0, 10.0, 2.0, 0.0) == 1240
    assert weight_loss_rate(0.1, 12.4, 7 * 24.0, 7.85) == pytest.approx(0.53568, abs=5e-6)


def test_a_hole_takes_two_discs_and_adds_its_bore():
    assert coupon_area(50.0, 10.0, 2.0, 6.0) == pytest.approx(1240 - 2 * 9 * pi + 12 * pi)
