"""`why`, `what-if` and `window` by command, from Python and over HTTP, and on an alarm."""

import json
from xml.etree import ElementTree

import pytest

import corrocast
from corrocast.assessment.alarm_causes import with_causes
from corrocast.assessment.verdicts import alert_for
from corrocast.config.site import load_site
from corrocast.domain.verdict import Verdict
from corrocast.inference.effects import EFFECTS
from corrocast.services.registry import promote
from corrocast.storage.alert_log import reconcile, unqueued_alerts
from corrocast.storage.feature_files import save_history
from corrocast.storage.ledger import ledger
from tests.support import commands
from tests.support.service import (
    RATE,
    SENSOR,
    InProcess,
    ask,
    days_ago,
    new_site,
    outcome,
    readings,
    store_online,
    train,
)
from tests.support.training import make_history


def acid_days():
    """The pH falls by 0.7 on the last two days, which doubles the rate."""
    history = make_history(60, 0, days_ago(1))
    for values in (history.daily, history.hourly):
        values[-2:, ..., 0] -= 0.7
        values[-2:, ..., -1] *= 2.014
    return history


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    layout = new_site(tmp_path_factory.mktemp("causes"))
    train(layout, SENSOR), train(layout, RATE)
    store_online(layout, days_ago(1), history=acid_days())
    return InProcess(layout)


@pytest.mark.parametrize(
    ("command", "body", "method"),
    [
        (
            ["why", "loop", "--date", days_ago(2)],
            {"circuit": "loop", "date": str(days_ago(2))},
            lambda site: site.why("loop", days_ago(2)),
        ),
        (
            ["what-if", "loop/sensor", "--set", "ph=8.2", "--change", "inlet=-3"],
            {"circuit": "loop", "set": {"ph": 8.2}, "change": {"inlet": "-3"}},
            lambda site: site.what_if("loop", set={"ph": 8.2}, change={"inlet": -3}),
        ),
        (
            ["window", "loop", "ph", "inlet"],
            {"circuit": "loop", "inputs": ["ph", "inlet"]},
            lambda site: site.window("loop", "ph", "inlet"),
        ),
    ],
)
def test_every_interface_gives_the_same_answer(served, command, body, method):
    root = served.layout.root
    posted = ask(served, command[0], **body).json()
    printed = commands.answer(*command, "--site", root)
    assert posted == json.loads(json.dumps(method(corrocast.open_site(root)), default=str))
    assert posted == printed | dict.fromkeys(printed.keys() & {"picture"})
    assert posted.get("causes") or posted.get("ratio") or posted["ranges"]
    assert "ph" in commands.corrocast(*command, "--site", root).stdout


def test_readings_stand_in_for_stored_days(client):
    assert ask(client, "why", circuit="loop").json()["error"] == "stale_data"
    found = ask(client, "what-if", circuit="loop", change={"ph": 0.1}, readings=readings()).json()
    assert found["ratio_low"] < 0.905 < found["ratio_high"]
    assert found["date"] == "2025-02-10" and "days ago" in found["warnings"][-1]
    assert ask(client, "why", circuit="loop", readings=readings()).json()["measured"]


@pytest.mark.parametrize(
    ("route", "body", "status", "message"),
    [
        ("why", {"circuit": "lop"}, 404, "did you mean 'loop'"),
        ("why", {"circuit": "loop", "date": "29/12/2026"}, 422, "2026-12-29"),
        ("why", {"circuit": "loop", "date": "2001-01-01"}, 422, "no sensor readings"),
        ("why", {"circuit": "coupons"}, 422, "is a study"),
        ("what-if", {"set": {"ph": 8}}, 422, "give one of"),
        ("what-if", {"circuit": "loop", "set": {"ph": [8]}}, 422, "no amount"),
        ("window", {"circuit": "loop", "inputs": []}, 422, "one or two"),
        ("window", {"circuit": "loop", "inputs": ["ph"], "limit": 0}, 422, "above 0"),
    ],
)
def test_a_mistaken_request_is_refused_in_words(served, route, body, status, message):
    response = ask(served, route, **body)
    assert response.status_code == status and message in response.json()["message"]


@pytest.mark.parametrize("inputs", [["ph"], ["ph", "inlet"]])
def test_the_picture_is_sound_and_states_the_ranges(served, tmp_path, inputs):
    site = corrocast.open_site(served.layout.root)
    found = site.window("loop", inputs, picture=tmp_path / "window.svg")
    text = " ".join(ElementTree.parse(found["picture"]).getroot().itertext())
    assert "ph from {:g} to {:g}".format(*found["ranges"][0]["ph"]) in text


def test_a_champion_without_effects_says_what_supplies_them(layout):
    trained = outcome(layout, SENSOR)
    files = {name: content for name, content in trained.files.items() if name != EFFECTS}
    sums = {name: own for name, own in trained.card.checksums.items() if name != EFFECTS}
    promote(layout, trained.card.model_copy(update={"checksums": sums}), files, "")
    save_history(layout, "loop", acid_days())
    with pytest.raises(corrocast.CorrocastError, match="next `corrocast run` supplies them"):
        corrocast.open_site(layout.root).why("loop")
    site, alarm = load_site(layout.root), Verdict("over", "It is over.")
    assert with_causes(alarm, site, layout, "loop", days_ago(1)) == alarm


def test_an_alarm_carries_its_causes_and_is_sent_once(layout):
    train(layout, SENSOR)
    save_history(layout, "loop", acid_days())
    site, reasons, sent = load_site(layout.root), set(), []
    target, calm = "loop", Verdict("ok", "It is within the limit.")
    assert with_causes(calm, site, layout, target, days_ago(1)) == calm
    for night in (days_ago(2), days_ago(1)):
        alarm = with_causes(Verdict("over", "It is over.", "", night), site, layout, target, night)
        reconcile(layout, night, [alert_for("loop", alarm, night)], set())
        with ledger(layout, write=True) as db:
            sent += unqueued_alerts(db)
            db.execute("UPDATE alerts SET queued = 1")
        reasons.add(alarm.reason)
    assert len(reasons) == 2 and len(sent) == 1
    assert f"It is over. Leading causes on {days_ago(2):%-d %b}: ph fell from" in sent[0].message
