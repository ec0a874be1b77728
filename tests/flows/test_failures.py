"""However a night fails, `status` and the morning page say so, and someone is told."""

import os
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from datetime import UTC, date, datetime, timedelta
from http.server import BaseHTTPRequestHandler

import httpx
import psutil
import pytest

from corrocast.runtime.helpers import free_port
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger
from corrocast.storage.runs import stamp
from tests.support.commands import alive, answer, corrocast, eventually, listening, serving, started
from tests.support.sites import add_to_site

TYPO, KILLED = "limit = 1,5", "the run was interrupted"


def refused(wired, *args, status=2):
    return corrocast("run", "--site", wired.site, *args, env=wired.env, status=status).stderr


@contextmanager
def under_way(wired, stage="Starting"):
    """Gives a run that has reached the stage, and the processes that it has started."""
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with started("run", "--site", wired.site, env=wired.env, **options) as run:
        assert any(stage in line for line in run.stderr)
        children = psutil.Process(run.pid).children(recursive=True)
        yield run, children
        run.wait(120)
    eventually(lambda: not any(map(alive, children)), 120)


def test_a_mistake_in_the_site_file_fails_everywhere_until_a_night_succeeds(wired):
    sound = (wired.site / "site.toml").read_text()
    add_to_site(wired.site, TYPO)
    for _ in range(2):
        assert "line 15" in refused(wired)
    wired.assert_failed_everywhere("line 15")
    assert wired.status()["problems"].keys() == {"young/rate"}

    (wired.site / "site.toml").write_text(sound)
    assert wired.run("--until", "ingest")["failures"] == []
    wired.assert_failed_everywhere("line 15")
    assert wired.run()["failures"] == wired.status()["failures"] == []
    assert "line 15" not in wired.page()


@pytest.mark.parametrize(
    "args", [("--until", "ingest"), ("--only", "young"), ("--as-of", "2020-01-01")]
)
def test_a_failed_run_of_less_than_the_night_shows_on_the_morning_page(wired, args):
    down = {"PREFECT_API_URL": f"http://127.0.0.1:{free_port()}/api"}
    wired.run(*args, env=down, status=1)
    assert "a run has failed" in wired.page() and "Failed to reach API" in wired.page()


def test_a_failed_step_shows_on_the_morning_page_until_a_night_succeeds(wired):
    blocked = f"{wired.status()['as_of']}-young"
    (wired.site / "reports" / blocked).write_text("This file is in the way of the run's folder.")
    wired.run("--only", "young", status=1)
    assert "a run has failed" in wired.page() and blocked in wired.page()
    wired.run()
    assert "a run has failed" not in wired.page()


@pytest.mark.parametrize("lost", ["state/last_site.json", "state"])
def test_a_broken_site_file_still_says_whom_to_tell(wired, lost):
    shutil.move(wired.site / lost, wired.site.parent)
    add_to_site(wired.site, TYPO)
    refused(wired)
    wired.assert_failed_everywhere("line 15")


def test_a_site_file_that_is_gone_is_told_of(wired):
    (wired.site / "site.toml").unlink()
    refused(wired)
    assert wired.told("does not exist") and "does not exist" in wired.page()


def test_a_wrong_folder_or_date_is_no_failed_night(wired, tmp_path):
    corrocast("run", "--site", tmp_path, status=2)
    assert not (tmp_path / "state").exists()
    refused(wired, "--as-of", "1800-01-01")
    assert wired.status()["failures"] == wired.hook.taken == []


def test_an_unreadable_ledger_is_told_of_without_it(wired):
    path = Layout(wired.site).ledger
    with serving(wired.site) as url:
        assert httpx.get(f"{url}/v1/status").json() == wired.status()
        path.write_bytes(cut := path.read_bytes()[:5000])
        assert httpx.get(f"{url}/v1/status").json()["status"] == "failed"
    assert wired.status()["status"] == "failed"
    assert wired.run(status=1)["status"] == "failed"
    wired.assert_failed_everywhere("ledger.sqlite")
    assert "corrocast repair" in wired.page()
    assert path.read_bytes() == cut


def test_the_site_of_a_newer_version_is_told_of_and_left_alone(wired):
    with closing(sqlite3.connect(Layout(wired.site).ledger)) as db:
        db.execute("PRAGMA user_version = 99")
    before = files(wired.site)
    refused(wired)
    assert wired.told("format version 99")
    assert files(wired.site) == before


def test_a_prefect_server_that_is_down_fails_everywhere(wired):
    wired.run(env={"PREFECT_API_URL": f"http://127.0.0.1:{free_port()}/api"}, status=1)
    wired.assert_failed_everywhere("Failed to reach API")


def test_a_report_that_cannot_be_written_leaves_no_old_page_standing(wired):
    (page := wired.site / wired.status()["report"]).with_name("models.html").unlink()
    page.with_name("models.html").mkdir()
    wired.run(status=1)
    wired.assert_failed_everywhere("models.html")


