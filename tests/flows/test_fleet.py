"""A night on the shared field of 40 wells, and what a fleet's pages show."""

import csv
from datetime import date, timedelta

import httpx
import pytest

from corrocast.assessment.plan import lives_of
from corrocast.assessment.verdicts import judge
from corrocast.reports.night_pages import NightReport, write_night
from corrocast.storage.old_runs import thin_old_runs
from corrocast.storage.runs import begin_run, finish_run, run_on_record
from tests.support.commands import answer, serving
from tests.support.fleets import HEADER, TODAY, Field
from tests.support.nights import Page, dead_links


def test_the_worst_well_leads_and_a_night_keeps_only_its_plan(tmp_path):
    rows = (f"<i>{n}/9,10,2025-01-01,{2.1 + n / 100 if n < 30 else 0.01}\n" for n in range(40))
    field = Field(tmp_path, sheet=HEADER + "".join(rows))
    site = field.read()
    lives = dict(lives_of(site, field.layout, TODAY, site.wells))
    verdicts = {well: judge(life) for well, life in lives.items()}
    for night in (date(2026, 11, 29), date(2026, 11, 30)):
        morning = write_night(
            site, field.layout, NightReport(night, "ok", lives=lives, verdicts=verdicts)
        )
    shown, plan = (
        Page(morning).text.partition("Wells and pipes")[2],
        Page(morning.with_name("fleet.html")).text,
    )
    assert shown.index("<i>29/9") < shown.index("<i>28/9") and "<i>0/9" in shown
    assert "<i>35/9" in plan and "<i>35/9" not in shown
    assert len(list(field.layout.reports.rglob("wells/*.html"))) == 40
    assert dead_links(field.layout.reports) == []


@pytest.mark.acceptance
def test_the_shared_field_is_ranked_alike_everywhere(shared, tmp_path):
    files = sorted((shared / "plants" / "wells").iterdir())
    assert answer("init", tmp_path, "--from", *files)["placeholders"] == []
    assert answer("check", "--site", tmp_path)["wells"] == 40
    night = answer("run", "--site", tmp_path)
    plan = answer("life", "--all", "--site", tmp_path)
    rows = plan["rows"]
    assert len(rows) == 40
    assert [(row["well"], row["reason"]) for row in rows] == [
        (well, asset["reason"]) for well, asset in night["assets"].items()
    ]
    life = answer("life", "GR-01", "--site", tmp_path)
    assert (rows[0]["well"], rows[0]["governed_by"]) == ("GR-01", "pit")
    assert rows[0]["governing_depth"] == life["governing_depth"] == 1400.5
    assert [log["pit_depth"] for log in life["logs"]] == [1400.5]
    with serving(tmp_path) as url:
        assert httpx.get(f"{url}/v1/life/all").json() == plan
        assert httpx.post(f"{url}/v1/life", json={"well": "GR-01"}).json() == life
    assert dead_links(tmp_path / "reports") == []


def test_each_well_s_tables_are_kept_as_csv_with_the_night(tmp_path):
    field = Field(tmp_path, sheet=HEADER + "A-1,10,2016-01-01,0.25\nA.1,10,2016-01-01,0.125\n")
    site = field.read()
    lives = dict(lives_of(site, field.layout, TODAY, site.wells))
    verdicts = {well: judge(life) for well, life in lives.items()}
    night = NightReport(date(2026, 11, 30), "ok", lives=lives, verdicts=verdicts)
    tables = write_night(site, field.layout, night).with_name("tables")
    for name, rate in (("morning-a-1-by-depth", "0.25"), ("morning-a-1-by-depth_2", "0.125")):
        (row,) = csv.DictReader((tables / f"{name}.csv").read_text("utf-8-sig").splitlines())
        assert row["Rate (mm/y)"] == row["Predicted rate"] == rate


def test_old_nights_of_a_large_fleet_keep_its_worst_wells_and_every_circuit(tmp_path):
    layout, wells = Field(tmp_path).layout, [f"W{n}" for n in range(500)]
    assets = {name: {"verdict": "over", "reason": "x" * 300} for name in [*wells, "tower"]}
    nights = [date(2026, 11, 29) + timedelta(days) for days in range(4)]
    for night in nights:
        outcome = {
            "assets": assets,
            "alerts": [{"subject": name} for name in assets],
            "report": "x",
        }
        finish_run(layout, begin_run(layout, night, "night"), outcome)
    thin_old_runs(layout, set(wells))
    kept = [run_on_record(layout, night).outcome for night in nights]
    assert [len(outcome["alerts"]) for outcome in kept] == [21, 501, 21, 501]
    assert list(kept[0]["assets"]) == [*wells[:20], "tower"]
