"""No material of a study is weighed as steel unless that is known or said."""

import pytest

from corrocast.storage.feature_files import load_specimens
from tests.support.screening import Plant

SITE = """
name = "Simulated"
sources.plant.files = "inbox/plant/*.csv"
materials = { Copper.chromium = 0, Mystery.chromium = 0, VM110.chromium = 1 }

[studies.lab]
sources = ["plant"]
factors.material.kind = "material"
weight_loss = { loss = { column = "g", unit = "g" }, area = "22 cm2", duration = "90 day" }
"""


def test_each_material_has_its_own_density_or_a_finding(tmp_path):
    lab = Plant(tmp_path, "", SITE)
    lab.write("rows", "material,g\nCopper,0.25\nMystery,0.25\nVM110,0.25\n")
    findings = lab.night(0, "lab").findings
    assert {(found.flag, found.line) for found in findings} == {
        ("no_rate", 3),
        ("assumed_density", 4),
    }
    rates = load_specimens(lab.layout, "lab").rate
    assert rates.tolist() == pytest.approx([0.05863 * 7.86 / 8.94, 0.05863], rel=1e-3)
