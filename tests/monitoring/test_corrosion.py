from datetime import date, timedelta

import numpy as np

from corrocast.domain.history import History
from corrocast.domain.night import Outlook
from corrocast.domain.predictions import Predictions
from corrocast.monitoring.corrosion import corrosion_alert

FIRST, NONE = date(2025, 1, 1), np.nan


def answer(rates, first):
    rates = np.array(rates, float)
    days = [first + timedelta(place) for place in range(len(rates))]
    return Predictions(rates, rates, rates * 0.8, rates * 1.25, [], days) if days else None


def alert(measured, estimated=(), forecast=(), reported=None, skilled=True, lately=0):
    daily = np.array(measured, float)[:, None]
    history = History(FIRST, {"rate": "mpy"}, daily, np.repeat(daily[:, None], 24, axis=1))
    ahead = answer(forecast, history.last_day + timedelta(1))
    outlook = Outlook(history, answer(estimated, FIRST), ahead)
    return corrosion_alert("loop", 5, outlook, skilled, reported, lately)


def test_any_of_the_three_rates_opens_it_with_the_interval():
    assert alert([2, 5], [2, 5], [5]) is None
    measured = alert([2, 6, 7], [2, 4, 4])
    assert measured.since == FIRST + timedelta(1)
    assert "measured 7 on 2025-01-03" in measured.message
    assert "(90% interval 3.2 to 5)" in measured.message
    assert "estimated 8 for 2025-01-02 (90% interval 6.4 to 10)" in alert([2, NONE], [2, 8]).message
    forecast = alert([2, 2], forecast=[4, 8, 6])
    assert "is forecast to go over" in forecast.message
    assert "8 for 2025-01-04 (90% interval 6.4 to 10)" in forecast.message


def test_the_probe_overrules_an_estimate_without_skill():
    assert alert([2, 2], [8, 8], skilled=False) is None
    assert alert([2, NONE], [8, 8], skilled=False)


def test_a_rate_that_hovers_at_the_limit_is_one_alert():
    measured = [2, 5.1, 4.9, 4.9, 5.1, 4.9, 4.9, 4.9, 4.9, 4.9]
    holding = [alert(measured[:night]) for night in range(2, len(measured) + 1)]
    assert {held.since for held in holding[:-1]} == {FIRST + timedelta(1)}
    assert holding[-1] is None


def test_a_forecast_that_wavers_does_not_close_it():
    opened = alert([2, 2], forecast=[6])
    assert alert([2, 2, 2], forecast=[4], reported=opened, lately=6)
    assert alert([2, 2, 2], forecast=[4], lately=6) is None


def test_data_that_stops_does_not_close_it():
    opened = alert([7])
    assert alert([7] + [NONE] * 90, reported=opened)
    assert alert([NONE], reported=opened)
    assert alert([7] + [NONE] * 20, [2] * 21, reported=opened)
    assert alert([7] + [NONE] * 28, [2] * 29, reported=opened) is None
