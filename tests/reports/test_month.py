"""A month's report and the record, from a simulated tower's stored days."""

import json
import re
from datetime import date, timedelta

import numpy as np
import pytest

from corrocast import open_site
from corrocast.domain.errors import CorrocastError, InvalidInput
from corrocast.domain.history import flag_key
from corrocast.domain.predictions import Predictions
from corrocast.domain.readings import Flag
from corrocast.monitoring import issued
from corrocast.records.card import ModelCard
from corrocast.reports.month.period import Month
from corrocast.storage.feature_files import load_history, save_history
from corrocast.storage.ledger import ledger
from corrocast.storage.runs import begin_run, finish_run
from tests.support.commands import answer, corrocast
from tests.support.coupons import PROBE, SENSORS, Tower, steel
from tests.support.screening import day

JUNE = 151  # This is the place of 1 June 2023.


@pytest.fixture
def tower(tmp_path):
    return Tower(tmp_path, PROBE)


def june(tower, month="2023-06"):
    found = open_site(tower.root).report(month)
    json.dumps(found, allow_nan=False)
    return found["circuits"][0]


def page(tower, month="2023-06"):
    return (tower.root / "reports" / f"month-{month}.html").read_text()


def set_aside(tower, days):
    """Validation takes those days' readings for spikes."""
    screened, as_read = (load_history(tower.layout, "b", read) for read in (False, True))
    save_history(tower.layout, "b", screened.without("rate", [day(place) for place in days]))
    hourly = as_read.hourly.copy()
    hourly[days, :, as_read.keys.index(flag_key("rate"))] = Flag.SPIKE
    flagged = type(as_read)(as_read.first_day, as_read.units, as_read.daily, hourly)
    save_history(tower.layout, "b", flagged, as_read=True)


def test_a_quiet_month_with_no_night_on_record(tower):
    tower.values["rate"][JUNE - 31 : JUNE] -= 0.5
    tower.store()
    found = june(tower)
    (rate,) = found["rates"]
    assert (found["verdict"], found["nights"], rate["days"]) == ("ok", [], 30)
    assert (rate["mean"], rate["previous_mean"]) == pytest.approx((2, 1.5), rel=0.02)
    assert rate["lost_um"] == pytest.approx(2 * 25.4 * 30 / 365.25, rel=0.02)
    assert "No nightly verdict is on record" in page(tower)
    assert not re.search(r"<script|src=|url\(|href=\"(?!data:)", page(tower))


@pytest.mark.parametrize("seed", range(4))
def test_missing_days_are_no_all_clear_and_no_zero(tower, seed):
    gone = np.random.default_rng(seed).choice(30, 1 + 7 * seed, replace=False)
    tower.values["rate"][JUNE + gone] = np.nan
    tower.store()
    found = june(tower)
    assert (found["verdict"], found["rates"][0]["days"]) == ("unknown", 30 - len(gone))
    assert found["rates"][0]["mean"] == pytest.approx(2, rel=0.03)
    assert f"over {30 - len(gone)} of 30 days" in page(tower)


@pytest.mark.parametrize("doubted", [False, True])
def test_an_excursion_shows_even_if_validation_set_it_aside(tower, doubted):
    days = [JUNE + 9, JUNE + 10, JUNE + 11]
    tower.values["rate"][days] += 5
    tower.store()
    set_aside(tower, days * doubted)
    found = june(tower)
    (excursion,) = found["rates"][0]["excursions"]
    assert found["verdict"] == ("suspect" if doubted else "over")
    assert (excursion["first"], excursion["last"]) == ("2023-06-10", "2023-06-12")
    assert excursion["ended"] and excursion["explanation"].startswith("No cause can be given")
    assert found["rates"][0]["mean"] == pytest.approx(2.5, rel=0.02)


def test_low_readings_in_doubt_lower_no_mean(tower):
    days = [*range(JUNE + 20, JUNE + 30)]
    tower.values["rate"][days] *= 0.1
    tower.store()
    set_aside(tower, days)
    found = june(tower)
    assert (found["verdict"], found["rates"][0]["days"]) == ("unknown", 20)
    assert found["rates"][0]["mean"] == pytest.approx(2, rel=0.02)


def test_pitting_that_ended_within_the_month_is_told(tower):
    tower.values["pitting"][JUNE + 6 : JUNE + 9] += 4
    tower.store()
    found = june(tower)
    assert found["verdict"] == "suspect" and "pitting" in found["findings"][0]["text"]


def test_an_alarm_of_the_time_stands_and_its_words_stay_text(tower):
    tower.store()
    said = {"verdict": "over", "reason": "<b>It read 9.</b>", "action": ""}
    finish_run(tower.layout, begin_run(tower.layout, day(JUNE), "night"), {"assets": {"b": said}})
    assert june(tower)["verdict"] == "over" and "&lt;b&gt;It read 9." in page(tower)


@pytest.mark.parametrize(
    ("coupons", "verdict"),
    [
        ([steel(100, 190, 2)], "ok"),
        ([steel(100, 190, 6)], "over"),
        ([steel(70, 160, 2)], "unknown"),
        ([steel(30, 120, 6), steel(120, None, "")], "over"),
        ([steel(60, JUNE, 6), steel(JUNE, 240, 2)], "ok"),
        ([steel(100, 190, 2), steel(100, 190, "?")], "unknown"),
    ],
)
def test_a_circuit_without_a_probe_stands_on_its_coupons(tmp_path, coupons, verdict):
    tower = Tower(tmp_path, SENSORS)
    tower.store()
    tower.weigh(*coupons)
    assert june(tower)["verdict"] == verdict and "No probe" in page(tower)


