"""The saved suites, as GX's own client finds them."""

import json
import shutil
import subprocess
import sys

import great_expectations as gx
import numpy as np
import pandas as pd
import pytest

from corrocast.domain.errors import CorrocastError
from corrocast.expectations import rules, subjects
from corrocast.expectations.files import definitions, settings_files
from corrocast.screening.rules import RULES
from tests.support.screening import Plant, hourly, lively

CLIENT = """
import json, sys
import great_expectations as gx
import pandas as pd
import corrocast.expectations.rules

context = gx.get_context(project_root_dir=sys.argv[1])
time = pd.date_range("2025-01-01", periods=3, freq="h")
table = pd.DataFrame({"time": time, "sensor": "ph", "value": [8.1, 25, 8.2]})
result = context.checkpoints.get("corrocast-primary").run({"dataframe": table})
(outcome,) = result.run_results.values()
print(json.dumps({
    "suites": sorted(suite.name for suite in context.suites.all()),
    "checkpoints": sorted(checkpoint.name for checkpoint in context.checkpoints.all()),
    "data_docs": context.get_site_names(),
    "failed": {r.expectation_config.type: r.result for r in outcome.results if not r.success},
}))
"""


def test_gx_lists_and_runs_what_a_real_run_saved(trained_site, tmp_path):
    shutil.copytree(trained_site / "state" / "gx", tmp_path / "gx")
    done = subprocess.run([sys.executable, "-c", CLIENT, tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    names = ["corrocast-casing", "corrocast-primary", "corrocast-secondary"]
    assert (seen["suites"], seen["checkpoints"], seen["data_docs"]) == (names, names, [])
    impossible = seen["failed"].pop("expect_readings_to_be_possible")
    assert impossible["partial_unexpected_index_list"] == [1]
    assert list(seen["failed"]) == ["expect_every_sensor_to_have_readings"]


@pytest.fixture
def plant(tmp_path):
    plant = Plant(tmp_path)
    plant.deliver("days", {"x": hourly(lively(72)), "rate": hourly(lively(72, 2))})
    return plant


def test_a_saved_suite_judges_whatever_frame_it_is_given_elsewhere(plant):
    plant.night(3)
    saved = json.loads((plant.root / "state/gx/expectations/corrocast-loop.json").read_text())
    assert {each["meta"]["rule"] for each in saved["expectations"]} == {"present", *RULES}
    source = gx.get_context(mode="ephemeral").data_sources.add_pandas("mine")
    batches = source.add_dataframe_asset("mine").add_batch_definition_whole_dataframe("mine")
    suite = gx.ExpectationSuite(**saved)

    def stuck_rows(table):
        outcome = batches.get_batch({"dataframe": table}).validate(suite, result_format="COMPLETE")
        (stuck,) = (r for r in outcome.results if r.expectation_config.type.endswith("stuck"))
        return stuck.result.get("unexpected_index_list"), stuck.success

    time = pd.date_range("2025-01-01", periods=300, freq="h")
    table = pd.DataFrame({"time": time, "sensor": "x", "value": lively(300)})
    assert stuck_rows(table) == ([], True)
    table.loc[200:249, "value"] = 100.123
    assert stuck_rows(table) == (list(range(200, 250)), False)
    assert stuck_rows(table[::-1]) == (list(range(50, 100)), False)
    for unusable in (table.drop(columns="sensor"), pd.concat([table, table])):
        assert stuck_rows(unusable) == (None, False)


def test_gx_decides_the_flags(plant, monkeypatch):
    def finds_a_row(self, metrics, runtime_configuration=None, **_):
        return self._outcome(np.array([5]), 144, runtime_configuration)

    monkeypatch.setattr(rules.ExpectReadingsNotToSpike, "_validate", finds_a_row)
    assert [(f.sensor, f.flag, f.line) for f in plant.night(3).findings] == [("x", "spike", 7)]


def test_a_rule_that_raises_is_never_taken_for_a_pass(plant, monkeypatch):
    monkeypatch.setattr(subjects, "readings_table", lambda _: pd.DataFrame({"time": [1]}))
    with pytest.raises(CorrocastError, match=r"loop: expect_\w+ did not run: a table of readings"):
        plant.night(3)


def test_a_sensor_without_readings_does_not_pass(plant):
    plant.edit("x = {}", "x = {}\ny = {}")
    (failed,) = (result for result in plant.night(3).expectations if not result["success"])
    assert failed["result"]["details"]["sensors"] == {"y": 0}


@pytest.mark.parametrize("share", [None, 0, 0.5])
def test_a_night_with_no_new_readings_restores_a_damaged_context(plant, share):
    before = plant.night(3)
    for path in (*settings_files(plant.layout), *definitions(plant.layout, "loop")):
        content = path.read_bytes()
        path.unlink()
        if share is not None:
            path.write_bytes(content[: int(share * len(content))])
        assert plant.night(3) == before
        context = gx.get_context(project_root_dir=plant.layout.state)
        assert context.checkpoints.get("corrocast-loop").is_fresh().success, path
        assert not context.get_site_names()
    assert len(list((plant.root / "state/gx/uncommitted/validations").rglob("*.json"))) == 1
