from datetime import date, datetime, timedelta

import pytest

from corrocast.domain.errors import ConfigurationError
from corrocast.flows.calendar import missed_a_night, night_of
from corrocast.storage.layout import Layout
from corrocast.storage.runs import begin_run, finish_run
from corrocast.storage.summary import INTERRUPTED, site_status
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
