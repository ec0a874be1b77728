"""Every block of each guide runs as written, and what the guide says of the result is true."""

import ast
import json
import re
from datetime import date

import httpx
import pandas as pd
import pytest

import corrocast
from corrocast.config.site import load_site
from corrocast.demo.exports import write_exports
from corrocast.domain.errors import ConfigurationError
from corrocast.sources.drafting.new_site import draft_site
from tests.support.guides import following

STEEL = {"material": "P110", "pco2": 30, "chloride": 1500, "velocity": 4, "temperature": 100}


def test_the_example_readings_are_the_same_on_any_day_and_replace_nothing(tmp_path):
    towers = []
    for day in (date(2026, 3, 29), date(2026, 10, 25)):  # The clocks change on these.
        tower = pd.read_csv(write_exports(tmp_path / str(day), day)[0], index_col=0)
        assert tower.index[-1] == f"{day} 23:00:00"
        towers.append(tower.reset_index(drop=True))
    assert towers[0].equals(towers[1])
    with pytest.raises(ConfigurationError, match="exists"):
        write_exports(tmp_path / str(day))


def test_a_draft_labels_only_the_files_of_the_simulated_folder(tmp_path):
    tower, coupons, *_ = write_exports(tmp_path)
    draft_site(tmp_path / "site", [tower, coupons.rename(tmp_path / "coupons.csv")], "UTC")
    sources = load_site(tmp_path / "site").sources
    assert {name: own.simulated for name, own in sources.items()} == {
        "plant": True,
        "coupons": False,
    }


@pytest.mark.acceptance
def test_cooling_water(tmp_path):
    with following("cooling-water", tmp_path) as reader:
        checked = reader.printed("corrocast check")
        assert all(words in checked for words in ("stuck", "spike", "read 25.5", "(simulated)"))
        status, site = reader.answer("status"), corrocast.open_site(reader.cwd)
        assert status["assets"]["main"]["verdict"] == "over"
        assert site.daily("main")["rate"].iloc[-1] == pytest.approx(3.3, abs=0.1)
        assert [a["kind"] for a in status["alerts"] if a["acknowledged"]] == ["corrosion"]
        cause = site.why("main")["causes"][0]
        assert cause["input"] == "ph" and cause["value"] < cause["normal"]
        changed = site.what_if("main/sensor", set={"ph": 8.2})
        assert changed["after"] < changed["before"]
        (month,) = reader.cwd.glob("reports/month-*.html")
        assert all(
            words in month.read_text() for words in ("Simulated data", "metal lost", "oupon")
        )
        assert "Over the limit" in httpx.get(f"{reader.url}/reports/").raise_for_status().text


@pytest.mark.acceptance
def test_wells(tmp_path):
    with following("wells", tmp_path) as reader:
        checked = reader.printed("corrocast check")
        assert "with 1 pit" in checked and "6 of 6" in checked
        before = pd.read_csv(reader.cwd / "plan.csv", index_col="well")
        assert list(before.index[:4]) == ["B-02", "A-03", "B-03", "A-02"]
        assert list(before["verdict"]) == ["over", "over", "unknown", "inspect", "ok", "ok"]
        assert before["simulated"].all() and "CO2" in before["reason"]["B-03"]
        assert before["conservative_years"]["A-02"] > 2
        told = reader.printed("life A-03")
        assert all(words in told for words in ("mill tolerance", "design factor", "H2S", "collars"))
        pit, general = re.search(
            r"at 1840 m, where ([\d.]+) mm is lost. The worst general loss is ([\d.]+)",
            " ".join(told.split()),
        ).groups()
        assert float(pit) == pytest.approx(3, abs=0.2) and float(general) < 1
        after = corrocast.open_site(reader.cwd).life_all().set_index("well")
        assert after["verdict"]["A-02"] == "ok" and not after["due_this_year"]["A-02"]


@pytest.mark.acceptance
def test_data_team(tmp_path):
    with following("data-team", tmp_path) as reader:
        assert "control.json" in reader.printed("corrocast check")
        status = reader.answer("status")
        assert any(a["kind"] == "data" and "control" in a["message"] for a in status["alerts"])
        board = {
            entry["model"]: entry for entry in status["problems"]["tower/sensor"]["leaderboard"]
        }
        assert board["huber@1.0"]["failure"] is None
        assert "huber@1.0" in reader.printed("corrocast explain")
        site = corrocast.open_site(reader.cwd)  # This process lacks the model's package.
        assert len(site.estimate("tower")) == 1
        assert set(site.record("tower/sensor")["basis"][:-1]) == {"backtest"}
        (online,) = ast.literal_eval(reader.printed("get_online_features"))["ph"]
        assert online == pytest.approx(site.daily("tower")["ph"].iloc[-1])


def calling(url, reader):
    key = reader.env["CORROCAST_API_KEY"]
    return httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=120)


def test_application(site_copy, tmp_path):
    site_copy.rename(tmp_path / "demo-site")
    with (
        following("application", tmp_path, until="Copy the file to the machine") as reader,
        calling(reader.url, reader) as client,
    ):
        assert "primary/forecast" in json.loads(reader.printed("/v1/problems"))["problems"]
        week = json.loads(reader.printed("/v1/forecast"))
        assert [day["low"] < day["rate"] < day["high"] for day in week["predictions"]] == [True] * 7
        assert any("simulated" in warning for warning in week["warnings"])
        inside, outside = reader.printed("SyncHTTPClient").split("200 °C")
        assert "temperature" not in inside and "warning: temperature" in outside
        assert "assumes that the plan for ph is kept" in reader.printed("plan=plan")
        refusal, status = reader.printed("http_code").rsplit(maxsplit=1)
        assert (status, json.loads(refusal)["error"]) == ("422", "invalid_input")
        assert "rows[0].pco2" in refusal
        assert httpx.get(f"{reader.url}/v1/status").json()["error"] == "unauthorized"
        assert client.get("/v1/status").json()["assets"]["primary"]["verdict"]
        assert (
            client.post("/v1/forecast", json={"circuit": "x"}).json()["error"] == "unknown_problem"
        )
        assert (reader.cwd / "corrocast.bento").is_file()


@pytest.mark.acceptance
def test_application_with_its_bundle(site_copy, tmp_path):
    site_copy.rename(tmp_path / "demo-site")
    with following("application", tmp_path) as reader:
        answers = []
        for url in reader.urls:
            with calling(url, reader) as client:
                reply = client.post("/v1/rate", json={"study": "casing", "rows": [STEEL]})
                answers.append(reply.raise_for_status().json()["predictions"])
        served, bundled = answers
        assert served == bundled
