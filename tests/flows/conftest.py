import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.commands import answer
from tests.support.monitoring import Hook, webhook

SMALL = """\
name = "Small works"
timezone = "UTC"

[sources.lab]
files = "inbox/*.csv"

[studies.young]
sources = ["lab"]
rate = { unit = "mpy" }
factors = { ph = {} }

[policy]
notify = ["PLANT_HOOK"]
"""


@dataclass
class Wired:
    """A site whose notices reach a webhook of the test's."""

    site: Path
    hook: Hook

    @property
    def env(self):
        return {"PLANT_HOOK": self.hook.url}

    def run(self, *args, env=None, **options):
        return answer("run", "--site", self.site, *args, env=self.env | (env or {}), **options)

    def status(self):
        return answer("status", "--site", self.site)

    def page(self):
        morning = self.site / "reports/index.html"
        return morning.read_text() if morning.exists() else ""

    def told(self, cause):
        return [notice for notice in self.hook.taken if cause in notice["message"]]

    def assert_failed_everywhere(self, cause):
        status = self.status()
        assert status["status"] == "failed"
        assert cause in " ".join(status["failures"])
        assert cause in self.page()
        assert "answer good" not in self.page()
        assert ["failed" in notice["title"] for notice in self.told(cause)] == [True]


@pytest.fixture(scope="session")
def small_site(tmp_path_factory):
    """It has had one night, and has too few rows to train, so its nights are quick."""
    site = tmp_path_factory.mktemp("small") / "site"
    (site / "inbox").mkdir(parents=True)
    (site / "inbox/young.csv").write_text("ph,rate\n7,1\n8,2\n9,3\n")
    (site / "site.toml").write_text(SMALL)
    with webhook() as hook:
        assert Wired(site, hook).run()["failures"] == []
    return site


@pytest.fixture
def wired(small_site, tmp_path):
    with webhook() as hook:
        yield Wired(shutil.copytree(small_site, tmp_path / "site"), hook)
