import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from corrocast.demo.site import write_demo
from tests.support.commands import corrocast

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    if "CORROCAST_SHARED" not in os.environ:
        pytest.skip("CORROCAST_SHARED does not name the folder of real sites and exports")
    return Path(os.environ["CORROCAST_SHARED"]).resolve()


@pytest.fixture(scope="session")
def first_night(tmp_path_factory):
    """A 150-day demo after one run, and what that run printed."""
    site = tmp_path_factory.mktemp("trained") / "site"
    write_demo(site, days=150, plain=True)
    return site, corrocast("run", "--site", site, "--json")


@pytest.fixture(scope="session")
def trained_site(first_night):
    """Shared by all tests: change only a `site_copy`."""
    return first_night[0]


@pytest.fixture
def site_copy(trained_site, tmp_path):
    return Path(shutil.copytree(trained_site, tmp_path / "copy"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if (
        report.skipped
        and os.environ.get("CORROCAST_REQUIRE_ALL")
        and "CORROCAST_SHARED" not in str(report.longrepr)
    ):
        report.outcome = "failed"
    return report
