"""Invented sheets of wells, surveys and logs, from `init` to the wells that the site then has."""

from datetime import date

import pandas as pd
import pytest

from corrocast.config.well import FaultyWell
from corrocast.sources.drafting.wells.steels import chromium_of
from corrocast.sources.trial import trial_ingest
from corrocast.sources.wells.fleet import read_fleet
from corrocast.storage.layout import Layout
from tests.support.drafts import Drafted, noise, write_columns, write_rows
from tests.support.fleets import caliper, las, log_table

PIPES = {
    "Well name": ["A-1", "A-2"],
    "Tubing OD [mm]": [100, 100],
    "Wall thickness [mm]": [10, 10],
    "Steel grade": ["L-80", "N80"],
    "MAWP (barg)": [300, 250],
    "Completion date": ["21/03/2015", "02/04/2016"],
}
FLUIDS = {
    "Temp (°F)": [150, 160],
    "Flowing pressure (psia)": [900, 1200],
    "CO2 %": [2.5, 3],
    "Velocity (ft/s)": [6, 7],
}


def wells_of(found):
    assert found.placeholders == []
    with trial_ingest(found.site, Layout(found.root)) as (scratch, deliveries):
        assert {delivery.outcome for delivery in deliveries} == {"stored"}
        site, strays = read_fleet(found.site, scratch, deliveries)
    assert not strays and not [w.fault for w in site.wells.values() if isinstance(w, FaultyWell)]
    return site.wells


def sheet(folder, columns, name="wells.csv"):
    return write_columns(folder / name, columns)


def autoclave(folder, **more):
    columns = {
        "Alloy": ["N80", "13Cr"] * 12,
        "T (K)": noise(350),
        "CO2 partial pressure (MPa)": noise(1),
        "Exposure (h)": noise(100),
        "CR (mm/y)": noise(2),
    }
    return write_columns(folder / "lab.csv", columns | more)


def test_without_a_study_a_published_model_gives_the_rate(tmp_path):
    well = wells_of(Drafted(tmp_path, sheet(tmp_path, PIPES | FLUIDS)))["A-2"]
    assert (well.model, well.pressure, well.wall) == ("norsok_m506", "250 barg", "10 mm")
    assert (well.grade, well.installed) == ("N80", date(2016, 4, 2))
    assert well.conditions[0].given == {
        "temperature": "160 degF",
        "total_pressure": "1200 psia",
        "co2_mole_percent": 3,
        "velocity": "7 ft/s",
    }


def test_a_study_in_other_words_and_units_is_tied_to_the_wells(tmp_path):
    wells = sheet(tmp_path, PIPES | FLUIDS | {"Metallurgy": ["13cr", "J55"], "H2S (ppm)": [4, 5]})
    found = Drafted(tmp_path, wells, autoclave(tmp_path, **{"H2S (ppm)": noise(5)}))
    well, study = wells_of(found)["A-1"], found.site.studies["lab"]
    assert (well.study, well.material, study.material_key) == ("lab", "13Cr", "alloy")
    assert well.periods(study)[None][0].values == pytest.approx(
        {"t": 338.71, "co2_partial_pressure": 0.15513, "h2s": 4}, rel=1e-4
    )
    assert [found.site.materials[name].chromium for name in ("N80", "13Cr", "J55")] == [0, 13, 0]
    assert '"Velocity (ft/s)" of wells is left out' in found.text


def test_a_factor_that_the_wells_lack_and_an_unknown_steel_stop_the_run(tmp_path):
    wells = sheet(tmp_path, PIPES | FLUIDS | {"Material": ["N80", "42CrMo4"]})
    found = Drafted(tmp_path, wells, autoclave(tmp_path, pH=noise(5)))
    assert found.placeholders == ["fleets.wells.conditions.ph.column", "materials.42CrMo4.chromium"]


