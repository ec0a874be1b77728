from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrocast.domain.errors import ConfigurationError
from corrocast.flows.calendar import missed_a_night, night_of
from corrocast.storage.attempts import INTERRUPTED, Attempt, end_attempt, save_attempt
from corrocast.storage.layout import Layout
from corrocast.storage.runs import begin_run, finish_run, holding, stamp
from corrocast.storage.summary import site_status
from tests.support.training import SITE

NIGHT = date(2025, 3, 10)


@pytest.fixture
def layout(tmp_path):
    return Layout(tmp_path)


def ran(layout, as_of, scope="night", failures=()):
    finish_run(layout, begin_run(layout, as_of, scope), {"failures": failures})


@pytest.mark.parametrize(("shift", "scope"), [(-1, "backfill"), (0, "night"), (1, "night")])
def test_only_an_earlier_date_is_a_backfill(layout, shift, scope):
    ran(layout, NIGHT)
    ran(layout, NIGHT + timedelta(5), "ingest")
    begin_run(layout, NIGHT + timedelta(5), "night")
    assert night_of(SITE, layout, NIGHT + timedelta(shift), False)[1] == scope


def test_a_date_typed_in_the_future_does_not_stop_the_real_nights(layout):
    today = datetime.now(SITE.zone).date()
    ran(layout, today + timedelta(90))
    assert night_of(SITE, layout, None, False) == (today - timedelta(1), "night")
    with pytest.raises(ConfigurationError, match="as-of"):
        night_of(SITE, layout, today + timedelta(900), False)


@pytest.mark.parametrize(
    ("now", "missed"),
    [("2025-03-11 02:30", False), ("2025-03-12 01:59", False), ("2025-03-12 02:00", True)],
)
def test_a_night_is_missed_once_its_hour_has_passed(layout, now, missed):
    ran(layout, NIGHT)
    assert missed_a_night(SITE, layout, datetime.fromisoformat(now)) == missed


def test_a_failed_night_is_caught_up(layout):
    ran(layout, NIGHT, failures=["train"])
    assert missed_a_night(SITE, layout, datetime(2025, 3, 11, 3))


def test_status_tells_of_a_killed_run(layout):
    assert site_status(layout)["as_of"] is None
    assert not layout.state.exists()
    ran(layout, NIGHT)
    begin_run(layout, NIGHT + timedelta(1), "night")
    status = site_status(layout)
    assert (status["status"], status["failures"]) == ("failed", [INTERRUPTED])


@pytest.mark.parametrize(("hours", "status"), [(25, "ok"), (27, "failed"), (24 * 400, "failed")])
def test_an_overdue_night_fails_the_status(layout, hours, status):
    ran(layout, NIGHT)
    ran(layout, NIGHT + timedelta(1), "ingest")
    found = site_status(layout, datetime.now(UTC) + timedelta(hours=hours))
    assert found["status"] == status
    assert all("no night has run since" in failure for failure in found["failures"])


@pytest.mark.parametrize(("lasting", "status"), [(5, "ok"), (30, "failed")])
def test_a_night_under_way_is_in_time_unless_it_never_ends(layout, lasting, status):
    ran(layout, NIGHT)
    began = datetime.now(UTC) + timedelta(1)
    with holding(layout):
        save_attempt(layout, "begun", Attempt(NIGHT + timedelta(1), "night", stamp(began)))
        assert site_status(layout, began + timedelta(hours=lasting))["status"] == status


@pytest.mark.parametrize("content", [b"", b'{"as_of": "2025', b"[]", b"\xff"])
def test_a_damaged_record_of_a_failure_is_still_a_failure(layout, content):
    ran(layout, NIGHT)
    end_attempt(layout, "night", Attempt(NIGHT, "night"))
    (layout.state / "attempt-night.json").write_bytes(content)
    assert site_status(layout)["status"] == "failed"


RUNS = st.tuples(
    st.sampled_from(["night", "ingest", "backfill"]),
    st.sampled_from(["succeeds", "fails a step", "breaks off"]),
)


@given(st.lists(RUNS, min_size=1, max_size=6))
def test_only_a_whole_night_ends_a_nights_failure(runs):
    with TemporaryDirectory() as folder:
        layout, failed = Layout(Path(folder)), {}
        ran(layout, NIGHT)
        for scope, end in runs:
            if end == "breaks off":
                end_attempt(layout, scope, Attempt(NIGHT, scope))
            else:
                ran(layout, NIGHT, scope, ["train"] if end == "fails a step" else [])
                end_attempt(layout, scope)
            failed = ({} if scope == "night" else failed) | {scope: end != "succeeds"}
            expected = "failed" if failed.get("night") or failed.get("ingest") else "ok"
            assert site_status(layout)["status"] == expected


def judged(layout, scope, failures=(), **verdicts):
    outcome = {
        "failures": failures,
        "assets": {name: {"verdict": v, "reason": "Seen."} for name, v in verdicts.items()},
    }
    only = next(iter(verdicts)) if scope == "asset" else None
    finish_run(layout, begin_run(layout, NIGHT, scope), outcome | {"only": only})
    end_attempt(layout, scope, only=only)


def standing(layout, hours=0):
    status = site_status(layout, datetime.now(UTC) + timedelta(hours=hours))
    return status["failures"], {name: asset["verdict"] for name, asset in status["assets"].items()}


def test_one_assets_run_is_no_whole_night(layout):
    judged(layout, "night", ["validate b"], a="ok", b="unknown")
    judged(layout, "asset", b="ok")
    assert standing(layout) == (["validate b"], {"a": "ok", "b": "ok"})
    assert missed_a_night(SITE, layout, datetime(2025, 3, 11, 3))
    failures, verdicts = standing(layout, hours=27)
    assert "no night has run" in failures[-1] and verdicts == {"a": "unknown", "b": "unknown"}


@pytest.mark.parametrize(("hours_ago", "verdict"), [(1, "ok"), (-1, "unknown")])
def test_an_assets_all_clear_holds_only_if_it_followed_the_broken_night(layout, hours_ago, verdict):
    judged(layout, "night", a="ok", b="over")
    started = stamp(datetime.now(UTC) - timedelta(hours=hours_ago))
    end_attempt(layout, "night", Attempt(NIGHT, "night", started))
    judged(layout, "asset", b="ok")
    assert standing(layout) == ([INTERRUPTED], {"a": "unknown", "b": verdict})


@pytest.mark.parametrize("mended_by", ["asset", "night"])
@pytest.mark.parametrize("end", ["fails a step", "breaks off", "is killed"])
def test_one_assets_failure_stands_until_that_asset_has_run_again(layout, end, mended_by):
    judged(layout, "night", a="ok", b="ok")
    attempt = Attempt(NIGHT, "asset", only="a")
    if end == "fails a step":
        judged(layout, "asset", [INTERRUPTED], a="unknown")
    else:
        if end == "is killed":
            save_attempt(layout, "begun", attempt)
            assert standing(layout) == ([INTERRUPTED], {"a": "unknown", "b": "ok"})
        end_attempt(layout, "asset", attempt)
    judged(layout, "asset", b="over")
    assert standing(layout) == ([INTERRUPTED], {"a": "unknown", "b": "over"})
    judged(layout, mended_by, a="ok", **({"b": "over"} if mended_by == "night" else {}))
    assert standing(layout) == ([], {"a": "ok", "b": "over"})
