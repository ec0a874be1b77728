"""The keys `where`, `unit_column` and `qualifier`, in wide, long and lab files."""

import numpy as np
import pytest

from corrocast.api.checking import check
from corrocast.domain.errors import UnreadableFile
from corrocast.sources.direct import read_factors
from tests.support.sources import LONG, Lab, Plant, csv, notes, places, values

A, B, C, D = (f"2024-03-0{day} 08:00" for day in range(1, 5))
IRON = {"iron": {"unit": "mg/L"}}


@pytest.mark.parametrize(
    ("wanted", "read"),
    [("tower a", [1, 2]), (7, [3]), ("7.0", [3]), (("1.1", "Tower A"), [1, 2]), ("1.10", [4])],
)
def test_where_matches_as_people_type(tmp_path, wanted, read):
    rows = (A, "Tower A", 1), (B, " TOWER  a", 2), (C, "07.0", 3), (D, "1.10", 4)
    plant = Plant(tmp_path, where={"Point": wanted})
    assert values(plant.read(csv(*rows, header="time,point,ph"))["ph"]) == read


def test_where_keeps_the_lines_of_a_long_file_and_needs_every_cell(tmp_path):
    rows = (A, "B", 1, "ph", 6), (A, "A", 2, "ph", 7), (A, "A", 1, "ph", 8), ("?", "B", 1, "ph", 9)
    plant = Plant(tmp_path, where={"point": "A", "bay": 1}, **LONG)
    ph = plant.read(csv(*rows, header="time,point,bay,tag,value"))["ph"]
    assert (values(ph), places(ph)[0][1]) == ([8], 4)


def test_a_where_that_matches_nothing_lists_what_is_there(tmp_path):
    plant = Plant(tmp_path, where={"point": "Tower C"})
    (file,) = plant.ingest(a=csv((A, "Tower A", 7), (A, "Tower B", 8), header="time,point,ph"))
    assert file.rows == 0 and "the column holds 'Tower A', 'Tower B'" in file.remarks[0]


def test_the_cells_that_where_passes_over_are_listed(tmp_path):
    plant = Plant(tmp_path, where={"point": "Tower A"})
    (file,) = plant.ingest(a=csv((A, "Tower A", 7), (B, "Towr A", 8), header="time,point,ph"))
    assert file.rows == 1 and "point 'Towr A'" in file.remarks[0]


def test_where_does_not_hide_a_second_header_in_another_order(tmp_path):
    content = f"time,point,ph,rate\n{A},A,7,1\ntime,point,rate,ph\n{B},A,1,7\n"
    with pytest.raises(UnreadableFile, match="second header"):
        Plant(tmp_path, where={"point": "A"}).read(content)


@pytest.mark.parametrize("other", ["Makeup", "pH", "Point"])
def test_another_asset_may_be_named_like_a_column(tmp_path, other):
    content = csv((A, "Tower", 7, 1), (B, other, 9, 1), header="time,point,ph,makeup")
    assert values(Plant(tmp_path, where={"point": "Tower"}).read(content)["ph"]) == [7]


def test_a_where_that_empties_one_of_a_studys_sources_raises_an_alert(tmp_path):
    lab = Lab(tmp_path, {"where": {"rig": 1}})
    site = lab.site.model_dump(exclude_defaults=True)
    site["sources"]["b"] = site["sources"]["lab"] | {"where": {"rig": 22}}
    site["studies"]["coupons"]["sources"] = ["lab", "b"]
    rows = (1, "P110", 20, 1), (2, "P110", 20, 9)
    lab.put("a.csv", csv(*rows, header="rig,material,temperature,rate"))
    alerts = check(type(lab.site).model_validate(site), lab.layout)["alerts"]
    assert [a["subject"] for a in alerts if "No row has rig = '22'" in a["message"]] == ["b"]