@pytest.mark.parametrize(
    ("stop", "stage"),
    [(signal.SIGKILL, "Starting"), (signal.SIGTERM, "Starting"), (signal.SIGTERM, "Validating")],
)
def test_a_killed_run_is_told_of_at_once(wired, stop, stage):
    (wired.site / "inbox/more.csv").write_text("ph,rate\n6,4\n")
    with under_way(wired, stage) as (run, _):
        os.killpg(run.pid, stop)
    wired.assert_failed_everywhere(KILLED)


def test_after_a_power_cut_the_next_run_tells_of_it(wired):
    with under_way(wired) as (run, children):
        for process in (*children, run):
            process.kill()
    assert (wired.status()["status"], wired.hook.taken) == ("failed", [])
    assert wired.run()["failures"] == wired.status()["failures"] == []
    assert len(wired.told(KILLED)) == 1


def test_a_run_that_hangs_is_ended_at_its_limit(wired):
    add_to_site(wired.site, "run_limit_minutes = 0.05")
    with under_way(wired) as (run, _):
        run.send_signal(signal.SIGSTOP)
    wired.assert_failed_everywhere("stopped after 0.05 minutes")
    assert not wired.status()["running"]


def test_a_failure_that_could_not_be_told_is_told_by_the_next_run(wired):
    Layout(wired.site).ledger.write_bytes(b"no database")
    wired.hook.status = 500
    assert wired.run(status=1)["undelivered"]
    wired.hook.status = 200
    add_to_site(wired.site, TYPO)
    refused(wired)
    assert wired.told("ledger.sqlite") and wired.told("line 15")


def test_an_up_that_cannot_start_tells_of_the_overdue_night_once(wired):
    with ledger(Layout(wired.site), write=True) as db:
        db.execute("UPDATE runs SET started = ?", (stamp(datetime.now(UTC) - timedelta(2)),))
    assert "no night has run" in wired.status()["failures"][0]
    add_to_site(wired.site, TYPO)
    for _ in range(2):
        corrocast("up", "--site", wired.site, env=wired.env, status=2)
    wired.assert_failed_everywhere("line 15")


def test_loopback_never_goes_through_a_proxy(wired):
    seen = []

    class Proxy(BaseHTTPRequestHandler):
        def parse_request(self):
            seen.append(self.raw_requestline)
            return False

    (wired.site / "inbox/garbage.csv").write_bytes(b"\0\1\2")
    with listening(Proxy) as port:
        names = ("HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "ALL_PROXY", "WS_PROXY")
        env = dict.fromkeys(names, f"http://127.0.0.1:{port}")
        summary = wired.run(env=env | {"NO_PROXY": "", "no_proxy": "plant.example"})
    assert (summary["failures"], summary["undelivered"], seen) == ([], [], [])
    assert wired.told("garbage.csv")


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_record_of_a_past_night_never_changes(wired):
    (wired.site / "inbox/garbage.csv").write_bytes(b"\0\1\2")
    past = wired.run()
    night = date.fromisoformat(past["as_of"])
    record = files(wired.site / f"reports/{night}")
    with ledger(Layout(wired.site), write=True) as db:
        db.execute("UPDATE alerts SET message = 'A later night has reworded this.'")
    (wired.site / "inbox/garbage.csv").unlink()
    later = wired.run("--as-of", night + timedelta(1))
    assert past["alerts"] and later["alerts"] != past["alerts"]
    before = wired.status(), wired.page(), list(wired.hook.taken)

    again = wired.run("--as-of", night)
    assert again | {"started": past["started"], "scope": "night"} == past
    assert files(wired.site / f"reports/{night}") == record
    assert (wired.status(), wired.page(), wired.hook.taken) == before


def test_a_night_that_broke_off_stays_on_record(wired):
    tonight = date.fromisoformat(wired.status()["as_of"]) + timedelta(1)
    record = files(wired.site / f"reports/{tonight - timedelta(1)}")
    sound = (wired.site / "site.toml").read_text()
    add_to_site(wired.site, TYPO)
    refused(wired, "--as-of", tonight)
    assert "line 15" in (wired.site / f"reports/{tonight}/index.html").read_text()
    assert f'["{tonight}", "failed"]' in (wired.site / "reports/nights.js").read_text()

    (wired.site / "site.toml").write_text(sound)
    assert wired.run("--as-of", tonight - timedelta(1))["scope"] == "backfill"
    assert files(wired.site / f"reports/{tonight - timedelta(1)}") == record
    wired.assert_failed_everywhere("line 15")


def test_a_failed_night_withdraws_the_last_ones_all_clear(site_copy):
    def verdicts():
        assets = answer("status", "--site", site_copy)["assets"]
        return {asset["verdict"] for asset in assets.values()}

    morning = site_copy / "reports/index.html"
    assert "ok" in verdicts() and "corroding too fast" in morning.read_text()
    add_to_site(site_copy, TYPO)
    corrocast("run", "--site", site_copy, status=2)
    assert "ok" not in verdicts() and "corroding too fast" not in morning.read_text()
