"""Wells and surveys from sheets, and the plan that ranks them."""

from datetime import date

import pytest
from pytest import approx

from corrocast.api.answering import Answerer
from corrocast.assessment.lives import life_of
from corrocast.config.co2 import published_conditions
from corrocast.config.fleet import Column, Fleet
from corrocast.config.well_keys import WellKeys
from corrocast.domain.errors import InvalidInput
from corrocast.records.life import LifeQuestion
from corrocast.services.bundle import _gather
from corrocast.sources.wells.alerts import feed_alerts, left_alerts
from corrocast.storage.layout import Layout
from tests.support.commands import answer, corrocast
from tests.support.fleets import HEADER, PLAIN, TODAY, Field, caliper

ROWS = "A-1,10,2025-01-01,0.01\nB-2,10,2016-01-01,1\nC-3,10,2016-01-01,0.1\n"
MODELLED = PLAIN.replace('rate = { column = "Rate", unit = "mm/y" }', 'model = "de_waard_1995"')
CONDITIONS = """
[fleets.field.conditions]
depth = { column = "Depth", unit = "m" }
from = { column = "From" }
temperature = { column = "T", unit = "degC" }
total_pressure = "50 bar"
pco2 = "1 bar"
velocity = "2 m/s"
"""
DEEP = "Well,Wall,Installed,Depth,From,T\nA-1,10,2016-01-01,0,,40\n,,,1000,,60\n"
SURVEYS = """
[sources.ut]
files = "inbox/ut.csv"
[surveys.ut]
sources = ["ut"]
well = { column = "Well" }
date = { column = "Date" }
wall = { column = "Min", unit = "mm" }
"""


def test_the_plan_ranks_the_worst_first_in_every_interface(tmp_path):
    import corrocast as package

    field = Field(tmp_path, sheet=HEADER + ROWS)
    plan = field.plan()
    assert [(well, row.verdict, row.due_this_year) for well, row in plan.items()] == [
        ("B-2", "over", True),
        ("C-3", "inspect", True),
        ("A-1", "ok", False),
    ]
    assert plan["C-3"].remaining_years == field.life("C-3").remaining_years == approx(49.1, abs=0.1)
    frame = package.open_site(tmp_path).life_all(TODAY)
    assert frame["remaining_years"].tolist() == [row.remaining_years for row in plan.values()]
    asked = ("life", "--all", "--site", tmp_path, "--as-of", TODAY)
    header, first, *_ = corrocast(*asked).stdout.splitlines()
    assert header.startswith(
        "well,verdict,remaining_years,conservative_years,governing_depth,next_inspection"
    )
    assert first.startswith("B-2,over,0,0,,2026-12-01")
    assert [row["well"] for row in answer(*asked)["rows"]] == list(plan)


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("D-4,ten,2016-01-01,0.1", "line 5: Wall: 'ten' is not a number"),
        ("D-4,10,soon,0.1", "line 5: Installed: 'soon' is not a date"),
        ("D-4,10,2016-01-01,<0.1", "line 5: Rate: '<0.1' is not a number"),
        ("D-4,900,2016-01-01,0.1", "line 5: wall: '900 mm' must lie between"),
        ("D-4,10,2016-01-01,0,1", "line 5: the row has more cells"),
        ("D-4,10,03/04/2016,0.1", "line 5: the file does not show which part"),
        ("D-4,,2016-01-01,0.1", "line 5: wall: missing"),
        ("D-4,10,2016-01-01,0.1\nD-4,9,,", "line 6: wall is 9 mm, but 10 mm in"),
    ],
)
def test_a_bad_row_stops_its_own_well_only(tmp_path, row, words):
    plan = Field(tmp_path, sheet=f"{HEADER}{ROWS}{row}\n").plan()
    assert f"inbox/wells.csv, {words}" in plan["D-4"].reason
    assert [row.verdict for row in plan.values()] == ["over", "unknown", "inspect", "ok"]


def test_a_column_that_is_gone_is_never_taken_for_empty(tmp_path):
    plan = Field(tmp_path, sheet=HEADER.replace("Rate", "Speed") + ROWS).plan()
    assert all("no column is named 'Rate'" in row.reason for row in plan.values())


def test_a_bundle_gives_each_well_the_life_that_its_site_gives(tmp_path):
    field = Field(tmp_path / "site", sheet=HEADER + "A-1,10,2016-01-01,0.01\nB-2,x,,\n")
    field.logged(*caliper({612.3: 1.0}, collars=2), "log-1.las", day="2022-01-01")
    life = field.logged(*caliper({612.3: 3.0}, 1, collars=3), "log-2.las")
    _gather(field.layout, tmp_path / "bundle")
    bundle = Layout(tmp_path / "bundle/site")
    site = Answerer(bundle, bundled=True).catalogue.snapshot.site
    bundled = life_of(LifeQuestion(well="A-1"), site, bundle, TODAY, bundled=True)
    assert bundled.model_dump(exclude={"logs"}) == life.model_dump(exclude={"logs"})
    assert bundled.logs[1].pit_loss == pytest.approx(life.logs[1].pit_loss)
    with pytest.raises(InvalidInput, match="line 3"):
        life_of(LifeQuestion(well="B-2"), site, bundle, TODAY, bundled=True)


