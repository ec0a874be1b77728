"""One verdict, from the real command to the page, the notice and the service."""

import shutil
from types import SimpleNamespace

import httpx
import pytest

from tests.support.commands import answer, corrocast, serving
from tests.support.monitoring import webhook
from tests.support.nights import Page, dead_links
from tests.support.screening import day
from tests.support.verdicts import Loop

NIGHT = 20  # This is too early for any training.


def well(name, rate, installed=None):
    keys = f'wall = "10 mm"\nrequired_wall = "6 mm"\nrate = "{rate} mm/y"'
    return f"\n[wells.{name}]\n{keys}\ninstalled = {installed or day(0)}\n"


@pytest.fixture(scope="module")
def bad_night(tmp_path_factory):
    """A probe has not recovered from its cleaning, and 23 of 40 wells corrode too fast."""
    loop = Loop(tmp_path_factory.mktemp("verdicts").resolve())
    loop.clean(12.4, days=1e9)
    loop.send()
    wells = [well(f"w{number:02}", 5 if number >= 17 else 0.01) for number in range(40)]
    wells += [well("old", 0.01, "2005-01-01"), well("typo", "-")]
    with (loop.root / "site.toml").open("a") as file:
        file.write("".join(wells) + '\n[policy]\nnotify = ["HOOK"]\n')
    with webhook() as hook:
        summary = answer("run", "--site", loop.root, "--as-of", day(NIGHT), env={"HOOK": hook.url})
    told = " ".join(notice["message"] for notice in hook.taken)
    return SimpleNamespace(root=loop.root, summary=summary, told=told)


def test_each_asset_has_its_verdict_and_its_alert(bad_night):
    assets, alerts = bad_night.summary["assets"], bad_night.summary["alerts"]
    expected = {f"w{number:02}": "over" if number >= 17 else "ok" for number in range(40)}
    expected |= {"loop": "suspect", "old": "inspect", "typo": "unknown"}
    assert {name: asset["verdict"] for name, asset in assets.items()} == expected
    kinds = {
        "over": "corrosion",
        "suspect": "corrosion",
        "unknown": "data",
        "inspect": "inspection",
    }
    assert {(alert["subject"], alert["kind"], alert["message"]) for alert in alerts} == {
        (name, kinds[asset["verdict"]], asset["reason"])
        for name, asset in assets.items()
        if asset["verdict"] != "ok"
    }
    assert bad_night.summary["status"] == "warning"
    assert len({alert["id"] for alert in alerts}) == len(alerts)


def test_the_page_the_notices_and_the_command_say_the_same(bad_night):
    reports = bad_night.root / "reports"
    page, printed = (
        Page(reports / "index.html"),
        corrocast("status", "--site", bad_night.root).stdout,
    )
    assert "Yes: 23 of 43" in page.text
    for alert in bad_night.summary["alerts"]:
        file, _, anchor = alert["link"].partition("#")  # A well has a page of its own.
        linked = Page(reports / file)
        for words in (alert["message"], alert["action"]):
            assert words in bad_night.told and words in printed
            assert words.replace("`", "") in linked.text  # A page sets commands as code.
        assert alert["subject"] in page.text and alert["link"] in bad_night.told
        assert anchor in linked.ids or file.startswith("wells/")
    assert dead_links(reports) == []


def test_status_and_the_service_give_the_same_verdicts(bad_night):
    assert answer("status", "--site", bad_night.root)["assets"] == bad_night.summary["assets"]
    with serving(bad_night.root) as url:
        assert httpx.get(f"{url}/v1/status").json()["assets"] == bad_night.summary["assets"]


def test_a_circuit_that_is_deleted_is_no_longer_watched_and_has_not_got_better(bad_night, tmp_path):
    root = shutil.copytree(bad_night.root, tmp_path / "site")
    text = (root / "site.toml").read_text()
    start, end = text.index("[circuits.loop]"), text.index("[wells.w00]")
    (root / "site.toml").write_text(text[:start] + text[end:])
    with webhook() as hook:
        summary = answer("run", "--site", root, "--as-of", day(NIGHT + 1), env={"HOOK": hook.url})
    [alert] = [alert for alert in summary["alerts"] if alert["subject"] == "loop"]
    assert "no longer watched" in alert["message"] and "not recovering" in alert["message"]
    assert ["no longer watched" in notice["message"] for notice in hook.taken] == [True]
    page = Page(root / "reports" / "index.html").text
    assert "no longer watched" in page and "closed" not in page
