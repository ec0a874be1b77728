import numpy as np
import openpyxl
import pytest
from pydantic import ValidationError

from benchmarks.inboxes import survey
from corrocast.sources import direct, stored
from tests.support.sources import FACTORS, Lab, write_workbook

HEADER = "id,material,temperature,rate\n"
MASSES = {"before": {"column": "m0", "unit": "g"}, "after": {"column": "m1", "unit": "g"}}
STRIP = {"length": "50 mm", "width": "10 mm", "thickness": "2 mm"}


def sheet(*rows):
    return HEADER + "".join(f"{name},P110,60,{rate}\n" for name, rate in rows)


def test_without_an_id_repeats_are_replicates_within_a_file_and_count_once_across(tmp_path):
    lab = Lab(tmp_path)
    assert lab.rates(a=sheet(("", 1), ("", 1), ("", 2))) == [1, 1, 2]
    assert lab.rates(b=sheet(("", "1.0"), ("", 2), ("", 2), ("", 3))) == [1, 1, 2, 2, 3]
    assert sorted(survey(lab.site, tmp_path).lab_rows["coupons"].rate) == [1, 1, 2, 2, 3]


def test_an_edited_file_replaces_its_earlier_version_even_after_a_rename(tmp_path):
    lab, first = Lab(tmp_path), sheet(("", 1), ("", 2))
    lab.ingest(a=first)
    before = stored.study_revision(lab.site, lab.layout, "coupons")
    assert lab.rates(a=first) == [1, 2]
    assert stored.study_revision(lab.site, lab.layout, "coupons") == before
    assert lab.rates(a=sheet(("", 5))) == [5]
    assert stored.study_revision(lab.site, lab.layout, "coupons") != before
    assert lab.rates(a=first) == [1, 2]
    (lab.inbox / "a.csv").rename(lab.inbox / "b.csv")
    lab.ingest()
    assert lab.rates(b=sheet(("", 1), ("", 3))) == [1, 3]
    (lab.inbox / "b.csv").unlink()
    assert lab.rates() == [1, 3]


def test_the_same_id_is_a_correction_that_stays(tmp_path):
    lab, first = Lab(tmp_path, id="id"), sheet(("A", 1), ("B", 1), ("C", 9), ("C", 2))
    assert lab.rates(z=first) == [1, 1, 2]
    assert lab.rates(fix=sheet(("a ", 5))) == [1, 2, 5]
    assert lab.rates(zz=first) == [1, 2, 5]
    assert lab.rates(z=sheet(("A", 1), ("B", 3), ("C", 2))) == [2, 3, 5]


def test_a_correction_need_not_repeat_the_factors(tmp_path):
    rows = Lab(tmp_path, id="id").rows(a=sheet(("A", 1)), b="id,rate\nA,4\n")
    assert (rows.rate.tolist(), rows.factors["temperature"].tolist()) == ([4], [60])


def test_a_new_factor_is_read_from_the_files_at_hand(tmp_path):
    Lab(tmp_path, factors={"material": FACTORS["material"]}).ingest(a=sheet(("A", 1)))
    assert Lab(tmp_path).rows().factors["temperature"].tolist() == [60]


def test_titles_units_and_totals_are_no_specimens(tmp_path):
    text = f"Autoclave 2\n{HEADER},,°C,mm/y\nA,P110,60,<0.05\nSeries 2\n{HEADER}B,P110,n/a,ND\n"
    lab = Lab(tmp_path)
    rows = lab.rows(a=text + "Average,,60,0.05\n")
    assert (rows.line.tolist(), rows.notes["rate"].tolist()) == ([4, 7], ["<0.05", "ND"])
    np.testing.assert_array_equal(rows.rate, [0.05, np.nan])
    assert "lines 5, 8" in lab.deliveries[0].remarks[0]


def test_levels_and_the_default_group(tmp_path):
    factors = {"material": FACTORS["material"], "brine": {"kind": "category"}}
    text = "material,brine,days,rate\np110 -3cr,Sea water,7,1\n"
    text += "P110-3Cr,seawater,14,2\nX,Sea water,7,3\n"
    rows = Lab(tmp_path, factors=factors | {"days": {"kind": "duration"}}).rows(a=text)
    assert rows.factors["material"].tolist() == ["P110-3Cr", "P110-3Cr", "X"]
    assert rows.factors["brine"].tolist() == ["Sea water"] * 3
    assert rows.group[0] == rows.group[1] != rows.group[2]


def test_merged_cells_cover_their_replicates(tmp_path):
    lab = Lab(tmp_path, group="id")
    rows = [HEADER.strip().split(","), [1, "P110", 60, 1.125], [None, None, 60, 2.125]]
    book = openpyxl.load_workbook(path := write_workbook(lab.inbox / "a.xlsx", S=rows))
    book.active.merge_cells("A2:A3")
    book.active.merge_cells("B2:B3")
    book.save(path)
    found = lab.rows()
    assert (found.factors["material"].tolist(), found.group.tolist()) == (["P110"] * 2, ["1"] * 2)
    assert found.rate.tolist() == [1.125, 2.125]