def test_cells_may_name_their_own_units(tmp_path):
    life = Field(tmp_path, sheet=HEADER + "A-1,3/8 in,2016-01-01,2 mpy\n").life()
    assert (life.nominal_wall, life.units.wall, life.units.rate) == (0.375, "in", "mpy")


def test_an_edit_replaces_the_sheet_and_a_well_that_leaves_is_reported(tmp_path):
    field = Field(tmp_path, sheet=HEADER + ROWS)
    before = field.plan()
    field.put("wells.csv", HEADER + "B-2,10,2025-01-01,0.01\nC-3,10,2016-01-01,0.1\n")
    assert field.plan()["B-2"].verdict == "ok"
    (alert,) = left_alerts(field.read(), TODAY, before)
    assert alert.subject == "A-1" and "no longer watched" in alert.message


def test_site_toml_overrides_a_key_and_adds_surveys_to_a_sheet_of_them(tmp_path):
    own = '[wells.A-1]\nrequired_wall = "5 mm"\nsurveys = [{ date = 2024-01-01, wall = "9 mm" }]'
    field = Field(tmp_path, SURVEYS + own)
    field.put("ut.csv", "Well,Date,Min\na-1,2026-01-01,8\nZ-9,2026-01-01,3\n")
    life = field.life()
    assert (life.required_wall, life.governing.short_term_rate) == (5, approx(0.5, abs=0.01))
    (alert,) = feed_alerts(field.read(), TODAY, field.deliveries, field.strays)
    assert "inbox/ut.csv, line 3 (Z-9)" in alert.message


def test_a_well_of_site_toml_needs_only_a_log(tmp_path):
    own = '[wells.X]\nod = "100 mm"\nwall = "10 mm"\nrequired_wall = "4 mm"\ninstalled = 2016-01-01'
    field = Field(tmp_path, own)
    field.logged(*caliper({612.3: 3}), well="X")
    assert field.plan()["X"].governed_by == "pit"


def test_conditions_are_interpolated_at_a_pit_in_every_period(tmp_path):
    field = Field(tmp_path, CONDITIONS, DEEP + ",,,1000,2020-01-01,80\n", MODELLED)
    field.logged(*caliper({250: 3}))
    periods = field.read().wells["A-1"].periods(published_conditions())[250]
    assert [(period.start, period.values["temperature"]) for period in periods] == [
        (date(2016, 1, 1), 45),
        (date(2020, 1, 1), 50),
    ]


def test_a_mistake_in_the_conditions_names_their_lines(tmp_path):
    plan = Field(tmp_path, CONDITIONS, DEEP + ",,,1000,,70\n", MODELLED).plan()
    assert "wells.csv, line 3 and inbox/wells.csv, line 4 overlap" in plan["A-1"].reason


def test_a_row_of_other_sizes_without_a_name_joins_no_well(tmp_path):
    field = Field(tmp_path, sheet=HEADER + ROWS + ",7,2016-01-01,2\n")
    assert len(field.plan()) == 3
    assert [stray.origin for stray in field.strays] == ["inbox/wells.csv, line 5"]


def test_a_survey_row_with_only_a_mean_still_counts(tmp_path):
    sheet = """
[sources.ut]
files = "inbox/ut*"
[surveys.ut]
sources = ["ut"]
well = { column = "Well" }
date = 2026-01-01
depth = { column = "Depth", unit = "ft" }
wall = { column = "Min", unit = "mm" }
mean_wall = { column = "Mean", unit = "mm" }
"""
    field = Field(tmp_path, sheet)
    field.put("ut.csv", "Well,Depth,Min,Mean\nA-1,100,9.8,9.9\nA-1,900,,4.2\nA-1,950,,\n")
    row = field.plan()["A-1"]
    assert (row.verdict, row.governing_depth) == ("over", 900)
    field.put("ut.csv", "Well,Depth,Min,Mean\nA-1,100,9.8,9.9\nA-1,900,,9.9\n")
    row = field.plan()["A-1"]
    assert row.verdict == "unknown" and "line 3: only a mean" in row.reason
    field.put("ut2.csv", "Well,Depth,Min,Mean\nA-1,900,9.8,\n")
    assert field.plan()["A-1"].verdict == "ok"


@pytest.mark.parametrize("unit", ["psig", "barg", "psia", "kPag", "bar(g)", "mg/L as CaCO3"])
def test_a_column_may_be_in_any_unit_that_a_key_may(unit):
    assert Column(column="Pressure", unit=unit).unit == unit


def test_an_unknown_unit_names_its_key():
    keys = {"sources": ["wells"], "well": "A-1", "od": {"column": "OD", "unit": "inchs2x"}}
    with pytest.raises(ValueError, match=r"od\.unit"):
        Fleet.model_validate(keys)


@pytest.mark.parametrize("grade", ["L80-1", "L-80 Type 1", "n80q"])
def test_a_grade_may_name_its_type(grade):
    assert WellKeys(grade=grade).grade in ("L80", "N80")
