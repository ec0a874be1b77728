import json
import shutil

import great_expectations as gx
import great_expectations.expectations as gxe
import pytest

from corrocast.api.checking import check
from corrocast.reports.validation import ValidationSection
from tests.screening.test_lab import ROWS, SITE
from tests.support.screening import Plant, hourly, lively


def write_suite(plant, name, *expectations):
    path = plant.root / "expectations" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(gx.ExpectationSuite("ours", expectations).to_json_dict()))
    return path


def at_most(column, top):
    return gxe.ExpectColumnValuesToBeBetween(column=column, max_value=top)


@pytest.fixture
def plant(tmp_path):
    plant, values = Plant(tmp_path), lively(72)
    values[30] = 500
    plant.deliver("days", {"x": hourly(values), "rate": hourly(lively(72, 2))})
    return plant


def test_a_teams_suite_runs_when_only_it_has_changed_and_outlives_the_state(plant):
    before = plant.night(3)
    file = write_suite(plant, "loop/limits.json", at_most("x", 200), at_most("rate", 9))
    written, screening = file.read_bytes(), plant.night(3)
    (alert,) = screening.alerts
    assert (alert.kind, alert.subject, alert.cause) == ("data", "loop", "suite limits.json")
    assert "1 of 2 expectations" in alert.message
    assert "'x' failed in 1 row, first at 2023-01-02 07:00" in alert.message
    assert (screening.fingerprint, screening.findings) == (before.fingerprint, before.findings)
    rows = ValidationSection("loop", screening, False, {}, None).team_expectations.rows
    assert [(row[0], row[1], row[3], row[6]) for row in rows] == [
        ("expectations/loop/limits.json", "x", "failed", "500.0"),
        ("expectations/loop/limits.json", "rate", "passed", ""),
    ]
    assert plant.night(3) == screening
    assert alert.message in [a["message"] for a in check(plant.site, plant.layout)["alerts"]]

    shutil.rmtree(plant.layout.state)
    assert (plant.night(3).alerts, file.read_bytes()) == ([alert], written)
    context = gx.get_context(project_root_dir=plant.layout.state)
    assert len(context.suites.get("corrocast-loop-limits").expectations) == 2

    plant.edit(
        "probe =", 'exclude = [{ from = 2023-01-02, to = 2023-01-02, reason = "r" }]\nprobe ='
    )
    assert plant.night(3).alerts == []


def test_a_broken_suite_is_reported_and_the_others_run(plant):
    folder = write_suite(plant, "loop/sound.json", at_most("x", 200)).parent
    write_suite(plant, "loop/column.json", at_most("ph", 9))
    broken = {
        "cut": '{"expectations": [',
        "empty": '{"expectations": []}',
        "list": "[]",
        "unknown": '{"expectations": [{"type": "expect_magic", "kwargs": {}}]}',
        "invalid": '{"expectations": [{"type": "expect_column_to_exist", "kwargs": {"a": 1}}]}',
    }
    for name, text in broken.items():
        (folder / f"{name}.json").write_text(text)
    alerts = {cause: alert.message for (_, cause), alert in plant.alerts(3).items()}
    assert "'ph' could not run" in alerts.pop("suite column.json")
    assert set(alerts) == {"suite sound.json", *(f"broken_suite {name}.json" for name in broken)}
    shutil.rmtree(folder)
    assert plant.alerts(3) == {}
    assert len(gx.get_context(project_root_dir=plant.layout.state).suites.all()) == 1


def test_a_suite_in_the_wrong_place_is_reported_and_left_alone(plant):
    plant.night(3)
    write_suite(plant, "lop/limits.json", at_most("x", 200))
    gx.get_context(project_root_dir=plant.layout.state).suites.add(gx.ExpectationSuite("mine"))
    plant.edit("x = {}", "x = { min = 0 }")
    assert {cause for _, cause in plant.alerts(3)} == {
        "stray_suite expectations/lop/limits.json",
        "stray_suite state/gx/expectations/mine.json",
    }


def test_a_studys_suite_cites_the_line(tmp_path):
    plant = Plant(tmp_path, "", SITE)
    plant.write("rows", ROWS)
    mean = gxe.ExpectColumnMeanToBeBetween(column="ph", max_value=3)
    write_suite(plant, "lab/limits.json", at_most("rate", 3), mean)
    message = plant.alerts(0, "lab")["lab", "suite limits.json"].message
    assert "2 of 2" in message and "first at inbox/plant/rows.csv, line 4" in message