@pytest.mark.parametrize(
    ("old", "new", "place"),
    [
        ("Wall thickness [mm]", {"Wall": [10, 10]}, "wall.unit"),
        ("Wall thickness [mm]", {"WT (lb/ft)": [9.2, 9.2]}, "wall.column"),
        ("", {"Casing wall (mm)": [12, 12]}, "wall.column"),
        ("MAWP (barg)", {}, "pressure.column"),
        ("MAWP (barg)", {"Burst pressure (bar)": [700, 700]}, "pressure.column"),
        ("Completion date", {"Year installed": [2011, 2013]}, "installed.column"),
        ("CO2 %", {"CO2": [2, 3]}, "conditions.pco2.unit"),
        ("", {"Shut-in pressure (psia)": [2000, 2100]}, "conditions.total_pressure.column"),
        ("Steel grade", {"Grade": ["L80-13Cr", "P110-1"]}, "grade.column"),
    ],
)
def test_what_the_sheet_does_not_settle_is_a_placeholder(tmp_path, old, new, place):
    columns = {name: cells for name, cells in (PIPES | FLUIDS).items() if name != old} | new
    found = Drafted(tmp_path, sheet(tmp_path, columns))
    assert found.placeholders[:1] == [f"fleets.wells.{place}"]


def test_a_row_may_hold_both_ends_of_a_well_and_cells_their_units(tmp_path):
    columns = {
        "Well": ["A-1", "A-2"],
        "Tubing size": ["3 1/2 in", '2 7/8"'],
        "Wall_in": [0.254, 0.217],
        "Material": ["L80-1", "L80 Type 1"],
        "Design pressure (psi)": [5000, 5000],
        "Date installed": ["2015-03-21", "2016-04-02"],
        "Total depth (ft)": [9000, 8000],
        "WHT (F)": [120, 110],
        "BHT (F)": [230, 210],
        "WHP (psig)": [800, 700],
        "BHP (psig)": [2800, 2700],
        "CO2 (mol%)": [2, 3],
        "Velocity (m/s)": [2, 3],
    }
    well = wells_of(Drafted(tmp_path, sheet(tmp_path, columns)))["A-2"]
    assert (well.od, well.wall, well.grade) == ("2.875 in", "0.217 in", "L80")
    assert [
        (row.depth, row.given["temperature"], row.total_pressure) for row in well.conditions
    ] == [
        ("0 m", "110 degF", "700 psig"),
        ("8000 ft", "210 degF", "2700 psig"),
    ]


def test_a_workbook_of_wells_periods_and_surveys_is_one_field(tmp_path):
    periods = {"Well": ["A-1", "A-1", "A-2", "A-2"], "MD (m)": [900] * 4, "TVD (m)": [800] * 4}
    periods |= {"From": pd.to_datetime(["2015-01-01", "2020-01-01"] * 2)}
    periods |= {name: cells * 2 for name, cells in FLUIDS.items()}
    surveys = {"Well": ["A-1"], "Date": ["2024-05-10"], "Depth (ft)": [3000], "WT (mm)": [8.5]}
    with pd.ExcelWriter(tmp_path / "field.xlsx") as book:
        for name, columns in {"Wells": PIPES, "Flow": periods, "UT": surveys}.items():
            pd.DataFrame(columns).to_excel(book, sheet_name=name, index=False)
    well = wells_of(Drafted(tmp_path, tmp_path / "field.xlsx"))["A-1"]
    assert [(row.depth, row.start.year) for row in well.conditions] == [
        ("900 m", 2015),
        ("900 m", 2020),
    ]
    assert [(row.depth, row.wall) for row in well.surveys] == [("3000 ft", "8.5 mm")]
    assert (well.wall, well.model) == ("10 mm", "norsok_m506")


