from datetime import date, datetime, timedelta

import pytest

from benchmarks.inboxes import survey
from corrocast.demo.loop import simulate_loop
from corrocast.domain.errors import ConfigurationError, UnreadableFile
from corrocast.sources.drafting.headings import kinds_for, split_unit
from corrocast.sources.drafting.new_site import draft_site
from tests.support.commands import answer
from tests.support.sources import stamps, write_workbook

MOMENTS = [datetime(2024, 4, 3) + timedelta(hours=6 * step) for step in range(12)]


def drafted(root, *files, **options):
    site = draft_site(root / "site", list(files), **options).site
    found = survey(site, root / "site")
    assert {delivery.outcome for delivery in found.deliveries} == {"stored"}
    return site, found


def write(path, header, row, encoding="utf-8"):
    path.write_text(header + "".join(row(n, at) for n, at in enumerate(MOMENTS)), encoding)
    return path


def wide(root, name="export.csv", encoding="utf-8"):
    header = "Tower 2\n\nStamp;AI-101;TI-102;Cond.;CR-103\n;pH;°C;µS/cm;mpy\n"
    row = "{1:%d/%m/%Y %H:%M};7,{0};2{0},5;2.4{0:02};1,{0}5\n".format
    return write(root / name, header, row, encoding)


def declared(variables):
    return {v.column or key: (v.kind, v.unit) for key, v in variables.items()}


def test_a_wide_export_with_a_title_a_units_row_and_ambiguous_dates(tmp_path):
    site, found = drafted(tmp_path, wide(tmp_path), timezone="UTC")
    assert declared(site.circuits["main"].variables) == {
        "AI-101": ("ph", None),
        "TI-102": ("temperature", "degC"),
        "Cond.": ("conductivity", "uS/cm"),
        "CR-103": ("rate", "mpy"),
    }
    assert stamps(found.readings["main"]["rate"])[0] == "2024-04-03 00:00"
    assert found.readings["main"]["cond"].value[1] == 2401
    lines = (tmp_path / "site/site.toml").read_text().splitlines()
    assert all(
        "# guess" in line for line in lines if line.startswith(("time_format", "probe", "ti_"))
    )


def test_a_long_export_with_descriptions(tmp_path):
    def rows(n, at):
        return (
            f"{at:%m/%d/%Y},{at:%I:%M %p},A1,Basin ORP,mV,{400 + n},{0 if n == 3 else 192}\n"
            f"{at:%m/%d/%Y},{at:%I:%M %p},A2,Corrosion probe,mm/yr,0.1{n},192\n"
        )

    header = "Date,Time,Tag,Description,Units,Value,Quality\n"
    site, found = drafted(tmp_path, write(tmp_path / "a.csv", header, rows), timezone="UTC")
    assert declared(site.circuits["main"].variables) == {
        "A1": ("orp", "mV"),
        "A2": ("rate", "mm/y"),
    }
    assert site.sources["plant"].good == (192,)
    assert stamps(found.readings["main"]["rate"])[3] == "2024-04-03 18:00"


def test_a_long_export_whose_tags_have_an_unknown_heading(tmp_path):
    rows = "{1};pH-Wert;7,{0};pH;Good\n{1};Korrosionsrate;0,1{0};mm/a;Good\n".format
    path = write(tmp_path / "a.csv", "Zeit;Messstelle;Wert;Einheit;Qualität\n", rows)
    site, _ = drafted(tmp_path, path)
    assert declared(site.circuits["main"].variables) == {
        "pH-Wert": ("ph", None),
        "Korrosionsrate": ("rate", "mm/a"),
    }
    assert site.sources["plant"].good == ("Good",)