def test_two_sources_share_one_file(tmp_path):
    plant = Plant(tmp_path, where={"point": "A"})
    site = plant.site.model_dump(exclude_defaults=True)
    site["sources"]["b"] = site["sources"]["plant"] | {"where": {"point": "B"}}
    site["circuits"]["b"] = site["circuits"]["loop"] | {"sources": ["b"]}
    plant.site = type(plant.site).model_validate(site)
    for rows in ([(A, "A", 7), (A, "B", 8)], [(A, "A", 7), (A, "B", 8), (B, "A", 7.5)]):
        assert [f.outcome for f in plant.ingest(a=csv(*rows, header="time,point,ph"))] == [
            "stored"
        ] * 2
    assert values(plant.load()["ph"]) == [7, 7.5]


def test_a_row_converts_from_its_own_unit_and_an_unknown_one_is_set_aside(tmp_path):
    rows = [(A, "rate", 0.0508, "mm/yr"), (B, "rate", 3, "MPY"), (C, "rate", 4, "")]
    rows += [(D, "rate", 9, "µA/cm²"), (A, "iron", "<50", "ppb"), (B, "iron", 2, "jugs")]
    rows += [(A, "ph", 7, "SU"), (B, "ph", 8, "pH units"), (C, "iron", -9999, "ug/L")]
    sensors = IRON | {"ph": {"kind": "ph"}}
    plant = Plant(tmp_path, sensors=sensors, unit_column="Units", **LONG)
    plant.ingest(a=csv(*rows, header="time,tag,value,units"))
    found = plant.load()
    assert values(found["rate"]) == [pytest.approx(2), 3, 4, None]
    assert "µA/cm²" in notes(found["rate"])[3] and notes(found["rate"])[:3] == [""] * 3
    assert values(found["iron"]) == [pytest.approx(0.05), None, None]
    assert notes(found["iron"])[0].startswith("<50") and values(found["ph"]) == [7, 8]


@pytest.mark.parametrize(
    ("sensor", "units", "read"),
    [
        ({}, ("mg/L", "ug/L", "NTU"), [100, 0.1, None]),
        ({"unit": "NTU"}, ("ntu", "NTU", "mg/L"), [100, 100, None]),
        ({"unit": "degC"}, ("C", "F", "K"), [100, 37.778, -173.15]),
        (
            {"kind": "calcium_hardness", "unit": "ppm"},
            ("mg/L as CaCO3", "mg/L as Ca", "ppm"),
            [100, 249.7, 100],
        ),
        ({"kind": "alkalinity", "unit": "meq/L"}, ("mg/L", "meq/L", "°dH"), [1.9984, 100, 35.667]),
        (
            {"kind": "chloride", "unit": "ppm"},
            ("meq/L", "ppm as CaCO3", "mg/kg"),
            [3545, 70.84, 100],
        ),
        ({"unit": "mg/L"}, ("meq/L", "ppm", "mg/L as Ca"), [None, 100, None]),
    ],
)
def test_the_units_of_one_tag_become_one(tmp_path, sensor, units, read):
    plant = Plant(tmp_path, sensors={"x": sensor}, unit_column="unit", **LONG)
    rows = [(at, "x", 100, unit) for at, unit in zip((A, B, C), units, strict=True)]
    found = plant.read(csv(*rows, header="time,tag,value,unit"))["x"]
    assert found.value == pytest.approx(np.array(read, float), rel=1e-4, nan_ok=True)


@pytest.mark.parametrize(
    ("header", "row", "key"),
    [
        ("time,rate,iron,unit", (0.0508, 0.3, "mm/y"), "unit"),
        ("time,iron,unit,rate", (300, "ppb", 2), "unit"),
        ("time,iron,rate,iron unit", (300, 2, "ppb"), "iron unit"),
        ("time,iron,rate,a,b", (300, 50.8, "ppb", "um/y"), {"Iron": "a", "rate": "b"}),
    ],
)
def test_a_wide_file_shows_whose_unit_a_column_holds(tmp_path, header, row, key):
    found = Plant(tmp_path, sensors=IRON, unit_column=key).read(csv((A, *row), header=header))
    assert values(found["iron"]) + values(found["rate"]) == pytest.approx([0.3, 2])


