import json
import re
import shutil
import sqlite3
from contextlib import closing
from datetime import date, timedelta

import httpx
import pytest

from corrocast.storage.layout import Layout
from corrocast.storage.runs import holding
from tests.support.commands import answer, corrocast, serving
from tests.support.sites import add_to_site, champions, correct_last_days

PAPERS = {
    "sensor": {"median", "linear", "xgboost", "dense"},
    "forecast": {"persistence", "cnn", "lstm"},
    "rate": {"median", "de_waard", "linear", "svr", "random_forest", "xgboost", "cnn_lstm"},
}


def test_the_first_night_scores_every_model_and_serves_the_blend_or_the_best(first_night):
    site, done = first_night
    summary = json.loads(done.stdout)
    assert summary["failures"] == []
    assert (site / summary["report"]).is_file()
    assert len(summary["problems"]) == 5
    for name, problem in summary["problems"].items():
        errors = {entry["model"]: entry["error"] for entry in problem["leaderboard"]}
        assert PAPERS[name.partition("/")[2]] <= errors.keys()
        assert problem["champion"] in ("blend", min(errors, key=errors.get))
        assert problem["error"] == errors[problem["champion"]]
        assert (problem["version"], problem["promoted"]) == ("1", True)
        assert problem["simulated"] == (name != "casing/rate")


def test_the_terminal_shows_only_our_messages(first_night):
    lines = first_night[1].stderr.splitlines()
    assert any("Training primary/sensor" in line for line in lines)
    assert all(re.match(r"\[ *\d+ s\] ", line) for line in lines)


def test_a_run_writes_only_state_and_reports(trained_site):
    drafted = {"site.toml", "site.schema.json", "inbox"}
    assert {p.name for p in trained_site.iterdir()} == drafted | {"state", "reports"}


def test_status_repeats_the_run(first_night):
    site, done = first_night
    assert answer("status", "--site", site) == json.loads(done.stdout) | {"running": False}
    assert "primary/sensor (simulated)" in corrocast("status", "--site", site).stdout


def test_a_moved_site_with_nothing_new_changes_nothing(first_night, site_copy):
    first = json.loads(first_night[1].stdout)
    done = corrocast("run", "--site", site_copy, "--json", env={"PYTHONPROFILEIMPORTTIME": "1"})
    again = json.loads(done.stdout)
    assert champions(again) == champions(first)
    assert again["alerts"] == first["alerts"]
    assert not any(problem["promoted"] for problem in again["problems"].values())
    imports = "".join(path.read_text() for path in site_copy.glob("state/logs/*-run.log"))
    assert re.search(r"\| +prefect$", imports, re.MULTILINE)
    assert not re.search(r"\| +(tensorflow|feast|great_expectations|evidently)$", imports, re.M)


def test_a_backfill_only_writes_its_report(site_copy):
    before = answer("status", "--site", site_copy)
    morning = (site_copy / "reports/index.html").read_text()
    earlier = date.fromisoformat(before["as_of"]) - timedelta(20)
    correct_last_days(site_copy)
    exported = corrocast("export", "daily", "primary", "--site", site_copy).stdout
    backfill = answer("run", "--site", site_copy, "--as-of", earlier)
    assert backfill["report"] == f"reports/{earlier}/index.html"
    assert (site_copy / backfill["report"]).is_file()
    assert answer("status", "--site", site_copy) == before
    assert (site_copy / "reports/index.html").read_text() == morning
    assert corrocast("export", "daily", "primary", "--site", site_copy).stdout == exported


def test_a_failed_circuit_fails_the_run_while_the_others_go_on(site_copy):
    """Along the way: a correction is served, a pin holds, and a young study says what it needs."""
    layout = Layout(site_copy)
    correct_last_days(site_copy)
    shutil.rmtree(layout.monitoring("secondary"))
    layout.monitoring("secondary").write_text("A file stands where the folder should be.")
    (site_copy / "inbox/young.csv").write_text("ph,rate\n7,1\n8,2\n9,3\n")
    add_to_site(
        site_copy,
        '[sources.young]\nfiles = "inbox/young.csv"\n[studies.young]\nsources = ["young"]\n'
        'rate = { unit = "mpy" }\nfactors = { ph = {} }',
    )
    corrocast("pin", "primary/forecast", "1", "--site", site_copy)
    question = {"circuit": "primary"}
    with serving(site_copy) as url:
        before = httpx.post(f"{url}/v1/forecast", json=question).json()
        summary = answer("run", "--site", site_copy, status=1)
        after = httpx.post(f"{url}/v1/forecast", json=question).json()
    assert summary["status"] == answer("status", "--site", site_copy)["status"] == "failed"
    assert summary["failures"]
    assert all("secondary" in failure for failure in summary["failures"])
    versions = {name: problem["version"] for name, problem in summary["problems"].items()}
    assert versions == {
        "primary/sensor": "2",
        "primary/forecast": "1",
        "secondary/sensor": "1",
        "secondary/forecast": "1",
        "casing/rate": "1",
        "young/rate": None,
    }
    assert "10" in summary["problems"]["young/rate"]["reason"]
    assert after["version"] == "1"
    assert after["predictions"][0]["rate"] > before["predictions"][0]["rate"]
    with closing(sqlite3.connect(layout.home("prefect") / "database/prefect.db")) as db:
        query = "SELECT iif(parent_task_run_id ISNULL, 'night', name), state_type FROM flow_run"
        states = db.execute(f"{query} ORDER BY created").fetchall()
    assert dict(states[4:]) == {
        "night": "FAILED",
        "primary": "COMPLETED",
        "secondary": "FAILED",
        "casing": "COMPLETED",
        "young": "COMPLETED",
    }


def test_a_second_run_on_the_same_site_exits_3(site_copy):
    with holding(Layout(site_copy)):
        assert "holds" in corrocast("run", "--site", site_copy, status=3).stderr
        assert answer("status", "--site", site_copy)["running"]


@pytest.mark.parametrize("command", [["run"], ["status"], ["serve"], ["explain", "casing/rate"]])
def test_a_newer_format_is_refused(site_copy, command):
    with closing(sqlite3.connect(Layout(site_copy).ledger)) as db:
        db.execute("PRAGMA user_version = 99")
    assert "format version 99" in corrocast(*command, "--site", site_copy, status=2).stderr


def test_the_demo_leaves_other_folders_alone(tmp_path):
    (tmp_path / "site.toml").write_text("mine")
    assert "not empty" in corrocast("demo", tmp_path, status=2).stderr
    assert (tmp_path / "site.toml").read_text() == "mine"