def test_a_lab_workbook_of_weighed_coupons(tmp_path):
    header = ["Coupon", "Date", "Steel", "Temp (°C)", "pCO2 [MPa]", "Exposure (days)", "Area (cm²)"]
    rows = [[f"C{n}", MOMENTS[n], "P110", 60 + n, 2, 90, 22, 10.25, 10.0] for n in range(12)]
    table = [["Results"], [*header, "Initial mass (g)", "Final mass (g)"], *rows]
    path = write_workbook(tmp_path / "lab.xlsx", Cover=[["Autoclave tests"]], Data=table)
    site, found = drafted(tmp_path, path)
    study = site.studies["lab"]
    assert study.id == "Coupon" and not site.circuits
    kinds = [factor.kind for factor in study.factors.values()]
    assert kinds == ["material", "temperature", "co2_pressure", "duration"]
    assert found.lab_rows["lab"].rate == pytest.approx([0.05863] * 12, abs=5e-6)


def test_a_rack_of_coupons_with_dates_in_and_out(tmp_path):
    header = "Metallurgy,Date In,Date Out,Weight loss (g),Area (sq in)\n"
    row = "C10{},{:%d/%m/%Y},{:%d/%m/%Y},0.25,3.41\n".format
    path = write(tmp_path / "a.csv", header, lambda n, at: row(n % 2, at, at + timedelta(90)))
    assert draft_site(tmp_path / "unproven", [path]).site.sources["lab"].time_format is None
    path.write_text(path.read_text() + row(0, date(2024, 1, 13), date(2024, 4, 12)))
    assert drafted(tmp_path, path)[1].lab_rows["lab"].rate == pytest.approx([0.05863] * 13, 1e-3)


@pytest.mark.parametrize("time", ["{} time", "Timestamp", ""])
def test_tags_with_their_own_stamps(tmp_path, time):
    header = f"{time.format('pH')},pH,{time.format('CR')},Corrosion (mpy)\n"
    path = write(tmp_path / "a.csv", header, lambda n, at: f"{at},7.{n},{at + timedelta(n)},{n}\n")
    found = drafted(tmp_path, path, timezone="UTC")[1].readings["main"]
    assert [stamps(found[key])[1] for key in ("ph", "rate")] == [
        "2024-04-03 06:00",
        "2024-04-04 06:00",
    ]


def test_stamps_without_a_heading_and_switches(tmp_path):
    header = ",pH,Pump A Status,Valve,rate\n"
    path = write(tmp_path / "a.csv", header, lambda n, at: f"{at},7.{n},ON,OFF,{n}\n")
    sensors = drafted(tmp_path, path)[0].circuits["main"].sensors
    assert declared(sensors) == {"pH": ("ph", None), "Pump A Status": ("running", None)}


def test_what_would_give_the_rate_away_is_no_factor(tmp_path):
    header = "Alloy,Velocity (m/s),Mass loss (mg),Rate (mpy),Corrosion rate (mm/y),Pit depth\n"
    path = write(tmp_path / "a.csv", header, lambda n, _: f"X{n % 2},{n},{n},{n}.5,{n}.1,{n}\n")
    study = drafted(tmp_path, path)[0].studies["lab"]
    assert declared(study.factors) == {
        "Alloy": ("category", None),
        "Velocity (m/s)": ("velocity", "m/s"),
    }


def test_any_heading_and_folder_name_survive(tmp_path):
    headings = ['a "b" \\ c', "x\ny # z", "温度", "Mean", "mean ", "[t]\x7f"]
    header = ",".join('"{}"'.format(h.replace('"', '""')) for h in ["time", "rate", *headings])
    row = ("{1}" + ",{0}.5" + ",1{0}.25" * 6 + "\n").format
    path = write(tmp_path / ".a [1].csv", header + "\n", row)
    _, found = drafted(tmp_path / 'we"ird [x]', path)
    assert [len(readings.time) for readings in found.readings["main"].values()] == [12] * 7