def test_a_cut_off_rate_is_not_stored(tmp_path):
    text = sheet(*[("", f"1.{number}25") for number in range(10, 30)])
    assert len(Lab(tmp_path).rates(a=text[:-1])) == 20
    assert len(Lab(tmp_path).rates(a=text[:-3])) == 19


def test_every_asked_row_is_answered_in_order(tmp_path):
    lab = Lab(tmp_path)
    path = lab.put("a.csv", "temperature,material\nhot,P110\n60,P110\n60,P110\n,P110\n80,\n,\n")
    rows = direct.read_factors(lab.site, "coupons", [path])
    np.testing.assert_array_equal(rows.factors["temperature"], [np.nan, 60, 60, np.nan, 80])
    assert rows.notes["temperature"].tolist() == ["hot", "", "", "", ""]
    assert rows.factors["material"].tolist() == ["P110"] * 4 + [None]


def test_an_asked_row_of_empty_cells_keeps_its_place(tmp_path):
    lab = Lab(tmp_path)
    path = lab.put("a.csv", "temperature,material\n60,P110\n,\n\n80,P110\n")
    assert direct.read_factors(lab.site, "coupons", [path]).line.tolist() == [2, 3, 5]


def test_rates_from_masses_with_a_blank_and_the_materials_density(tmp_path):
    coupons = MASSES | {
        "blank": "2 mg",
        "area": "22 cm2",
        "duration": {"column": "t", "unit": "day"},
    }
    text = (
        "material,temperature,m0,m1,t\nP110,60,10.252,10.0,90\nP110-9Cr,60,10.252,10.0,90\n"
        "P110,60,10.0,10.1,90\nP110,60,10.2,10.0,0\nBrass,60,10.2,10.0,90\n"
    )
    rows = Lab(tmp_path, weight_loss=coupons, rate={"unit": "mpy"}).rows(a=text)
    assert rows.rate[:2] == pytest.approx([2.308, 2.308 * 7.86 / 7.67], abs=5e-4)
    assert rows.rate[2] < 0 and np.isnan(rows.rate[3:]).all()
    assert rows.notes["rate"][3:].tolist() == ["t is 0", "the material has no declared density"]


def test_a_rate_from_dimensions(tmp_path):
    coupons = STRIP | {"loss": {"column": "dm", "unit": "mg"}, "duration": "7 d"}
    lab = Lab(tmp_path, weight_loss=coupons | {"density": "7.85 g/cm3"})
    rows = lab.rows(a="material,temperature,dm\nP110,60,100\nP110,60,<1\n")
    assert rows.rate == pytest.approx([0.53568, 0.0053568], rel=1e-5)
    assert rows.notes["rate"].tolist() == ["", "<1"]


@pytest.mark.parametrize(
    ("coupons", "study", "message"),
    [
        ({"area": "1 cm2"}, {}, "before and after, or loss"),
        (MASSES | STRIP | {"area": "1 cm2"}, {}, "either area"),
        (MASSES | {"area": "1 cm"}, {}, "cannot be converted"),
        (MASSES | {"area": "0 cm2"}, {}, "above zero"),
        (MASSES | STRIP, {"rate": {"column": "r", "unit": "mpy"}}, "not both"),
        (MASSES | STRIP, {"factors": {"x": {}}}, "density"),
    ],
)
def test_incomplete_weight_loss_is_refused(tmp_path, coupons, study, message):
    with pytest.raises(ValidationError, match=message):
        Lab(tmp_path, weight_loss=coupons | {"duration": "7 d"}, **study)


def racked(root, **source):
    coupons = {"loss": {"column": "loss", "unit": "g"}, "area": "22 cm2"}
    return Lab(root, source, weight_loss={**coupons, "period": {"start": "in", "end": "out"}})


def test_an_exposure_from_the_dates_in_and_out(tmp_path):
    rows = racked(tmp_path).rows(
        a="material,loss,in,out\nP110,0.25,01/02/2024,01/05/2024\nP110,0.25,13/01/2024,\n"
        "P110,0.25,02/01/2024,01/01/2024\n"
    )
    assert rows.rate[0] == pytest.approx(0.05863, abs=5e-6)
    assert rows.notes["rate"].tolist()[1:] == [
        "the exposure runs from 13/01/2024 to empty",
        "the exposure runs from 02/01/2024 to 01/01/2024",
    ]


def test_dates_in_and_out_that_read_two_ways_need_the_format(tmp_path):
    content = "material,loss,in,out\nP110,0.25,01/02/2024,01/05/2024\n"
    lab = racked(tmp_path)
    assert lab.rates(a=content) == [] and "time_format" in lab.deliveries[0].cause
    rates = racked(tmp_path, time_format="%d/%m/%Y").rates()
    assert rates == pytest.approx([0.05863], abs=5e-6)


def test_only_a_row_of_empty_cells_is_a_question(tmp_path):
    lab = Lab(tmp_path)
    path = lab.put("q.csv", "material,temperature\nP110,60\n  \n\n,\nP110,70\n```\n")
    rows = direct.read_factors(lab.site, "coupons", [path])
    assert rows.line.tolist() == [2, 5, 6]
