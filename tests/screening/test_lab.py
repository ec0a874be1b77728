import numpy as np

from corrocast.api.checking import check
from corrocast.storage.feature_files import load_specimens
from tests.support.screening import Plant

SITE = """
name = "Lab"
[sources.plant]
files = "inbox/plant/*.csv"
[studies.lab]
sources = ["plant"]
rate = { column = "rate", unit = "mm/y" }
[studies.lab.factors]
steel = { kind = "material" }
ph = { kind = "ph" }
"""
ROWS = """steel,ph,rate
P110,5,1.0
P110,5,1.1
P110,5,4.0
P110,6,0.5
P110,6,0.9
P110,6,1.6
P110,15,1.0
X65,5,1.0
P110,7,-0.02
P110,8,<0.01
P110,,0.7
,4,0.8
P110,9,
"""


def test_each_fault_is_found_on_its_line_and_only_some_cost_the_row(tmp_path):
    plant = Plant(tmp_path, "", SITE)
    plant.write("rows", ROWS)
    screening = plant.night(0, "lab")
    assert {(f.line, f.sensor, f.flag, f.kept) for f in screening.findings} == {
        (4, "rate", "outlier", True),
        (8, "ph", "impossible", False),
        (9, "steel", "undeclared_material", False),
        (10, "rate", "mass_gain", False),
        (11, "rate", "censored", True),
        (14, "rate", "no_rate", False),
    }
    kept = load_specimens(plant.layout, "lab")
    np.testing.assert_array_equal(kept.rate, [1, 1.1, 4, 0.5, 0.9, 1.6, 0.01, 0.7, 0.8])
    assert [(a.subject, a.cause) for a in screening.alerts] == [
        ("lab/steel", "undeclared_material")
    ]

    checked = check(plant.site, plant.layout)["studies"]["lab"]
    assert checked["findings"] == screening.model_dump(mode="json")["findings"]

    assert plant.night(0, "lab") == screening
    plant.edit("[studies.lab]\n", "[materials.X65]\nchromium = 0.1\n[studies.lab]\n")
    again = plant.night(0, "lab")
    assert (again.alerts, len(load_specimens(plant.layout, "lab"))) == ([], 10)
    assert again.fingerprint != screening.fingerprint


def test_a_study_without_files(tmp_path):
    plant = Plant(tmp_path, "", SITE)
    assert list(plant.alerts(0, "lab")) == [("plant", "missing")]
    assert len(load_specimens(plant.layout, "lab")) == 0
