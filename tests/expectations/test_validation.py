import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from corrocast.domain.readings import EVER, Flag, Readings
from corrocast.expectations import subjects
from corrocast.screening.features import build_history, screen
from corrocast.sources.direct import read_readings
from corrocast.storage.feature_files import load_history
from corrocast.storage.screenings import load_flags, load_profiles, load_screening
from tests.support.screening import (
    TROUBLED_DAYS,
    TROUBLED_SENSORS,
    Plant,
    at_hours,
    day,
    hourly,
    lively,
    troubled,
    troubles,
)

LAST = TROUBLED_DAYS - 1
EVERY_FAULT = [
    ("stuck", 500, 50),
    ("stop", 1000, 30),
    ("cleaning", 1500, 0),
    ("silence", 2000, 30),
    ("status", 2500, 5),
    ("wild", 3000, 500),
    ("unit", 5000, 1000),
    ("dead", 7000, 50),
]


def stored(plant):
    screening = load_screening(plant.layout, "loop")
    flags = [repr(row) for row in load_flags(plant.layout, "loop")]
    return screening, flags, load_profiles(plant.layout, "loop")


def assert_as_from_scratch(plant, offset):
    nightly = stored(plant)
    shutil.rmtree(plant.root / "state" / "screened")
    plant.night(offset)
    assert nightly == stored(plant)


def test_the_night_and_predict_flag_the_same_readings(tmp_path):
    plant = Plant(tmp_path, TROUBLED_SENSORS)
    excluded = 'exclude = [{ from = 2024-01-05, to = 2024-01-06, reason = "r" }]'
    plant.edit("probe =", f"{excluded}\ncleanings = [2023-12-20]\nprobe =")
    file = plant.deliver("all", troubled(EVERY_FAULT))
    with file.open("a") as more:
        more.write("2024-02-24T10:30:00Z,9e9,<5,,,\n2099-01-01T00:00:00Z,2000,,,,\n")
    plant.night(LAST + 1)
    site = plant.site
    readings = read_readings(site, "loop", [file])
    direct = {
        (
            int(readings[key].time[place]),
            key,
            int(flags[place]),
            int(readings[key].origin.line[place]),
        )
        for key, flags in screen(site.circuits["loop"], site.zone, readings, EVER).items()
        for place in np.flatnonzero(flags)
    }
    nightly = {
        (at, key, flag, line) for at, key, _, flag, _, line in load_flags(plant.layout, "loop")
    }
    assert nightly == direct
    assert {flag for _, _, flag, _ in nightly} == set(Flag) - {Flag.GOOD}
    history = build_history(site.circuits["loop"], site.zone, readings)
    np.testing.assert_array_equal(load_history(plant.layout, "loop").hourly, history.hourly)


@settings(max_examples=3)
@given(
    troubles, st.lists(st.integers(120, LAST), min_size=2, max_size=3, unique=True), st.booleans()
)
@example([("floor", 500, 200), ("floor", 24 * 380, 200)], [300, 400], True)
def test_night_after_night_ends_as_one_run_would(faults, nights, delivered_at_once):
    """Nights on files that are all there may come in any order, as when a night is replayed."""
    readings = troubled(faults)
    with TemporaryDirectory() as folder:
        plant, sent = Plant(Path(folder), TROUBLED_SENSORS), 0
        for night in nights if delivered_at_once else sorted(nights):
            upto = TROUBLED_DAYS if delivered_at_once else night + 1
            plant.deliver(f"to {night}", readings, sent, upto)
            plant.night(night)
            sent = upto
        assert load_history(plant.layout, "loop").last_day <= day(night)
        assert_as_from_scratch(plant, night)


@pytest.fixture
def plant(tmp_path):
    plant = Plant(tmp_path)
    plant.deliver("year", {"x": hourly(lively(24 * 400)), "rate": hourly(lively(24 * 400, 2))})
    plant.night(398)
    return plant


