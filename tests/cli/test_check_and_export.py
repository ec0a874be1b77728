import csv
import io

import pytest

from tests.support.commands import answer, corrocast
from tests.support.screening import Plant

ROWS = """time,=pH,rate
2023-01-01 00:00,7,2
2023-01-01 06:00,Bad Input,2
2023-01-01 12:00,8,-1
2023-01-01 18:00,9,4
2023-01-03 00:00,14,
2023-01-03 01:00,20,
"""


@pytest.fixture
def plant(tmp_path):
    plant = Plant(tmp_path, '"=pH" = { kind = "ph", saturates_at = 14 }')
    plant.write("days", ROWS)
    return plant


def test_check_shows_what_was_understood_and_stores_nothing(plant):
    seen = answer("check", "--site", plant.root)
    ph = seen["circuits"]["loop"]["columns"]["=pH"]
    assert (ph["readings"], ph["set_aside"], ph["low"], ph["high"]) == (6, 2, 7, 14)
    assert (ph["first"], ph["days"]) == ("2023-01-01T00:00:00+01:00", 1)
    plant.write("broken", "time,=pH,rate\n03/04/2023 00:00,7,2\n")
    shown = " ".join(corrocast("check", "--site", plant.root, status=1).stdout.split())
    assert "days.csv, line 3: the file says 'Bad Input'" in shown
    assert "broken.csv, line 2, of the feed 'plant' cannot be read" in shown
    assert sorted(path.name for path in plant.root.iterdir()) == ["inbox", "site.toml"]


def test_export_gives_the_days_and_the_flags(plant):
    def exported(what, circuit="loop", **options):
        return corrocast("export", what, circuit, "--site", plant.root, **options)

    assert "--until ingest" in exported("daily", status=1).stderr
    assert "did you mean 'loop'" in exported("flags", "lop", status=2).stderr
    plant.night(2)
    assert exported("daily").stdout.splitlines() == [
        "date,'=pH,rate",
        "2023-01-01,8,2.66666666667",
        "2023-01-02,,",
        "2023-01-03,,",
    ]
    file = "inbox/plant/days.csv"
    assert list(csv.reader(io.StringIO(exported("flags").stdout))) == [
        ["time", "sensor", "value", "flag", "kept", "file", "line"],
        ["2023-01-01T06:00:00+01:00", "'=pH", "", "status", "false", file, "3"],
        ["2023-01-01T12:00:00+01:00", "rate", "-1", "negative", "false", file, "4"],
        ["2023-01-03T00:00:00+01:00", "'=pH", "14", "saturated", "true", file, "6"],
        ["2023-01-03T01:00:00+01:00", "'=pH", "20", "impossible", "false", file, "7"],
    ]
    assert answer("export", "flags", "loop", "--site", plant.root)["rows"][0]["value"] is None