def test_a_mistyped_owner_of_a_unit_column_stops_the_file(tmp_path):
    plant = Plant(tmp_path, sensors=IRON, unit_column={"irn": "u"})
    with pytest.raises(UnreadableFile, match="did you mean 'iron'"):
        plant.read(csv((A, 300, "ppb"), header="time,iron,u"))


def test_a_qualifier_between_two_sensors_is_not_guessed(tmp_path):
    plant = Plant(tmp_path, sensors=IRON | {"ph": {}}, qualifier="q")
    with pytest.raises(UnreadableFile, match=r'qualifier = \{ "ph" = "q" \}'):
        plant.read(csv((A, 7, "<", 0.05), header="time,ph,q,iron"))


def test_qualifiers_as_lab_systems_write_them(tmp_path):
    marks = ["<", "U", "ND", "> ", "GT", "=", "J", "", "R", "B"]
    rows = [(f"2024-03-{n + 1:02d}", "iron", mark, 0.5) for n, mark in enumerate(marks)]
    plant = Plant(tmp_path, sensors=IRON, qualifier="q", **LONG)
    (file,) = plant.ingest(
        a=csv(*rows, ("2024-03-20", "iron", "ND", ""), header="time,tag,q,value")
    )
    iron = plant.load()["iron"]
    assert values(iron) == [0.5] * 8 + [None, 0.5, None]
    assert notes(iron)[:8] == ["<0.5"] * 3 + [">0.5"] * 2 + [""] * 3
    assert "the values stand: 'B'" in " ".join(file.remarks)


def test_a_lab_file_with_all_three_keys(tmp_path):
    lab = Lab(tmp_path, {"where": {"rig": 1}, "unit_column": "u", "qualifier": "q"}, id="id")
    header = "id,rig,material,q,rate,temperature,u"
    rows = [("a", 1, "P110", "", 10, 20, "mpy"), ("b", 1.0, "P110", "<", 5, 30, "um/y")]
    rows += [("c", 2, "P110", "", 9, 40, "mm/y"), ("d", 1, "P110", "", 9, 50, "g/m2/h")]
    found = lab.rows(a=csv(*rows, header=header))
    assert found.rate == pytest.approx([0.254, 0.005, float("nan")], nan_ok=True)
    assert found.notes["rate"].tolist() == ["", "<5 um/y", "9 g/m2/h"]
    assert found.factors["temperature"].tolist() == [20, 30, 50]
    corrected = lab.rows(b=csv(("a", 1, "P110", "", 10, 20, "mm/y"), header=header))
    assert corrected.rate[0] == 10
    for content in ("material,temperature\nP110,25\n", "material,temperature,u\nP110,25,mpy\n"):
        asked = read_factors(lab.site, "coupons", [lab.put("ask.csv", content)])
        assert asked.factors["temperature"].tolist() == [25]


def test_a_study_takes_two_parts_of_one_file_and_follows_an_edit_of_where(tmp_path):
    lab, header = Lab(tmp_path, {"where": {"rig": 1}}), "rig,material,temperature,rate"
    site = lab.site.model_dump(exclude_defaults=True)

    def file(*rates):
        return csv(*((n + 1, "P110", 20, rate) for n, rate in enumerate(rates)), header=header)

    assert lab.rates(a=file(1, 2, 3)) == [1] and lab.rates(a=file(4, 5, 6)) == [4]
    site["sources"]["lab"]["where"] = {"rig": 3}
    lab.site = type(lab.site).model_validate(site)
    assert lab.rates() == [6]
    site["sources"]["b"] = site["sources"]["lab"] | {"where": {"rig": 2}}
    site["studies"]["coupons"]["sources"] = ["lab", "b"]
    lab.site = type(lab.site).model_validate(site)
    assert lab.rates() == [5, 6] and lab.rates(a=file(7, 8, 9)) == [8, 9]
