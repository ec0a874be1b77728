from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from corrocast.domain.readings import EVER
from corrocast.screening import evenings as excerpts
from corrocast.screening.clock import end_of
from corrocast.screening.evenings import evenings
from corrocast.screening.features import build_history, screen
from tests.support.screening import (
    CONDUCTIVITY,
    TROUBLED_DAYS,
    UTC,
    circuit_of,
    day,
    hourly,
    lively,
    troubled,
    troubles,
)

STATES = {kind: {"kind": kind} for kind in ("running", "maintenance")}
CIRCUIT = circuit_of({"x": CONDUCTIVITY, "weekly": {}, **STATES})


def test_threads_may_screen_at_once():
    """A cumulative probe's rules use each other in the opposite order to a plain one's."""
    readings = {"rate": hourly(np.arange(5000.0)), "x": hourly(lively(5000))}
    circuits = [circuit_of(), circuit_of(probe={"unit": "mpy", "cumulative": "um"})] * 40
    with ThreadPoolExecutor(4) as pool:
        histories = list(pool.map(lambda its: build_history(its, UTC, readings), circuits))
    for history, first in zip(histories, histories[:2] * 40, strict=True):
        np.testing.assert_array_equal(history.daily, first.daily)


@given(troubles, st.lists(st.integers(0, TROUBLED_DAYS - 1), min_size=2, max_size=4))
@example([("unit", 500, 24 * 999), ("floor", 400, 24 * 999)], [300, 400])
@example([("stuck", 500, 24 * 300), ("wild", 900, 24 * 300)], [200, 310, 400])
@example([("stop", 500, 24 * 350)], [300, 400])
@example([("floor", 500, 200), ("floor", 24 * 380, 200)], [300, 385, 400])
@example([("silence", 24 * 50, 24 * 300)], [200, 400])
def test_a_days_window_is_what_the_readings_up_to_that_day_give(faults, offsets):
    readings, days = troubled(faults), [day(offset) for offset in offsets]
    for last, (window, _, flags) in zip(days, evenings(CIRCUIT, UTC, readings, days), strict=True):
        so_far = {key: every.between(-EVER, end_of(last, UTC)) for key, every in readings.items()}
        whole = build_history(CIRCUIT, UTC, so_far)
        if whole.last_day == last:
            np.testing.assert_array_equal(window.daily, whole.window(last).daily)
            np.testing.assert_array_equal(window.hourly, whole.window(last).hourly)
        for key, expected in screen(CIRCUIT, UTC, so_far, EVER).items():
            np.testing.assert_array_equal(flags[key], expected[len(expected) - len(flags[key]) :])


@pytest.mark.parametrize("fault", ["stuck", "unit", "stop", "floor", "wild"])
def test_a_day_is_screened_from_a_bounded_excerpt_however_long_a_fault_lasts(fault, monkeypatch):
    """Otherwise a forecast for each day of a long file would be quadratic."""
    screened, real = [], excerpts.circuit_rules

    def counting(circuit, zone, readings, now):
        screened.append(max(len(series.time) for series in readings.values()))
        return real(circuit, zone, readings, now)

    monkeypatch.setattr(excerpts, "circuit_rules", counting)
    list(evenings(CIRCUIT, UTC, troubled([(fault, 500, 24 * 999)]), [day(300), day(400)]))
    whole, earlier, later = screened
    assert earlier == later < whole / 2