@pytest.mark.parametrize("stored", [False, True])
def test_a_month_with_no_data_is_unknown(tower, stored):
    if stored:
        tower.store()
    found = june(tower, "2019-02")
    assert (found["verdict"], found["rates"][0]["lost_um"]) == ("unknown", None)
    assert "No reading is stored" in page(tower, "2019-02")


def test_the_months_that_can_be_asked_for():
    today = date(2024, 3, 10)
    assert Month.named(None, today) == Month(date(2024, 2, 1), date(2024, 2, 29))
    assert (Month.named("2024-3", today).days, Month.named("2024-03", today).whole) == (9, False)
    for wrong in ("2024-13", "March", "2024-04", "0000-01", ""):
        with pytest.raises(InvalidInput, match="month"):
            Month.named(wrong, today)


def test_only_what_was_issued_in_time_is_scored_and_only_against_a_sound_probe(tower):
    tower.values["rate"][JUNE + 12] += 6
    tower.store()
    set_aside(tower, [JUNE + 12])
    truth = tower.values["rate"].mean(axis=1)
    # Each forecast is for the next day. These are its eve, its factor, and when it was made.
    made = [(1, 1.1, 2), (2, 2, 3), (3, 9, 20), (4, 9, None), (5, 9, "backtest"), (11, 1, 12)]
    with ledger(tower.layout, write=True) as db:
        for eve, factor, when in made:
            key, rate = ("b/forecast", "mpy", str(day(JUNE + eve))), truth[JUNE + eve + 1] * factor
            row = (*key, str(day(JUNE + eve + 1)), when == "backtest", "1", 0.1, rate)
            db.execute(f"INSERT INTO issued VALUES ({'?,' * 9}?)", (*row, rate / 1.2, rate * 1.2))
            if isinstance(when, int):
                time = f"{day(JUNE + when)}T02:00:00+00:00"
                db.execute("INSERT INTO issue_times VALUES (?, ?, ?, ?)", (*key, time))
    record = june(tower)["rates"][0]["record"][1]
    (score,) = record["scores"]
    assert (score["days"], score["held"], record["days_in_doubt"]) == (2, 0.5, 1)
    assert score["error"] == pytest.approx(np.log(2.2) / 2)
    assert "Probe in doubt" in page(tower) and "3 predictions" in page(tower)
    rows = answer("export", "record", "b/forecast", "--site", tower.root)["rows"]
    bases = ["issued", "issued", "afterwards", "undated", "backtest", "issued"]
    assert [row["basis"] for row in rows] == bases
    assert (rows[-1]["probe"], rows[-1]["held"], rows[0]["held"]) == ("in doubt", None, True)
    assert rows[-1]["measured"] == pytest.approx(8, rel=0.02)


def test_a_forecast_that_is_made_after_its_day_is_not_issued(tower):
    spec, rates = tower.site.problem("b/forecast"), np.array([2.0, 2.0])
    card = ModelCard.model_construct(spec=spec, version="1", error=0.1)
    today = tower.site.today()
    days, eves = [today - timedelta(2), today + timedelta(1)], [today - timedelta(3)] * 2
    issued.record(tower.layout, card, [Predictions(rates, rates, rates, rates, [], days, eves)])
    table = open_site(tower.root).record("b/forecast")
    assert table["basis"].tolist() == ["afterwards", "issued"]
    assert table["horizon"].tolist() == [1, 4] and table["error"].isna().all()


def test_the_commands_answer_or_refuse_plainly(tower):
    assert "b: unknown" in corrocast("report", "--site", tower.root).stdout
    assert corrocast("export", "record", "b/sensor", "--site", tower.root).stdout.count("\n") == 1
    with pytest.raises(CorrocastError, match=r"ends in \.html"):
        open_site(tower.root).report(out=tower.root / "site.toml")


def test_a_coupon_with_only_a_lower_bound_is_no_all_clear_beside_a_quiet_probe(tower):
    tower.store()
    tower.weigh(steel(JUNE - 30, JUNE + 60, ">2"))
    assert june(tower)["verdict"] == "suspect"
    assert june(tower, "2023-09")["verdict"] == "ok"


@pytest.mark.parametrize(
    ("key", "own", "rate", "level"),
    [
        ("stainless", "", 2, "no_limit"),
        ("stainless", "", 7, "over"),
        ("stainless", ", limit = 3", 2, "ok"),
        ("lead", ', metal = "carbon_steel"', 2, "ok"),
        ("east", "", 2, "ok"),
    ],
)
def test_steel_s_limit_clears_no_probe_that_is_named_for_another_metal(
    tmp_path, key, own, rate, level
):
    keys = f'{SENSORS}metal = "carbon_steel"\nprobes.{key} = {{ unit = "mpy"{own} }}\n'
    tower = Tower(tmp_path, keys, coupons="")
    tower.edit("limit = 3\n", "")
    tower.values[key] = tower.values["rate"] * rate / 2
    assert tower.verdict(JUNE + 40).level == june(tower)["verdict"] == level
