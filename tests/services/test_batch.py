"""`corrocast predict`."""

import csv
import io
import shutil
from datetime import date

import pytest

from corrocast.api.batch import predict_files
from corrocast.config.site import load_site
from corrocast.domain.errors import InvalidInput, NoModel, UnknownProblem
from corrocast.services.registry import promote
from corrocast.storage.layout import Layout
from tests.support.commands import answer, corrocast
from tests.support.service import (
    FORECAST,
    RATE,
    ROW,
    SENSOR,
    SITE_TOML,
    InProcess,
    ask,
    rate,
    readings,
    write_csv,
)
from tests.support.training import make_specimens, quick_train

FIGURES = ["rate", "mean", "low", "high", "unit", "band", "warnings"]


@pytest.fixture
def file(tmp_path):
    return lambda rows: write_csv(tmp_path / "asked.csv", rows)


def predicted(layout, problem, path):
    return predict_files(load_site(layout.root), layout, problem, [path])["predictions"]


def printed(layout, problem, path):
    text = corrocast("predict", problem, path, "--site", layout.root).stdout
    return list(csv.DictReader(io.StringIO(text)))


def test_lab_rows_come_back_in_order_and_a_bad_one_has_its_cause(championed, client, file):
    changes = [{}, {"pco2": -1}, {"material": "=Mithril"}, {"pco2": "lots"}, {"pco2": None}]
    rows = printed(championed, RATE, file([ROW | change for change in [*changes, {"pco2": "<3"}]]))
    assert list(rows[0]) == [*ROW, *FIGURES]
    assert [bool(row["rate"]) for row in rows] == [True, False, False, False, True, True]
    assert [row["warnings"].split()[0].rstrip(":") for row in rows[1:]] == [
        *("pco2", "material", "pco2", "pco2", "pco2")
    ]
    assert (rows[2]["material"], rows[3]["pco2"]) == ("'=Mithril", "lots")
    assert float(rows[0]["rate"]) == pytest.approx(rate(client).json()["predictions"][0]["rate"])


def test_an_estimate_has_a_row_for_each_day_with_readings_and_needs_no_probe(championed, file):
    rows = [row for row in readings(5) if not row["time"].startswith("2025-02-03")]
    with_probe = predicted(championed, SENSOR, file(rows))
    for row in rows:
        del row["rate"]
    assert predicted(championed, SENSOR, file(rows)) == with_probe
    table = printed(championed, SENSOR, file(rows))
    assert list(table[0]) == ["date", *FIGURES]
    assert [row["date"][-2:] for row in table] == ["01", "02", "04", "05"]


def test_a_forecast_is_issued_for_each_day_with_enough_history(championed, file):
    rows = printed(championed, FORECAST, file(readings(9)))
    assert list(rows[0]) == ["issued", "date", *FIGURES]
    assert [(int(row["issued"][-2:]), int(row["date"][-2:])) for row in rows] == [
        (issued, issued + ahead) for issued in (7, 8, 9) for ahead in range(1, 8)
    ]
    with pytest.raises(InvalidInput, match="at least 7 days"):
        predicted(championed, FORECAST, file(readings(6)))


def test_later_readings_change_neither_a_forecast_nor_its_warnings(championed, file):
    rows = readings(16)
    rows[100]["ph"] = 15
    for row in rows[10 * 24 - 3 :]:  # stuck, as only the next days can show
        row["inlet"] = 25.0
    whole = predicted(championed, FORECAST, file(rows))
    early = predicted(championed, FORECAST, file(rows[: 10 * 24]))
    assert early == [row for row in whole if row["issued"] <= date(2025, 2, 10)]
    assert all("ph: 1 reading set aside (impossible)" in row["warnings"] for row in whole)
    assert "stuck" in str(whole[-1]["warnings"]) and "stuck" not in str(early)


