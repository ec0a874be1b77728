"""Files that were once misread, each through `init`, `check` and the store."""

import json
import tomllib

import numpy as np
import pytest
from typer.testing import CliRunner

from benchmarks.inboxes import survey
from corrocast.cli.app import app
from corrocast.config.placeholders import NO_UNIT
from corrocast.screening.features import build_history
from corrocast.sources.drafting.new_site import draft_site
from tests.support.sources import notes, stamps


class Tried:
    def __init__(self, root, files):
        drafted = draft_site(root, files, "America/Chicago")
        self.site, self.placeholders = drafted.site, drafted.placeholders
        self.text = (root / "site.toml").read_text()
        self.table = tomllib.loads(self.text)
        done = CliRunner().invoke(app, ["check", "--site", str(root), "--json"])
        self.checked = json.loads(done.stdout)
        assert done.exit_code == (2 if self.placeholders else 0)
        assert {file["outcome"] for file in self.checked["files"]} == {"stored"}
        self.inbox = survey(self.site, root)
        self.readings = self.inbox.readings.get("main")
        self.columns = self.checked["circuits"].get("main", {}).get("columns")


@pytest.fixture
def tried(shared, tmp_path, request):
    """A test is named for its folder."""
    folder = shared / "faults/files" / request.node.originalname[5:].replace("_", "-")

    def through(*names):
        files = [folder / name for name in names] or sorted(folder.iterdir())
        return Tried(tmp_path / "-".join(("site", *names)), files)

    return through


def test_every_folder_has_a_test(shared):
    folders = {f"test_{p.name.replace('-', '_')}" for p in (shared / "faults/files").iterdir()}
    assert len(folders) == 20 and folders <= globals().keys()


def test_two_towers(tried):
    a, b = tried().inbox.readings.values()
    assert [np.median(tower["ph"].value) for tower in (a, b)] == pytest.approx([7, 8.5], abs=0.02)
    assert len(a["rate"].value) == len(b["ph"].value) == 240 and "rate" not in b


def test_daily_row_split(tried):
    days = []
    for found in (tried("at00.csv"), tried("at17.csv")):
        circuit = found.site.circuits["main"]
        days.append(build_history(circuit, found.site.zone, found.readings))
    assert days[1].column("ph")[1] == pytest.approx(8.31)
    for key in ("ph", "rate"):
        assert days[1].column(key) == pytest.approx(days[0].column(key))


def test_inhibitor_as_rate(tried):
    circuit = (found := tried()).site.circuits["main"]
    assert circuit.probe.column == "Corrosion rate"
    assert circuit.sensors["corrosion_inhibitor"].kind == "inhibitor"
    assert found.placeholders == ["circuits.main.probe.unit"]
    assert found.columns["rate"]["unit"] is None


def test_unit_column_ignored(tried):
    found = tried()
    assert found.site.circuits["main"].probe.unit == "mpy"
    assert found.readings["rate"].value[4] == pytest.approx(2.17, abs=0.005)
    assert found.readings["iron"].value[4] == pytest.approx(0.29)
    assert found.site.studies["lab"].unit == "mm/y" and found.placeholders == []
    assert max(found.inbox.lab_rows["lab"].rate) == pytest.approx(0.226, abs=5e-4)


def test_geometry_factor_dropped(tried):
    assert len(tried().checked["studies"]["lab"]["columns"]) == 8


def test_leak_and_suffix_units(tried):
    study = (found := tried()).table["studies"]["lab"]
    assert {key: factor["unit"] for key, factor in study["factors"].items()} == {
        "temperature": "degC",
        "acid": "mol/L",
    }
    assert study["rate"] == {"column": "Corrosion_Rate_uAcm2", "unit": NO_UNIT}
    assert found.text.count("another measure of corrosion") == 2


def test_false_unit_change(tried):
    assert tried().columns["air_temperature"]["set_aside"] == 0


def test_utc_underscore(tried):
    assert stamps(tried().readings["rate"])[0] == "2026-06-14 00:00"


def test_date_order_in_heading(tried):
    assert tried().columns["rate"]["first"].startswith("2026-03-09T02:00")


def test_dotted_clock(tried):
    assert len(set(stamps(tried().readings["rate"]))) == 8


def test_year_month_day(tried):
    found = tried()
    assert not found.site.studies and found.checked["circuits"]["main"]["usable"] == 20


def test_midnight_on_old_day(tried):
    rate = tried().readings["rate"]
    assert (stamps(rate)[3], rate.value[3]) == ("2026-03-15 05:00", 2.39)


def test_unlisted_sentinel(tried):
    found = tried()
    assert [found.columns[key]["set_aside"] for key in ("temperature", "turbidity")] == [6, 6]
    assert any("missing" in f["detail"] for f in found.checked["circuits"]["main"]["findings"])


def test_qualifier_column(tried):
    found = tried()
    assert found.columns["iron"]["flags"] == {"censored": 2}
    assert found.placeholders == ["circuits.main.probe.unit"]
    assert notes(found.readings["iron"]).count("<0.05") == 2


def test_lims_wrong_tag(tried):
    found = tried()
    assert found.site.sources["plant"].tag == "Analyte"
    assert [found.columns[key]["readings"] for key in ("ph", "rate")] == [6, 6]


def test_encoding_not_detected(tried):
    found = tried()
    assert [file["rows"] for file in found.checked["files"]] == [30, 30, 30]
    assert found.columns["conductivity"]["readings"] == 60 and "encoding =" not in found.text


def test_statistics_rows(tried):
    assert tried().columns["rate"]["readings"] == 6


def test_space_columns(tried):
    assert tried().columns["rate"]["readings"] == 6


def test_paired_extra_column(tried):
    found = tried()
    assert [found.columns[key]["readings"] for key in ("iron", "rate")] == [5, 5]
    assert '"Bottle" is left out' in found.text


def test_non_latin_headings(tried):
    found = tried()
    assert list(found.site.studies["lab"].factors) == ["温度", "氯离子"]
    assert found.checked["studies"]["lab"]["usable"] == 12
