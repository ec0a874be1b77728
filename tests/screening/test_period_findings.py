"""A stop, an outage and a ruling are each one finding, and thinning loses nothing that matters."""

from datetime import datetime, timedelta

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from corrocast.domain.readings import Flag
from corrocast.screening.findings import findings
from corrocast.screening.rules import circuit_rules
from corrocast.screening.thinning import thinned
from tests.support.screening import UTC, at_hours, circuit_of, day, hourly, lively

HOURS = 24 * 30


def found(flag, readings, **more):
    sensors = {"x": {}, "y": {}, "running": {"kind": "running"}}
    circuit = circuit_of(sensors, **more)
    rules = circuit_rules(circuit, UTC, readings)
    every = findings(circuit, rules, {key: sensor.flags() for key, sensor in rules.items()})
    return [finding for finding in every if finding.flag == flag]


def healthy():
    return {key: hourly(lively(HOURS, seed=n)) for n, key in enumerate(("x", "y", "rate"))}


def without(readings, first, after):
    return readings.take(np.r_[:first, after:HOURS])


def hour(number):
    return datetime(2023, 1, 1, tzinfo=UTC) + timedelta(hours=number)


def test_each_stop_is_one_finding_however_near_the_next():
    running = at_hours([0, 100, 106, 112, 142, HOURS - 2], [1, 0, 1, 0, 1, 0])
    stops = found("stopped", healthy() | {"running": running})
    assert [(stop.start, stop.count, stop.detail) for stop in stops] == [
        (hour(HOURS - 2), 3 * 2, "the circuit is still stopped"),
        (hour(112), 3 * 30, "the circuit was stopped for 1 day 6 hours"),
        (hour(100), 3 * 6, "the circuit was stopped for 6 hours"),
    ]
    assert {tuple(stop.sensors) for stop in stops} == {("rate", "x", "y")}


def test_an_outage_says_when_it_began_and_how_long_it_lasted():
    readings = healthy()
    readings["y"].value[260] = np.nan  # Its worse flag must not hide the silence before it.
    readings = {key: without(its, 201, 260) for key, its in readings.items()}
    readings["x"] = readings["x"].take(np.r_[:400, 420 : HOURS - 59])
    own, shared = found("gap", readings)
    assert (shared.start, shared.end) == (hour(200), hour(260))
    assert (shared.sensors, own.sensors) == (["rate", "x", "y"], ["x"])
    assert shared.detail == "nothing was read for 2 days 12 hours"
    assert own.detail == "nothing was read for 21 hours"


def test_an_exclusion_is_one_finding_across_its_silences():
    readings = healthy() | {"rate": without(healthy()["rate"], 300, 400)}
    rulings = [
        {"sensor": "rate", "from": day(10), "reason": "Cable damaged"},
        {"from": day(2), "to": day(2), "reason": "Outage works"},
    ]
    cable, works = found("excluded", readings, exclude=rulings)
    assert (cable.start, cable.count) == (hour(240), HOURS - 240 - 100)
    assert (works.start, works.end, works.count) == (hour(48), hour(71), 3 * 24)
    assert found("gap", readings, exclude=rulings) == []


def test_a_trusted_period_tells_what_it_changed():
    readings = healthy()
    readings["x"].value[240:288] = 101.5
    (stuck,) = found("stuck", readings)
    trust = [{"sensor": "x", "from": day(9), "to": day(12), "reason": "Held by hand"}]
    (trusted,) = found("trusted", readings, trust=trust)
    assert (trusted.start, trusted.count, trusted.kept) == (hour(216), 96, True)
    assert trusted.detail == (
        f"trusted as “Held by hand”; this lifts the flags of {stuck.count} stuck readings"
    )
    assert found("stuck", readings, trust=trust) == []


@given(
    st.lists(st.tuples(st.integers(1, 9), st.floats(), st.sampled_from(Flag)), max_size=200),
    st.integers(1, 300),
)
def test_thinning_keeps_each_steps_extremes_and_flags(rows, step):
    time = np.cumsum([row[0] for row in rows], dtype=np.int64)
    value, flags = np.array([row[1] for row in rows]), np.array([row[2] for row in rows], np.uint8)

    def extremes(places):
        groups = {}
        for place in places:
            groups.setdefault((time[place] // step, flags[place]), []).append(value[place])
        assert len(places) == len(rows) or max(map(len, groups.values())) <= 4
        return {key: [np.fmin.reduce(of), np.fmax.reduce(of)] for key, of in groups.items()}

    np.testing.assert_equal(extremes(thinned(time, value, flags, step)), extremes(range(len(rows))))
