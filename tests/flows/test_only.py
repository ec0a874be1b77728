"""`run --only`: the night of one circuit or study, which leaves the others as they were."""

import json
import shutil
from datetime import date, timedelta
from types import SimpleNamespace

import pytest

from tests.support.commands import answer, corrocast
from tests.support.nights import Page, dead_links
from tests.support.sites import correct_last_days


def pages(site):
    found = (path for path in (site / "reports").rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in found}


@pytest.fixture(scope="module")
def rerun(trained_site, tmp_path_factory):
    """The primary circuit's last days turn out far over its limit, and it is run a night later."""
    site = shutil.copytree(trained_site, tmp_path_factory.mktemp("only").resolve() / "site")
    before, pages_before = answer("status", "--site", site), pages(site)
    correct_last_days(site, factor=4)
    (site / "inbox/secondary/garbage.csv").write_bytes(b"\0\1\2")
    night = str(date.fromisoformat(before["as_of"]) + timedelta(1))
    done = corrocast("run", "--site", site, "--only", "primary", "--as-of", night, "--json")
    return SimpleNamespace(
        site=site,
        night=night,
        before=before,
        pages=pages_before,
        log=done.stderr,
        summary=json.loads(done.stdout),
        status=answer("status", "--site", site),
    )


def test_the_asset_has_its_whole_night(rerun):
    summary = rerun.summary
    assert (summary["scope"], summary["only"], summary["failures"]) == ("asset", "primary", [])
    assert "secondary" not in rerun.log.replace("inbox/secondary", "")
    assert rerun.before["assets"]["primary"]["verdict"] == "ok"
    for shown in (summary, rerun.status):
        assert shown["assets"]["primary"]["verdict"] in ("over", "suspect")
        assert shown["assets"]["primary"]["as_of"] == rerun.night
        assert shown["problems"]["primary/sensor"] != rerun.before["problems"]["primary/sensor"]
    [alarm] = [alert for alert in summary["alerts"] if alert["kind"] == "corrosion"]
    assert f"reports/{alarm['link']}" == f"{summary['report']}#primary"
    page = Page(rerun.site / summary["report"])
    assert alarm["message"] in page.text and "secondary" not in page.text
    assert dead_links(rerun.site / "reports") == []


def test_the_morning_page_does_not_go_on_saying_that_all_is_well(rerun):
    found, page = rerun.status["assets"]["primary"], Page(rerun.site / "reports/index.html").text
    assert f"Since this night, primary has become {found['verdict']}. {found['reason']}" in page
    assert page.count("Since this night") == 1


def test_the_others_stay_as_they_were(rerun):
    def others(shown):
        return (
            {name: asset for name, asset in shown["assets"].items() if name != "primary"},
            {name: each for name, each in shown["problems"].items() if "primary" not in name},
            [alert for alert in shown["alerts"] if "primary" not in alert["subject"]],
        )

    assert all(others(rerun.before))
    assert others(rerun.summary) == others(rerun.status) == others(rerun.before)
    changed = [path for path, page in rerun.pages.items() if path.read_bytes() != page]
    told = {rerun.site / "reports" / name for name in ("index.html", "latest/site-verdicts.csv")}
    assert set(changed) == told
    for key in ("as_of", "started", "scope", "report"):
        assert rerun.status[key] == rerun.before[key]
    assert f"(night of {rerun.night})" in corrocast("status", "--site", rerun.site).stdout


@pytest.mark.parametrize(
    ("args", "hint"),
    [
        (["primry"], "did you mean 'primary'?"),
        (["injector"], "'injector' is a well"),
        ([""], "choose from primary, secondary, casing"),
        (["primary", "--until", "ingest"], "--until"),
        (["primary", "--as-of", "2020-01-01"], "before the last completed"),
    ],
)
def test_a_wrong_request_is_refused_and_is_no_failed_run(rerun, args, hint):
    assert hint in corrocast("run", "--site", rerun.site, "--only", *args, status=2).stderr
    assert not list(rerun.site.glob("state/attempt-*.json"))
