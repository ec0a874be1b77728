import json
import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corrocast.api.rows import readings_from
from corrocast.config.variable import Variable
from corrocast.services.limits import MAX_BODY_BYTES, MAX_ROWS, MAX_VALUES
from tests.support.service import ROW, ask, rate, readings

MADRID = ZoneInfo("Europe/Madrid")
POSTS = [
    "/v1/rate",
    "/v1/estimate",
    "/v1/forecast",
    "/v1/life",
    "/v1/why",
    "/v1/what-if",
    "/v1/window",
]


def refused(reply, status=422, code="invalid_input"):
    assert reply.status_code == status, reply.text
    assert reply.json().keys() == {"error", "message"}
    assert reply.json()["error"] == code
    return reply.json()["message"]


@pytest.mark.parametrize(
    ("field", "literal"),
    [
        *[("temperature", text) for text in ("NaN", "Infinity", "-Infinity", "1e999", "9" * 400)],
        *[("temperature", text) for text in ("true", '"60"', "[60]", '{"a": 1}', "-300", "1e31")],
        ("pco2", "-1"),
        *[("material", text) for text in ('"Unobtainium"', "false", "1.5", "[]")],
        ("brine", '"seawater"'),
        ("temperatur", "60"),
        ("rate", "1"),
    ],
)
def test_a_bad_row_is_named_with_its_field(client, field, literal):
    body = json.dumps({"study": "coupons", "rows": [ROW, ROW, ROW | {field: "@"}]})
    reply = client.post("/v1/rate", content=body.replace('"@"', literal))
    assert refused(reply).startswith(f"rows[2].{field}: ")


@pytest.mark.parametrize(
    ("field", "literal"),
    [
        *[("ph", text) for text in ("NaN", "15", "-1", "true", '"7.9"')],
        ("turbidity", "1e300"),
        ("pH", "7.9"),
        *[("time", text) for text in ("null", "1740000000", '"03/04/2025"', '"0001-01-01"')],
        ("time", '"9999-12-31T23:59:59-23:59"'),
    ],
)
@pytest.mark.parametrize("route", ["estimate", "forecast"])
def test_a_bad_reading_is_named_with_its_field(client, route, field, literal):
    rows = readings()[::-1]
    rows[30][field] = "@"
    body = json.dumps({"circuit": "loop", "readings": rows}).replace('"@"', literal)
    assert refused(client.post(f"/v1/{route}", content=body)).startswith(f"readings[30].{field}: ")


def test_too_short_a_history_says_how_much_is_needed(client):
    message = refused(ask(client, "forecast", circuit="loop", readings=readings(3)))
    assert message.startswith("readings: ") and "7 days" in message


@pytest.mark.parametrize("route", ["estimate", "forecast"])
@pytest.mark.parametrize("row", [{"time": "2025-02-01"}, {"time": "2199-01-01", "ph": 8}])
def test_readings_without_a_usable_value_get_no_number(client, route, row):
    assert refused(ask(client, route, circuit="loop", readings=[row])).startswith("readings: ")


@pytest.mark.parametrize("route", POSTS)
@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"null",
        b"[]",
        b"{}",
        b"\xff\xfe{}",
        b"a=1&b=2",
        b'{"study": "\\ud800", "circuit": "\\ud800", "well": "\\ud800"}',
        b'{"circuit": 1}',
        b'{"circuit": "loop", "readings": []}',
        b'{"study": "coupons", "rows": [1]}',
        pytest.param(b"[" * 50_000, id="nested lists"),
        pytest.param(b'{"a":' * 50_000, id="nested objects"),
        pytest.param(b'{"design_factor": ' + b"9" * 10_000 + b"}", id="long number"),
        pytest.param(b'{"' + b"k" * 100_000 + b'": 1}', id="long key"),
    ],
)
def test_a_malformed_body_is_refused_briefly(client, route, body):
    assert len(refused(client.post(route, content=body))) <= 1000


def test_the_content_type_does_not_matter(client):
    body = json.dumps({"study": "coupons", "rows": [ROW]})
    reply = client.post("/v1/rate", content=body, headers={"content-type": "text/plain"})
    assert reply.json() == rate(client).json()


def test_limits_are_refused_as_too_large(client):
    for body in (
        b" " * (MAX_BODY_BYTES + 1),
        json.dumps({"study": "coupons", "rows": [{}] * (MAX_ROWS + 1)}),
        json.dumps({"study": "coupons", "rows": [0] * (MAX_VALUES + 1)}),
    ):
        assert "at most" in refused(client.post("/v1/rate", content=body), 413, "too_large")


def test_an_unknown_name_gets_the_nearest_one(client):
    message = refused(ask(client, "estimate", circuit="lop"), 404, "unknown_problem")
    assert message == "unknown circuit 'lop'; did you mean 'loop'?"
    refused(ask(client, "rate", study="loop", rows=[ROW]), 404, "unknown_problem")
    refused(ask(client, "life", well="nowhere"), 404, "unknown_problem")


def test_stamps_without_an_offset_are_local_through_the_repeated_hour():
    start = datetime(2024, 10, 26, 22, tzinfo=UTC)
    instants = [start + timedelta(minutes=30 * step) for step in range(12)]
    stamps = [at.astimezone(MADRID).replace(tzinfo=None).isoformat() for at in instants]
    assert len(set(stamps)) == 10
    parsed, _ = readings_from([{"time": at, "x": 1} for at in stamps], {"x": Variable()}, MADRID)
    assert parsed["x"].time.tolist() == [at.timestamp() * 1000 for at in instants]


@given(st.lists(st.tuples(st.integers(0, 9), st.none() | st.integers(0, 99)), min_size=1))
def test_of_two_values_for_one_time_the_later_row_wins(pairs):
    rows = [{"time": f"2025-01-01T0{hour}:00Z", "x": value} for hour, value in pairs]
    parsed, places = readings_from(rows, {"x": Variable()}, MADRID)
    latest = {hour: value for hour, value in pairs if value is not None}
    assert parsed["x"].value.tolist() == [latest[hour] for hour in sorted(latest)]
    assert parsed["x"].value.tolist() == [rows[place]["x"] for place in places["x"]]
    assert (np.diff(parsed["x"].time) > 0).all()


def test_order_and_the_stamps_zone_do_not_change_an_answer(client):
    rows = readings()
    in_utc = [
        row | {"time": f"{datetime.fromisoformat(row['time']) - timedelta(hours=1)}Z"}
        for row in random.Random(0).sample(rows, len(rows))
    ]
    one, other = (ask(client, "forecast", circuit="loop", readings=r) for r in (rows, in_utc))
    assert one.status_code == 200 and one.json() == other.json()


_numbers = st.none() | st.floats(-1e30, 1e30) | st.floats(0, 14)
_readings = st.fixed_dictionaries(
    {"time": st.datetimes(datetime(2025, 3, 10), datetime(2025, 4, 10)).map(datetime.isoformat)},
    optional={
        "ph": st.floats(0, 14),
        "inlet": st.floats(-90, 1700),
        "turbidity": _numbers,
        "rate": st.floats(0, 1e30),
    },
)


@settings(max_examples=100)
@given(st.sampled_from(["estimate", "forecast"]), st.lists(_readings, min_size=1, max_size=40))
def test_wild_readings_get_a_finite_interval_or_a_refusal(client, route, rows):
    reply = ask(client, route, circuit="loop", readings=rows)
    if reply.status_code != 200:
        assert refused(reply).startswith("readings")
        return
    for row in reply.json()["predictions"]:
        assert row["warnings"] if row["rate"] is None else row["low"] <= row["rate"] <= row["high"]