def test_a_night_counts_the_readings_that_were_waiting_for_it(plant):
    before = load_screening(plant.layout, "loop").tallies["x"].readings
    assert plant.night(399).tallies["x"].readings == before + 24
    assert plant.night(397).tallies["x"].readings == before - 24


def test_a_late_correction_reaches_the_features(plant):
    before = load_screening(plant.layout, "loop").fingerprint
    plant.deliver("corrected", {"x": at_hours(24 * 200 - 2 + np.arange(24), 100 + np.arange(24))})
    assert plant.night(398).fingerprint != before
    assert load_history(plant.layout, "loop").column("x")[200] == pytest.approx(111.5)
    assert_as_from_scratch(plant, 398)


def test_an_edited_limit_screens_the_history_again(plant):
    plant.edit("x = {}", "x = { max = 104 }")
    assert plant.night(398).findings[-1].start.date() == day(0)
    plant.edit("x = { max = 104 }", "x = {}")
    assert plant.night(398).findings == list(load_flags(plant.layout, "loop")) == []


def test_stray_stamps_are_flagged_and_leave_the_history_alone(plant):
    before = load_screening(plant.layout, "loop").fingerprint
    stamps = np.array([0, 946_684_800_000, 4_070_908_800_000])
    plant.deliver("strays", {"x": Readings(stamps, np.full(3, 100.0))})
    screening = plant.night(398)
    assert {"future", "impossible"} <= set(screening.tallies["x"].flags)
    assert (screening.fingerprint, screening.alerts) == (before, [])
    assert load_profiles(plant.layout, "loop")["x"].first_day == day(0)
    plant.night(399)
    assert_as_from_scratch(plant, 399)


def test_a_night_cut_short_is_made_good_even_if_its_cause_is_gone(plant, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    before = stored(plant)
    plant.edit("x = {}", "x = { max = 104 }")
    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(subjects, "save_history", full_disk)
        plant.night(398)
    plant.edit("x = { max = 104 }", "x = {}")
    plant.night(398)
    assert stored(plant) == before


def test_a_night_with_nothing_new_does_not_load_gx(plant):
    plant.night(400)
    script = (
        "import sys, datetime, pathlib\n"
        "from corrocast.cli.common import open_site\n"
        "from corrocast.expectations.validation import validate\n"
        "site = open_site(pathlib.Path(sys.argv[1]))\n"
        "print(validate(*site, 'loop', datetime.date(2024, 3, 1), []).alerts[0].cause)\n"
        "print('great_expectations' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, plant.root], capture_output=True, text=True
    )
    assert done.stdout.split() == ["stale", "False"], done.stderr


def test_a_cumulative_probe_night_after_night(tmp_path):
    plant = Plant(tmp_path)
    plant.edit('unit = "mpy"', 'unit = "um/y", cumulative = "um"')
    hours = np.arange(24 * 400)
    loss = np.round(hours % (24 * 290) * 20 / (24 * 365.25), 1)
    plant.deliver("year", {"x": hourly(lively(len(hours))), "rate": hourly(loss)})
    plant.night(300)
    plant.night(398)
    site, nightly = plant.site, load_history(plant.layout, "loop").column("rate")
    readings = read_readings(site, "loop", list(plant.root.glob("inbox/*/*")))
    direct = build_history(site.circuits["loop"], site.zone, readings).column("rate")
    np.testing.assert_allclose(nightly, direct[:399], rtol=1e-9)
    assert np.nanmedian(nightly) == pytest.approx(20, rel=0.02)


def test_each_sensor_keeps_its_own_notes(tmp_path):
    plant = Plant(tmp_path, "x = {}\ny = {}")
    rows = ["2023-01-01T00:00:00Z,1,<0.05,2", "2023-01-01T01:00:00Z,2,3,Bad Input"]
    plant.write("all", "\n".join(["time,x,y,rate", *rows]))
    found = {(finding.sensor, finding.flag) for finding in plant.night(0).findings}
    assert found == {("y", "censored"), ("rate", "status")}
