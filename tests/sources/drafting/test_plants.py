"""Two plants are never one circuit, and one plant's files are."""

import pytest

from tests.support.drafts import Drafted, export, moments, noise, write_columns, write_rows
from tests.support.sources import write_workbook

BOTH = {"ph": 24, "rate": 24}
LAB = {"Chloride (ppm)": 300}


@pytest.mark.parametrize(
    ("first", "second", "start"),
    [
        ("one.csv", "two.csv", "2026-03-14"),
        ("one.csv", "two.csv", "2026-03-14 00:30"),
        ("CT-1_jan.csv", "CT-2_feb.csv", "2026-03-15"),
        ("CT-1-2026-03-14.csv", "CT-2-2026-03-15.csv", "2026-03-15"),
        ("tower_01_2026_03.csv", "tower_02_2026_04.csv", "2026-03-15"),
        ("north.csv", "south.csv", "2026-03-15"),
        ("houston.csv", "dallas.csv", "2026-06-01"),
        ("tower1/export.csv", "tower2/export.csv", "2026-06-01"),
        ("houston/TowerA.csv", "dallas/TowerA.csv", "2026-03-14"),
        ("Tower 1.csv", "Chiller 1.csv", "2026-06-01"),
    ],
)
def test_files_of_two_plants(tmp_path, first, second, start):
    files = export(tmp_path / first), export(tmp_path / second, seed=1, start=start)
    assert list(Drafted(tmp_path, *files).counts().values()) == [BOTH, BOTH]


@pytest.mark.parametrize(
    ("first", "second", "start"),
    [
        ("export1.csv", "export2.csv", "2026-03-15"),
        ("tower_2026-03-14.csv", "tower_2026-06-01.csv", "2026-06-01"),
        ("TowerA_March.csv", "TowerA_June.csv", "2026-06-01"),
        ("tower_03_2026.csv", "tower_06_2026.csv", "2026-06-01"),
        ("2025/data.csv", "2026/data.csv", "2027-03-14"),
        ("alpha.csv", "beta.csv", "2026-03-15"),
    ],
)
def test_periods_of_one_plant(tmp_path, first, second, start):
    files = export(tmp_path / first), export(tmp_path / second, seed=1, start=start)
    drafted = Drafted(tmp_path, *files)
    assert drafted.counts() == {"main": {"ph": 48, "rate": 48}} and len(drafted.site.sources) == 1


def test_exports_that_overlap_and_agree_are_one_plant(tmp_path):
    header, *rows = export(tmp_path / "whole.csv").read_text().splitlines(keepends=True)
    (tmp_path / "a.csv").write_text("".join([header, *rows[:16]]))
    (tmp_path / "b.csv").write_text("".join([header, *rows[8:]]))
    assert Drafted(tmp_path, tmp_path / "a.csv", tmp_path / "b.csv").counts() == {"main": BOTH}


def test_titles_tell_plants_apart(tmp_path):
    first = export(tmp_path / "1.csv", title="Site: Houston\n\n")
    second = export(tmp_path / "2.csv", 1, "2026-03-15", title="Site: Dallas\n\n")
    assert len(Drafted(tmp_path, first, second).site.circuits) == 2


def test_two_makers_exports_of_the_same_days_are_two_plants(tmp_path):
    other = export(tmp_path / "acme b.csv", **{"ORP (mV)": 400, "LPR (mm/y)": 0.1})
    assert len(Drafted(tmp_path, export(tmp_path / "acme a.csv"), other).site.circuits) == 2


def test_a_lab_joins_its_controller_and_keeps_its_own_ph(tmp_path):
    lab = export(tmp_path / "lab.csv", start="2026-03-07", hours=168, pH=8.5, **LAB)
    drafted = Drafted(tmp_path, lab, export(tmp_path / "controller.csv"))
    assert drafted.counts() == {"main": BOTH | {"ph_2": 24, "chloride": 24}}


def test_each_lab_file_goes_to_the_tower_that_it_is_named_for(tmp_path):
    files = [export(tmp_path / f"Tower{name}.csv", seed) for seed, name in enumerate("AB")]
    files += [export(tmp_path / "lab CT-B.csv", hours=168, **LAB)]
    assert Drafted(tmp_path, *files).counts() == {
        "tower_a": BOTH,
        "tower_b": BOTH | {"chloride": 24},
    }


def test_a_lab_file_of_no_known_tower_joins_neither(tmp_path):
    files = [export(tmp_path / f"Tower{name}.csv", seed) for seed, name in enumerate("AB")]
    drafted = Drafted(tmp_path, export(tmp_path / "lab.csv", hours=168, **LAB), *files)
    assert list(drafted.counts().values()) == [{"chloride": 24}, BOTH, BOTH]
    assert "nothing shows which" in drafted.text


