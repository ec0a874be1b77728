"""Whole nights of circuits with coupons, and with or without a probe or sensors."""

import httpx
import pytest

from corrocast import open_site
from tests.support.commands import answer, corrocast, serving
from tests.support.coupons import SENSORS, Tower, steel
from tests.support.drafts import moments, noise, write_rows
from tests.support.nights import Page, dead_links
from tests.support.screening import day

pytestmark = pytest.mark.acceptance

PIPE = """
[wells.riser]
circuit = "tower_b"
od = "4.5 in"
wall = "0.237 in"
required_wall = "0.1 in"
installed = 2020-01-01
"""
# The first two are the engineer's own decisions. The others are for the tests' sake.
EDITS = {
    'pitting = "MS Imbalance"': 'pitting = "MS Imbalance", limit = 3',
    "# like = ": "like = ",
    "[sources.tower_a]": "[sources.tower_a]\nsimulated = true",
    'timezone = "America/Chicago"': 'timezone = "America/Chicago"\npolicy.stale_after_days = 9999',
    "[circuits.tower_a]": PIPE + "[circuits.tower_a]",
}
TRUE_RATIOS = {
    ("--change", "ph=+0.3"): 0.76,
    ("--change", "ptsa=-20%"): 1.34,
    ("--set", "cycles=4 to 6"): 1.25,
    ("--change", "chloride=+50%"): 1.25,
}
NIGHT = "2027-01-01"


@pytest.fixture(scope="module")
def towers(shared, tmp_path_factory):
    root = tmp_path_factory.mktemp("towers").resolve()
    # The borrower comes first, and must still be judged with tonight's champion.
    names = ("TowerB_controller.csv", "TowerA_controller.csv", "weekly_lab.xlsx", "coupons.xlsx")
    files = (shared / "plants" / "towers" / name for name in names)
    corrocast("init", root, "--from", *files, "--timezone", "America/Chicago")
    text = (root / "site.toml").read_text()
    for old, new in EDITS.items():
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    (root / "site.toml").write_text(text)
    return root, answer("run", "--site", root, "--as-of", NIGHT)


def test_the_draft_needs_five_edits_at_most_and_keeps_the_makeup_apart(towers):
    site = open_site(towers[0]).declared
    assert len(EDITS) <= 5 and list(site.circuits) == ["tower_b", "tower_a"]
    for circuit in site.circuits.values():
        source = circuit.sensors["makeup_conductivity"].source
        assert site.sources[source].where == {"Sample Point": "Make-up"}


def test_b_is_over_on_its_coupons_and_the_pitting_of_a_is_alerted(towers):
    _, summary = towers
    b = summary["assets"]["tower_b"]
    assert b["verdict"] == "over" and "C1010-B3" in b["reason"] and "borrowed" in b["reason"]
    (pitting,) = (alert for alert in summary["alerts"] if alert["cause"] == "pitting")
    assert (pitting["kind"], pitting["subject"]) == ("corrosion", "tower_a/steel_pitting")
    assert pitting["since"] == "2026-12-15"


def test_the_steel_coupons_of_a_lose_what_the_plant_was_made_to(towers):
    root, _ = towers
    rows = answer("export", "coupons", "tower_a", "--site", root)["rows"]
    ratios = [row["ratio"] for row in rows if row["metal"] == "carbon_steel"]
    assert len(ratios) == 4 and sum(ratios) / 4 == pytest.approx(1.7, abs=0.15)
    assert open_site(root).coupons("tower_b")["probe_rate"].isna().all()


def test_the_page_shows_coupons_pitting_and_the_loan(towers):
    root, _ = towers
    page = Page(root / "reports" / "index.html").text
    for said in ("lost 1.70 times", "Pitting index", "borrowed from tower_a.steel", "C1010-B3"):
        assert said in page
    assert dead_links(root / "reports") == []
    assert open_site(root).life("riser")["source"] == "the coupons of tower_b"


def test_the_borrowed_estimate_is_the_same_by_command_python_and_http(towers):
    root, _ = towers
    file = root / "inbox" / "tower_b" / "TowerB_controller.csv"
    lab = root / "inbox" / "weekly_lab" / "weekly_lab.xlsx"  # It feeds the make-up too.
    by_command = answer("predict", "tower_b/sensor", file, lab, "--site", root)
    with serving(root) as url:
        by_http = httpx.post(f"{url}/v1/estimate", json={"circuit": "tower_b"}).json()
        refused = httpx.post(f"{url}/v1/forecast", json={"circuit": "tower_b"})
    assert refused.status_code == 404 and "b has no probe" in refused.text
    rate = open_site(root).estimate("tower_b")["rate"][0]
    for found in (by_command, by_http):
        assert found["predictions"][-1]["rate"] == pytest.approx(rate, rel=0.01)
        assert found["verdict"] == "over" and "C1010-B3" in found["warnings"][0]
        assert found["warnings"][1].startswith("borrowed from tower_a.steel")


def test_the_borrower_runs_alone(towers):
    root, summary = towers
    alone = answer("run", "--site", root, "--as-of", NIGHT, "--only", "tower_b")
    assert alone["assets"]["tower_b"]["reason"] == summary["assets"]["tower_b"]["reason"]


def test_the_causes_are_the_true_ones(towers):
    root, summary = towers
    alarms = (alert["message"] for alert in summary["alerts"] if alert["kind"] == "corrosion")
    assert any("Leading causes on 30 Dec: ptsa fell from" in message for message in alarms)
    found = answer("why", "tower_a.steel", "--date", "2026-12-29", "--site", root)
    assert found["causes"][0]["input"] == "ptsa"
    for option, true in TRUE_RATIOS.items():
        found = answer("what-if", "tower_a.steel/sensor", *option, "--site", root)
        assert found["ratio"] == pytest.approx(true, rel=0.05), option
        assert found["ratio_low"] < true < found["ratio_high"], option
    assert "iron" not in open_site(root).declared.problem("tower_a.steel/sensor").inputs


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


def test_a_probe_without_sensors_is_watched_and_forecast_from_its_own_past(tmp_path):
    rates = noise(2, 77) + noise(6, 3)
    rows = [
        row for n, row in enumerate(zip(moments(80, hours=24), rates, strict=True)) if n % 20 != 17
    ]
    file = write_rows(tmp_path / "probe.csv", ["Date", "Steel corrosion (mpy)"], rows)
    corrocast("init", root := tmp_path / "site", "--from", file, "--timezone", "UTC")
    toml = root / "site.toml"
    toml.write_text(toml.read_text().replace("# limit = 3", "limit = 3"))
    night = answer("run", "--site", root, "--as-of", rows[-1][0].date())
    assert (night["failures"], night["assets"]["main"]["verdict"]) == ([], "over")
    forecast = answer("predict", "main/forecast", file, "--site", root)["predictions"]
    assert all(0 < row["low"] < row["rate"] < row["high"] for row in forecast) and forecast
    assert "has no inputs" in Page(root / "reports" / night["as_of"] / "models.html").text
    for question in ("explain", "why"):
        assert (
            "has no inputs" in corrocast(question, "main/sensor", "--site", root, status=1).stderr
        )
    assert dead_links(root / "reports") == []
