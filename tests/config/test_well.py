from datetime import date

import pytest

from corrocast.config.site import Site
from corrocast.domain.errors import InvalidInput
from tests.support.wells import TODAY, TUBING, site_with, surveys

ROW = {"depth": "1000 m", "temperature": 80, "pco2": 25}
WELL = TUBING | {"study": "lab", "material": "P110", "installed": "2020-01-01", "conditions": [ROW]}


def periods(**keys):
    site = site_with(a=WELL | keys)
    return site.well("a", TODAY).periods(site.studies["lab"])


def rows(*spans):
    return {"conditions": [ROW | {"from": start, "to": end} for start, end in spans]}


def test_mole_percent_and_units_become_the_study_s():
    row = {"temperature": "212 degF", "total_pressure": "200 bar"}
    ((period,),) = periods(conditions=[row], throughout={"co2_mole_percent": 40}).values()
    assert period.values == pytest.approx({"temperature": 100, "pco2": 8})


@pytest.mark.parametrize("end", ["2021-12-31", "2022-01-01", None])
def test_periods_may_meet_in_any_usual_way_and_order(end):
    found = periods(**rows(("2022-01-01", None), ("2015-01-01", end), ("2010-01-01", None)))[1000]
    assert [(p.row, p.start) for p in found] == [(1, date(2020, 1, 1)), (0, date(2022, 1, 1))]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (rows((None, "2021-06-30"), ("2022-01-01", None)), "gap from 2021-06-30 to 2022-01-01"),
        (rows((None, "2022-06-30"), ("2022-01-01", None)), "overlap from 2022-01-01"),
        (rows((None, None), (None, None)), "conditions.0 and conditions.1 overlap"),
        (rows(("2021-01-01", None)), "a gap from the installation"),
        (rows((None, "2019-01-01")), "before it starts"),
        ({"conditions": [ROW | {"temperture": 1}]}, "did you mean 'temperature'"),
        ({"conditions": [ROW | {"form": date(2020, 1, 1)}]}, "keys are 'from' and 'to'"),
        ({"conditions": [{"temperature": 80}]}, "'pco2' is missing"),
        ({"conditions": [ROW | {"pco2": -1}]}, "pco2: -1 is outside the possible"),
        ({"conditions": [ROW | {"pco2": "5 m"}]}, "cannot be converted"),
        ({"conditions": [ROW | {"co2_mole_percent": 5}]}, "not both"),
        ({"conditions": [{"temperature": 80, "co2_mole_percent": 5}]}, "needs total_pressure"),
        ({"conditions": [ROW, {"temperature": 80, "pco2": 1}]}, "depth in every row"),
        ({"conditions": []}, "needs conditions"),
        ({"study": "labs"}, "did you mean 'lab'"),
        ({"circuit": "loop"}, "not study and circuit"),
        ({"material": "P110-13CR"}, "did you mean 'P110-13Cr'"),
        ({"material": None}, "material: missing"),
        ({"candidates": ["gold"]}, "unknown material 'gold'"),
        ({"grade": "L80-13Cr"}, "an alloy goes in material"),
        ({"presure": "1 bar"}, "did you mean 'pressure'"),
        ({"wall": 0.271}, "with its unit"),
        ({"surveys": [{"date": "2021-01-01", "depth": "900 m", "wall": "6 mm"}]}, "no row at"),
        ({"surveys": [{"date": "2019-01-01", "depth": "1 km", "wall": "6 mm"}]}, "before the inst"),
        ({"surveys": [{"date": "2042-01-01", "depth": "1 km", "wall": "6 mm"}]}, "in the future"),
        ({"service_changed": "2019-01-01"}, "not after installed"),
        ({"design_factor": 0.9}, "such as 0.72"),
        ({"surveys": surveys(y2021=25)}, "over twice the nominal"),
        ({"surveys": surveys("bore", y2021=120)}, "less than od"),
        ({"surveys": [{"date": "2021-01-01"}]}, "either wall or bore"),
    ],
)
def test_a_mistyped_well_is_refused_in_its_own_words(keys, message):
    site = site_with(a=WELL | keys, b=WELL)
    with pytest.raises(InvalidInput, match=r"^wells\.a") as refusal:
        site.well("a", TODAY)
    assert message in str(refusal.value)
    assert list(site.wells) == ["a", "b"]
    assert site.well("b", TODAY).material == "P110"


def test_a_site_with_faulty_wells_can_be_stored_and_read_back():
    site = site_with(a=WELL | {"presure": "1 bar"}, b=WELL, c="no table")
    again = Site.model_validate_json(site.model_dump_json())
    assert list(again.wells) == ["a", "b", "c"]
    assert again.well("b", TODAY).pressure == "5000 psi"


def test_a_survey_near_a_depth_of_the_conditions_belongs_to_it():
    row = {"date": "2021-01-01", "depth": "3290 ft", "wall": "6 mm"}
    well = site_with(a=WELL | {"surveys": [row]}).well("a", TODAY)
    assert well.depths == list(well.surveys_by_depth) == [1000]
