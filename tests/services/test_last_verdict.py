"""No interface gives an all-clear for a circuit whose verdict is in doubt."""

import json
import re

import pandas as pd
import pytest

import corrocast
from corrocast.storage.attempts import Attempt, save_attempt
from corrocast.storage.runs import begin_run, finish_run
from tests.support import commands
from tests.support.service import (
    FORECAST,
    SENSOR,
    InProcess,
    ask,
    days_ago,
    new_site,
    readings,
    store_online,
    train,
)

REASON = "The coupon lost 90 mpy."
ALL_CLEAR = re.compile("It is under|The rate stays under|# under|>Under ")
PLAN = [{"date": str(days_ago(0)), "ph": 8.1}]
WHAT_IF, WINDOW = ("what-if", "loop", "--set", "ph=8.2"), ("window", "loop", "ph")


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    layout = new_site(tmp_path_factory.mktemp("verdict"))
    train(layout, SENSOR), train(layout, FORECAST)
    store_online(layout, days_ago(1))
    return InProcess(layout)


def judged(served, level):
    assets = {"loop": {"verdict": level, "reason": REASON, "action": ""}}
    finish_run(served.layout, begin_run(served.layout, days_ago(1), "night"), {"assets": assets})
    served.answerer.refresh()


def answers(served):
    root, site = served.layout.root, corrocast.open_site(served.layout.root)
    return [
        ask(served, "estimate", circuit="loop").json(),
        ask(served, "estimate", circuit="loop", readings=readings()).json(),
        ask(served, "forecast", circuit="loop").json(),
        ask(served, "forecast", circuit="loop", plan=PLAN).json(),
        ask(served, "why", circuit="loop").json(),
        ask(served, "what-if", circuit="loop", set={"ph": 8.2}).json(),
        ask(served, "window", circuit="loop", inputs=["ph"]).json(),
        site.estimate("loop").attrs,
        site.forecast("loop", plan=PLAN).attrs,
        site.predict(SENSOR, pd.DataFrame(readings())).attrs,
        site.what_if("loop", {"ph": 8.2}),
        site.window("loop", "ph"),
        commands.answer("forecast", "loop", "--site", root),
    ]


def words(served):
    printed = [commands.corrocast(*c, "--site", served.layout.root) for c in (WHAT_IF, WINDOW)]
    picture = served.layout.reports / "window-loop-ph.svg"
    paths = ("rate?circuit=loop", "what-if?problem=loop", "window?problem=loop&input=ph")
    pages = [served.get(f"/ask/{path}").text for path in paths]
    texts = [*(each.stdout for each in printed), picture.read_text(), *pages]
    return [" ".join(text.split()) for text in texts]


@pytest.mark.parametrize("level", ["over", "suspect", "unknown"])
def test_a_doubtful_verdict_leads_every_answer_even_a_cached_one(served, level):
    judged(served, "ok")
    before = ask(served, "forecast", circuit="loop").json()
    judged(served, level)
    for found in answers(served):
        assert next(iter(found.items())) == ("verdict", level)
        assert found["warnings"][0] == f"The verdict on loop is {level}. {REASON}"
    judged(served, "ok")
    assert ask(served, "forecast", circuit="loop").json() == before
    assert before["verdict"] == "ok"
    assert REASON not in json.dumps(before) and "all-clear" not in json.dumps(before)


def test_no_words_or_picture_give_an_all_clear_against_the_verdict(served):
    judged(served, "ok")
    assert all(map(ALL_CLEAR.search, words(served)))
    judged(served, "over")
    for text in words(served):
        assert not ALL_CLEAR.findall(text) and text.count(REASON) == 1


def test_ranges_and_ratings_are_withheld_and_the_rates_stay(served):
    site, found = corrocast.open_site(served.layout.root), []
    for level in ("ok", "suspect"):
        judged(served, level)
        found.append((site.window("loop", "ph"), site.forecast("loop")))
    (clear, rated), (doubted, unrated) = found
    assert doubted["unconfirmed_ranges"] == clear["ranges"] != []
    assert doubted["ranges"] == doubted["probe_ranges"] == []
    assert rated["band"].notna().all() and unrated["band"].isna().all()
    assert unrated["rate"].equals(rated["rate"])
    assert all("no all-clear" in warnings[0] for warnings in unrated["warnings"])
    past = ask(served, "estimate", circuit="loop", readings=readings()).json()["predictions"]
    assert "no all-clear" not in json.dumps(past)


def test_an_all_clear_ends_when_a_night_fails_or_the_ledger_is_damaged(layout):
    train(layout, SENSOR)
    store_online(layout, days_ago(1))
    judged(client := InProcess(layout), "ok")
    kept = layout.ledger.read_bytes()
    layout.ledger.write_bytes(b"x" * len(kept))
    with pytest.raises(corrocast.CorrocastError):
        client.answerer.refresh()
    assert ask(client, "estimate", circuit="loop").json()["verdict"] == "unknown"
    layout.ledger.write_bytes(kept)
    client.answerer.refresh()
    assert ask(client, "estimate", circuit="loop").json()["verdict"] == "ok"
    save_attempt(layout, "night", Attempt(days_ago(1), "night"))
    client.answerer.refresh()
    assert ask(client, "estimate", circuit="loop").json()["verdict"] == "unknown"
