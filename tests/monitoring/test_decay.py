from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from corrocast.monitoring.decay import decay_alert, lost_metal_alert
from corrocast.monitoring.divergence import divergence_alert
from corrocast.monitoring.issued import Scored
from tests.support.training import LAST_DAY, SENSOR, make_history, quick_train, wander

DAYS = LAST_DAY.toordinal() + np.arange(-199, 1)


@pytest.fixture(scope="module")
def card():
    return quick_train(SENSOR, make_history()).card


def scores(excess, half_width=0.1645):
    """Of a champion whose errors were normal with a deviation of 0.1."""
    days, missed = DAYS[: len(excess)], 1.0 * (np.abs(excess) > half_width)
    expected, version = np.full(len(days), 0.08), np.ones(len(days))
    return Scored(days, days < DAYS[60], excess, np.abs(excess), missed, expected, version)


def errors(seed=0, bias=0.0, since=185):
    excess = 0.1 * wander(np.random.default_rng(seed), len(DAYS), 0.8)
    excess[since:] += bias
    return excess


def test_autocorrelated_errors_of_a_sound_model_seldom_alarm(card):
    def alarms(excess):
        nights = [
            (scores(excess[: end + 1]), date.fromordinal(DAYS[end])) for end in range(170, 200)
        ]
        return any(
            decay_alert(card, *night, None) or divergence_alert("loop", *night, True, None)
            for night in nights
        )

    assert sum(alarms(errors(seed)) for seed in range(60)) <= 6


def test_decayed_error_opens_an_alert_and_recovery_closes_it(card):
    opened = decay_alert(card, scores(errors(bias=0.4)), LAST_DAY, None)
    assert abs(opened.since.toordinal() - DAYS[185]) <= 3
    slightly_worse = scores(np.r_[errors()[:185], np.full(15, 0.12)])
    assert decay_alert(card, slightly_worse, LAST_DAY, None) is None
    assert decay_alert(card, slightly_worse, LAST_DAY, opened)
    assert decay_alert(card, scores(errors() / 2), LAST_DAY, opened) is None


def test_a_silent_probe_does_not_clear_a_virtual_sensor_that_had_decayed(card):
    decayed, later = scores(errors(bias=0.4)), date.fromordinal(DAYS[-1] + 60)
    opened = decay_alert(card, decayed, LAST_DAY, None)
    assert decay_alert(card, decayed, later, opened).since == opened.since
    assert decay_alert(card, decayed, later, None) is None
    # The days that showed the decay have since been excluded.
    assert decay_alert(card, scores(errors()[:185] / 2), later, opened) is None


def test_intervals_that_stop_covering_open_an_alert(card):
    sound = scores(errors())
    narrow = replace(sound, missed=np.r_[sound.missed[:180], np.ones(20)])
    assert "held 0%" in decay_alert(card, narrow, LAST_DAY, None).message


def test_a_probe_parts_only_while_the_inputs_are_normal():
    fouled = scores(errors(bias=-0.9))
    assert divergence_alert("loop", fouled, LAST_DAY, False, None) is None
    opened = divergence_alert("loop", fouled, LAST_DAY, True, None)
    assert (opened.kind, opened.subject) == ("data", "loop/rate")
    assert opened.since.toordinal() == DAYS[185]
    assert divergence_alert("loop", fouled, LAST_DAY, False, opened)
    assert divergence_alert("loop", scores(errors()), LAST_DAY, True, opened) is None


def test_a_champion_that_hides_lost_metal_is_reported(card):
    def alert(ratio, reported=None):
        return lost_metal_alert(card.model_copy(update={"loss_ratio": ratio}), LAST_DAY, reported)

    assert alert(0.8) is None
    assert (alert(0.79).kind, alert(0.79).subject) == ("model", "loop/sensor")
    assert alert(0.82, alert(0.79))
    assert alert(0.9, alert(0.79)) is None
