import os
import shutil
import subprocess

import httpx
import psutil
import pytest

from tests.support.commands import alive, answer, corrocast, eventually, serving, started
from tests.support.sites import champions, correct_last_days, predictions

STAGES = [
    "Starting",
    "Reading the inbox",
    "Validating primary",
    "Monitoring primary",
    "Materializing primary",
    "Training primary/sensor",
    "Promoted",
    "Writing the report",
]


def kill_at(site, stage):
    with started("run", "--site", site, stderr=subprocess.PIPE, text=True) as run:
        assert any(stage in line for line in run.stderr), f"the run never said {stage!r}"
        children = eventually(lambda: psutil.Process(run.pid).children(recursive=True))
        run.kill()
    eventually(lambda: not any(map(alive, children)), seconds=30)


def assert_serves(url):
    for route in ("estimate", "forecast"):
        assert httpx.post(f"{url}/v1/{route}", json={"circuit": "primary"}).status_code == 200


@pytest.fixture(scope="module")
def undisturbed(trained_site, tmp_path_factory):
    site = shutil.copytree(trained_site, tmp_path_factory.mktemp("undisturbed") / "site")
    correct_last_days(site)
    summary = answer("run", "--site", site)
    return champions(summary), summary["alerts"], predictions(site)


def assert_recovers(site, undisturbed):
    summary = answer("run", "--site", site)
    assert (champions(summary), summary["alerts"], predictions(site)) == undisturbed
    assert not list(site.rglob("*.partial"))


def test_a_killed_run_leaves_no_process_and_shows_as_failed(site_copy):
    correct_last_days(site_copy)
    kill_at(site_copy, "Validating primary")
    status = answer("status", "--site", site_copy)
    assert (status["status"], status["running"]) == ("failed", False)


@pytest.mark.acceptance
def test_runs_killed_at_each_stage_end_as_an_undisturbed_one(site_copy, undisturbed):
    correct_last_days(site_copy)
    with serving(site_copy) as url:
        for stage in STAGES:
            kill_at(site_copy, stage)
            assert_serves(url)
    assert_recovers(site_copy, undisturbed)


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", disk]
    if os.geteuid() != 0 or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a small disk cannot be mounted here")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.acceptance
def test_a_full_disk_fails_the_run_and_loses_nothing(trained_site, small_disk, undisturbed):
    site = shutil.copytree(trained_site, small_disk / "site")
    correct_last_days(site)
    filler = small_disk / "filler"
    with serving(site) as url:
        for spare in (0, 1_500_000):
            filler.unlink(missing_ok=True)
            filler.write_bytes(bytes(shutil.disk_usage(small_disk).free - spare))
            corrocast("run", "--site", site, status=1)
            assert answer("status", "--site", site)["status"] == "failed"
            assert_serves(url)
    filler.unlink()
    assert_recovers(site, undisturbed)
