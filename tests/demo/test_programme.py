"""The demo's copper probes, coupons and chemistry change nothing that was there without them."""

from datetime import date

import pandas as pd
import pytest

from corrocast import open_site
from corrocast.config.site import load_site
from corrocast.demo.site import write_demo
from corrocast.screening.indices import NEEDS
from tests.support.commands import answer, corrocast

CIRCUITS = ("primary", "secondary")


@pytest.mark.parametrize("days", [3, 100])
def test_the_additions_keep_every_series_and_problem(tmp_path, days):
    full, plain = tmp_path / "full", tmp_path / "plain"
    write_demo(full, days, last_day=date(2025, 6, 30))
    write_demo(plain, days, last_day=date(2025, 6, 30), plain=True)
    for name in CIRCUITS:
        more, fewer = (pd.read_csv(site / f"inbox/{name}/simulated.csv") for site in (full, plain))
        assert more[fewer.columns].equals(fewer)
        assert days // 10 <= more["calcium"].count() <= days / 7 + 1
    added = load_site(full).problems.keys() - load_site(plain).problems.keys()
    assert added == {f"{c}.copper/{kind}" for c in CIRCUITS for kind in ("sensor", "forecast")}
    assert bool(load_site(full).circuits["primary"].coupons) == (days > 90)


@pytest.mark.acceptance
def test_the_full_demo_runs_and_answers(tmp_path):
    write_demo(tmp_path, days=100)
    toml = tmp_path / "site.toml"  # After this edit, the pH stays out of its range.
    toml.write_text(toml.read_text().replace("[7.6, 8.6]", "[9.6, 9.8]", 1))
    summary = answer("run", "--site", tmp_path)
    assert len(summary["problems"]) == 9
    assert all(problem["champion"] for problem in summary["problems"].values())
    alert = {(a["kind"], a["subject"]): a for a in summary["alerts"]}["chemistry", "primary/ph"]
    page = (tmp_path / "reports" / "index.html").read_text()
    assert f'id="{alert["link"].partition("#")[2]}"' in page
    assert "Langelier" in page

    site = open_site(tmp_path)
    daily = site.daily("primary")
    assert {"rate", "copper", *NEEDS} <= set(daily)
    assert daily[["calcium", "larson_skold"]][7:].notna().all(axis=None)
    online = site.feature_store().get_online_features(
        ["primary_daily:larson_skold"], [{"circuit": "primary"}]
    )
    assert online.to_dict()["larson_skold"] == [daily["larson_skold"].iloc[-1]]
    hours = site.time_in_range("primary", daily.index[-30].date(), daily.index[-1].date())
    assert hours.loc["ph", "share"] == 0 < hours.loc["conductivity", "share"]
    assert len(site.forecast("primary")) == 7
    file = tmp_path / "inbox/primary/simulated.csv"
    last = corrocast("predict", "primary/sensor", file, "--site", tmp_path).stdout.splitlines()[-1]
    assert "calcium is missing" not in last
