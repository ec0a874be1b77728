"""The simulated towers, whose true effects are known, from their files to the answers."""

import shutil

import pytest

from tests.support.commands import answer, corrocast

SITE = """
name = "Towers (simulated)"
timezone = "America/Chicago"

[sources.controller]
files = "inbox/TowerA_controller.csv"
time = "Date/Time"
simulated = true

[sources.lab]
files = "inbox/weekly_lab.xlsx"
time = "Sample Date"
where = { "Sample Point" = "Tower A" }

[sources.makeup]
files = "inbox/weekly_lab.xlsx"
time = "Sample Date"
where = { "Sample Point" = "Make-up" }

[circuits.a]
sources = ["controller", "lab", "makeup"]
loop = "open"
metal = "carbon_steel"
limit = 3
probe = { column = "MS Corrosion (mpy)", unit = "mpy" }

[circuits.a.sensors]
ph = { kind = "ph", column = "pH" }
orp = { kind = "orp", unit = "mV", column = "ORP (mV)" }
conductivity = { kind = "conductivity", unit = "uS/cm", column = "Conductivity (uS/cm)" }
temperature = { kind = "temperature", unit = "degF", column = "Temperature (F)" }
ptsa = { kind = "inhibitor", unit = "ppb", column = "PTSA (ppb)" }
calcium = { kind = "calcium_hardness", unit = "ppm", column = "Ca Hardness (ppm CaCO3)" }
alkalinity = { kind = "alkalinity", unit = "ppm", column = "M-Alkalinity (ppm CaCO3)" }
chloride = { kind = "chloride", unit = "ppm", column = "Chloride (ppm)" }
sulfate = { kind = "sulfate", unit = "ppm", column = "Sulfate (ppm)" }
phosphate = { unit = "ppm", column = "Ortho-PO4 (ppm)" }
iron = { unit = "ppm", column = "Iron (ppm)" }

[circuits.a.sensors.makeup]
kind = "makeup_conductivity"
unit = "uS/cm"
column = "Lab Conductivity (uS/cm)"
source = "makeup"
"""
TRUE_RATIOS = {
    ("--change", "ph=+0.3"): 0.76,
    ("--change", "ptsa=-20%"): 1.34,
    ("--set", "cycles=4 to 6"): 1.25,
    ("--change", "chloride=+50%"): 1.25,
}


@pytest.mark.acceptance
def test_the_towers_causes_are_the_true_ones(shared, tmp_path):
    (tmp_path / "inbox").mkdir()
    for name in ("TowerA_controller.csv", "weekly_lab.xlsx"):
        shutil.copy(shared / "plants/towers" / name, tmp_path / "inbox")
    (tmp_path / "site.toml").write_text(SITE)
    corrocast("run", "--site", tmp_path, "--as-of", "2027-01-01")

    alerts = answer("status", "--site", tmp_path)["alerts"]
    (alarm,) = (alert for alert in alerts if alert["kind"] == "corrosion")
    assert "Leading causes on 30 Dec: ptsa fell from" in alarm["message"]
    found = answer("why", "a", "--date", "2026-12-29", "--site", tmp_path)
    assert found["causes"][0]["input"] == "ptsa"

    for option, true in TRUE_RATIOS.items():
        found = answer("what-if", "a/sensor", *option, "--site", tmp_path)
        assert found["ratio"] == pytest.approx(true, rel=0.05), option
        assert found["ratio_low"] < true < found["ratio_high"], option
    assert answer("what-if", "a", "--change", "iron=+50%", "--site", tmp_path)["ratio"] is None