@pytest.mark.parametrize(
    ("heading", "names", "apart"),
    [
        ("Tower", ["A", "B"], 0),
        ("Unit", [1, 2], 0),
        ("site_id", [101, 205], 500),
        ("Zone", ["Alpha", "Beta"], 0),
        ("装置", ["甲", "乙"], 0),
        ("Name", ["Tower 1", "Tower 2"], 500),
    ],
)
def test_one_sheet_of_several_plants(tmp_path, heading, names, apart):
    rows = [
        [at, name, ph, rate]
        for n, name in enumerate(names)
        for at, ph, rate in zip(
            moments(24 + n * apart)[-24:], noise(7 + n), noise(2 + 6 * n), strict=True
        )
    ]
    path = write_rows(tmp_path / "a.csv", ["Time", heading, "pH", "Corrosion (mpy)"], rows)
    found = Drafted(tmp_path, path).read().readings.values()
    assert [plant["rate"].value.tolist() for plant in found] == [noise(2), noise(8)]


def test_a_sensor_of_whole_numbers_names_no_plants(tmp_path):
    columns = {"Time": moments(), "Dew point": [11, 12, 14] * 8, "Corrosion (mpy)": noise(2)}
    drafted = Drafted(tmp_path, write_columns(tmp_path / "a.csv", columns))
    assert drafted.counts() == {"main": {"dew_point": 24, "rate": 24}}


def test_a_lab_systems_rows_of_several_plants(tmp_path):
    rows = [
        [f"S{n}{point}", f"{at:%Y-%m-%d}", "2026-12-01", point, name, value, unit, 0.01, "EPA 1"]
        for n, at in enumerate(moments(hours=24))
        for point in ("CT-1", "CT-2")
        for name, value, unit in (("pH", 7 + n / 50, "s.u."), ("Corrosion rate", 2 + n % 5, "mpy"))
    ]
    header = ["Sample ID", "Collected", "Reported", "Location Name", "Test", "Result", "UOM"]
    drafted = Drafted(tmp_path, write_rows(tmp_path / "a.csv", [*header, "MDL", "Method"], rows))
    assert drafted.counts() == {"ct_1": BOTH, "ct_2": BOTH} and not drafted.placeholders
    assert all(f'"{name}" is left out' in drafted.text for name in ("Reported", "MDL", "Method"))


def test_a_sheet_for_each_plant_or_for_each_month(tmp_path):
    def sheet(seed, start):
        rows = zip(moments(start=start), noise(7, seed=seed), noise(2, seed=seed), strict=True)
        return [["Time", "pH", "Corrosion (mpy)"], *map(list, rows)]

    plants = write_workbook(tmp_path / "a.xlsx", A=sheet(0, "2026-03-14"), B=sheet(1, "2026-03-14"))
    assert list(Drafted(tmp_path / "a", plants).counts().values()) == [BOTH, BOTH]
    months = write_workbook(
        tmp_path / "b.xlsx", Mar=sheet(0, "2026-03-14"), Apr=sheet(1, "2026-04-14")
    )
    assert Drafted(tmp_path / "b", months).counts() == {"main": {"ph": 48, "rate": 48}}


def test_headings_that_name_their_plants(tmp_path):
    names = ["CT1.pH", "CT1.Corrosion (mpy)", "CT2.pH", "CT2.Corrosion (mpy)", "Air temp (C)"]
    columns = {"Time": moments()} | {name: noise(3 + n) for n, name in enumerate(names)}
    circuits = Drafted(tmp_path, write_columns(tmp_path / "a.csv", columns)).site.circuits
    assert [list(circuit.sensors) for circuit in circuits.values()] == [
        ["ct1_ph", "air_temp"],
        ["ct2_ph", "air_temp"],
    ]


def test_two_towers_with_one_lab_workbook_and_one_of_coupons(shared, tmp_path):
    drafted = Drafted(tmp_path, *sorted(shared.glob("plants/towers/*")), zone="America/Chicago")
    a, b = drafted.site.circuits.values()
    assert not (drafted.placeholders or drafted.site.studies or b.probes_by_key)
    assert {key: (probe.metal, probe.pitting) for key, probe in a.probes.items()} == {
        "steel": ("carbon_steel", "MS Imbalance"),
        "copper": ("copper_alloy", None),
    }
    assert '# like = "tower_a.steel"' in drafted.text
    assert "iron" in a.sensors and "iron" not in a.with_probe("steel").sensors
    found = drafted.read()
    for name, calcium in (("tower_a", 515), ("tower_b", 525)):
        assert found.readings[name]["ca_hardness"].value[0] == calcium
        assert found.readings[name]["makeup_conductivity"].value[0] == 541
        assert len(found.readings[name]["lab_conductivity"].value) == 61
    racks = {delivery.source: delivery.rows for delivery in found.deliveries}
    assert [racks[circuit.coupons.sources[0]] for circuit in (a, b)] == [8, 8]


@pytest.mark.parametrize("names", [("CW1", "CW2"), ("Unit 1", "Unit 2"), ("Primary", "Secondary")])
def test_headings_part_plants_that_each_have_a_probe_and_a_sensor(tmp_path, names):
    probes = {f"{name} corrosion (mpy)": 2 + n for n, name in enumerate(names)}
    own = {f"{name} pH": 7 + n for n, name in enumerate(names)}
    apart = Drafted(tmp_path / "a", export(tmp_path / "a.csv", **probes, **own)).site.circuits
    assert [[s.column for s in c.sensors.values()] for c in apart.values()] == [[n] for n in own]
    shared = Drafted(tmp_path / "b", export(tmp_path / "b.csv", **probes, pH=7)).site.circuits
    assert len(shared["main"].probes) == 2
