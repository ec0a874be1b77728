import json
import logging
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from http.server import BaseHTTPRequestHandler

import pytest

from corrocast.config.policy import Policy
from corrocast.domain.alerts import Alert
from corrocast.monitoring import channels
from corrocast.monitoring.notify import deliver
from corrocast.storage.alert_log import reconcile
from corrocast.storage.layout import Layout
from corrocast.storage.runs import begin_run, finish_run
from tests.support.commands import listening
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
    monkeypatch.setattr(channels, "TIMEOUT_SECONDS", 0.3)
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


def test_another_failure_of_a_night_is_told_and_so_is_one_that_returns(tmp_path, hook):
    layout = Layout(tmp_path)
    deliver(WIRED, layout, NIGHT, ["run: a typo"])
    deliver(WIRED, layout, NIGHT, ["finish: killed"])
    finish_run(layout, begin_run(layout, NIGHT, "night"), {"failures": []})
    deliver(WIRED, layout, NIGHT, ["finish: killed"])
    assert ["killed" in message["message"] for message in hook.taken] == [False, True, True]


def test_an_alert_is_sent_with_its_action_and_link_and_again_when_it_worsens(tmp_path, hook):
    advised = replace(OVER, action="Check the inhibitor.", link="2025-03-01/index.html#loop")
    for verdict in ("suspect", "suspect", "over", "over"):
        alert = replace(advised, verdict=verdict, message=f"It is {verdict}.")
        reconcile(Layout(tmp_path), NIGHT, [alert], set())
        deliver(WIRED, Layout(tmp_path), NIGHT, [])
    assert [message["message"].splitlines() for message in hook.taken] == [
        [
            f"corrosion alert for loop: Since {NIGHT}. It is {verdict}.",
            *[f"It got worse on {NIGHT}: its verdict went from suspect to over."]
            * (verdict == "over"),
            "Check the inhibitor.",
            "Details: reports/2025-03-01/index.html#loop",
        ]
        for verdict in ("suspect", "over")
    ]


@contextmanager
def choosy_service(takes):
    """Gives its port, and the texts that it took."""
    taken = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            text = sent.get("message") or sent["text"]
            taken.extend([text] if takes(text) else [])
            self.send_response(200 if takes(text) else 400)
            self.send_header("Content-Length", "0")
            self.end_headers()

    with listening(Handler) as port:
        yield port, taken


# Apprise knows that Rocket.Chat takes 1,000 characters, but nothing of a webhook's limit.
@pytest.mark.parametrize(
    ("url", "limit"),
    [("json://127.0.0.1:{}/hook", 2000), ("rocket://token/secret@127.0.0.1:{}/#plant", 1000)],
)
def test_notices_over_a_services_length_arrive_whole(tmp_path, monkeypatch, url, limit):
    words = [f"word{number}" for number in range(400)]
    alerts = [replace(OVER, subject="a", message=" ".join(words))]
    alerts += [replace(OVER, subject=f"well {n}", message=f"end{n} " * 50) for n in range(10)]
    reconcile(Layout(tmp_path), NIGHT, alerts, set())
    monkeypatch.setattr("apprise.NotifyBase.request_rate_per_sec", 0)  # It would pause 5 seconds.
    with choosy_service(lambda text: len(text) <= limit) as (port, taken):
        monkeypatch.setenv("PLANT_HOOK", url.format(port))
        assert deliver(WIRED, Layout(tmp_path), NIGHT, []) == []
    assert {*words, *(f"end{n}" for n in range(10))} <= set(" ".join(taken).split())


def test_a_refused_notice_holds_up_no_other(tmp_path, monkeypatch):
    alerts = [replace(OVER, subject=name) for name in ("banned", "tower")]
    reconcile(Layout(tmp_path), NIGHT, alerts, set())
    with choosy_service(lambda text: "banned" not in text) as (port, taken):
        monkeypatch.setenv("PLANT_HOOK", f"json://127.0.0.1:{port}/hook")
        [cause] = deliver(WIRED, Layout(tmp_path), NIGHT, [])
    assert cause.startswith("1 notification ")
    assert ["tower" in text for text in taken] == [True]
