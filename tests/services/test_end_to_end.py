"""From files through `run` to a real `serve`, whose answers must be `predict`'s."""

import csv
import shutil
from pathlib import Path

import bentoml
import pytest
from bentoml.exceptions import BentoMLException

from corrocast.config.site import load_site
from corrocast.storage.layout import Layout
from tests.support.commands import answer
from tests.support.service import ask, server, write_csv

FIGURES = ("rate", "mean", "low", "high")
KEY = "s3cret"


def same(over_http, printed, rel=1e-9):
    assert over_http["predictions"]
    assert [over_http[key] for key in ("model", "version", "unit", "data_until")] == [
        printed[key] for key in ("model", "version", "unit", "data_until")
    ]
    last = printed["predictions"][-len(over_http["predictions"]) :]
    for one, other in zip(over_http["predictions"], last, strict=True):
        assert (one.get("date"), one["band"]) == (other.get("date"), other["band"])
        assert [one[key] for key in FIGURES] == pytest.approx([other[key] for key in FIGURES], rel)


@pytest.fixture(scope="module")
def serving(trained_site, tmp_path_factory):
    site = Path(shutil.copytree(trained_site, tmp_path_factory.mktemp("serving") / "site"))
    with server(Layout(site), env={"CORROCAST_API_KEY": KEY}) as (_, client):
        client.headers["authorization"] = f"Bearer {KEY}"
        yield site, client


def test_bentomls_own_client_gets_the_same_answers(serving):
    _, client = serving
    url, problems = str(client.base_url), client.get("/v1/problems").json()["problems"]
    pipe = {"wall": "6 mm", "required_wall": "3 mm", "rate": "0.1 mm/y"}
    day = ask(client, "forecast", circuit="primary").json()["predictions"][0]["date"]
    questions = [
        ("forecast", {"circuit": "primary"}),
        ("forecast", {"circuit": "primary", "plan": [{"date": day, "ph": 8.1, "inlet": 19}]}),
        ("estimate", {"circuit": "primary", "probe": None, "readings": None}),
        ("estimate", problems["primary/sensor"]["example"]),
        ("rate", problems["casing/rate"]["example"]),
        ("life", {"well": "field"}),
        ("life", pipe),
    ]
    with bentoml.SyncHTTPClient(url, token=KEY, timeout=180) as own:
        for name, keys in questions:
            assert getattr(own, name)(**keys) == ask(client, name, **keys).raise_for_status().json()
        with pytest.raises(BentoMLException, match="did you mean 'primary'"):
            own.forecast(circuit="primery")
        with pytest.raises(BentoMLException, match="unknown key 'wal'"):
            own.life(**pipe, surveys=[{"date": "2025-01-01", "wal": "5 mm"}])
    with pytest.raises(BentoMLException, match="Failed to fetch schema"):
        bentoml.SyncHTTPClient(url, token="wrong")


def test_the_status_is_that_of_the_command(serving):
    site, client = serving
    assert client.get("/v1/status").json()["assets"] == answer("status", "--site", site)["assets"]


def test_http_and_predict_agree_on_a_site_that_has_run(serving, tmp_path):
    site, client = serving

    def predict(problem, file):
        return answer("predict", problem, file, "--site", site)

    file = site / "inbox/primary/simulated.csv"
    variables = load_site(site).circuit("primary").variables

    def reading(key, cell):  # a file may hold impossible values, and a request may not
        low, high = variables[key].limits
        return float(cell) if cell and low <= float(cell) <= high else None

    rows = [
        {"time": row["time"]} | {key: reading(key, row[key]) for key in variables}
        for row in list(csv.DictReader(file.read_text().splitlines()))[-72 * 20 :]
    ]
    for route, problem in (("estimate", "primary/sensor"), ("forecast", "primary/forecast")):
        same(ask(client, route, circuit="primary").json(), predict(problem, file), rel=1e-5)
        sent = ask(client, route, circuit="primary", readings=rows).json()
        same(sent, predict(problem, write_csv(tmp_path / "sent.csv", rows)))
        assert sent["simulated"]

    printed = predict("casing/rate", site / "inbox/lab/casing.csv")
    factors = client.get("/v1/problems").json()["problems"]["casing/rate"]["inputs"]
    coupons = [{key: row[key] for key in factors} for row in printed["predictions"]]
    assert len(coupons) == 15
    same(ask(client, "rate", study="casing", rows=coupons).json(), printed)

    life = answer("life", "field", "--site", site)
    assert ask(client, "life", well="field").json() == life
    assert ask(client, "life", well="header").json()["remaining_years"] > 0
    assert ask(client, "forecast", circuit="secondary").status_code == 200
    assert client.get("/reports/").content == (site / "reports/index.html").read_bytes()