def test_a_measured_wall_beside_the_nominal_one_is_a_survey(tmp_path):
    more = {"Measured wall (mm)": [7, ""], "Corrosion rate (mpy)": [4, 5]}
    undated = Drafted(tmp_path / "a", sheet(tmp_path, PIPES | more))
    assert undated.placeholders == ["surveys.wells.date.column"]
    more |= {"Last inspection": ["14/05/2024", ""], "Next inspection": ["14/05/2029", ""]}
    well = wells_of(Drafted(tmp_path, sheet(tmp_path, PIPES | more)))["A-1"]
    assert (well.wall, well.rate, well.surveys[0].wall) == ("10 mm", "4 mpy", "7 mm")
    assert well.surveys[0].date == date(2024, 5, 14)


def test_logs_of_each_form_reach_their_wells(tmp_path):
    depth, bores = caliper({50: 3}, bottom=100)
    (tmp_path / "run.LAS").write_text(las(depth, {"IDMX.MM": bores}))
    (tmp_path / "A-2_2025-01-01.csv").write_text(log_table(depth, bores))
    rows = [("A-2", "2026-02-01", at, round(90 - b, 3)) for at, b in zip(depth, bores, strict=True)]
    write_rows(tmp_path / "ut.csv", ["Well", "Date", "MD (m)", "Min wall (mm)"], rows)
    sheet(tmp_path, PIPES)
    wells = wells_of(Drafted(tmp_path, *sorted(tmp_path.iterdir())))
    assert [len(wells[name].logs) for name in ("A-1", "A-2")] == [1, 2]


def test_a_log_alone_asks_for_its_well_and_for_what_it_does_not_show(tmp_path):
    depth, bores = caliper(bottom=10)
    (tmp_path / "run.las").write_text(las(depth, {"IDMX.": bores}))
    found = Drafted(tmp_path, tmp_path / "run.las")
    assert found.placeholders[:3] == ["logs.logs.max_bore.unit", "wells.A-1.od", "wells.A-1.wall"]


@pytest.mark.parametrize(
    "columns",
    [
        {
            "Well": list("ABC") * 8,
            "Wall (mm)": noise(9),
            "Temp (C)": noise(70),
            "CR (mpy)": noise(3),
        },
        {"Name": list("ABC") * 8, "Run date": ["2026-01-13"] * 24, "Thickness (mm)": noise(3)}
        | {"Alloy": ["X65", "N80"] * 12, "CR (mpy)": noise(3)},
        {"Depth (m)": noise(900), "Thickness (mm)": noise(3), "Corrosion rate (mpy)": noise(2)},
    ],
)
def test_rates_beside_a_wall_are_still_a_study(tmp_path, columns):
    site = Drafted(tmp_path, sheet(tmp_path, columns)).site
    assert list(site.studies) == ["lab"] and not site.well_sources


def test_chromium_is_read_only_where_the_number_is_chromium():
    known = {"L80-13Cr": 13, "3Cr80": 3, "S13Cr-110": 13, "25 Cr": 25, "316L": 17, "X65": 0}
    unknown = dict.fromkeys(("2Cr13", "3Cr13", "13CrMo4-5", "40Cr", "1Cr18Ni9Ti", "Alloy 28"))
    assert {name: chromium_of(name) for name in known | unknown} == known | unknown


def test_ci_is_the_corrosion_inhibitor(tmp_path):
    inhibitor = {"CI efficiency (%)": [90, 85], "CI availability (%)": [95, 95]}
    drafted = Drafted(tmp_path, sheet(tmp_path, PIPES | FLUIDS | inhibitor))
    conditions = drafted.table["fleets"]["wells"]["conditions"]
    assert [conditions[f"inhibitor_{key}"]["column"] for key in ("efficiency", "availability")] == [
        *inhibitor
    ]


def test_grades_that_name_their_type_are_read_by_row(tmp_path):
    columns = PIPES | FLUIDS | {"Steel grade": ["L80-1", "N80Q"]}
    wells = wells_of(Drafted(tmp_path, sheet(tmp_path, columns)))
    assert [well.grade for well in wells.values()] == ["L80", "N80"]
