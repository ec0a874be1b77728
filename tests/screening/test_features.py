from concurrent.futures import ThreadPoolExecutor

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from corrocast.domain.readings import EVER
from corrocast.screening.clock import end_of
from corrocast.screening.features import build_history, evenings, screen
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
