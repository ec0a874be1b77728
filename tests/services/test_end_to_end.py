"""From files through `run` to a real `serve`, whose answers must be `predict`'s."""

import csv

import pytest

from corrocast.config.site import load_site
from corrocast.storage.layout import Layout
from tests.support.commands import answer
from tests.support.service import ask, server, write_csv

FIGURES = ("rate", "mean", "low", "high")


def same(over_http, printed, rel=1e-9):
    assert over_http["predictions"]
    assert [over_http[key] for key in ("model", "version", "unit", "data_until")] == [
        printed[key] for key in ("model", "version", "unit", "data_until")
    ]
    last = printed["predictions"][-len(over_http["predictions"]) :]
    for one, other in zip(over_http["predictions"], last, strict=True):
        assert (one.get("date"), one["band"]) == (other.get("date"), other["band"])
        assert [one[key] for key in FIGURES] == pytest.approx([other[key] for key in FIGURES], rel)


def test_http_and_predict_agree_on_a_site_that_has_run(site_copy, tmp_path):
    def predict(problem, file):
        return answer("predict", problem, file, "--site", site_copy)

    file = site_copy / "inbox/primary/simulated.csv"
    variables = load_site(site_copy).circuit("primary").variables

    def reading(key, cell):  # a file may hold impossible values, and a request may not
        low, high = variables[key].limits
        return float(cell) if cell and low <= float(cell) <= high else None

    rows = [
        {"time": row["time"]} | {key: reading(key, row[key]) for key in variables}
        for row in list(csv.DictReader(file.read_text().splitlines()))[-72 * 20 :]
    ]
    with server(Layout(site_copy)) as (_, client):
        for route, problem in (("estimate", "primary/sensor"), ("forecast", "primary/forecast")):
            same(ask(client, route, circuit="primary").json(), predict(problem, file), rel=1e-5)
            sent = ask(client, route, circuit="primary", readings=rows).json()
            same(sent, predict(problem, write_csv(tmp_path / "sent.csv", rows)))
            assert sent["simulated"]

        printed = predict("casing/rate", site_copy / "inbox/lab/casing.csv")
        factors = client.get("/v1/problems").json()["problems"]["casing/rate"]["inputs"]
        coupons = [{key: row[key] for key in factors} for row in printed["predictions"]]
        assert len(coupons) == 15
        same(ask(client, "rate", study="casing", rows=coupons).json(), printed)

        life = answer("life", "field", "--site", site_copy)
        assert ask(client, "life", well="field").json() == life
        assert ask(client, "life", well="header").json()["remaining_years"] > 0
        assert ask(client, "forecast", circuit="secondary").status_code == 200
        assert client.get("/reports/").content == (site_copy / "reports/index.html").read_bytes()
