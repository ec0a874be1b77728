"""Whole nights of circuits with coupons, with and without a probe."""

import shutil

import httpx
import pytest

from corrocast import open_site
from tests.support.commands import answer, corrocast, serving
from tests.support.coupons import SENSORS, Tower, steel
from tests.support.nights import Page, dead_links
from tests.support.screening import day

pytestmark = pytest.mark.acceptance

SOURCES = """
[sources.controller_{x}]
files = "inbox/Tower{X}_controller.csv"
time = "Date/Time"
simulated = true

[sources.rack_{x}]
files = "inbox/coupons.xlsx"
where = {{ System = "Tower {X}" }}

[circuits.{x}]
sources = ["controller_{x}"]
loop = "open"
{keys}

[circuits.{x}.sensors]
ph = {{ kind = "ph", column = "pH" }}
orp = {{ kind = "orp", column = "ORP (mV)", unit = "mV" }}
conductivity = {{ kind = "conductivity", column = "Conductivity (uS/cm)", unit = "uS/cm" }}
basin = {{ kind = "temperature", column = "Temperature (F)", unit = "degF" }}
ptsa = {{ kind = "inhibitor", column = "PTSA (ppb)", unit = "ppb" }}

[circuits.{x}.coupons]
sources = ["rack_{x}"]
id = "Coupon ID"
metal = {{ column = "Alloy" }}
period = {{ start = "Date In", end = "Date Out" }}
weight_loss.before = {{ column = "Initial Wt (g)", unit = "g" }}
weight_loss.after = {{ column = "Final Wt (g)", unit = "g" }}
weight_loss.area = {{ column = "Area (in2)", unit = "in2" }}
"""
PROBES = """
[circuits.a.probes]
steel = { column = "MS Corrosion (mpy)", unit = "mpy", limit = 3, pitting = "MS Imbalance" }
copper = { column = "Cu Corrosion (mpy)", unit = "mpy", metal = "copper_alloy" }
"""
PIPE = """
[wells.riser]
circuit = "b"
od = "4.5 in"
wall = "0.237 in"
required_wall = "0.1 in"
installed = 2020-01-01
"""
NIGHT = "2027-01-01"


@pytest.fixture(scope="module")
def towers(shared, tmp_path_factory):
    root = tmp_path_factory.mktemp("towers").resolve()
    shutil.copytree(shared / "plants" / "towers", root / "inbox", copy_function=shutil.copyfile)
    # The borrower comes first, and must still be judged with tonight's champion.
    (root / "site.toml").write_text(
        'name = "Towers"\ntimezone = "America/Chicago"\npolicy = { stale_after_days = 9999 }\n'
        + SOURCES.format(x="b", X="B", keys='like = "a.steel"')
        + SOURCES.format(x="a", X="A", keys=PROBES)
        + PIPE
    )
    return root, answer("run", "--site", root, "--as-of", NIGHT)


def test_b_is_over_on_its_coupons_and_the_pitting_of_a_is_alerted(towers):
    _, summary = towers
    b = summary["assets"]["b"]
    assert b["verdict"] == "over" and "C1010-B3" in b["reason"] and "borrowed" in b["reason"]
    (pitting,) = (alert for alert in summary["alerts"] if alert["cause"] == "pitting")
    assert (pitting["kind"], pitting["subject"]) == ("corrosion", "a/steel_pitting")
    assert pitting["since"] == "2026-12-15"


def test_the_steel_coupons_of_a_lose_what_the_plant_was_made_to(towers):
    root, _ = towers
    rows = answer("export", "coupons", "a", "--site", root)["rows"]
    ratios = [row["ratio"] for row in rows if row["metal"] == "carbon_steel"]
    assert len(ratios) == 4 and sum(ratios) / 4 == pytest.approx(1.7, abs=0.15)
    assert open_site(root).coupons("b")["probe_rate"].isna().all()


def test_the_page_shows_coupons_pitting_and_the_loan(towers):
    root, _ = towers
    page = Page(root / "reports" / "index.html").text
    for said in ("lost 1.70 times", "Pitting index", "borrowed from a.steel", "C1010-B3"):
        assert said in page
    assert dead_links(root / "reports") == []
    assert open_site(root).life("riser")["source"] == "the coupons of b"


def test_the_borrowed_estimate_is_the_same_by_command_python_and_http(towers):
    root, _ = towers
    file = root / "inbox" / "TowerB_controller.csv"
    by_command = answer("predict", "b/sensor", file, "--site", root)
    with serving(root) as url:
        by_http = httpx.post(f"{url}/v1/estimate", json={"circuit": "b"}).json()
        refused = httpx.post(f"{url}/v1/forecast", json={"circuit": "b"})
    assert refused.status_code == 404 and "b has no probe" in refused.text
    rate = open_site(root).estimate("b")["rate"][0]
    for found in (by_command, by_http):
        assert found["predictions"][-1]["rate"] == pytest.approx(rate, rel=0.01)
        assert found["warnings"][0].startswith("borrowed from a.steel")


def test_the_borrower_runs_alone(towers):
    root, summary = towers
    alone = answer("run", "--site", root, "--as-of", NIGHT, "--only", "b")
    assert alone["assets"]["b"]["reason"] == summary["assets"]["b"]["reason"]


@pytest.mark.parametrize("keys", ["", SENSORS])
def test_a_circuit_without_a_probe_runs_from_its_first_day(tmp_path, keys):
    tower = Tower(root := tmp_path.resolve(), keys)
    hours = "".join(f"{day(0)} {h:02}:00,{8 + h % 5 / 50},{25 + h % 7 / 9}\n" for h in range(24))
    (root / "inbox" / "plant" / "first.csv").write_text("time,ph,inlet\n" + hours)
    first = answer("run", "--site", root, "--as-of", day(0))
    assert (first["failures"], first["assets"]["b"]["verdict"]) == ([], "unknown")
    assert "rack" in [alert["subject"] for alert in first["alerts"]]
    tower.weigh(steel(0, 90, 2), steel(0, 90, -0.1, "CDA110"), steel(0, 90, 0.1, "Cu"))
    assert "b: " in corrocast("check", "--site", root).stdout
    assert "lost 2 mpy" in corrocast("run", "--site", root, "--as-of", day(91)).stdout
    assert answer("status", "--site", root)["assets"]["b"]["verdict"] == "ok"
    assert "gain in mass" in Page(root / "reports" / str(day(91)) / "validation.html").text
    assert dead_links(root / "reports") == []
    refusal = corrocast("explain", "b/sensor", "--site", root, status=2).stderr
    assert "b has no probe" in refusal