def test_nothing_is_overwritten_or_left_behind(tmp_path):
    (tmp_path / "empty.csv").touch()
    with pytest.raises(UnreadableFile, match="empty"):
        draft_site(tmp_path / "site", [tmp_path / "empty.csv"])
    with pytest.raises(ConfigurationError, match="time zone"):
        draft_site(tmp_path / "site", [wide(tmp_path)], timezone="Mars")
    assert not (tmp_path / "site").exists()
    (there := tmp_path / "site/inbox/plant/export.csv").parent.mkdir(parents=True)
    there.write_text("mine")
    made = draft_site(tmp_path / "site", [wide(tmp_path, encoding="cp1252")], encoding="cp1252")
    assert (there.read_text(), made.files) == ("mine", ["inbox/plant/export-2.csv"])
    with pytest.raises(ConfigurationError, match="exists"):
        draft_site(tmp_path / "site", [wide(tmp_path)])


def test_files_already_in_the_inbox_stay_where_they_are(tmp_path):
    (inbox := tmp_path / "site/inbox").mkdir(parents=True)
    site, _ = drafted(tmp_path, wide(inbox))
    assert site.sources["plant"].files == "inbox/*.csv" and len(list(inbox.iterdir())) == 1


@pytest.mark.parametrize(
    ("heading", "kind", "unit"),
    [
        ("Flow rate (m³/h)", "flow", "m3/h"),
        ("corrosion_rate_mm_y", None, "mm/y"),
        ("LPR1 [µm/yr]", None, "um/y"),
        ("Cr (wt%)", "chromium", "%"),
        ("Free chlorine, ppm", "chlorine", "ppm"),
        ("Return temp °F", "temperature", "degF"),
        ("Conductivity\n(µmhos/cm)", "conductivity", "uS/cm"),
        ("Pump_C", None, None),
        ("NaCl (mM)", None, "mmol/L"),
        ("DEPTH_M", None, "m"),
        ("Make-up alkalinity (ppm)", None, "ppm"),
        ("Temp In", "temperature", None),
        ("Flow_IN", "flow", None),
        ("pH_mV", None, "mV"),
        ("Phosphate (mg/L)", None, "mg/L"),
        ("Dosing rate (L/min)", "flow", "L/min"),
    ],
)
def test_headings(heading, kind, unit):
    name, found = split_unit(heading)
    assert (next(iter(kinds_for(name, found)), None), found) == (kind, unit)


def test_every_real_file_gets_a_draft_that_reads_it(shared, tmp_path):
    files = [*shared.glob("data/exports/[a-z]*"), *shared.glob("sites/*/inbox/*")]
    for number, path in enumerate(files):
        site, found = drafted(tmp_path / str(number), path)
        assert found.deliveries[0].rows > 10
        assert bool(site.studies) == (path.stem in ("casing", "amine", "soil"))


def test_the_command_takes_several_files_and_check_accepts_its_draft(tmp_path):
    lab = write(tmp_path / "lab.csv", "material,rate (mm/y)\n", lambda n, _: f"P110,{n}.5\n")
    made = answer("init", tmp_path / "site", "--from", wide(tmp_path), lab)
    assert made["problems"] == ["main/sensor", "main/forecast", "lab/rate"]
    assert answer("check", "--site", tmp_path / "site")


@pytest.mark.acceptance
def test_from_an_export_and_a_workbook_to_champions(tmp_path):
    frame = simulate_loop(1, 70, date(2024, 6, 30), minutes=60).frame
    frame = frame.rename(columns={"rate": "CR-103 (mpy)", "inlet": "Inlet temp (°C)"})
    export = tmp_path / "export.csv"
    frame.to_csv(export, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M", index=False)
    rows = [["P110", 40 + 5 * n, 0.5 + n / 10] for n in range(14)]
    table = [["Material", "Temperature", "Corrosion rate"], [None, "°C", "mm/y"], *rows]
    lab = write_workbook(tmp_path / "lab.xlsx", Results=table)
    answer("init", tmp_path / "site", "--from", export, lab, "--timezone", "Europe/Madrid")
    problems = answer("run", "--site", tmp_path / "site", "--as-of", "2024-06-30")["problems"]
    assert len(problems) == 3 and all(problem["champion"] for problem in problems.values())
