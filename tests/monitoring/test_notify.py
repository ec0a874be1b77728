import logging
from dataclasses import replace
from datetime import date

import pytest

from corrocast.domain.alerts import Alert
from corrocast.domain.policy import Policy
from corrocast.monitoring import notify
from corrocast.monitoring.notify import deliver
from corrocast.storage.alerts import reconcile
from corrocast.storage.layout import Layout
from tests.support.monitoring import webhook
from tests.support.training import SITE

NIGHT, NEXT = date(2025, 3, 1), date(2025, 3, 2)
OVER = Alert("corrosion", "loop", "limit", NIGHT, "The rate is over the limit.")
WIRED = SITE.model_copy(update={"policy": Policy(notify=("PLANT_HOOK",))})


@pytest.fixture
def hook(monkeypatch):
    with webhook() as hook:
        monkeypatch.setenv("PLANT_HOOK", hook.url)
        yield hook


@pytest.fixture
def layout(tmp_path):
    """Of a site whose night has just opened an alert."""
    reconcile(Layout(tmp_path), NIGHT, [OVER], set())
    return Layout(tmp_path)


def test_an_opening_is_sent_once(layout, hook):
    for night in (NIGHT, NIGHT, NEXT):
        reconcile(layout, night, [OVER], set())
        assert deliver(WIRED, layout, night, []) == []
    [message] = hook.taken
    assert message["title"] == "Test works: corrosion alert for loop"
    assert OVER.message in message["message"]


def test_a_run_killed_before_it_notified_loses_nothing(layout, hook):
    reconcile(layout, NEXT, [OVER], set())
    deliver(WIRED, layout, NEXT, [])
    assert len(hook.taken) == 1


def test_a_failed_run_is_told_once_a_night(tmp_path, hook):
    for night in (NIGHT, NIGHT, NEXT):
        deliver(WIRED, Layout(tmp_path), night, ["train loop/sensor: out of memory"])
    assert [message["title"] for message in hook.taken] == [
        f"Test works: the run for {night} failed" for night in (NIGHT, NEXT)
    ]
    assert "out of memory" in hook.taken[0]["message"]


def test_only_the_destination_that_failed_is_tried_again(layout, hook, monkeypatch):
    with webhook() as down:
        monkeypatch.setenv("PLANT_HOOK", f"{down.url} {hook.url}")
        down.status = 500
        [cause] = deliver(WIRED, layout, NIGHT, [])
        assert "PLANT_HOOK" in cause and "number 1" in cause
        down.status = 200
        assert deliver(WIRED, layout, NEXT, []) == []
        assert len(down.taken) == len(hook.taken) == 1


@pytest.mark.parametrize("value, cause", [("", "not set"), ("nonsense", "Apprise knows")])
def test_a_variable_without_a_url_keeps_the_notice_waiting(layout, hook, monkeypatch, value, cause):
    monkeypatch.setenv("PLANT_HOOK", value)
    assert cause in deliver(WIRED, layout, NIGHT, [])[0]
    monkeypatch.setenv("PLANT_HOOK", hook.url)
    assert deliver(WIRED, layout, NEXT, []) == []
    assert OVER.message in hook.taken[0]["message"]


def test_a_server_that_never_finishes_does_not_hold_the_night(layout, hook, monkeypatch):
    monkeypatch.setattr(notify, "TIMEOUT_SECONDS", 0.3)
    hook.status = None
    assert "did not answer" in deliver(WIRED, layout, NIGHT, [])[0]


def test_a_new_destination_gets_no_backlog(layout, hook):
    deliver(SITE, layout, NIGHT, [])
    assert deliver(WIRED, layout, NEXT, []) == []
    assert hook.taken == []


def test_the_secret_reaches_no_log_ledger_or_answer(layout, hook, caplog, capfd):
    hook.status = 403
    with caplog.at_level(logging.NOTSET):
        causes = deliver(WIRED, layout, NIGHT, [f"could not reach {hook.url}"])
    assert causes
    assert "s3cr3t" not in f"{causes} {caplog.text} {capfd.readouterr()}"
    assert b"s3cr3t" not in layout.ledger.read_bytes()


def test_many_openings_share_messages_and_names_stay_text(tmp_path, hook):
    alerts = [replace(OVER, subject=f"<!channel>\r\nloop {number}") for number in range(12)]
    reconcile(Layout(tmp_path), NIGHT, alerts, set())
    deliver(WIRED, Layout(tmp_path), NIGHT, [])
    assert [message["message"].count(OVER.message) for message in hook.taken] == [10, 2]
    assert hook.taken[0]["title"].endswith("‹!channel› loop 0 and 9 more")
    assert "<" not in hook.taken[0]["message"]