@pytest.mark.parametrize(("problem", "route"), [(SENSOR, "estimate"), (FORECAST, "forecast")])
def test_it_agrees_with_http_through_a_change_of_clocks(championed, client, file, problem, route):
    rows = readings(35, first=date(2024, 10, 1))
    rows.insert(26 * 24 + 3, rows[26 * 24 + 2] | {"ph": 8.1})  # 02:00 on 27 October, again
    rows[700]["ph"], rows[710]["inlet"] = 1.5, None
    over_http = ask(client, route, circuit="loop", readings=rows).json()
    printed = answer("predict", problem, file(rows), "--site", championed.root)
    expected = [row | {"unit": "mpy"} for row in over_http.pop("predictions")]
    assert printed.pop("predictions")[-len(expected) :] == expected
    if problem == FORECAST:  # A file gives a week for each of its days, and warns of them all.
        del printed["warnings"], over_http["warnings"]
    assert printed == over_http
    assert "spike" in str(expected)


def test_a_unit_edited_since_training_is_never_read_as_the_old_one(championed, file, tmp_path):
    layout = Layout(shutil.copytree(championed.root, tmp_path / "edited"))
    (layout.root / "site.toml").write_text(SITE_TOML.replace("degC", "degF"))
    [row] = predicted(layout, RATE, file([ROW]))
    assert row["warnings"][0].startswith("temperature is missing")
    [row] = predicted(layout, SENSOR, file(readings(1)))
    assert any(text.startswith("inlet is missing") for text in row["warnings"])


def test_it_stores_nothing_and_loads_no_platform_library(championed, file):
    def files():
        return {path: path.stat().st_mtime_ns for path in championed.root.rglob("*")}

    before, env = files(), {"PYTHONPROFILEIMPORTTIME": "1"}
    done = corrocast("predict", FORECAST, file(readings()), "--site", championed.root, env=env)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"bentoml", "feast", "tensorflow", "sklearn", "great_expectations"}
    assert files() == before


def test_without_a_champion_or_with_a_wrong_name_it_says_so(layout, file):
    with pytest.raises(NoModel, match="no champion yet"):
        predicted(layout, RATE, file([ROW]))
    with pytest.raises(UnknownProblem, match="coupons/rate"):
        predicted(layout, "coupon/rate", file([ROW]))


def banded(layout, client, path, problem, route, **body):
    """Which answers have a band. A file and a request must agree."""
    over_http = ask(client, route, **body).json()["predictions"]
    in_a_file = predicted(layout, problem, path)[-len(over_http) :]
    assert [row["band"] for row in in_a_file] == [row["band"] for row in over_http]
    assert all(row["rate"] for row in over_http)
    return [row["band"] is not None for row in over_http]


def test_days_outside_the_trained_range_have_no_band(championed, client, file):
    def bands(problem, route, rows):
        return banded(championed, client, file(rows), problem, route, circuit="loop", readings=rows)

    usual = readings(12, seed=0)
    acid = usual[:-48] + [row | {"ph": row["ph"] - 5} for row in usual[-48:]]
    assert bands(SENSOR, "estimate", acid) == [True] * 10 + [False] * 2
    assert bands(FORECAST, "forecast", usual) == [True] * 7
    assert bands(FORECAST, "forecast", acid) == [False] * 7


def test_lab_rows_that_are_outside_untested_or_empty_have_no_band(layout, file):
    rated = SITE_TOML.replace("[studies.coupons]", '[studies.coupons]\nbands = "oilfield"')
    (layout.root / "site.toml").write_text(rated)
    trained = quick_train(load_site(layout.root).problem(RATE), make_specimens())
    promote(layout, trained.card, trained.files, trained.reason)
    client = InProcess(layout)
    rows = [ROW, ROW | {"temperature": 200}, ROW | {"material": "5Cr"}]
    found = banded(layout, client, file(rows), RATE, "rate", study="coupons", rows=rows)
    assert found == [True, False, False]
    assert rate(client, {}).json()["predictions"][0]["band"] is None
