"""A forecast's plan through the service, the command, Python and files."""

import json
from datetime import timedelta

import pandas as pd
import pytest

from corrocast import CorrocastError, open_site
from corrocast.services.registry import promote
from corrocast.storage.digests import checksum
from tests.support.commands import answer
from tests.support.service import (
    FORECAST,
    InProcess,
    ask,
    days_ago,
    new_site,
    outcome,
    readings,
    store_online,
    train,
    write_csv,
)

READINGS = readings()  # They end on 10 February 2025.
PLAN = [{"date": "2025-02-11", "ph": 7.8, "inlet": 24.5}, {"date": "2025-02-12", "ph": 7.9}]


def planned(client, plan):
    return ask(client, "forecast", circuit="loop", readings=READINGS, plan=plan)


def rates(answered):
    return [row["rate"] for row in answered["predictions"]]


@pytest.fixture(scope="module")
def from_file(championed, tmp_path_factory):
    folder, site = tmp_path_factory.mktemp("plans"), open_site(championed.root)

    def read(text):
        (folder / "plan.csv").write_text(text)
        return site.predict(FORECAST, pd.DataFrame(READINGS), folder / "plan.csv")

    return read


def test_the_service_the_command_and_python_agree(championed, client, tmp_path):
    served = planned(client, PLAN).json()
    assert served["plan"] == PLAN and "assumes that the plan for ph, inlet" in served["warnings"][0]
    assert rates(served) != rates(planned(client, None).json())
    past = write_csv(tmp_path / "readings.csv", READINGS)
    (frame := pd.DataFrame(PLAN)).to_excel(plan := tmp_path / "plan.xlsx", index=False)
    printed = answer("predict", FORECAST, past, "--plan", plan, "--site", championed.root)
    assert rates(printed) == pytest.approx(rates(served)) and printed["plan"] == PLAN
    dated = frame.set_index(pd.to_datetime(frame["date"]))[["inlet", "ph"]]
    for given in (frame, dated, PLAN):
        table = open_site(championed.root).predict(FORECAST, past, given)
        assert table["rate"].tolist() == pytest.approx(rates(served))


def test_a_plan_neither_reads_nor_fills_the_cache_and_is_not_logged(tmp_path):
    train(layout := new_site(tmp_path), FORECAST)
    store_online(layout, days_ago(1))
    client = InProcess(layout)
    plan = [{"date": str(days_ago(1) + timedelta(2)), "ph": 7.5}]
    first = ask(client, "forecast", circuit="loop", plan=plan).json()
    client.answerer.served_log.flush()
    assert not list(layout.root.glob("state/served/*"))
    plain = ask(client, "forecast", circuit="loop").json()
    assert "plan" not in plain and rates(plain)[1] < rates(first)[1]
    assert ask(client, "forecast", circuit="loop", plan=plan).json() == first
    assert ask(client, "forecast", circuit="loop").json() == plain
    table = open_site(layout.root).forecast("loop", plan=pd.DataFrame(plan))
    file = write_csv(tmp_path / "plan.csv", plan)
    printed = answer("forecast", "loop", "--plan", file, "--site", layout.root)
    assert table["rate"].tolist() == rates(printed) == rates(first)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"inlett": 20}], "plan[0].inlett: unknown field; did you mean 'inlet'"),
        ([{"rate": 2}], "plan[0].rate: unknown field"),
        ([{"ph": 81}], "plan[0].ph: 81 is impossible"),
        ([{"ph": "8"}], "plan[0].ph: must be a number"),
        ([{"ph": None}], "plan: holds no value"),
        ([{"ph": 8}, {"ph": 7}], "plan[1].ph: 2025-02-11 has another value"),
        ([{"date": "2025-02-10", "ph": 8}], "week, 2025-02-11 to 2025-02-17"),
        ([{"date": "2025-02-18", "ph": 8}], "plan[0].date: 2025-02-18 is outside"),
        ([{"date": "2025-02-11T08:00", "ph": 8}], "plan[0].date: must be a whole day"),
        ([{"date": 20250211, "ph": 8}], "plan[0].date: must be a whole day"),
    ],
)
def test_a_bad_plan_is_refused_by_row_and_field(client, rows, message):
    response = planned(client, [{"date": "2025-02-11"} | row for row in rows])
    assert response.status_code == 422 and message in response.json()["message"]


@pytest.mark.parametrize(
    "text",
    [
        "Week 7\n\nDate;pH;Inlet;Note\n11.02.2025;7,8;24,5;Trial\n12.02.2025;7,9;-;\n",
        "date,ph,inlet\n02/11/2025,7.8,24.5 °C\n02/12/2025,7.9,\n",
        ",date,ph,inlet\n0,11/02/2025,7.8,24.5\n1,12/02/2025,7.9,\n",
    ],
)
def test_a_plans_file_reads_as_people_save_it(from_file, text):
    assert json.loads(json.dumps(from_file(text).attrs["plan"], default=str)) == PLAN


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("date,ph,inlett\n2025-02-11,8,20\n", "line 1: the column 'inlett' is no sensor"),
        ("date,ph\n2025-02-11,7.8-8.2\n", "line 2: ph must be one number"),
        ("date,inlet\n2025-02-11,70 °F\n", "line 2: inlet must be one number in degC"),
        ("date,ph\n2025-02-11,8\n2025-02-19,8\n", "line 3: date: 2025-02-19 is outside"),
        ("date,ph\n2025-02-11,8\nWednesday,7\n", "line 3: the row has values but no date"),
        ("date,ph\n03/04/2025,8\n", "must be from 2025-02-11 to 2025-02-17"),
    ],
)
def test_a_bad_file_is_refused_by_line(from_file, text, message):
    with pytest.raises(CorrocastError, match=message):
        from_file(text)


def test_a_champion_of_an_earlier_release_asks_to_be_retrained(layout):
    trained = outcome(layout, FORECAST)
    manifest = json.loads(trained.files["recipe.json"])
    del manifest["plan"]
    files = trained.files | {"recipe.json": json.dumps(manifest).encode()}
    checksums = trained.card.checksums | {"recipe.json": checksum(files["recipe.json"])}
    promote(layout, trained.card.model_copy(update={"checksums": checksums}), files, "")
    client = InProcess(layout)
    assert planned(client, None).status_code == 200
    assert "must be retrained" in planned(client, PLAN).json()["message"]
