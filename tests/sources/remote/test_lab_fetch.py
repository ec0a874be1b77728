"""A lab's rows from a database, and the list of values that were replaced."""

from datetime import date, datetime

import pytest

from corrocast.sources import lab_fetch
from corrocast.sources.overwrite_alerts import overwrite_alerts
from corrocast.sources.withdrawal import withdraw
from tests.support.fleets import HEADER, PLAIN, Field, caliper, log_table
from tests.support.remote import VARIABLE, hours, queried_lab, replaced
from tests.support.sources import Lab, Plant, csv

COLUMNS = "id text, sampled timestamp, material text, temperature float, rate float"
TIMED = {"query": "select * from results where sampled >= :since", "time": "sampled"}


def specimen(number, rate, temperature=60):
    return f"S{number}", datetime(2024, number, 1), "N80", temperature, rate


@pytest.mark.parametrize("source", [{}, TIMED])
@pytest.mark.parametrize("study", [{}, {"id": "id"}])
def test_replicates_corrections_and_deletions(db, tmp_path, source, study):
    rows = [specimen(1, 0.5), specimen(2, 0.5), specimen(3, 0.7, 80), specimen(4, 0.9, 90)]
    db.create(COLUMNS, rows, "results")
    lab = queried_lab(tmp_path, source, **study)
    assert lab.rates() == [0.5, 0.5, 0.7, 0.9]
    db.create(COLUMNS, rows[::-1], "results")
    assert lab.rates() == [0.5, 0.5, 0.7, 0.9] and lab.deliveries[0].outcome == "known"
    db.add([specimen(9, 0.5)], "results")
    db.do("update results set rate = 0.75 where id = 'S3'")
    assert lab.rates() == [0.5, 0.5, 0.5, 0.75, 0.9]
    assert replaced(lab, "column", "old", "new") == [("rate", 0.7, 0.75)]
    db.do("delete from results where id = 'S4'")
    assert lab.rates() == [0.5, 0.5, 0.5, 0.75]
    assert (0.9, None) in replaced(lab)


@pytest.mark.parametrize("study", [{}, {"id": "id"}])
def test_rows_that_the_database_purges_stay(lite, tmp_path, study):
    lab = queried_lab(tmp_path, TIMED, **study)
    for first in range(1, 5):
        lite.create(COLUMNS, [specimen(n, 0.5) for n in range(first, first + 3)], "results")
        assert lab.rates() == [0.5] * (first + 2)
    assert replaced(lab) == []


def test_a_table_that_is_emptied_or_loses_many_rows_raises_an_alert(lite, tmp_path):
    lite.create(COLUMNS, [specimen(n, n) for n in range(1, 9)], "results")
    lab = queried_lab(tmp_path, id="id")
    whole = lab.rates()
    lite.create(COLUMNS, [], "results")
    assert lab.rates() == whole and lab.deliveries[-1].outage
    lite.add([specimen(1, 1)], "results")
    assert lab.rates() == [1]
    (alert,) = overwrite_alerts(lab.site, lab.layout, date(2024, 9, 1))
    assert "7 stored rates" in alert.message
    withdraw(lab.layout, "lab/query")
    assert lab.rates() == whole


def test_a_result_too_large_for_a_lab_is_refused(lite, tmp_path, monkeypatch):
    monkeypatch.setattr(lab_fetch, "MAX_LAB_ROWS", 5)
    lite.create(COLUMNS, [specimen(n, n) for n in range(1, 9)], "results")
    assert "over 5 rows" in queried_lab(tmp_path).ingest()[0].cause


@pytest.mark.parametrize("place", ["database", "bucket"])
def test_wells_and_logs_from_elsewhere_give_the_life_that_files_give(lite, bucket, tmp_path, place):
    depth, bores = caliper({40: 3}, bottom=100)
    toml = PLAIN + 'well = "A-1"\ndate = 2026-01-01\n'
    filed = Field(tmp_path / "files", toml=toml)
    filed.put("log.csv", log := log_table(depth, bores))
    if place == "bucket":
        bucket.put_object(Key="wells.csv", Body=HEADER + "A-1,10,2016-01-01,0.01\n")
        bucket.put_object(Key="log.csv", Body=log)
        toml = toml.replace("inbox/", "s3://plant/")
    else:
        lite.create(HEADER, [("A-1", 10, "2016-01-01", 0.01)], "wells")
        rows = [*zip(depth.tolist(), bores.round(4).tolist(), strict=True)]
        lite.create('"Depth (m)", "Max ID (mm)"', rows[1::2] + rows[::2], "logs")
        for pattern, table in {"wells*": "wells", "*log*": "logs"}.items():
            keys = f'database = "{VARIABLE}"\nquery = "select * from {table}"'
            toml = toml.replace(f'files = "inbox/{pattern}"', keys)
    fetched = Field(tmp_path / "elsewhere", toml=toml)
    assert fetched.life().remaining_years == pytest.approx(filed.life().remaining_years)
    assert [file.outcome for file in fetched.deliveries] == ["stored", "stored"]
    assert [file.outcome for file in fetched.ingest()] == ["known", "known"]


def test_corrections_between_a_labs_files(tmp_path):
    lab, header = Lab(tmp_path, id="id"), "id,material,temperature,rate"
    lab.ingest(a=csv(("A", "N80", 60, 0.5), ("B", "N80", 70, "<0.1"), header=header))
    lab.ingest(b=csv(("B", "N80", "70.0", 0.2), header=header))
    lab.ingest(a=csv(("A", "L80", 60, 0.5), ("B", "N80", 70, "<0.1"), header=header))
    assert replaced(lab, "id", "column", "old", "new", "file", "line") == [
        ("B", "rate", "<0.1", 0.2, "inbox/b.csv", 2),
        ("A", "material", "N80", "L80", "inbox/a.csv", 2),
    ]


def test_corrections_between_a_plants_files(tmp_path):
    plant, (first, second, third) = Plant(tmp_path), hours(0, 3)
    plant.ingest(a=csv(first, second, third))
    plant.ingest(b=csv(first, (second[0], 9), (third[0], "Bad")))
    assert replaced(plant, "old", "new", "old_file", "file", "line") == [
        (7.1, 9, "inbox/a.csv", "inbox/b.csv", 3),
        (7.2, "Bad", "inbox/a.csv", "inbox/b.csv", 4),
    ]
    withdraw(plant.layout, "inbox/b.csv")
    assert replaced(plant) == []
