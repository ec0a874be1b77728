"""Which column is the rate, which may be its cause, and what each heading says."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrocast.config.placeholders import NO_COLUMN, NO_UNIT
from corrocast.config.site import load_site
from corrocast.domain.errors import ConfigurationError
from corrocast.sources.drafting.headings import kinds_for, split_unit
from tests.support.drafts import Drafted, export, moments, noise, write_columns, write_rows
from tests.support.sources import stamps

NO_RATES = [
    "Corrosion inhibitor (ppm)",
    "Corrosion inhibitor feed rate",
    "Corr. inhibitor dose",
    "Korrosionsinhibitor",
    "Corrosion limit (mpy)",
    "Corrosion rate setpoint",
    "Corrosion allowance (mm)",
    "Corrosion potential (mV)",
    "Corrosion inhibition efficiency",
    "Corrosion product (mg/L)",
    "Corrosion probe temperature",
    "Pitting rate (mpy)",
    "Rainfall (mm/y)",
    "log corrosion rate",
    "Flow rate",
    "Anticorrosive rate",
    "Corrosion control rate",
    "Corrosion rate product (mL/min)",
    "pH corr",
]
EFFECTS = [
    "Icorr",
    "i_corr (µA/cm²)",
    "Ecorr (mV)",
    "Rp (ohm cm2)",
    "Rct",
    "IE (%)",
    "IE%",
    "η (%)",
    "Inhibition efficiency",
    "Surface coverage",
    "Weight loss (mg/cm2)",
    "WeightLoss_g",
    "Mass change",
    "Max pit depth (µm)",
    "Total iron (mg/L)",
    "Fe (ppm)",
    "Dissolved Cu",
    "Blank corrosion rate (mm/y)",
    "Corrosion depth (um)",
    "CR std",
    "失重 (g)",
    "缓蚀率",
]
CAUSES = [
    "Fe (wt%)",
    "Cu",
    "Cr",
    "Inhibitor concentration (ppm)",
    "Corrosion inhibitor dose",
    "Corrosion time (h)",
    "Applied current density",
    "Coating thickness (um)",
    "Molecular weight",
    "Cl (ppm)",
]


def lab(path, *names, rate="Corrosion rate (mm/y)"):
    columns = {name: noise(2 + n) for n, name in enumerate(["Temp (C)", *names, rate])}
    return write_columns(path / "lab.csv", columns)


@pytest.mark.parametrize("name", NO_RATES)
def test_what_resembles_a_rate_is_not_taken_for_one(tmp_path, name):
    drafted = Drafted(tmp_path, export(tmp_path / "a.csv", **{"ORP": 400, name: 7}))
    assert drafted.table["circuits"]["main"]["probe"] == {"column": NO_COLUMN, "unit": NO_UNIT}
    with pytest.raises(ConfigurationError, match=r"placeholder at circuits\.main\.probe\.column"):
        load_site(drafted.root)


def test_effects_of_corrosion_are_no_factors_and_its_causes_are(tmp_path):
    drafted = Drafted(tmp_path, lab(tmp_path, *EFFECTS, *CAUSES))
    study = drafted.site.studies["lab"]
    assert study.rate.column == "Corrosion rate (mm/y)"
    assert [f.column or key for key, f in study.factors.items()] == ["Temp (C)", *CAUSES]


def test_a_copy_of_the_rate_is_no_factor_under_any_name(tmp_path):
    rate = noise(2)
    columns = {"Temp (C)": noise(30), "Y": [round(r * 39.37, 2) for r in rate], "CR (mm/y)": rate}
    study = Drafted(tmp_path, write_columns(tmp_path / "a.csv", columns)).site.studies["lab"]
    assert list(study.factors) == ["temp"]


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        ("CR (mm/yr)", "mm/y"),
        ("Corrosion rate / mm·a-1", "mm/a"),
        ("Corrosion rate, mils per year", "mpy"),
        ("corr_rate_um_per_year", "um/y"),
        ("Vcorr [µm/d]", "um/d"),
        ("Скорость коррозии, мм/год", "mm/y"),
        ("Velocidad de corrosión (mm/año)", "mm/y"),
        ("Corrosion rate (g/m2h)", NO_UNIT),
        ("corrosion_rate_g_m2_y", NO_UNIT),
        ("Corrosion rate (mdd)", NO_UNIT),
        ("Corrosion rate (mm)", NO_UNIT),
        ("Corrosion rate x 10^-3 (mm/y)", NO_UNIT),
        ("Corrosion rate (mm/y) x100", NO_UNIT),
        ("CR", NO_UNIT),
        ("MPY", "mpy"),
    ],
)
def test_the_unit_of_a_rate_is_read_or_left_open(tmp_path, name, unit):
    study = Drafted(tmp_path, lab(tmp_path, rate=name)).table["studies"]["lab"]
    assert study["rate"] == {"column": name, "unit": unit}


def test_a_study_with_two_rates_leaves_the_choice_open(tmp_path):
    drafted = Drafted(tmp_path, lab(tmp_path, "Corrosion rate of 13Cr (mm/y)"))
    assert "studies.lab.rate.column" in drafted.placeholders
    assert list(drafted.site.studies["lab"].factors) == ["temp"]


def test_a_probe_in_two_units_is_one_probe_and_its_iron_is_no_input(tmp_path):
    rate = noise(2)
    columns = {"Time": moments(), "pH": noise(7), "Iron (ppm)": noise(0.2), "Pitting": noise(1)}
    columns |= {"LPR (mpy)": rate, "LPR (um/y)": [round(r * 25.4, 1) for r in rate]}
    site = Drafted(tmp_path, write_columns(tmp_path / "a.csv", columns)).site
    assert site.circuits["main"].probe.pitting == "Pitting"
    assert list(site.problem("main/sensor").declared.sensors) == ["ph"]


def test_iron_alone_is_not_enough_to_learn_from(tmp_path):
    drafted = Drafted(tmp_path, export(tmp_path / "a.csv", **{"Fe": 0.2, "Corrosion (mpy)": 2}))
    assert drafted.site.problem("main/sensor").lack
    assert list(load_site(drafted.root).problem("main/forecast").inputs) == ["rate"]


@pytest.mark.parametrize("name", ["Sr. No.", "№", "#", "Lp.", "ลำดับ", "Unnamed: 0", "Exp ID"])
def test_a_serial_number_is_no_factor(tmp_path, name):
    columns = {name: range(1, 25), "อุณหภูมิ": noise(30), "CR (mm/y)": noise(1)}
    study = Drafted(tmp_path, write_columns(tmp_path / "a.csv", columns)).site.studies["lab"]
    assert list(study.factors) == ["อุณหภูมิ"]


@pytest.mark.parametrize(
    ("times", "first"),
    [
        ({"DateTimeUTC": "2026-03-09 0{}:00"}, "2026-03-09 01:00"),
        ({"Time (UTC+02:00)": "2026-03-09 0{}:00"}, "2026-03-08 23:00"),
        ({"Time (Europe/Madrid)": "2026-03-09 0{}:00"}, "2026-03-09 00:00"),
        ({"Date dd/mm/yyyy": "09/03/2026", "Time (GMT)": "0{}:00"}, "2026-03-09 01:00"),
        ({"Date": "03/09/2026 0{}:00"}, "2026-03-09 06:00"),
        ({"YEAR": "2026", "MO": "3", "DY": "9", "HR": "{}"}, "2026-03-09 06:00"),
        ({"Day": "9", "Month": "Mar", "Year": "2026", "Time": "{}:30"}, "2026-03-09 06:30"),
        ({"年": "2026", "月": "3", "日": "{}"}, "2026-03-01 06:00"),
        ({"Date": "2026-03-09", "Hour": "{}"}, "2026-03-09 06:00"),
        ({"Date": "2026-03-09", "Time": "0{}00"}, "2026-03-09 06:00"),
        ({"Year": "2026", "DOY": "10{}"}, "2026-04-11 05:00"),
        ({"Report date": "2026-05-01", "Sample date": "2026-03-0{}"}, "2026-03-01 06:00"),
    ],
)
def test_the_time_is_found(tmp_path, times, first):
    rows = [[*(cell.format(n) for cell in times.values()), 7 + n / 9, n % 3] for n in range(1, 7)]
    path = write_rows(tmp_path / "a.csv", [*times, "pH", "Corrosion (mpy)"], rows)
    found = Drafted(tmp_path, path, zone="America/Chicago").read().readings["main"]
    assert stamps(found["rate"])[0] == first and len(set(stamps(found["rate"]))) == 6
    assert list(found) == ["ph", "rate"]


def test_a_mostly_empty_column_of_flags_does_not_void_the_rest(tmp_path):
    rows = [
        [at, tag, value, "E" * (n == 3)]
        for n, at in enumerate(moments())
        for tag, value in (("pH", 7.5), ("Corrosion (mpy)", 2 + n % 3))
    ]
    path = write_rows(tmp_path / "a.csv", ["Time", "Tag", "Value", "Flag"], rows)
    rate = Drafted(tmp_path, path).read().readings["main"]["rate"]
    assert (rate.value > 0).sum() == 23


_CELLS = {
    "number": noise(5),
    "count": range(24),
    "text": ["red", "green", "blue"] * 8,
    "date": moments(hours=24),
    "clock": [f"{n}:15" for n in range(24)],
    "unit": ["mpy", "mm/y"] * 12,
    "sign": ["<", "", ""] * 8,
    "empty": [""] * 24,
}
_NAMES = [*NO_RATES, *EFFECTS, *CAUSES, "Site", "Tag", "Value", "Date In", "Date Out", "Units"]
_NAMES += ["Area (cm2)", "Initial mass (g)", "Final mass (g)", "Length", "Alloy", "Sample", "Year"]


@given(
    st.dictionaries(st.sampled_from(_NAMES), st.sampled_from(list(_CELLS)), max_size=7),
    st.booleans(),
)
def test_every_column_has_a_line(tmp_path_factory, kinds, timed):
    root = tmp_path_factory.mktemp("draft")
    columns = {"Time": moments()} if timed else {"Speed": noise(1)}
    columns |= {"Level": noise(9), "Head": noise(4)} | {
        name: _CELLS[k] for name, k in kinds.items()
    }
    text = Drafted(root, write_columns(root / "a.csv", columns)).text
    assert [name for name in columns if f'"{name}"' not in text and f"{name} =" not in text] == []


def test_the_end_of_an_unknown_unit_is_not_the_unit():
    headings = ("WT (lb/ft)", "Loss (mg/cm2)", "Steam (t/h)", "Weight lb/ft", "Deposit_mg/m2")
    assert [split_unit(heading)[1] for heading in headings] == [None] * len(headings)
    assert [split_unit(text)[1] for text in ("T/°C", "Test time/h", "Cond (µS)")] == [
        "degC",
        "hour",
        "uS/cm",
    ]
    assert kinds_for("Cl", None, "Cl (mg/m2.d)") == []


def test_a_thinning_wall_is_no_sensor(tmp_path):
    levels = {"Corrosion (mpy)": 2, "pH": 7, "Wall thickness (mm)": 9}
    circuit = Drafted(tmp_path, export(tmp_path / "a.csv", **levels)).site.circuits["main"]
    assert list(circuit.sensors) == ["ph"]


def test_a_current_density_is_a_target_as_the_draft_says(tmp_path):
    columns = {"Temp (C)": noise(40), "Corrosion rate (µA/cm²)": noise(12)}
    found = Drafted(tmp_path, write_columns(tmp_path / "a.csv", columns))
    advice = 'kind = "number", unit = "uA/cm2"'
    assert advice in found.text
    (found.root / "site.toml").write_text(found.text.replace(f'unit = "{NO_UNIT}"', advice))
    found.site = load_site(found.root)
    assert found.read().lab_rows["lab"].rate.tolist() == noise(12)


@pytest.mark.parametrize(
    ("rate", "other"),
    [("Rate (mm/yr)", "Rate (mils/yr)"), ("corrosion_mm_yr", "initial_corrosion_mm_yr")],
)
def test_a_second_unit_or_a_baseline_is_no_rival_of_the_rate(tmp_path, rate, other):
    columns = {"Temp (C)": noise(40), rate: noise(1), other: noise(39)}
    found = Drafted(tmp_path, write_columns(tmp_path / "a.csv", columns))
    study = found.site.studies["lab"]
    assert (study.rate.column, study.unit, list(study.factors)) == (rate, "mm/y", ["temp"])
    assert f'"{other}"' in found.text


def test_three_decimals_after_a_comma_are_no_thousands(tmp_path):
    readings = [f"{value:.3f}".replace(".", ",") for value in noise(2.8)]
    columns = {"Time": moments(), "Corrosion (mpy)": [2, 3] * 12}
    columns["Cond (mS/cm)"] = ["2,85", *readings[1:]]
    circuit = Drafted(tmp_path, write_columns(tmp_path / "a.csv", columns)).site.circuits["main"]
    assert circuit.sensors["cond"].kind == "conductivity"
